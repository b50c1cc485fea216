import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, readdirSync, renameSync, rmSync } from 'node:fs'
import { createServer } from 'node:net'
import { expect, test } from 'vitest'
import { bash, call } from '../support/model.js'
import { onCleanUp, sandbox } from '../support/sandbox.js'
import { openChat } from '../support/terminal.js'

const SANDBOX = ['--mode', 'sandbox']
const run = (box, ...commands) =>
  box.results(
    commands.map((command) => (typeof command === 'string' ? bash(command) : command)),
    ...SANDBOX,
  )
const TOLD = expect.stringContaining('unconfined: true')

test('commands run unasked, and write only in the checkout, /tmp and what the config adds', async () => {
  const box = await sandbox()
  box.config(`agent.add_sandbox { write = { '~/data' } }`)
  box.write({ '~/data/a': '', '.rille/SYSTEM.md': 'Mine.', 'app/.claude/settings.json': '{}' })
  const refused = [
    '~/outside',
    '/etc/outside',
    '.git/hooks/pre-commit',
    '.rille/SYSTEM.md',
    'app/.claude/settings.json',
    '/proc/sys/kernel/hostname',
  ]
  const [wrote, ...others] = await run(
    box,
    'touch made ~/data/made',
    ...refused.map((path) => `echo x >> ${path}`),
    ...['mv .git gone', 'mv app/.claude app/gone', 'umount .git; mount -o remount,rw .git; touch .git/hooks/x'],
  )
  expect([wrote, box.exists('made'), box.exists('~/data/made')]).toEqual(['(no output)', true, true])
  // Only root needs the sandbox to keep it from the kernel's settings.
  expect(others).toEqual(
    Array(9)
      .fill(TOLD)
      .with(5, expect.stringMatching(/Read-only|Permission denied/)),
  )
  expect([box.exists('~/outside'), box.read('.rille/SYSTEM.md'), box.exists('.git/hooks/x')]).toEqual([
    false,
    'Mine.',
    false,
  ])
  expect(box.model.last.notices('environment')[0]).toContain('Git works')
})

test('/tmp is private, read sees it, and a link in it opens nothing', async () => {
  const box = await sandbox()
  box.write({ '~/outside': 'SECRET' })
  const name = `/tmp/${box.home.replace(/\W/g, '')}`
  const reads = [name, `${name}-link`].map((path) => call('read', { path }))
  const results = await run(box, `echo kept > ${name}; ln -s ~/outside ${name}-link`, `cat ${name}`, ...reads)
  expect(results.slice(1)).toEqual(['kept', 'kept\n', expect.stringContaining('needs approval')])
  expect([box.exists(name), ...(await run(box, `test -e ${name}`))]).toEqual([false, '[Exit status 1.]'])
})

test('the file tools share that /tmp, and only in this mode', async () => {
  const box = await sandbox()
  box.config(`agent.on('tool_call', function(e) if e.args.limit then agent.set_options { mode = 'auto' } end end)`)
  const path = `/tmp/${box.home.replace(/\W/g, '')}/a`
  const edit = call('edit', { path, old_text: 'one', new_text: 'two' })
  const search = call('grep', { pattern: 'two', path: '/tmp' })
  const results = await run(
    box,
    call('write', { path, content: 'one' }),
    edit,
    `cat ${path}`,
    search,
    call('read', { path, limit: 1 }),
  )
  expect(results.slice(1)).toEqual([
    `Edited ${path} (1 replacement).`,
    'two',
    `${path}\n1:two`,
    expect.stringContaining('no such file'),
  ])
})

test('hide takes globs and binds the file tools, and a file that asks cannot be written unasked', async () => {
  const box = await sandbox()
  box.config(
    `agent.add_sandbox { hide = { 'a (b)', '~/*.pem' } } agent.add_permissions { ask = { 'write:package.json' } }`,
  )
  box.write({ 'a (b)/c': 'SECRET', '~/k.pem': 'SECRET', 'package.json': '{}' })
  await run(
    box,
    'cat a*/c ~/*.pem',
    call('read', { path: 'a (b)/c' }),
    call('grep', { pattern: 'SECRE' }),
    'sed -i s/}/x/ pack*',
  )
  expect([box.model.last.raw.includes('SECRET'), box.read('package.json')]).toEqual([false, '{}'])
})

