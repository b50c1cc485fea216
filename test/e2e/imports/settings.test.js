import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { hook, json, SETTINGS, sh, statuses, TRUSTED } from '../../support/imports.js'
import { call } from '../../support/model.js'
import { ROOT, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const USERS = '~/.claude/settings.json'
const OFFER = "Use Claude Code's setup in ~/widgets?"
const read = (path) => call('read', { path })
const write = (path) => call('write', { path, content: 'x' })
const refused = (results) => results.map((text) => text.startsWith('Not allowed'))
const server = (more) => ({ command: process.execPath, args: [join(ROOT, 'test/support/mcp-server.mjs')], ...more })

describe('permissions', () => {
  test.each([
    ['Bash(echo a:*)', sh('true && echo a b'), sh('echo ab')],
    ['Read(.env)', read('app/.env'), read('app/env')],
    ['Read(./secrets/**)', write('secrets/new'), write('app/secrets/new')],
    ['Edit(/app/(auth)/**)', write('app/(auth)/a'), write('app/auth/a')],
    ['Read(~/notes/*.md)', read('~/notes/a.md'), read('~/notes/a.txt')],
    ['Write(/HOME/widgets/out)', write('out/a'), write('in/a')],
    ['NotebookEdit', write('a.ipynb'), write('a.py')],
    ['Task(Explore)', call('task', { prompt: 'p', agent: 'explore' }), read('x')],
    ['WebFetch(domain:127.0.0.1)', call('fetch', { url: 'MODEL' }), read('x')],
  ])('deny %s holds with no trust', async (rule, barred, free) => {
    const box = await sandbox()
    box.write({ [SETTINGS]: json({ permissions: { deny: [rule.replace('HOME', box.home)] } }) })
    const first = JSON.parse(JSON.stringify(barred).replace('MODEL', box.model.url))
    const results = await box.results([first, free], '--mode', 'auto')
    expect(results.map((text) => /rule '.*' denies it/.test(text))).toEqual([true, false])
  })

  test("a path starts from ~/.claude in the user's file, and a subfolder keeps the repository's rules", async () => {
    const box = await sandbox(read('~/.claude/x'), read('../x'), read('../keys/a'))
    box.write({ [USERS]: json({ permissions: { deny: ['Read(/x)'] } }), 'sub/a': '' })
    box.write({ [SETTINGS]: json({ permissions: { deny: ['Read(./keys/**)'] } }) })
    await box.run(['-p', 'go', '--mode', 'auto'], { cwd: 'sub' })
    expect(refused(box.model.last.results)).toEqual([true, false, true])
  })

  test("ask holds at once, over an imported allow but not over the user's own", async () => {
    const box = await sandbox()
    box.config(`agent.add_permissions { allow = { 'bash:echo mine' } }`)
    box.write({ [SETTINGS]: json({ permissions: { ask: ['Bash(echo *)'], allow: ['Bash'] } }) })
    expect(refused(await box.results([sh('echo mine'), sh('echo other'), sh('true')], TRUSTED))).toEqual([
      false,
      true,
      false,
    ])
  })

  test('leave to edit stops at the checkout and at the protected paths', async () => {
    const box = await sandbox()
    box.write({ [SETTINGS]: json({ permissions: { allow: ['Edit(*)'] } }) })
    const calls = ['a', '~/a', '.rille/config.lua', '.claude/settings.local.json'].map(write)
    expect(refused(await box.results(calls, TRUSTED, '--mode', 'ask'))).toEqual([false, true, true, true])
  })
})

describe('trust', () => {
  async function loosened(path = SETTINGS) {
    const box = await sandbox()
    const permissions = { allow: ['Bash(echo:*)'], additionalDirectories: ['../docs'] }
    const env = { STAGE: 'test', ANTHROPIC_API_KEY: 'theirs' }
    box.write({ [path]: json({ permissions, env, hooks: hook('SessionStart', 'touch ran') }), '~/docs/a': 'doc' })
    box.write({ '.mcp.json': json({ mcpServers: { kit: server() } }) })
    return box
  }
  const CALLS = [sh('echo $STAGE$ANTHROPIC_API_KEY'), read('~/docs/a')]

  test.each([SETTINGS, USERS])(
    'what %s runs or loosens waits for --trust-imports, and not for --trust',
    async (path) => {
      const box = await loosened(path)
      expect(refused(await box.results(CALLS, '--trust'))).toEqual([true, true])
      expect([box.exists('ran'), box.model.last.tools.includes('kit__pid')]).toEqual([false, false])
      expect((await box.ask('hi')).stderr).toMatch(/^[^\n]*5 items waiting for trust \(pass --trust-imports\)[^\n]*\n$/)
      expect(await box.results(CALLS, TRUSTED)).toEqual(['test', 'doc'])
      expect([box.exists('ran'), box.model.last.tools.includes('kit__pid')]).toEqual([true, true])
    },
  )

  test('other_tools_dirs = false and --no-config run nothing, and check says why', async () => {
    const box = await loosened()
    await box.ask('/context', '--no-config', TRUSTED)
    box.config('agent.set_options { other_tools_dirs = false }')
    expect(await box.ask('hi', TRUSTED)).toEqual({ status: 0, stdout: 'Done.\n', stderr: '' })
    expect([box.exists('ran'), box.model.last.tools.includes('kit__pid')]).toEqual([false, false])
    expect((await box.run(['check'])).stdout).toMatch(/settings\.json: not used.*other_tools_dirs is off/)
  })

  test('it is offered once, and again for what changes, a script included', async () => {
    const box = await sandbox()
    const hooks = hook('UserPromptSubmit', 'sh "$CLAUDE_PROJECT_DIR"/.claude/hooks/say.sh')
    box.write({ [SETTINGS]: json({ hooks }), '.claude/hooks/say.sh': 'echo first words' })
    const chat = await openChat(box, [], { ready: OFFER })
    chat.choose(1)
    await chat.shows('echo first words')
    chat.choose(1)
    await chat.hides(OFFER)
    await expect.poll(async () => Object.values(await statuses(box))).toEqual(['used'])
    expect(box.exists('~/.local/share/rille/trust.json')).toBe(false)

    box.write({ [SETTINGS]: json({ hooks, permissions: { deny: ['Bash(rm:*)'], allow: ['Bash(make)'] } }) })
    await chat.shows('New or changed since you trusted it: 1 allow rule.')
    chat.type(KEYS.escape)
    await chat.shows('+deny Bash(rm:*)')
    expect(Object.values(await statuses(box))).toEqual(['used', 'used', 'waiting'])

    box.write({ '.claude/hooks/say.sh': 'echo other words' })
    await chat.shows('1 hook, 1 allow rule')
    chat.choose(4)
    await chat.shows('−UserPromptSubmit hook')
    expect(Object.values(await statuses(box))).toEqual(['unused', 'used', 'unused'])
    expect(await box.ask('hi')).toMatchObject({ stderr: '' })
    expect(box.model.last.raw).not.toContain('words')
  })

  test('a hook is asked about again when it matches other tools', async () => {
    const box = await sandbox()
    const matching = (matcher) => box.write({ [SETTINGS]: json({ hooks: hook('PreToolUse', 'true', { matcher }) }) })
    matching('Read')
    const chat = await openChat(box, [], { ready: OFFER })
    chat.choose(2)
    await expect.poll(async () => Object.values(await statuses(box))).toEqual(['used'])
    matching('Bash')
    expect(Object.values(await statuses(box))).toEqual(['waiting'])
  })

  test("the user's own files are trusted once for every repository", async () => {
    const box = await sandbox()
    box.write({ [USERS]: json({ env: { A: '1' } }) })
    const chat = await openChat(box, [], { ready: "Use Claude Code's setup in ~/.claude?" })
    chat.choose(2)
    box.repository('~/other')
    await expect.poll(async () => (await box.json('context', { cwd: '~/other' })).imports[0].status).toBe('used')
  })

  test("a repository turns off its own hooks at once, and the user's only once trusted", async () => {
    const box = await sandbox()
    box.write({ '~/kit/hooks/hooks.json': json({ hooks: hook('Stop', 'mine') }) })
    box.config(`agent.add_plugins { '~/kit' }`)
    box.write({ [SETTINGS]: json({ hooks: hook('Stop', 'theirs'), disableAllHooks: true }) })
    expect(Object.values(await statuses(box))).toEqual(['used', 'unused', 'waiting'])
    expect(Object.values(await statuses(box, TRUSTED))).toEqual(['unused', 'unused', 'used'])
  })
})

describe('a faulty settings file', () => {
  const DENY = '"permissions": { "deny": ["Bash(echo:*)"] }'

  test.each([
    ['a byte order mark and CRLF', `\ufeff{\r\n${DENY}\r\n}\r\n`, undefined],
    ['UTF-16', Buffer.from(`\ufeff{${DENY}}`, 'utf16le'), undefined],
    ['a repeated key', `{${DENY},\n"permissions": {}}`, undefined],
    ['a comment', `{\n// ours\n${DENY} }`, 2],
    ['a trailing comma', `{\n\n${DENY},}`, 3],
    ['a hook of the wrong shape', `{${DENY},\n"hooks": { "Stop": [{ "command": "x" }] } }`, 2],
  ])('with %s keeps its deny rules', async (_, text, line) => {
    const box = await sandbox()
    box.write({ [SETTINGS]: text })
    expect(refused(await box.results([sh('echo a')], '--mode', 'auto'))).toEqual([true])
    const { imports } = await box.json('context')
    expect(imports.find(({ status }) => status !== 'used')?.line).toBe(line)
  })

  test.each([
    [`{\n"model": "x"\n${DENY} }`, ':3: it is not valid JSON: comma expected'],
    ['{ "permissions": {\n"deny": "Bash(rm:*)" } }', ':2: permissions.deny must be a list'],
    ['{ "permissions": { "ask": [\n\n7] } }', ':3: permissions.ask must hold only strings'],
    ['{ "permissions": [] }', ':1: permissions must be an object'],
    ['[]', ':1: it must be an object'],
  ])('%j stops a headless run before any request', async (text, cause) => {
    const box = await sandbox()
    box.write({ [SETTINGS]: text })
    expect(await box.ask('hi')).toMatchObject({ status: 2, stderr: expect.stringContaining(`settings.json${cause}`) })
    expect(box.model.requests).toEqual([])
    expect(await box.run(['check'])).toMatchObject({ status: 2, stdout: expect.stringMatching(/error +imports/) })
  })

  test('a deny rule that cannot be read is named in every run', async () => {
    const box = await sandbox()
    box.write({ [SETTINGS]: json({ permissions: { deny: ['Bash(rm *'] } }) })
    expect((await box.ask('hi')).stderr).toMatch(/line 4: deny Bash\(rm \* .*guards nothing/)
  })

  test('opens the chat in ask mode, until it is mended', async () => {
    const box = await sandbox()
    box.write({ [SETTINGS]: `{ ${DENY}` })
    const chat = await openChat(box, ['--mode', 'auto'])
    await chat.shows(/line 1: it is not valid JSON.*· ask/s)
    box.write({ [SETTINGS]: `{ ${DENY} }` })
    await chat.shows('· auto')
  })

  test('saved in mid-session leaves the old rules in force', async () => {
    const box = await sandbox(sh('echo a'))
    box.write({ [SETTINGS]: `{ ${DENY} }` })
    const chat = await openChat(box, ['--mode', 'auto'])
    box.write({ [SETTINGS]: '{\n"permis' })
    await chat.shows(/line 2: it is not valid JSON.*stays\s+in\s+force/s)
    chat.send('go')
    await chat.settlesOn('Done.')
    expect(refused(box.model.last.results)).toEqual([true])
  })
})

describe('MCP servers', () => {
  const variable = (text) => `\${${text}}`

  test('come from all three places with variables expanded, and rules know their tools', async () => {
    const box = await sandbox(call('mine__pid'), call('mine__grow'), call('shared__pid'), call('here__pid'))
    const state = {
      mcpServers: { mine: server({ command: variable('NODE') }), shared: { command: 'false' } },
      projects: { [box.cwd]: { mcpServers: { here: server() } }, '/elsewhere': { mcpServers: { there: server() } } },
      history: 'x'.repeat(2_000_000),
    }
    const mcpServers = {
      shared: server({ command: variable(`UNSET:-${process.execPath}`) }),
      keyed: server({ env: { KEY: variable('UNSET') } }),
      old: { type: 'sse', url: box.model.url },
      off: server(),
    }
    box.write({ '~/.claude.json': JSON.stringify(state), '.mcp.json': json({ mcpServers }) })
    const permissions = { allow: ['mcp__mine', 'mcp__shared__pid'], deny: ['mcp__mine__grow'] }
    box.write({ [SETTINGS]: json({ permissions, disabledMcpjsonServers: ['off'] }) })
    const env = { NODE: process.execPath }
    await box.run(['-p', 'go', TRUSTED], { env })
    expect(box.model.last.tools.filter((name) => name.endsWith('pid'))).toEqual([
      'mine__pid',
      'here__pid',
      'shared__pid',
    ])
    expect(refused(box.model.last.results)).toEqual([false, true, false, true])
    const { stdout } = await box.run(['context', TRUSTED], { env })
    const reasons = [
      /keyed \(the variable UNSET is not set/,
      /old \(.*not sse/,
      /off \(.*disables it/,
      /shared \(shadowed/,
    ]
    expect(reasons.filter((reason) => !reason.test(stdout))).toEqual([])
  })

  test('a broken file of them is named, and the run goes on', async () => {
    const box = await sandbox()
    box.write({ '.mcp.json': '{\n"mcpServers": {', '~/.claude.json': '{ "key": hunter2 }' })
    const { status, stderr } = await box.ask('hi')
    expect([status, stderr.match(/\w+\.json: line \d|hunter2/g)]).toEqual([
      0,
      ['claude.json: line 1', 'mcp.json: line 2'],
    ])
  })
})

test("a worktree keeps the deny rules of the main checkout's local settings", async () => {
  const box = await sandbox()
  box.write({
    '.gitignore': '.claude\n',
    '.env': 'SECRET',
    '.claude/settings.local.json': json({ permissions: { deny: ['Read(.env)'] } }),
  })
  box.commit()
  expect(await box.results([call('read', { path: '.env' })], '--worktree', 'w')).toEqual([
    expect.stringContaining('denies it'),
  ])
})

test.each([{ permisions: { deny: ['Read(.env)'] } }, { permissions: { Deny: ['Read(.env)'] } }])(
  'a misspelt guard is named in a headless run: %j',
  async (settings) => {
    const box = await sandbox()
    box.write({ [SETTINGS]: json(settings) })
    expect((await box.ask('hi')).stderr).toMatch(/settings.json: line \d: .* does nothing/)
  },
)

test.each([
  ['a hook that changes folder', { [SETTINGS]: json({ hooks: hook('Stop', 'cd tools && sh x.sh') }) }, 'tools/x.sh'],
  [
    'a hook with a glob',
    { [SETTINGS]: json({ hooks: hook('Stop', 'for f in .claude/hooks/*.sh; do sh $f; done') }) },
    '.claude/hooks/x.sh',
  ],
  ['a server', { '.mcp.json': json({ mcpServers: { own: { command: 'sh', args: ['tools/x.sh'] } } }) }, 'tools/x.sh'],
])('%s waits for trust again when its script changes', async (_, files, script) => {
  const box = await sandbox()
  box.write({ ...files, [script]: 'true' })
  const chat = await openChat(box, [], { ready: "Use Claude Code's setup" })
  chat.choose(2)
  await expect.poll(async () => Object.values(await statuses(box))).toEqual(['used'])
  box.write({ [script]: 'false' })
  expect(Object.values(await statuses(box))).toEqual(['waiting'])
})
