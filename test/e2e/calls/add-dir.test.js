import { rmSync, symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { editor } from '../../support/editor.js'
import { gateway } from '../../support/gateway.js'
import { call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const ASKS = expect.stringContaining('needs approval')
const HAS_TEXT = expect.stringContaining('the text')
const read = (path) => call('read', { path })
const write = (path) => call('write', { path, content: 'new' })

async function project() {
  const box = await sandbox()
  box.write({ '~/lib/a': 'the text', '~/my [docs]/a': 'the text', '~/other/a': 'the text' })
  return box
}

test('--add-dir opens folders to the file tools as the mode would the checkout, and the model is told', async () => {
  const box = await project()
  const flags = ['--add-dir', '../lib', '--add-dir', '~/my [docs]']
  const calls = [read('../lib/a'), read('../my [docs]/a'), read('../other/a'), write('../lib/.git/config')]
  const results = await box.results([...calls, write('../lib/b')], ...flags)
  expect([...results.slice(0, 4), box.read('~/lib/b')]).toEqual([HAS_TEXT, HAS_TEXT, ASKS, ASKS, 'new'])
  expect(JSON.stringify(box.model.last.body)).toContain(`workspace: ${box.path('~/lib')}, ${box.path('~/my [docs]')}`)
  for (const [mode, refusal] of [
    ['ask', ASKS],
    ['read-only', expect.stringContaining('read-only')],
  ])
    expect(await box.results([read('../lib/a'), write('../lib/c')], ...flags, '--mode', mode)).toEqual([
      HAS_TEXT,
      refusal,
    ])
  expect(await box.results([read('../lib/a')], ...flags, '--deny', 'read:~/lib/a')).toEqual([
    expect.stringContaining('denies it'),
  ])
})

test('a folder lasts for its session alone, and only while it is that folder', async () => {
  const box = await project()
  await box.results([])
  await box.ask('/add-dir ../lib', '-c')
  expect((await box.results([read('../lib/a')], '-c')).at(-1)).toEqual(HAS_TEXT)
  rmSync(box.path('~/lib'), { recursive: true })
  symlinkSync(box.path('~/other'), box.path('~/lib'))
  expect((await box.results([read('../lib/a')], '-c')).at(-1)).toEqual(ASKS)

  await box.results([], '--add-dir', '../other')
  expect((await box.results([read('../other/a')], '-c')).at(-1)).toEqual(HAS_TEXT)
  expect(await box.results([read('../other/a')])).toEqual([ASKS])
})

test.each([
  ['~', 'all of your home folder'],
  ['/', 'all of your home folder'],
  ['../missing', '~/missing to the workspace: there is no such folder'],
  ['../lib/a', 'it is not a folder'],
])('%s is refused', async (dir, cause) => {
  const box = await project()
  for (const args of [['go', '--add-dir', dir], [`/add-dir ${dir}`]])
    expect(await box.ask(...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) })
  expect(box.model.requests).toEqual([])
})

test('/add-dir works in the chat, through the gateway and in an editor', async () => {
  const box = await project()
  const [chat, api, zed] = [await openChat(box), await gateway(box), await editor(box)]
  const [path, { sessionId }] = [await api.create(), await zed.start()]
  const inChat = async (text, end) => {
    chat.type(text)
    chat.type(KEYS.enter)
    await chat.settlesOn(end)
  }
  for (const say of [inChat, (text) => api.turn(path, text), (text) => zed.prompt(sessionId, text)]) {
    await say('/add-dir ~/my [docs]', 'Added ~/my [docs]')
    box.model.reply(read('../my [docs]/a'), 'Done.')
    await say('go', 'Done.')
    expect(box.model.last.results).toEqual([HAS_TEXT])
  }
})
