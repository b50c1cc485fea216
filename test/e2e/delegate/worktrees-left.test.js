import { rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { call, never } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'
import { differences, treeOf } from '../../support/tree.js'
import { cwdOf, delegate, isClean, lastOf, write } from '../../support/worktrees.js'

const hang = () => never
const HANGING = { busy: [write('made', 'work\n'), hang], idle: [hang] }

const untilHanging = (box) =>
  expect
    .poll(() => lastOf(box, 'busy')?.results.length === 1 && Boolean(lastOf(box, 'idle')), { timeout: 20_000 })
    .toBe(true)

async function running() {
  const box = await sandbox()
  box.write({ mine: 'mine' })
  delegate(box, HANGING)
  const { child, done } = box.start(['-p', 'go'])
  await untilHanging(box)
  const kill = () => child.kill('SIGKILL') && done
  return { box, kill, path: cwdOf(lastOf(box, 'busy')) }
}

const manage = (box, ...words) => box.run(['worktrees', ...words])

test('after kill -9 the work is named at the next start, and can be merged and undone', async () => {
  const { box, kill, path } = await running()
  expect((await box.ask('/usage')).stderr).not.toContain('worktree')
  await kill()
  expect((await box.ask('/usage')).stderr.match(/.*never merged.*/g)).toEqual([expect.stringContaining('(busy)')])
  expect(await box.json('worktrees')).toMatchObject([{ path, task: 'busy', state: 'changes' }])
  expect((await manage(box, 'diff')).stdout).toContain('+++ b/made\n@@ -0,0 +1 @@\n+work')
  expect((await manage(box, 'merge', '--mode', 'read-only')).stderr).toContain('Nothing was merged')
  const [, undo] = /To take that back: rille (.*)/.exec((await manage(box, 'merge')).stderr)
  expect([box.read('made'), isClean(box)]).toEqual(['work\n', true])
  await box.run(undo.split(' '))
  expect(box.exists('made')).toBe(false)
})

test('clear spares a worktree that is in use, and one with work unless it gets a yes', async () => {
  const { box, kill, path } = await running()
  const [{ id }] = await box.json('worktrees')
  for (const words of [[], [id]]) expect((await manage(box, 'clear', ...words, '--yes')).stderr).toContain('in use')
  await kill()
  expect((await manage(box, 'clear')).stderr).toContain('Add --yes')
  expect(await box.json('worktrees')).toMatchObject([{ path }])
  const chat = await openChat(box, ['/worktrees clear'])
  await chat.shows('added made')
  chat.choose(2)
  await chat.shows('Removed the worktree')
  expect(isClean(box)).toBe(true)
})

test('a worktree that was deleted by hand merges no deletions, and a damaged record loses nothing', async () => {
  const { box, kill, path } = await running()
  await kill()
  const record = box.read(`${path}/../record.json`)
  box.write({ [`${path}/../record.json`]: '{' })
  await box.ask('/worktrees clear')
  expect((await manage(box)).stdout).toContain('Cannot read')
  expect(box.read(`${path}/made`)).toBe('work\n')
  box.write({ [`${path}/../record.json`]: record })
  rmSync(path, { recursive: true })
  await manage(box, 'merge')
  expect([box.read('mine'), isClean(box)]).toEqual(['mine', true])
})

test('a merge that cannot write one file takes back the others', async () => {
  const { box, kill, path } = await running()
  await kill()
  box.write({ [`${path}/mine`]: 'changed', [`${path}/new/folder/a`]: '', [`${path}/z`]: Buffer.alloc(8_000_000) })
  const before = treeOf(box.cwd)
  const wrapper = ['bash', '-c', 'ulimit -f 4000; exec "$@"', 'bash']
  expect((await box.run(['worktrees', 'merge'], { wrapper })).stderr).toContain('Nothing was merged. Cannot write z')
  expect([differences(before, treeOf(box.cwd)), box.read(`${path}/mine`)]).toEqual([[], 'changed'])
})

test('Stop at the approval of a merge keeps the worktree', async () => {
  const box = await sandbox()
  box.config(
    "agent.on('tool_call', function(c) if c.name == 'write' and not c.agent then return { ask = true } end end)",
  )
  delegate(box, { busy: [write('made', '')] })
  const chat = await openChat(box, ['go'], { rows: 40 })
  await chat.shows('Allow write made?')
  chat.type(KEYS.ctrl('c'))
  await chat.shows('kept in the worktree')
  expect([await box.json('worktrees'), box.exists('made')]).toMatchObject([[{ state: 'changes' }], false])
})

test('Stop keeps only the worktree that has changes, and tells the model', async () => {
  const box = await sandbox()
  delegate(box, HANGING)
  const chat = await openChat(box, ['go'], { rows: 40 })
  await untilHanging(box)
  chat.type(KEYS.escape)
  await chat.settlesOn('kept in the worktree')
  const path = cwdOf(lastOf(box, 'busy'))
  expect([await box.json('worktrees'), box.exists('made')]).toMatchObject([[{ path, state: 'changes' }], false])
  chat.send('and now?')
  await chat.settlesOn('All done.')
  expect(box.model.last.raw).toContain(`kept in the worktree ${path}`)
})

test('one that fails keeps its changes unmerged', async () => {
  const box = await sandbox()
  delegate(box, { busy: [write('made', ''), { status: 400 }], idle: [{ status: 400 }] })
  await box.ask('go')
  expect(box.model.last.results.map((text) => text.includes('kept in the worktree'))).toEqual([true, false])
  expect([await box.json('worktrees'), box.exists('made')]).toMatchObject([[{ task: 'busy' }], false])
})

test('the end of the session lets go of the worktrees that Lua holds', async () => {
  const box = await sandbox()
  box.config(`agent.add_command { name = 'two', run = function()
    agent.add_worktree()
    agent.add_worktree { label = 'held' }:call_tool('write', { path = 'made', content = '' }) end }`)
  expect((await box.ask('/two')).stderr).toContain('kept in the worktree')
  expect(await box.json('worktrees')).toMatchObject([{ task: 'held', state: 'changes' }])
})

test('after a conflict, /worktrees offers to have the model merge', async () => {
  const box = await sandbox(
    call('task', { prompt: 'help', worktree: true }),
    call('bash', { command: 'echo theirs > z' }),
  )
  box.write({ z: 'base\n' })
  box.model.reply(() => box.write({ z: 'mine\n' }) ?? 'Helped.')
  const chat = await openChat(box, ['--mode', 'auto', 'go'], { rows: 40 })
  await chat.settlesOn('Done.')
  expect(chat.text.match(/Nothing was merged/g)).toHaveLength(1)
  chat.send('/worktrees')
  await chat.shows('has changes')
  chat.type(KEYS.enter)
  await chat.shows('Have the model merge it')
  chat.type('3')
  await expect.poll(() => box.model.last.said.at(-1)).toMatch(/Make these changes.*-base\n\+theirs/s)
})