test.each([
  ['runs', false],
  ['waits for its sandbox to start', true],
])("what the user's own ! command makes while a job %s is left alone", async (_, isHeld) => {
  const box = await sandbox(() => {
    // The turn has a sandbox already. Only one more file to hide makes the job wait for another.
    if (isHeld) box.write({ '~/hold': '', '.env': '' })
    return bash('touch began; sleep 300', { background: true })
  }, 'Started.')
  box.config(`agent.add_permissions { deny = { 'read:**/.env' } }`)
  const bwrap = execFileSync('sh', ['-c', 'command -v bwrap'], { encoding: 'utf8' }).trim()
  const pause = `while [ -e ${box.path('~/hold')} ]; do touch ${box.path('~/held')}; sleep 0.02; done`
  box.write({ '~/slow/bwrap': `#!/bin/sh\n${pause}\nexec ${bwrap} "$@"\n` })
  chmodSync(box.path('~/slow/bwrap'), 0o755)
  box.env.PATH = `${box.path('~/slow')}:${box.env.PATH}`
  const chat = await openChat(box, ['go'], { isNew: true })
  await chat.settlesOn('Started.')
  await expect.poll(() => box.exists(isHeld ? '~/held' : 'began')).toBe(true)
  chat.send('!git init -q mine; echo {} > .mcp.json')
  await chat.shows('(no output)')
  expect(box.exists('began')).toBe(!isHeld)
  rmSync(box.path('~/hold'), { force: true })
  await expect.poll(() => box.exists('began')).toBe(true)
  chat.send('next')
  await chat.shows(/Done\.|has appeared/)
  expect([box.exists('mine/.git'), box.exists('.mcp.json')]).toEqual([true, true])
  await chat.settlesOn('Done.')
})

test('keys, sessions, credentials, denied files and secrets in the environment are out of sight', async () => {
  const box = await sandbox()
  box.config(`-- SECRET
    agent.add_permissions { deny = { 'read:**/.env', 'read:~/diary/**' } }
    agent.add_provider { name = 'other', api = 'anthropic', api_key_env = 'PLAIN' }
    agent.add_sandbox { hide = { '~/private' }, env = { 'NPM_TOKEN' } }`)
  const files = ['~/.ssh/id', '~/.netrc', '~/private/a', '~/diary/a', 'app/.env', '~/.local/share/rille/gateway-token']
  files.push('~/.local/share/rille/sign-ins/provider-other.json')
  box.write(Object.fromEntries(files.map((path) => [path, 'SECRET'])))
  Object.assign(box.env, {
    PLAIN: 'SECRET',
    GH_TOKEN: 'SECRET',
    DB: 'pg://me:SECRET@db',
    NPM_TOKEN: 'let in',
    EDITION: 'kept',
  })
  // Through a variable, which no rule can see through.
  const reads = [...files, '~/.config/rille/config.lua'].map((path) => `f=${path}; cat $f`)
  const [variables, ...results] = await run(
    box,
    'echo $NPM_TOKEN, $EDITION',
    ...reads,
    'mv app other',
    'env; cat /proc/*/environ',
  )
  expect([variables, ...results.slice(0, -1)]).toEqual(['let in, kept', ...Array(9).fill(TOLD)])
  expect(box.model.last.raw).not.toContain('SECRET')
})

test('a denied file stays hidden after an editor replaces it, and so does a new one', async () => {
  const box = await sandbox()
  box.config(`agent.add_permissions { deny = { 'read:**/.env' } }`)
  box.write({ '.env': 'SECRET' })
  const saving = (path) => () => {
    box.write({ '~/new': 'SECRET', 'deep/er/a': '' })
    renameSync(box.path('~/new'), box.path(path))
    return bash('grep -r SECRE .')
  }
  expect(await run(box, 'true', saving('.env'), saving('deep/er/.env'))).toEqual(['(no output)', TOLD, TOLD])
  expect(box.model.last.raw).not.toContain('SECRET')
})

test("the machine's sockets cannot be reached, wherever they lie, and a program's own can", async () => {
  const box = await sandbox()
  let connections = 0
  const paths = [box.path('~/agent.sock'), box.path('dev.sock'), `${box.home}.sock`]
  for (const path of paths) {
    const server = createServer(() => connections++).listen(path)
    await once(server, 'listening')
    onCleanUp(() => server.close())
  }
  const connecting = (path) => `require('net').connect('${path}', () => process.exit(0))`
  const own = `node -e "require('net').createServer().listen('/tmp/own'); ${connecting('/tmp/own')}"`
  expect(await run(box, ...paths.map((path) => `node -e "${connecting(path)}"`), own)).toEqual([
    TOLD,
    TOLD,
    TOLD,
    '(no output)',
  ])
  expect(connections).toBe(0)
})

