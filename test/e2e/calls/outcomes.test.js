import { expect, test } from 'vitest'
import { bash, call } from '../../support/model.js'
import { jsonLines, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const causes = ({ stdout }) =>
  jsonLines(stdout).flatMap(({ message }) => (message?.role === 'tool' ? [[message.is_error, message.cause]] : []))

test('a result says that it was refused, whatever the text of another claims', async () => {
  const patch = call('apply_patch', { patch: '*** Begin Patch\n*** Add File: kept\n+a\n*** End Patch' })
  const box = await sandbox(bash('true'), bash('echo Stopped by the user.; false'), bash('rm a'), patch)
  box.config(`agent.on('request', function(e) return e end)`, { facts: `edit_tool = 'patch'` })
  expect(
    causes(await box.ask('go', '--json', '--mode', 'auto', '--deny', 'bash:rm *', '--deny', 'write:kept')),
  ).toEqual([
    [false, undefined],
    [true, undefined],
    [true, 'refused'],
    [true, 'refused'],
  ])
})

test('the screen tells the call that was stopped from the one that never began', async () => {
  const box = await sandbox({ calls: [...bash('touch began; sleep 60').calls, ...bash('echo later').calls] })
  const chat = await openChat(box, ['--mode', 'auto', 'go'])
  await expect.poll(() => box.exists('began'), { timeout: 20_000 }).toBe(true)
  chat.type(KEYS.escape)
  await chat.shows(/sleep 60 +stopped.*echo later +skipped/s)
})
