import { existsSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { bash, gate } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const { ctrl, enter } = KEYS

test("every key but Ctrl+] goes to a job's terminal, and none to an approval, the draft or a handler", async () => {
  const { until, open } = gate()
  const command = 'stty raw -echo; echo RE""ADY; dd bs=1 count=16 of=keys 2>/dev/null; echo GO""T'
  const box = await sandbox(bash(command, { tty: true }), { ...bash('touch approved'), until })
  box.config(`agent.on('key', function(event) if event.key == 'y' then agent.fs.write('handled', '') end end)`)
  const chat = await openChat(box, ['--allow', 'bash:stty *', '--allow', 'bash:echo *', '--allow', 'bash:dd *'])
  chat.send('go')
  await expect.poll(() => box.model.requests.length).toBe(2)
  chat.send('/jobs 1')
  await chat.shows(/Job 1.*READY.*ctrl\+\] leave/s)
  open()
  await chat.shows('A question is waiting')
  chat.type('y', enter, KEYS.escape, ctrl('c'), ctrl('z'), KEYS.down, enter, KEYS.paste('a\nb'), '\x1b[100;5u', 'é!')
  await chat.shows(/ended.*GOT/s)
  expect(readFileSync(box.path('keys'), 'utf8')).toBe('y\r\x1b\x03\x1a\x1b[B\ra\rb\x04é!')
  chat.type('y', enter, ctrl(']'))
  await chat.shows('type to refuse')
  chat.type(KEYS.escape)
  await chat.hides('type to refuse')
  await expect.poll(() => chat.draft).toBe('')
  expect(['approved', 'handled'].filter((name) => existsSync(box.path(name)))).toEqual([])
})

test('Ctrl+B moves left in a draft, and with none makes the running command a job', async () => {
  const box = await sandbox(bash('sleep 600'), 'It goes on.')
  const chat = await openChat(box, ['--mode', 'auto'])
  chat.send('go')
  await chat.shows('ctrl+b to make it a job')
  chat.type('b', ctrl('b'), 'a')
  await expect.poll(() => chat.draft).toBe('ab')
  expect(box.model.requests).toHaveLength(1)
  chat.type(ctrl('c'), ctrl('b'))
  await chat.settlesOn('It goes on.')
  chat.send('/jobs')
  await chat.shows(/1 {2}sleep 600 +running/)
})