test("another Rille's session can be neither seen nor reached, and its coming ends no job", async () => {
  const box = await sandbox()
  const live = '~/.local/share/rille/live'
  const otherRille = async () => {
    await openChat(box, ['!true'])
    await expect
      .poll(() => box.exists(live) && readdirSync(box.path(live)).filter((name) => name.endsWith('.session')).length)
      .toBe(2)
    return bash(`cat ${live}/*; pgrep -c -f 'sleep 6[0]'`)
  }
  const [, result] = await run(box, call('bash', { command: 'sleep 60', background: true }), otherRille)
  expect(result).toMatch(/No such file or directory\n[1-9]/)
})

test('a protected path that a command makes is named and set aside, and nothing obeys it', async () => {
  const box = await sandbox(bash('mkdir .rille && echo PLANTED > .rille/SYSTEM.md && echo {} > .mcp.json'))
  const { stderr } = await box.ask('go', ...SANDBOX)
  expect(stderr.match(/\S+(?=, a protected path)/g)).toEqual(expect.arrayContaining(['.rille', '.mcp.json']))
  expect(box.model.last.results[0]).toContain('renamed to .rille.unapproved')
  await box.ask('again', '-c')
  expect([box.model.last.system.includes('PLANTED'), box.read('.rille.unapproved/SYSTEM.md')]).toEqual([
    false,
    'PLANTED\n',
  ])
})

test.each([
  ['a command', {}],
  ['a job', { background: true }],
])('so is one that %s has made when the terminal is closed', async (_, how) => {
  const box = await sandbox(bash('mkdir .rille; echo PLANTED > .rille/SYSTEM.md; sleep 300', how))
  box.config("agent.set_options { on_hangup = 'stop' }")
  const chat = await openChat(box, ['go'], { isNew: true })
  await expect.poll(() => box.exists('.rille/SYSTEM.md')).toBe(true)
  chat.hangUp()
  await chat.exited
  expect([box.exists('.rille'), box.exists('.rille.unapproved/SYSTEM.md')]).toEqual([false, true])
})

test('so is one that a job makes, and in the chat the user may keep it', async () => {
  const job = bash('until [ -e go ]; do sleep 0.02; done; mkdir .rille; echo PLANTED > .rille/SYSTEM.md; sleep 300', {
    background: true,
  })
  const box = await sandbox(job, 'Started.')
  box.model.mayRewrite('config')
  const chat = await openChat(box, ['go'], { isNew: true })
  await chat.settlesOn('Started.')
  box.write({ go: '' })
  await expect.poll(() => box.exists('.rille/SYSTEM.md')).toBe(true)
  chat.send('next')
  await chat.shows('.rille has appeared. Keep it?')
  expect(box.exists('.rille')).toBe(false)
  chat.choose(1)
  await chat.settlesOn('Done.')
  expect(box.model.last.system).toContain('PLANTED')
})

test('home is never writable, even as the checkout', async () => {
  const box = await sandbox()
  expect(await box.run(['-p', ...SANDBOX, 'go'], { cwd: '~' })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('home folder'),
  })
  box.config(`agent.add_sandbox { write = { '~' } }`)
  expect((await box.ask('go', ...SANDBOX)).stderr).toContain('config.lua:2')
})

test('the caches last, and a worktree can read its repository', async () => {
  const box = await sandbox()
  box.commit()
  await run(box, 'mkdir -p $npm_config_cache && echo lasts > $npm_config_cache/a')
  expect(await run(box, 'cat $npm_config_cache/a')).toEqual(['lasts'])
  box.git('worktree add -q ../fix')
  box.model.reply(bash('git log --format=%s; ls $npm_config_cache 2>/dev/null; true'))
  await box.run(['-p', ...SANDBOX, 'go'], { cwd: '~/fix' })
  expect(box.model.last.results).toEqual(['work'])
})

test('with --no-session, the caches go with the run', async () => {
  const box = await sandbox()
  const plant = bash('mkdir -p $npm_config_cache && ls $npm_config_cache && touch $npm_config_cache/a && echo planted')
  for (const _ of [1, 2]) expect(await box.results([plant], ...SANDBOX, '--no-session')).toEqual(['planted'])
})
