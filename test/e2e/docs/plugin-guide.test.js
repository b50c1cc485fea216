import { expect, test } from 'vitest'
import { textOf } from '../../support/manual.js'
import { call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const guide = textOf('docs/writing-plugins.md')
const blocks = [...guide.matchAll(/^```lua\n(?:-- (\S+\.lua)\n)?(.*?)^```/gms)].map(([, file, lua]) => ({ file, lua }))
const [inPlace, fromGit, widget, restart, ...untried] = blocks.filter(({ file }) => !file).map(({ lua }) => lua)

async function withPlugin(...replies) {
  const box = await sandbox(...replies)
  for (const { file, lua } of blocks) if (file) box.write({ [`~/src/rille-notes/${file}`]: lua })
  return box
}

test('every sample of the guide is used below', () => expect(untried).toEqual([]))

test("the guide's plugin works from its folder, with its widget, renderer and window", async () => {
  const box = await withPlugin(call('read_notes'), 'Read.')
  box.config(inPlace + widget + restart)
  const chat = await openChat(box)
  await chat.shows('tests passing 2 skipped')
  for (const note of ['first', 'second']) {
    chat.send(`/note ${note}`)
    await chat.shows(`last note  ${note}`)
  }
  chat.send('go')
  await chat.settlesOn(/read_notes.*\n +first\n +second/)
  chat.send('/note')
  await chat.shows('› first')
  chat.type('d')
  await chat.shows('› second')
  chat.type(KEYS.enter)
  await chat.until(() => chat.draft === 'second', 'had the note as its draft')
  expect(box.read('~/notes/acme/widgets.json')).toBe('["second"]')
})

test("the guide's own test passes", async () => {
  const box = await withPlugin()
  expect(await box.run(['test', 'tests'], { cwd: '~/src/rille-notes' })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('1 test, 0 failed'),
  })
})

test('someone else installs it from git and sets it up', async () => {
  const box = await withPlugin()
  box.repository('~/src/rille-notes')
  box.commit('~/src/rille-notes')
  box.git('tag v1', '~/src/rille-notes')
  box.config(fromGit.replace('https://git.example.com/you', `file://${box.path('~/src')}`))
  expect((await box.run(['plugins', 'install'])).status).toBe(0)
  await box.ask('/note hello')
  expect(await box.results([call('read_notes')])).toEqual(['hello'])
  expect(box.exists('~/Documents/notes/acme/widgets.json')).toBe(true)
})
