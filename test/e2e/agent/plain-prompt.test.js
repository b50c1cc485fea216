import { expect, test } from 'vitest'
import { sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'

test.each([
  [['--', '!touch made']],
  [['--', "/lua agent.fs.write('made', '')"]],
  [['--', '/review']],
  [['--', 'see @secret']],
  [['--', '--mode', 'auto']],
  [['!echo', '--', '; touch made']],
])('-p %j is a message', async (words) => {
  const box = await sandbox()
  box.write({ secret: 'hidden' })
  expect((await box.run(['-p', '--mode', 'read-only', ...words])).status).toBe(0)
  expect([box.model.last?.said, box.exists('made')]).toEqual([[words.filter((word) => word !== '--').join(' ')], false])
})

test.each(['!touch made', 'sessions'])('the chat sends -- %s as a message', async (text) => {
  const box = await sandbox()
  await (await openChat(box, ['--', text])).settlesOn('Done.')
  expect([box.model.last.said, box.exists('made')]).toEqual([[text], false])
})

test('a subcommand before -- still takes the words after it', async () => {
  const box = await sandbox()
  expect((await box.run(['completions', '--', 'bash'])).stdout).toContain('COMPREPLY')
})
