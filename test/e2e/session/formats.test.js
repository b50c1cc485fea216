// test/formats holds a data folder as each released version wrote it, with /home/user for the home folder.
import { cpSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { ROOT, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const FORMATS = join(ROOT, 'test', 'formats')

function install(box, version) {
  const dir = join(FORMATS, version)
  for (const name of readdirSync(dir, { recursive: true }).filter((name) => statSync(join(dir, name)).isFile())) {
    const text = readFileSync(join(dir, name), 'utf8')
    // A blob is named after its content.
    const moved = name.startsWith('checkpoints') ? text : text.replaceAll('/home/user', box.home)
    box.write({ [`~/.local/share/rille/${name}`]: moved })
  }
}

test('the data of version 1 opens whole', async () => {
  const box = await sandbox(call('bash', { command: 'touch made' }))
  install(box, '1')
  box.write({ '.rille/config.lua': "agent.add_prompt_section { name = 'trusted', text = 'From trusted Lua.' }\n" })

  expect(await box.json('sessions')).toMatchObject([
    { title: 'Kept', usage: { input: 600 }, goal: { objective: 'Migrate', status: 'blocked' } },
  ])
  expect((await box.ask('/lua agent.get_state "count"', '-c')).stdout).toBe('3\n')
  await box.ask('on', '-c')
  const { system, said, results, headers, body } = box.model.last
  expect(system).toContain('From trusted Lua.')
  expect(said).toEqual([expect.stringMatching(/The summary\..*\n\nMigrate$/s), 'on'])
  expect(results).toEqual(['The goal is marked as blocked.', '(no output)'])
  expect([headers.authorization, body.reasoning_effort]).toEqual(['Bearer made-up', 'low'])

  const chat = await openChat(box, ['-c'])
  await chat.shows('edit a')
  chat.type(KEYS.up)
  await expect.poll(() => chat.draft).toBe('/quit')
})

// Its turns: "one" wrote a, "two" changed a and started a job, and the user saved c. "three" wrote b, was undone and was
// redone after "four", which wrote d. Then "five" changed b and was undone, and the files were rewound to before "three".
test('a log of version 2 keeps its branches, its authors and all that /redo can reverse', async () => {
  const box = await sandbox()
  install(box, '2')
  box.write({ a: 'two\n', c: 'mine\n', d: 'four\n' })
  const files = () => ['a', 'b', 'c', 'd'].map((name) => (box.exists(name) ? box.read(name).trim() : null))
  const run = async (text) => {
    const { status, stdout, stderr } = await box.ask(text, '-c')
    expect(status, stderr).toBe(0)
    return [stdout + stderr, files()]
  }

  expect((await run('/rewind'))[0].match(/(?<=^\d {2})\S+/gm)).toEqual(['one', 'two', 'four', 'three', 'five', '↳'])
  expect(await run('/redo')).toEqual([expect.stringContaining('Reversed the rewind'), ['two', 'three', 'mine', 'four']])
  expect(await run('/redo')).toEqual([expect.stringContaining('"five"'), ['two', 'five', 'mine', 'four']])
  await run('on')
  expect(box.model.last.said).toEqual(['one', 'two', 'four', 'three', 'five', 'on'])
  for (const _ of ['on', 'five', 'three']) await run('/undo')
  expect((await run('/undo'))[1]).toEqual(['two', null, 'mine', null])
  expect(await run('/undo')).toEqual([expect.stringContaining('c may have changes'), ['one', null, 'mine', null]])
})

// store-2 holds only the packs of a store, in which a was "packed one" and b was "packed two".
test('the packs of a store of version 2 give back their files', async () => {
  const box = await sandbox()
  box.write({ a: 'packed one\n', b: 'packed two\n' })
  await box.results([call('bash', { command: 'rm a b' })], '--mode', 'auto')
  const stores = box.path('~/.local/share/rille/checkpoints')
  const store = join(stores, readdirSync(stores)[0])
  rmSync(store, { recursive: true })
  cpSync(join(FORMATS, 'store-2'), store, { recursive: true })
  await box.ask('/undo', '-c')
  expect([box.read('a'), box.read('b')]).toEqual(['packed one\n', 'packed two\n'])
})
