import { chownSync, mkdirSync, symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { sandbox } from '../../support/sandbox.js'

test('upstream names the project before origin, and no credential is shown', async () => {
  const box = await sandbox()
  box.git('remote add upstream https://me:s3cret@GitHub.com:443/Big/Thing.git/')
  const project = await box.json('project')
  expect(project).toMatchObject({ name: 'big/thing', root: box.cwd, remote: 'github.com/big/thing', source: 'remote' })
  expect(project.dirs.project).toBe(box.path('~/.config/rille/prompts/big/thing'))
  await box.ask('hi')
  const [{ id }] = await box.json('sessions')
  expect(box.read(box.logPath(id))).not.toContain('s3cret')
})

test.each([
  ['a remote in another spelling', 'https://github.com/Acme/widgets'],
  ['a pattern', 'github.com/acme/*'],
  ['a derived name', 'acme/widgets'],
  ['a directory', '~/widgets'],
  ['a remote that is not the first', 'git@example.com:me/fork.git'],
])('an alias on %s wins', async (_, key) => {
  const box = await sandbox()
  box.git('remote add zeta https://example.com/me/fork')
  box.config(`agent.on('reconfigure', function() agent.add_project_aliases { ['${key}'] = 'team/thing' } end)`)
  expect(await box.json('project')).toMatchObject({ name: 'team/thing', source: 'alias' })
})

test('an alias cannot climb out of the prompts directory', async () => {
  const box = await sandbox()
  box.config(`agent.add_project_aliases { ['acme/widgets'] = '../../etc' }`)
  const { status, stderr } = await box.run(['project'])
  expect(status).toBe(2)
  expect(stderr).toMatch(/config\.lua:2: .*inside the prompts directory/)
})

test('with no remote, a worktree takes the name of the main folder', async () => {
  const box = await sandbox()
  box.repository('~/solo')
  box.commit('~/solo')
  box.git('worktree add -q ../solo-fix', '~/solo')
  const project = await box.json('project', { cwd: '~/solo-fix' })
  expect(project).toMatchObject({ name: 'solo', root: box.path('~/solo-fix'), remote: null, source: 'folder' })
})

test('outside git, the working directory names it', async () => {
  const box = await sandbox()
  box.write({ '~/notes/a': '' })
  expect(await box.json('project', { cwd: '~/notes' })).toMatchObject({ name: 'notes', source: 'folder' })
})

test('without git installed it starts, and says why the name is the folder’s', async () => {
  const box = await sandbox()
  mkdirSync(box.path('~/bin'))
  symlinkSync('/bin/sh', box.path('~/bin/sh'))
  const { status, stderr } = await box.run(['-p', 'hi'], { env: { PATH: box.path('~/bin') } })
  expect(status).toBe(0)
  expect(stderr).toContain('named after its folder because git is not installed')
})

test.runIf(process.getuid() === 0)('a checkout of dubious ownership starts, with a note', async () => {
  const box = await sandbox()
  chownSync(box.cwd, 12345, 12345)
  const { stdout, stderr } = await box.run(['project'])
  expect(stdout).toContain('widgets (from its folder)')
  expect(stderr).toContain('dubious ownership')
})

test('Lua sees the project, before the first commit too', async () => {
  const box = await sandbox()
  const { stdout } = await box.ask('/lua agent.json.encode(agent.get_project())')
  expect(JSON.parse(stdout)).toEqual({
    name: 'acme/widgets',
    root: box.cwd,
    remote: 'github.com/acme/widgets',
    remotes: { origin: 'github.com/acme/widgets' },
    branch: 'main',
  })
})
