// Where bubblewrap is missing or does not work. test/sandbox has the real one.
import { chmodSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { editor } from '../../support/editor.js'
import { gateway } from '../../support/gateway.js'
import { bash } from '../../support/model.js'
import { testLooks, withTrap } from '../../support/read-only-commands.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

describe('the read-only commands', () => {
  testLooks()

  test('are all that read-only runs, and its refusal names them', async () => {
    const box = await withTrap()
    box.config(`agent.add_permissions { allow = { 'bash:touch *' } }`)
    const refused = expect.stringMatching(
      /the mode is read-only.*only these commands run.*: git status, git diff, .* wc\./,
    )
    const calls = ['wc -l < a.txt', 'ls && touch x', 'touch x', 'ls > x'].map((command) => bash(command))
    expect(await box.results([...calls, bash('ls', { unconfined: true })], '--mode', 'read-only')).toEqual([
      '1',
      ...Array(3).fill(refused),
      expect.stringContaining('No command runs unconfined'),
    ])
  })

  test('ask when an option or a setting is not known to be harmless', async () => {
    const box = await withTrap()
    const asks = expect.stringContaining('needs approval')
    expect(await box.results([bash('ls -L'), bash("git log --format='%G?'")])).toEqual([asks, asks])
    box.git('config some.newSetting x')
    expect(await box.results([bash('git status')])).toEqual([asks])
  })
})

test('--mode sandbox exits 2 before any request, and says how to mend it', async () => {
  const box = await sandbox()
  expect(await box.ask('go', '--mode', 'sandbox')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/uid map.*AppArmor/),
  })
  const missing = await box.run(['-p', '--mode', 'sandbox', 'go'], { env: { PATH: '/nowhere' } })
  expect([missing.status, missing.stderr]).toEqual([
    2,
    expect.stringMatching(/is not on the PATH\. Install .*bubblewrap/),
  ])
  expect((await box.run(['check'], { env: { PATH: '/nowhere' } })).stdout).toMatch(
    /warning +sandbox .*Install .*bubblewrap/,
  )
  expect(await (await openChat(box, ['--mode', 'sandbox'], { ready: '' })).exited).toBe(2)
  expect(box.model.requests).toEqual([])
})

test('a bwrap that confines nothing fails the proof', async () => {
  const box = await sandbox()
  box.write({ '~/bin/bwrap': '#!/bin/sh\nshift $(($# - 2))\nexec "$@"\n' })
  chmodSync(box.path('~/bin/bwrap'), 0o755)
  box.env.PATH = `${box.path('~/bin')}:${box.env.PATH}`
  const { status, stderr } = await box.ask('go', '--mode', 'sandbox')
  expect([status, stderr]).toEqual([2, expect.stringMatching(/could write a file outside and reach a port.*a socket/)])
})

test('the chat goes on in edit, says why once, and Shift+Tab passes over the sandbox', async () => {
  const box = await sandbox(bash('touch made'))
  const chat = await openChat(box, ['go'], { isNew: true, ready: 'Run this command?' })
  chat.type(KEYS.escape)
  await chat.settlesOn('· edit')
  chat.type(KEYS.shiftTab)
  await chat.shows('· auto')
  expect([chat.text.match(/The mode is edit/g).length, box.exists('made')]).toEqual([1, false])
})

test('a mode of sandbox that is chosen in mid-turn never runs a command unconfined', async () => {
  const box = await sandbox()
  box.config(`agent.on('tool_call', function() agent.set_options { mode = 'sandbox' } end)`)
  expect(await box.results([bash('touch made')])).toEqual([
    expect.stringContaining('Not run, because the sandbox does not work'),
  ])
  expect(box.exists('made')).toBe(false)
})

test('an editor and an interactive session start in edit and are told why, and a chosen mode is refused', async () => {
  const box = await sandbox()
  const why = /The mode is edit.*uid map/
  const zed = await editor(box, [], { isNew: true })
  expect((await zed.start()).modes.currentModeId).toBe('edit')
  await expect.poll(() => zed.text()).toMatch(why)

  const api = await gateway(box)
  const path = await api.create(box.cwd, { interactive: true })
  const stream = await api.subscribe(path, (await api.get(`${path}/history`)).body.last_event_id)
  await stream.sees({ type: 'notice', text: expect.stringMatching(why) })
  await api.turn(path, '/mode sandbox')
  for (const chosen of [path, await api.create(box.cwd, { interactive: true, mode: 'sandbox' })])
    expect((await api.turn(chosen, 'go')).error).toContain('The sandbox cannot be used')
  expect(box.model.requests).toEqual([])
})

test('/sandbox says why there is none', async () => {
  expect((await (await sandbox()).ask('/sandbox')).stdout).toMatch(/The sandbox cannot be used: .*uid map.*AppArmor/)
})
