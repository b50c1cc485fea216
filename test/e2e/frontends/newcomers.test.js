// The slips of a first hour, each of which must get an answer that says what to do.
import { rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

test.each([
  ["agent:set_status('a', 'b')", 'Call it with a dot, not a colon.'],
  ["agent:set_model 'lab/m'", 'Call it with a dot, not a colon.'],
  ['agent:add_skill_dirs()', 'Call it with a dot, not a colon.'],
  ["agent.notify 'hi'", 'Did you mean agent.ui.notify?'],
  ["agent.ui.set_status('a', 'b')", 'Did you mean agent.set_status?'],
  ["agent.add_plugins { '~/.config/rille/config.lua' }", 'config.lua is a file'],
])('%s is explained', async (lua, advice) => {
  const box = await sandbox()
  box.config(lua)
  expect(await box.ask('hi')).toMatchObject({ status: 2, stderr: expect.stringContaining(advice) })
})

test('an init.lua in place of config.lua is named, and one beside it is not', async () => {
  const box = await sandbox()
  box.write({ '~/.config/rille/init.lua': 'return {}' })
  expect((await box.run(['check'])).stdout).not.toContain('init.lua')
  rmSync(box.path('~/.config/rille/config.lua'))
  expect((await box.run(['check'])).stdout).toMatch(/warning.*init\.lua is not loaded.*config\.lua/)
})

test("rille check's line for an unknown context window works when it is pasted", async () => {
  const box = await sandbox()
  const [line] = /agent\.add_provider.*/.exec((await box.run(['check'])).stdout)
  box.write({ '~/.config/rille/config.lua': `${line.replace('…', '32000')} agent.set_model 'lab/m'` })
  expect((await box.run(['check'])).stdout).not.toContain('context window')
  expect((await box.ask('hi')).stdout).toBe('Done.\n')
})

test.each(['sessions --help', 'help sessions', '-h sessions delete'])('rille %s covers that command', async (line) => {
  const { status, stdout } = await (await sandbox()).run(line.split(' '))
  expect([status, stdout]).toEqual([0, expect.stringMatching(/rille sessions delete.*--older-than AGE.*--yes/s)])
  expect(stdout).not.toContain('--port')
})

test('rille help is the help, and "help" with other words is a prompt', async () => {
  const box = await sandbox()
  expect((await box.run(['help'])).stdout).toBe((await box.run(['--help'])).stdout)
  for (const line of ['help me', '-- help'])
    expect((await box.run(line.split(' '))).stderr).toContain('The chat needs a terminal')
  await box.ask('help')
  expect(box.model.requests).toHaveLength(1)
})

test('/help says what a key that is bound to a function does', async () => {
  const box = await sandbox()
  box.config("agent.set_keymap('alt+u', string.upper, { description = 'Shout the draft' })")
  const chat = await openChat(box)
  chat.send('/help')
  await chat.shows('Commands')
  chat.type(...Array(20).fill(KEYS.pageDown))
  await chat.shows(/shift\+tab +Switch to the next mode.*alt\+u +Shout the draft/s)
})
