import { expect, test } from 'vitest'
import { isRunning, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

test('! calls no model, answers to no mode or rule, and reaches later turns; !! does not', async () => {
  const box = await sandbox()
  box.config(`agent.add_permissions { deny = { 'bash' } }`)
  expect(await box.ask('!echo seen', '--mode', 'read-only')).toEqual({ status: 0, stdout: 'seen\n', stderr: '' })
  expect((await box.ask('!!echo unseen; false', '-c')).status).toBe(1)
  expect(box.model.requests).toEqual([])
  await box.ask('so?', '-c')
  expect(box.model.last.said).toEqual([
    'I ran this command myself.\n<shell command="echo seen">\nseen\n</shell>\n\nso?',
  ])
})

test("!& returns at once, a running job's output reaches the model, and /jobs stops it", async () => {
  const box = await sandbox()
  const chat = await openChat(box)
  chat.send('!&echo li$((1))stening; echo $$ > pid; exec sleep 300')
  await chat.shows('1 job')
  await expect.poll(() => box.exists('pid')).toBe(true)
  // The report is a snapshot, and Rille may not have read the job's pipe yet.
  await expect.poll(() => chat.text.includes('li1stening') || chat.send('/jobs 1'), { interval: 500 }).toBe(true)
  chat.send('is it up?')
  await chat.settlesOn('Done.')
  expect(box.model.last.notices('job')[0]).toMatch(/state="running">\nli1stening/)
  chat.send('/jobs stop 1')
  await chat.shows('stopped')
  expect(isRunning(Number(box.read('pid')))).toBe(false)
})

test('the Shell commands toggle is remembered, and config.lua is neither touched nor outranked', async () => {
  const box = await sandbox()
  const config = box.read('~/.config/rille/config.lua')
  const chat = await openChat(box, ['/settings'])
  await chat.shows(/Shell commands +on/)
  chat.type(KEYS.enter)
  await chat.shows(/Shell commands +off/)
  expect(await box.ask('!touch x')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Turn them on in /settings'),
  })
  await box.ask('hi')
  expect(box.model.last.tools).not.toContain('bash')
  expect(box.read('~/.config/rille/config.lua')).toBe(config)

  box.config('agent.set_options { shell_commands = true }')
  expect((await box.ask('/settings')).stdout).toMatch(/shell_commands +on +\(config\.lua overrides this/)
})
