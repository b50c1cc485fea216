import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { bash, call } from '../support/model.js'
import { ROOT, sandbox } from '../support/sandbox.js'
import { delegate, isClean, lastOf, write } from '../support/worktrees.js'

test('a command is confined to its worktree, where git still looks and hidden files stay hidden', async () => {
  const box = await sandbox()
  box.write({ a: 'old\n', 'deep/key': 'SECRET', 'other/key': 'SECRET', '~/.local/share/rille/note': 'SECRET' })
  box.commit()
  box.config("agent.add_permissions { deny = { 'read:deep/key', 'read:~/widgets/other/key' } }")
  const commands = [
    'echo new > a; git status --short a; git log --format=%s',
    'P=$(echo ~/wid*); touch $P/escaped; echo x > .g""it; mv deep moved; cat */k* $P/*/k* ../rec* ~/.local/share/rille/n*',
  ]
  delegate(box, { work: commands.map((command) => bash(command)) })
  await box.ask('go', '--mode', 'sandbox')
  const [looked, tried] = lastOf(box, 'work').results
  expect(looked).toBe(' M a\nwork')
  expect(tried).toMatch(/escaped.*Read-only.*\.git: Read-only/s)
  expect(tried).not.toMatch(/SECRET|"base"/)
  expect([box.git('status --short'), isClean(box)]).toEqual([' M a\n', true])
})

test("git's looks run unasked in edit mode", async () => {
  const box = await sandbox()
  box.commit()
  box.write({ untracked: '' })
  delegate(box, { work: [bash('git status --short')] })
  await box.ask('go')
  expect(lastOf(box, 'work').results).toEqual(['?? untracked'])
})

test('a session in a named worktree can write there and not in the checkout', async () => {
  const box = await sandbox()
  const [result] = await box.results([bash('touch made ~/widgets/escaped; ls')], '--mode', 'sandbox', '--worktree', 'x')
  expect([result, box.exists('escaped')]).toEqual([expect.stringMatching(/^made$/m), false])
})

test("a race's check is confined, and with nobody to pick, the attempts that passed are kept", async () => {
  const box = await sandbox()
  box.config(readFileSync(join(ROOT, 'examples/race.lua'), 'utf8').replace('npm test', 'sh check'))
  delegate(box, { work: [write('check', 'touch ~/widgets/escaped; touch checked')] })
  await box.ask('/race 2 work', '--mode', 'sandbox')
  const kept = await box.json('worktrees')
  expect([kept.map(({ path }) => box.exists(`${path}/checked`)), box.exists('escaped')]).toEqual([[true, true], false])
})

test('/bisect confines its command, and asks nothing', async () => {
  const box = await sandbox(write('check', 'touch ~/widgets/escaped; exit 1'))
  box.write({ check: '' })
  await box.ask('go')
  const { stdout } = await box.ask('/bisect sh check', '-c', '--mode', 'sandbox')
  expect([stdout, box.exists('escaped'), isClean(box)]).toEqual([expect.stringContaining('/undo 1'), false, true])
})

test('a protected path that was set aside in a worktree is not merged', async () => {
  const box = await sandbox(
    call('task', { prompt: 'help', worktree: true }),
    call('bash', { command: 'mkdir -p sub/.rille; touch sub/f sub/.rille/a' }),
    'Helped.',
  )
  await box.ask('go', '--mode', 'sandbox')
  expect(['sub/f', 'sub/.rille', 'sub/.rille.unapproved'].map((path) => box.exists(path))).toEqual([true, false, false])
})

test.each([
  ['edits the file', 'git status --short; echo both > a'],
  [
    'commits the merge',
    'git status --short; echo both > a; git -c user.name=M -c user.email=m@example.com commit -qam resolved',
  ],
])('a named worktree lands after a confined command %s that conflicts', async (_, command) => {
  const box = await sandbox()
  box.write({ a: 'base\n' })
  box.commit()
  const flags = ['--mode', 'sandbox', '--worktree', 't']
  await box.results([bash('echo theirs > a')], ...flags)
  box.write({ a: 'ours\n' })
  box.commit()
  await box.run(['worktrees', 'update', 't'])
  expect(await box.results([bash(command)], ...flags)).toEqual([expect.stringContaining('UU a')])
  expect(await box.run(['worktrees', 'merge', 't'])).toMatchObject({ status: 0 })
  expect([box.read('a'), box.git('status --short')]).toEqual(['both\n', ''])
})
