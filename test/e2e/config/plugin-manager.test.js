import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, lstatSync, readdirSync, rmSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:net'
import { describe, expect, test, vi } from 'vitest'
import { loopback } from '../../support/loopback.js'
import {
  DATA,
  evaluate,
  installedCommits,
  LOCK,
  manage,
  moduleOf,
  pins,
  remote,
  within,
} from '../../support/plugins.js'
import { onCleanUp, RILLE, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat, Terminal } from '../../support/terminal.js'

const failure = (text) => ({ status: 2, stderr: expect.stringContaining(text) })
const success = (text) => ({ status: 0, stdout: expect.stringContaining(text) })

/** A config that requires the plugin `kit` right after adding it. */
async function withKit({ installed = true } = {}) {
  const box = await sandbox()
  const kit = remote(box, 'kit')
  const use = (fields = '') => box.config(`agent.add_plugins { { src = '${kit.url}', ${fields} } } kit = require 'kit'`)
  use()
  if (installed) expect(await manage(box, 'install')).toMatchObject(success('Installed kit'))
  return { box, kit, use }
}

/** An environment whose git first runs this shell code. */
function wrappedGit(box, code) {
  const git = execFileSync('which', ['git'], { env: box.env, encoding: 'utf8' }).trim()
  box.write({ '~/bin/git': `#!/bin/sh\n${code}\nexec ${git} "$@"\n` })
  chmodSync(box.path('~/bin/git'), 0o755)
  return { PATH: `${box.path('~/bin')}:${box.env.PATH}` }
}

