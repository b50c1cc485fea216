import { rmSync, utimesSync, writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { call, never } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'
import { shell } from '../../support/tree.js'
import { cwdOf, delegate, lastOf, write } from '../../support/worktrees.js'

const LINES = `${[...'abcdefghijkl'].join('\n')}\n`
const ROT13 = 'tr a-z n-za-m'

const manage = (box, ...words) => box.run(['worktrees', ...words])

async function committed(files = { list: LINES }) {
  const box = await sandbox()
  box.write(files)
  box.commit()
  return box
}

/** Runs a session there, and gives the worktree's path. */
async function start(box, name, files = {}, ...flags) {
  await box.results([], '--worktree', name, ...flags)
  const path = cwdOf(box.model.last)
  for (const [file, content] of Object.entries(files)) box.write({ [`${path}/${file}`]: content })
  return path
}

test("commits and uncommitted work land one after another, beside the user's own work", async () => {
  const box = await committed({ list: LINES, staged: '1', edited: '1', gone: 'x' })
  box.write({ 'wip.txt': 'unfinished', staged: '2', edited: '2' })
  box.git('add staged')
  box.config("agent.on('worktree_start', function() agent.fs.append('set-up', 'x') end)")
  const one = await start(box, 'fix/one', { list: LINES.replace('a', 'A') })
  expect([box.exists(`${one}/wip.txt`), box.read(`${one}/edited`)]).toEqual([false, '1'])
  box.git('commit -qam first', one)
  box.write({ [`${one}/new`]: 'new\n' })
  rmSync(`${one}/gone`)
  const two = await start(box, 'two', { list: LINES.replace('l', 'L') })
  expect(await box.json('worktrees')).toMatchObject([
    { name: 'fix/one', branch: 'fix/one', path: one, ahead: 1, files: 3, live: null },
    { name: 'two', path: two, ahead: 0, files: 1 },
  ])
  expect((await manage(box, 'diff', 'fix/one')).stdout).toMatch(/a\/gone.*-a\n\+A.*\+new/s)

  expect((await manage(box, 'merge', 'fix/one')).stdout).toMatch(/2 commits, 3 files.*uncommitted work, in 2 files/s)
  const landed = await box.run(['-C', two, 'worktrees', 'merge', 'two', '--yes'])
  expect([landed.status, box.read('list')]).toEqual([0, LINES.replace('a', 'A').replace('l', 'L')])
  expect(box.git('status --short')).toBe(' M edited\nM  staged\n?? wip.txt\n')
  expect(box.git('log --format=%s').split('\n')).toEqual(expect.arrayContaining(['first', 'Finish two']))
  expect(await manage(box, 'merge', 'two')).toMatchObject({ status: 0, stdout: 'main already has all of two.\n' })

  shell(box, /To take it back.*: (git .*)/.exec(landed.stdout)[1])
  expect([box.read('list'), box.read('staged')]).toEqual([LINES.replace('a', 'A'), '2'])
  expect(box.git('status --short')).toBe(' M edited\nM  staged\n?? wip.txt\n')
  expect(await manage(box, 'clear', 'two')).toMatchObject({ status: 2, stderr: expect.stringContaining('Add --yes') })
  expect((await manage(box, 'clear', '--yes')).stderr).toContain('Name the one')
  await manage(box, 'clear', 'fix/one')
  await manage(box, 'clear', 'two', '--yes')
  expect([box.exists(one), box.exists(two), box.git('branch')]).toEqual([false, false, '* main\n  two\n'])
})

test('a conflict changes nothing, and the steps that it prints land the work', async () => {
  const box = await committed({ list: LINES, old: 'old\n' })
  const path = await start(box, 't', { list: LINES.replace('a', 'theirs'), old: 'edited\n' })
  box.write({ list: LINES.replace('a', 'ours') })
  expect((await manage(box, 'merge', 't')).stderr).toContain('would overwrite your uncommitted list')
  box.git('rm -q old')
  box.commit()
  const state = () => [box.git('show-ref'), box.git('status --short'), box.git('status --short', path)]
  const before = state()
  const { status, stderr } = await manage(box, 'merge', 't')
  expect([status, stderr, state()]).toEqual([2, expect.stringContaining('conflicts with main in list, old'), before])

  const [update, resolve, merge] = [...stderr.matchAll(/^ +rille (.*)/gm)].map(([, line]) =>
    line.match(/'.*'|\S+/g).map((word) => word.replaceAll("'", '')),
  )
  await box.run(update)
  expect((await box.run(merge)).stderr).toContain('still has conflicts in list, old')
  box.model.reply(call('read', { path: 'list' }), write('list', 'both\n'), 'Resolved.')
  await box.run([...resolve, '-p'])
  expect((await box.run(merge)).stderr).toContain('still has conflicts in old.')
  box.git('add old', path)
  expect((await box.run(merge)).status).toBe(0)
  expect([box.read('list'), box.read('old'), ...state().slice(1)]).toEqual(['both\n', 'edited\n', '', ''])
})

test('a worktree is neither landed nor cleared while a session works there', async () => {
  const box = await committed()
  box.model.reply(write('made', 'half'), () => never)
  const { child, done } = box.start(['-p', '--worktree', 't', 'go'])
  await expect.poll(() => box.model.requests.length, { timeout: 20_000 }).toBe(2)
  expect(await box.json('worktrees')).toMatchObject([{ live: 'running' }])
  expect((await manage(box, 'merge', 't')).stderr).toContain('is still working in t')
  expect((await manage(box, 'clear', 't', '--yes')).stderr).toContain('is open in t')
  child.kill('SIGKILL')
  await done
  expect([(await manage(box, 'merge', 't')).status, box.read('made')]).toEqual([0, 'half'])
})

test('a session goes back to its worktree by -c, --resume and /resume, and lands it from there', async () => {
  const box = await committed()
  const path = await start(box, 'feat')
  const [{ id }] = await box.json('sessions')
  await box.results([write('one', '1')], '-c')
  await box.results([write('two', '2')], '--resume', id)
  expect([box.exists('one'), box.exists('two'), box.exists(`${path}/two`)]).toEqual([false, false, true])

  box.model.mayRewrite('config')
  const chat = await openChat(box, [`/resume ${id}`], { cols: 200 })
  await chat.settlesOn('Done.')
  chat.send('/worktrees merge')
  await chat.settlesOn('Landed feat on main')
  chat.send('/quit')
  await chat.exited
  expect(box.git('ls-files')).toBe('list\none\ntwo\n')
})

async function filtered(scope, command = ROT13) {
  const box = await sandbox()
  for (const key of ['clean', 'smudge']) box.git(['config', scope, `filter.x.${key}`, command])
  box.write({ '.gitattributes': 'secret* filter=x\n', secret: 'plain\n', secret2: 'same\n', 'rot.sh': ROT13 })
  box.commit()
  utimesSync(box.path('secret2'), 1, 1)
  return box
}

test.each([
  ['--global', []],
  ['--local', ['--trust']],
])('a %s filter gives real content in a worktree, its diff, its landing and /diff git', async (scope, flags) => {
  const box = await filtered(scope)
  expect((await box.ask('/diff git', ...flags)).stdout).not.toContain('secret')
  const path = await start(box, 't', {}, ...flags)
  expect(box.read(`${path}/secret`)).toBe('plain\n')
  box.write({ [`${path}/secret`]: 'better\n', [`${path}/secret3`]: 'fresh\n' })
  expect((await manage(box, 'diff', 't', ...flags)).stdout).toMatch(
    /b\/secret\n.*-plain\n\+better.*b\/secret3\n.*\+fresh/s,
  )
  await manage(box, 'merge', 't', ...flags)
  expect([box.read('secret'), box.git('show HEAD:secret')]).toEqual(['better\n', 'orggre\n'])
  box.write({ secret: 'best\n' })
  expect((await box.ask('/diff git', ...flags)).stdout).toContain('-better\n+best')
})

test.each([
  ['that the repository chose', '--local', `touch ~/ran; ${ROT13}`, []],
  ['that runs a file of the checkout', '--global', 'touch ~/ran; sh rot.sh', ['--trust']],
])('a filter %s does not run, and Rille says so', async (_, scope, command, flags) => {
  const box = await filtered(scope, command)
  rmSync(box.path('~/ran'))
  const diff = await box.ask('/diff git', ...flags)
  expect(diff.stdout + diff.stderr).toContain('may not run its git filter')
  expect((await box.ask('go', '--worktree', 't', ...flags)).stderr).toContain('has secret, secret2 as git stores them')
  box.write({ [`${cwdOf(box.model.last)}/secret`]: 'must not be committed in the clear\n' })
  expect((await manage(box, 'merge', 't', ...flags)).stderr).toContain('Git stores secret through a filter')
  expect(box.exists('~/ran')).toBe(false)
})

test('a filter that fails stops the landing', async () => {
  const box = await filtered('--global')
  await start(box, 't', { secret: 'must not be committed in the clear\n' })
  box.git('config --global filter.x.clean false')
  const before = box.git('show-ref')
  expect((await manage(box, 'merge', 't')).stderr).toContain("filter 'x' failed")
  expect(box.git('show-ref')).toBe(before)
})

test('landing runs no hook, merge driver or fsmonitor', async () => {
  const box = await committed({ list: LINES, '.gitattributes': 'list merge=x\n' })
  await start(box, 't', { list: LINES.replace('a', 'A') })
  box.write({ list: LINES.replace('l', 'L') })
  box.commit()
  for (const key of ['merge.x.driver', 'core.fsmonitor']) box.git(['config', key, 'touch ~/ran'])
  for (const hook of ['post-merge', 'reference-transaction', 'post-index-change'])
    writeFileSync(box.path(`.git/hooks/${hook}`), '#!/bin/sh\ntouch ~/ran', { mode: 0o755 })
  expect((await manage(box, 'merge', 't')).stderr).toContain('conflicts with main in list')
  expect((await manage(box, 'update', 't')).stdout).toContain('with conflicts in list')
  expect(box.exists('~/ran')).toBe(false)
})

test("a worktree has the checkout's submodules, and work in one is never dropped", async () => {
  const box = await sandbox()
  box.repository('~/library')
  box.write({ '~/library/code': 'real' })
  box.commit('~/library')
  box.git(['-c', 'protocol.file.allow=always', 'submodule', 'add', box.path('~/library'), 'lib'])
  box.commit()
  const path = await start(box, 't', { made: 'm' })
  expect([box.read(`${path}/lib/code`), box.git('status --short', path)]).toEqual(['real', '?? made\n'])
  expect((await manage(box, 'merge', 't')).status).toBe(0)
  box.write({ [`${path}/lib/code`]: 'changed' })
  expect((await manage(box, 'merge', 't')).stderr).toContain('has work in another repository, lib')
  box.commit(`${path}/lib`)
  expect((await manage(box, 'merge', 't')).stderr).toContain('has work in another repository, lib')
  expect((await manage(box, 'clear', 't')).stderr).toContain('Add --yes')
  box.git('submodule deinit -f lib')
  expect((await box.ask('go', '--worktree', 'u')).stderr).toContain('The submodule lib is empty')
})

test("a sub-agent is told that an editable install loads the checkout's code", async () => {
  const box = await committed()
  delegate(box, { work: [] })
  await box.ask('go')
  expect(JSON.stringify(lastOf(box, 'work').body)).toMatch(/editable mode.*PYTHONPATH/)
})
