import { expect, test } from 'vitest'
import { bash, call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'

test.each(['mv ../app ../moved', 'rm -r ../app'])(
  'after %s, tools work from the root, under its rules',
  async (command) => {
    const box = await sandbox()
    box.write({ 'app/a': '', top: 'at the top', 'keys/id': 'DENIED' })
    box.config(`agent.add_permissions { deny = { 'read:keys/id' } }`)
    box.model.reply(
      bash(command),
      call('write', { path: 'app/new', content: '' }),
      bash('pwd'),
      call('read', { path: 'top' }),
      call('grep', { pattern: 'at the' }),
      bash('cat keys/id'),
    )
    const { stderr } = await box.run(['-p', '--mode', 'auto', 'go'], { cwd: 'app' })
    expect(box.model.last.results.slice(2)).toEqual([
      box.cwd,
      'at the top',
      'top\n1:at the top',
      expect.stringContaining('denies it'),
    ])
    expect(stderr.match(/app was renamed or removed/g)).toHaveLength(1)
    expect(box.model.last.notices('context')).toEqual([expect.stringContaining("start in the checkout's root")])
  },
)

test('later turns and shortcuts work too, and still know the repository', async () => {
  const box = await sandbox(bash('git status --short'))
  box.write({ 'app/a': '', top: '' })
  const chat = await openChat(box, [], { cwd: 'app' })
  chat.send('!git config user.name A; rm -r ../app')
  await chat.settlesOn('(no output)')
  chat.send('!ls')
  await chat.settlesOn('top')
  chat.send('go')
  await chat.settlesOn('Done.')
  expect(box.model.last.results).toEqual(['?? top'])
})

test('a command says so when the whole checkout has gone', async () => {
  const box = await sandbox()
  const [, result] = await box.results([bash('mv ../widgets ../moved'), bash('pwd')], '--mode', 'auto')
  expect(result).toContain('was renamed or removed, with its checkout')
})