describe('install', () => {
  test('is named by a headless run, which never fetches', async () => {
    const { box, kit } = await withKit({ installed: false })
    expect(await box.ask('hi')).toMatchObject(failure('The plugin kit is not installed. Run: rille plugins install'))
    box.config(`pcall(agent.add_plugins, { '${kit.url}' })`)
    expect(await box.ask('hi')).toMatchObject(failure('rille plugins install'))
    box.config('')
    expect(await box.ask('/plugins update --yes')).toMatchObject(failure('never fetches'))
    expect([box.exists(DATA), box.model.requests]).toEqual([false, []])
  })

  test('follows plugins that add plugins, writes a sorted lock, and leaves a start with no git to run', async () => {
    const box = await sandbox()
    const base = remote(box, 'base')
    const tools = remote(box, 'tools', {
      'plugins/lint/plugin/a.lua': `agent.add_plugins { '${base.url}' } seen = require 'base'`,
    })
    tools.git('tag -a v2 -m v2')
    tools.publish({ 'plugins/lint/plugin/a.lua': `error 'too new'` })
    box.config(`agent.add_plugins { { src = '${tools.url}', version = 'v2', subdir = 'plugins/lint' } }`)
    expect((await manage(box, 'install')).status).toBe(0)
    const plugins = {
      base: { src: base.url, commit: base.first },
      lint: { src: tools.url, version: 'v2', commit: tools.first },
    }
    expect(box.read(LOCK)).toBe(`${JSON.stringify({ version: 1, plugins }, null, 2)}\n`)
    const env = wrappedGit(box, 'echo "$PWD $*" >> ~/calls')
    expect(await box.run(['-p', '/lua seen'], { env })).toMatchObject(success('one'))
    expect(box.exists('~/calls') ? box.read('~/calls') : '').not.toMatch(/plugins|remotes/)
  })

  test('on another machine takes the pinned commit, from a linked lock file with a BOM and CRLF', async () => {
    const { box, kit } = await withKit()
    kit.publish(moduleOf('kit', 'two'))
    const text = `\uFEFF${box.read(LOCK).replaceAll('\n', '\r\n')}`
    box.write({ '~/dotfiles/lock.json': text })
    for (const path of [LOCK, DATA]) rmSync(box.path(path), { recursive: true })
    symlinkSync(box.path('~/dotfiles/lock.json'), box.path(LOCK))
    await manage(box, 'install')
    expect([await evaluate(box, 'kit'), box.read(LOCK)]).toEqual(['one', text])
    await manage(box, 'update --yes')
    expect([await evaluate(box, 'kit'), lstatSync(box.path(LOCK)).isSymbolicLink()]).toEqual(['two', true])
  })

  test.each([
    [`version = 'v9'`, 'no tag, branch or commit "v9"'],
    [`subdir = 'nope', name = 'kit'`, 'has no subdir "nope"'],
    [`src = 'file:///nowhere/kit'`, 'Cannot fetch the plugin kit from file:///nowhere/kit'],
  ])('with %s fails, and pins nothing', async (fields, message) => {
    const { box, use } = await withKit({ installed: false })
    use(fields)
    expect(await manage(box, 'install')).toMatchObject(failure(message))
    expect(box.exists(LOCK)).toBe(false)
  })

  test.each([
    ['<<<<<<< HEAD', 'it is not valid JSON'],
    ['{ "version": 2, "plugins": {} }', 'has format version 2'],
    ['{ "version": 1, "plugins": [] }', '"plugins" is not an object'],
    ['{ "version": 1, "plugins": { "kit": { "src": "x", "commit": "../x" } } }', '"kit" needs'],
  ])('leaves the lock file %s alone, and names it', async (text, message) => {
    const { box } = await withKit({ installed: false })
    box.write({ [LOCK]: text })
    for (const result of [await manage(box, 'install'), await box.ask('hi')])
      for (const part of [message, 'plugins.lock.json']) expect(result).toMatchObject(failure(part))
    expect(box.read(LOCK)).toBe(text)
  })

  test('takes no pin from another repository of the same name', async () => {
    const { box } = await withKit()
    const fork = remote(box, 'fork', moduleOf('kit', 'forked'))
    box.config(`agent.add_plugins { { src = '${fork.url}', name = 'kit' } } kit = require 'kit'`)
    await manage(box, 'install')
    expect(await evaluate(box, 'kit')).toBe('forked')
  })

  test('says how to go on when the pinned commit is gone', async () => {
    const { box, kit } = await withKit({ installed: false })
    box.write({ [LOCK]: JSON.stringify({ version: 1, plugins: { kit: { src: kit.url, commit: 'a'.repeat(40) } } }) })
    expect(await manage(box, 'install')).toMatchObject(failure('rille plugins update kit'))
    expect(await manage(box, 'update --yes kit')).toMatchObject(success('no longer in its history'))
    expect(pins(box).kit.commit).toBe(kit.first)
  })

  test("runs none of the user's hooks or filters", async () => {
    const { box, kit } = await withKit({ installed: false })
    kit.publish({ '.gitattributes': '* filter=mark' })
    for (const hook of ['reference-transaction', 'post-checkout']) {
      box.write({ [`~/hooks/${hook}`]: '#!/bin/sh\ntouch ~/ran' })
      chmodSync(box.path(`~/hooks/${hook}`), 0o755)
    }
    box.write({ '~/.gitconfig': '[core]\nhooksPath = ~/hooks\n[filter "mark"]\nsmudge = "touch ~/ran; cat"\n' })
    expect([(await manage(box, 'install')).status, box.exists('~/ran')]).toEqual([0, false])
  })

  test('uses the credentials in an address, but never shows or stores them, and never prompts', async () => {
    const { box, kit } = await withKit({ installed: false })
    kit.git('update-server-info')
    const server = await loopback(({ url, headers }, response) => {
      const file = `~/remotes/kit/.git${url.replace(/^\/kit|\?.*/g, '')}`
      if (headers.authorization !== `Basic ${btoa('alice:hunter2')}`)
        response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end()
      else if (box.exists(file)) response.end(box.read(file, null))
      else response.writeHead(404).end()
    })
    const bare = `${new URL(server).origin}/kit`
    const install = async (credentials) => {
      box.config(`agent.add_plugins { '${bare.replace('//', `//${credentials}`)}' }`)
      const terminal = new Terminal([process.execPath, RILLE, 'plugins', 'install'], { cwd: box.cwd, env: box.env })
      const status = await terminal.exited
      expect(terminal.raw).not.toMatch(/alice|hunter/)
      return status
    }
    const statuses = []
    for (const credentials of ['', 'hunter1@', 'alice:hunter1@', 'alice:hunter2@'])
      statuses.push(await install(credentials))
    expect([statuses, pins(box).kit.src]).toEqual([[2, 2, 2, 0], bare])
    expect((await manage(box, 'list')).stdout).toMatch(new RegExp(`kit +installed .* ${bare}`))
    box.config(`agent.add_plugins 'https://alice:hunter2@127.0.0.1/kit'`)
    expect(await box.ask('hi')).toMatchObject(failure('not the string "https://127.0.0.1/kit"'))
  })
})

describe('update', () => {
  test('shows the new commits, and moves only on a yes', async () => {
    const { box, kit } = await withKit()
    const second = kit.publish(moduleOf('kit', 'two'), 'Count higher')
    expect(await manage(box, 'update')).toMatchObject({ ...success('Count higher'), ...failure('--yes') })
    expect(await manage(box, 'update', { input: 'n\n' })).toMatchObject(success('Nothing was changed'))
    expect(await evaluate(box, 'kit')).toBe('one')
    expect(await manage(box, 'update', { input: 'y\n' })).toMatchObject(success('Updated kit'))
    expect([await evaluate(box, 'kit'), pins(box).kit.commit]).toEqual(['two', second])
    expect(await manage(box, 'update')).toMatchObject(success('kit is up to date'))
    expect(await manage(box, 'update kot')).toMatchObject(failure('no git plugin named kot'))
  })

  test('is rolled back when it breaks the config', async () => {
    const { box, kit } = await withKit()
    const before = box.read(LOCK)
    kit.publish({ 'lua/kit.lua': `error 'broken'` })
    const { status, stderr } = await manage(box, 'update --yes')
    expect([status, stderr]).toEqual([2, expect.stringMatching(/rolled back.*\[plugin kit\] .*kit\.lua:1: broken/)])
    expect([box.read(LOCK), await evaluate(box, 'kit')]).toEqual([before, 'one'])
  })

  test('of one plugin leaves the others, and installs what it newly needs', async () => {
    const { box, kit } = await withKit({ installed: false })
    const [other, base] = [remote(box, 'other'), remote(box, 'base')]
    box.config(`agent.add_plugins { '${other.url}' } agent.add_plugins { '${kit.url}' }`)
    await manage(box, 'install')
    other.publish({})
    const second = kit.publish({ 'plugin/a.lua': `agent.add_plugins { '${base.url}' }` })
    await manage(box, 'update --yes kit')
    expect(Object.values(pins(box)).map(({ commit }) => commit)).toEqual([base.first, second, other.first])
  })

  test('is what a new version waits for, and each start says so', async () => {
    const { box, kit, use } = await withKit()
    kit.publish(moduleOf('kit', 'two'))
    kit.git('tag v2')
    use(`version = 'v2'`)
    const advice = 'To move it to v2, run: rille plugins update kit'
    expect(await box.ask('/lua kit')).toMatchObject({ ...success('one'), stderr: expect.stringContaining(advice) })
    expect(await manage(box, 'install')).toMatchObject(success(advice))
    await manage(box, 'update --yes')
    expect(await box.ask('/lua kit')).toMatchObject({ ...success('two'), stderr: '' })
  })

  test.each(['fetch', 'read-tree'])(
    'killed at git %s leaves the last good state, and works next time',
    async (step) => {
      const { box, kit } = await withKit()
      kit.publish(moduleOf('kit', 'two'))
      const half = '[ -z "$GIT_WORK_TREE" ] || touch "$GIT_WORK_TREE/half"'
      const env = wrappedGit(box, `case " $* " in *" ${step} "*) ${half}; kill -9 $PPID; exit 1 ;; esac`)
      expect((await manage(box, 'update --yes', { env })).status).toBe(null)
      expect([await evaluate(box, 'kit'), installedCommits(box, 'kit')]).toEqual(['one', [kit.first]])
      await manage(box, 'update --yes')
      expect([await evaluate(box, 'kit'), readdirSync(box.path(`${DATA}/.scratch`))]).toEqual(['two', []])
    },
  )
})

test('Rilles that install at once all succeed, and keep each other’s pins', async () => {
  const { box, kit } = await withKit({ installed: false })
  const names = ['a', 'b', 'c']
  for (const name of names)
    box.write({ [`~/${name}.lua`]: `agent.add_plugins { '${kit.url}', '${remote(box, name).url}' }` })
  // None checks anything out until all have read the lock file and found kit missing.
  const env = wrappedGit(
    box,
    `case "$*" in *read-tree*) touch ~/at-$PPID; until [ -e ~/go ]; do sleep 0.02; done ;; esac`,
  )
  const runs = names.map((name) => manage(box, `install --config ${box.path(`~/${name}.lua`)}`, { env }))
  await vi.waitFor(() => expect(readdirSync(box.home).filter((name) => name.startsWith('at-'))).toHaveLength(3), 20_000)
  box.write({ '~/go': '' })
  expect((await Promise.all(runs)).map(({ status }) => status)).toEqual([0, 0, 0])
  expect([Object.keys(pins(box)), await evaluate(box, 'kit')]).toEqual([[...names, 'kit'], 'one'])
})

test('list shows each state, and clean removes only what a whole config does not use', async () => {
  const { box, kit } = await withKit()
  const [next, absent] = [remote(box, 'next'), remote(box, 'absent')]
  box.write(within('~/local', moduleOf('local', 'x')))
  const list = `'${next.url}', '~/local'`
  box.config(`agent.add_plugins { ${list} }`)
  await manage(box, 'install')
  const second = next.publish({})
  await manage(box, 'update --yes')
  const states = async () => (await box.json('plugins')).map(({ name, status }) => `${name} ${status}`)
  expect(await states()).toEqual(['next installed', 'local folder', 'kit unused'])
  expect(await manage(box, 'clean --no-config')).toMatchObject(failure('would remove'))

  box.config(`agent.add_plugins { '${absent.url}' } agent.add_plugins { ${list} }`)
  expect(await states()).toEqual(['absent missing', 'kit pinned', 'next pinned'])
  expect(await manage(box, 'clean')).toMatchObject(failure('Nothing was removed'))
  expect(installedCommits(box, 'kit')).toEqual([kit.first])

  box.config(`agent.add_plugins { ${list} }`)
  expect(await manage(box, 'clean next')).toMatchObject(failure('the config still adds next'))
  expect(await manage(box, 'clean kid')).toMatchObject(failure('No plugin named kid is pinned'))
  expect(await manage(box, 'clean kit')).toMatchObject(success('Removed kit.\nRemoved 1 unused commit of next.'))
  expect([Object.keys(pins(box)), installedCommits(box, 'next'), box.exists(`${DATA}/kit`)]).toEqual([
    ['next'],
    [second],
    false,
  ])
})

test('clean keeps the pin of a plugin that the config adds only elsewhere', async () => {
  const { box, kit } = await withKit()
  kit.publish({})
  box.config(`if os.getenv 'AT_WORK' then agent.add_plugins { '${kit.url}' } end`)
  expect(await manage(box, 'clean')).toMatchObject(success('Removed kit.\nkit stays pinned'))
  expect(box.exists(`${DATA}/kit`)).toBe(false)
  await box.run(['plugins', 'install'], { env: { AT_WORK: '1' } })
  expect(installedCommits(box, 'kit')).toEqual([kit.first])
})

test('a misspelt action gets the usage, and the shells complete the right ones', async () => {
  const box = await sandbox()
  expect(await manage(box, 'instal')).toMatchObject(failure('Usage: rille plugins install'))
  for (const shell of ['bash', 'zsh', 'fish'])
    expect(await box.run(['completions', shell])).toMatchObject(success('install update list clean'))
})

describe('the chat', () => {
  test('asks before a first install, and /plugins updates the running config', async () => {
    const { box, kit } = await withKit({ installed: false })
    const chat = await openChat(box, [], { ready: 'Install kit?' })
    expect(box.exists(DATA)).toBe(false)
    chat.choose(1)
    await chat.shows('Installed kit')
    await chat.shows('lab/m')
    kit.publish({ 'plugin/a.lua': `agent.add_command { name = 'fresh', run = print }` }, 'Add a command')
    chat.send('/plugins update')
    await chat.shows('Add a command')
    chat.choose(1)
    await chat.shows('+command fresh')
  })

  test('fetches nothing after a no, and /plugins install mends that', async () => {
    const { box } = await withKit({ installed: false })
    const chat = await openChat(box, [], { ready: 'Install kit?' })
    chat.choose(2)
    await chat.shows('rille plugins install')
    expect(box.exists(DATA)).toBe(false)
    chat.send('/plugins install')
    await chat.shows('+plugin kit')
  })
})

test.each([
  ['Esc', KEYS.escape, (chat) => chat.shows('You stopped the install')],
  ['Ctrl+C', KEYS.ctrl('c'), async (chat) => expect(await chat.exited).toBe(0)],
])('%s ends a fetch that holds up the start of the chat, with all of git', async (_, key, outcome) => {
  const box = await sandbox()
  const sockets = []
  const server = createServer((socket) => sockets.push(socket.resume()))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onCleanUp(() => server.close())
  box.config(`agent.add_plugins { 'http://127.0.0.1:${server.address().port}/hang' }`)
  const chat = await openChat(box, [], { ready: 'Install hang?', cols: 160 })
  chat.choose(1)
  await chat.shows('Installing plugins · esc to stop')
  await expect.poll(() => sockets).toHaveLength(1)
  chat.type(key)
  await outcome(chat)
  await expect.poll(() => sockets[0].destroyed).toBe(true)
})
