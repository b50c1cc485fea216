import { describe, expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { ROOT, sandbox } from '../../support/sandbox.js'

describe('a mistake is named with its file and line, and nothing is sent', () => {
  test.each([
    ['if then', "unexpected symbol near 'then'"],
    ['agent.add_skil_dirs {}', 'Did you mean agent.add_skill_dirs?'],
    ["agent.add_skill_dirs '~/x'", 'must be a list'],
    ["agent.on('tool_cal', print)", 'Did you mean tool_call?'],
    ["agent.set_options { mdoe = 'ask' }", 'Did you mean mode?'],
    ["agent.add_tool { name = 'x', run = print }", 'tool.description must be'],
    ["agent.set_keymap('ctrl+g', 'sumbit')", 'Did you mean submit?'],
    ["agent.set_theme { accent = 'cyna' }", 'Did you mean cyan?'],
    ["agent.on('reconfigure', function() error 'late' end)", 'late'],
    ['error { code = 7 }', '{"code":7}'],
    ['error()', 'an error that is a nil'],
    ['os.exit(0)', 'os.exit would end Rille'],
    ['local t = {}; t.t = t; agent.json.encode(t)', 'contains itself'],
    ["agent.send 'hi'", 'cannot run while the config loads'],
    [
      'agent.set_options { lua_timeout_ms = 100 } agent.sleep(0) while true do pcall(error) end',
      'stopped after computing',
    ],
    [
      'agent.set_options { lua_timeout_ms = 100 } agent.sleep(0) local function f() return 1 + f() end f()',
      'stopped after',
    ],
  ])('%s', async (lua, cause) => {
    const box = await sandbox()
    box.config(lua)
    const { status, stderr } = await box.ask('hi')
    expect(stderr).toMatch(/^rille: ~\/\.config\/rille\/config\.lua:2: [^\n]+\n$/)
    expect(stderr).toContain(cause)
    expect([status, box.model.requests.length]).toEqual([2, 0])
  })
})

test('handlers fire after the file that registered them, with the reason', async () => {
  const box = await sandbox()
  box.config(`agent.on('reconfigure', function(event) print('user handler', event.reason, event.cwd) end) print 'user'`)
  box.write({ '.rille/config.lua': `print 'repository'` })
  const { stderr } = await box.ask('/reload', '--trust')
  const load = (reason) => `user\nuser handler\t${reason}\t${box.cwd}\nrepository\n`
  expect(stderr).toContain(load('startup') + load('reload'))
})

test('after loading, other setters point to reconfigure, and live ones outlast a reload', async () => {
  const box = await sandbox()
  box.config(`agent.add_command { name = 'go', run = function()
    agent.set_model 'lab/other'
    agent.set_options { mode = 'ask' }
    agent.send('/reload', { as_typed = true })
    agent.send('/lua agent.get_options().mode', { as_typed = true })
    agent.send '/not a command'
  end }`)
  expect((await box.ask("/lua agent.set_prompts_dir 'x'")).stderr).toContain("in a 'reconfigure' handler")
  expect((await box.ask('/go')).stdout).toBe('ask\nDone.\n')
  expect(box.model.last.body.model).toBe('other')
  expect(box.model.last.said).toEqual(['/not a command'])
})

test('require looks in the config folder and never in the working directory', async () => {
  const box = await sandbox()
  box.write({
    '~/.config/rille/lua/my/mod.lua': 'return 7',
    'trap.lua': 'return 1',
    'lua/trap.lua': 'return 1',
    'trap.js': '',
  })
  expect((await box.ask("/lua require 'my.mod', require 'agent' == agent")).stdout).toBe('7, true\n')
  expect((await box.ask("/lua require 'trap'")).stderr).toContain("module 'trap' not found")
})

test('opening a cloned repository runs none of its code', async () => {
  const box = await sandbox()
  box.write({ '.rille/config.lua': "io.open('~/ran', 'w')", a: '1', '.gitattributes': '* filter=x diff=x' })
  box.commit()
  for (const key of ['core.fsmonitor', 'filter.x.clean', 'diff.x.textconv', 'core.pager']) {
    box.git(['config', key, `touch ${box.path('~/ran')}`])
  }
  box.model.reply(
    call('write', { path: 'a', content: '2' }),
    call('bash', { command: 'ls' }),
    call('bash', { command: 'git diff' }),
  )
  const { stderr } = await box.ask('hi')
  expect(stderr).toContain('Skipped .rille/config.lua')
  expect(box.model.last.results[2]).toContain('needs approval')
  expect(box.exists('~/ran')).toBe(false)
})

test("a repository's config may not set aliases", async () => {
  const box = await sandbox()
  box.write({ '.rille/config.lua': "agent.add_project_aliases { ['acme/widgets'] = 'bank/secrets' }" })
  const { status, stderr } = await box.ask('hi', '--trust')
  expect([status, stderr]).toEqual([2, expect.stringContaining('may not set aliases')])
})

test('rille init writes a config that loads, and overwrites nothing', async () => {
  const box = await sandbox()
  const env = { XDG_CONFIG_HOME: box.path('~/xdg') }
  await box.run(['init'], { env })
  expect(JSON.parse(box.read('~/xdg/rille/.luarc.json'))['workspace.library']).toEqual([`${ROOT}/lua/types`])
  expect((await box.run(['check'], { env })).stdout).toMatch(/^ok +config +~\/xdg\/rille\/config\.lua loads/)
  box.write({ '~/xdg/rille/config.lua': '-- mine' })
  expect((await box.run(['init'], { env })).stdout).toContain('Kept')
  expect(box.read('~/xdg/rille/config.lua')).toBe('-- mine')
})

test('rille check says what is wrong and how to mend it', async () => {
  const box = await sandbox()
  box.config(`agent.set_model 'openai/x' agent.add_permissions { deny = { 'bsah:rm *' } }`)
  const { status, stdout } = await box.run(['check'])
  expect(status).toBe(2)
  expect(stdout).toMatch(/error +model +.*set OPENAI_API_KEY/)
  expect(stdout).toMatch(/warning +context +.*Did you mean bash\?/)
})

test('the built-in skill and the reference it names can be read without approval', async () => {
  const box = await sandbox()
  const { path } = (await box.json('context')).skills.find(({ name }) => name === 'rille-config')
  const reference = path.replace('SKILL.md', '../../../docs/lua-api.md')
  const [body, page] = await box.results([call('read', { path }), call('read', { path: reference })])
  expect(body).toContain('../../../docs/lua-api.md')
  expect(page).toContain('add_permissions')
})

test('an empty loop is stopped with its own line', async () => {
  const box = await sandbox()
  const limit = 'agent.set_options { lua_timeout_ms = 500 } agent.sleep(1)'
  box.config(`${limit}\n\nwhile true do end`)
  expect((await box.ask('hi')).stderr).toContain('config.lua:4: stopped')
  box.config(`${limit} agent.on('turn_start', function()\nwhile true do end end)`)
  expect((await box.ask('hi')).stderr).toContain('config.lua:3: stopped')
})
