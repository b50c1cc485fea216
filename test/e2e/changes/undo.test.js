import { readdirSync, statSync } from 'node:fs'
import { expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'

const gitFiles = (box) =>
  readdirSync(box.path('.git'), { recursive: true }).map((path) => [path, statSync(box.path(`.git/${path}`)).mtimeMs])

test("/undo and /redo move the last turn's talk and files, the shell's too, and leave .git alone", async () => {
  const box = await sandbox(
    'Noted.',
    call('edit', { path: 'a', old_text: 'one', new_text: 'two' }),
    call('bash', { command: 'rm b; mkdir d; echo new > d/c; chmod +x a' }),
  )
  box.model.mayRewrite('undo')
  box.write({ a: 'one\r\n', b: 'untracked' })
  box.git('add a')
  const before = gitFiles(box)
  await box.ask('first')
  expect(box.exists('~/.local/share/rille/checkpoints')).toBe(false)
  await box.ask('second', '-c', '--mode', 'auto')
  box.write({ mine: 'made later' })

  await box.ask('/undo', '-c')
  expect([box.read('a'), box.read('b'), box.exists('d'), box.read('mine')]).toEqual([
    'one\r\n',
    'untracked',
    false,
    'made later',
  ])
  expect(statSync(box.path('a')).mode & 0o111).toBe(0)
  await box.ask('/redo', '-c')
  expect([box.read('a'), box.exists('b'), box.read('d/c')]).toEqual(['two\r\n', false, 'new\n'])
  await box.ask('/undo', '-c')
  await box.ask('third', '-c')
  expect(box.model.last.said).toEqual(['first', 'third'])
  expect((await box.ask('/redo', '-c')).stderr).toContain('Brought back "second"')
  expect((await box.ask('/redo', '-c')).stderr).toContain('nothing to redo')
  expect(gitFiles(box)).toEqual(before)
})

test('it asks before overwriting a later change by the user', async () => {
  const box = await sandbox(...['a', 'b'].map((path) => call('write', { path, content: 'model' })))
  await box.ask('go')
  box.write({ a: 'mine' })
  expect((await box.ask('/undo', '-c')).stderr).toContain('Nothing was changed')
  expect(box.exists('b')).toBe(true)
  const chat = await openChat(box, ['-c', '/undo'])
  await chat.shows('1 file changed since then')
  chat.type('1')
  await chat.shows('Took back')
  expect([box.read('a'), box.exists('b')]).toEqual(['mine', false])
})

test('a session whose only turn was undone can be continued, and redone', async () => {
  const box = await sandbox(call('write', { path: 'made', content: '' }))
  await box.ask('go')
  await box.ask('/undo', '-c')
  expect([(await box.ask('/redo', '-c')).status, box.exists('made')]).toEqual([0, true])
})

test('/redo keeps what came after the /undo, and neither refunds usage nor loosens the mode', async () => {
  const box = await sandbox()
  for (const [at, text] of ['first', 'second', '/mode ask', '/undo', '!echo between', '/redo', 'third'].entries())
    await box.ask(text, ...(at > 0 ? ['-c'] : []))
  box.model.mayRewrite('undo')
  expect(box.model.last.said).toEqual(['first', expect.stringMatching(/between.*second$/s), 'third'])
  expect(box.model.last.notices('environment').at(-1)).toContain('Mode: ask')
  expect(await box.json('sessions')).toMatchObject([{ usage: { input: 300 } }])
})

test('a new folder of many files is named as one, and an /undo with nothing to do is not left in the editor', async () => {
  const box = await sandbox(call('bash', { command: 'mkdir -p out/deep; touch a out/deep/a $(seq -f out/%g 9)' }))
  const chat = await openChat(box, ['--mode', 'auto', 'go'])
  await chat.settlesOn('Done.')
  chat.send('/undo')
  await chat.shows('its changes to a, out. /redo')
  chat.send('/undo')
  await chat.settlesOn('nothing to undo')
  expect(chat.draft).toBe('')
})

test('it names an added folder, in which it does not follow commands', async () => {
  const box = await sandbox(call('bash', { command: 'touch a ~/other/b' }))
  box.write({ '~/other/a': '' })
  await box.ask('go', '--mode', 'auto', '--add-dir', box.path('~/other'))
  expect((await box.ask('/undo', '-c')).stderr).toContain('Left alone, with whatever changed there: ~/other.')
})

test.each(['/undo', '/undo 1', '/rewind 1'])(
  '%s names the files whose undone changes are still staged',
  async (command) => {
    const box = await sandbox()
    box.write({ edited: 'old', removed: 'old', unstaged: 'old', mine: 'old' })
    box.commit()
    box.write({ mine: 'staged before the turn' })
    box.git('add mine')
    const change = 'for name in edited added unstaged mine; do echo new > $name; done; rm removed'
    await box.results([call('bash', { command: `${change}; git add edited added removed` })], '--mode', 'auto')
    const { stderr } = await box.ask(command, '-c')
    expect(stderr).toContain('Changes to added, edited, removed are still staged in git')
  },
)

test('/undo names a stash that it leaves', async () => {
  const box = await sandbox()
  box.write({ a: 'old' })
  box.commit()
  box.write({ a: 'mine' })
  await box.results([call('bash', { command: 'git -c user.name=A -c user.email=a@localhost stash' })], '--mode', 'auto')
  const { stderr } = await box.ask('/undo', '-c')
  expect(stderr).toContain(`The stash ${box.read('.git/refs/stash').slice(0, 10)} was made since, and stays`)
  expect(box.read('a')).toBe('mine')
})

test("/undo does not warn of the user's own staged lines", async () => {
  const box = await sandbox()
  const text = (...values) => values.map((value) => `${value}\n${'same\n'.repeat(5)}`).join('')
  box.write({ a: text(1, 2, 3) })
  box.commit()
  box.write({ a: text('staged', 2, 3) })
  box.git('add a')
  box.write({ a: text('staged', 2, 'unstaged') })
  await box.results([call('bash', { command: 'sed -i s/2/new/ a' })], '--mode', 'auto')
  expect((await box.ask('/undo', '-c')).stderr).toMatch(/^Took back .* a\. \/redo reverses this\.\n$/)
})
