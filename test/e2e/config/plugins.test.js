import { symlinkSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { evaluate, LOCK, moduleOf, within } from '../../support/plugins.js'
import { sandbox, skill } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'

const note = (word) => `order = (order or '') .. '${word} '`

describe('a folder', () => {
  test('can be required on the next line, and its scripts run once each, in order, and may wait', async () => {
    const box = await sandbox()
    box.write({
      '~/a/plugin/2.lua': `agent.exec { 'true' } ${note('a2')}`,
      '~/a/plugin/1.lua': `agent.add_plugins { '~/b', '~/a' } ${note('a1')}`,
      '~/a/plugin/notes.txt': 'not Lua',
      '~/a/lua/a/init.lua': `agent.add_plugins { '~/c' } return { setup = function() ${note('setup')} end }`,
      '~/b/plugin/b.lua': note('b'),
      '~/c/plugin/c.lua': note('c'),
    })
    box.config(`agent.add_plugins { '~/a', '../../b/' } require('a').setup {}`)
    expect(await evaluate(box, 'order')).toBe('b a1 a2 c setup')
  })

  test('brings skills and templates, above the built-in ones and below the user’s', async () => {
    const box = await sandbox('Done.')
    box.write({
      '~/kit/skills/triage/SKILL.md': skill('Sorts tickets'),
      '~/kit/skills/mine/SKILL.md': skill('From the plugin'),
      '~/kit/prompts/standup.md': 'Sum up the day.',
      '~/.agents/skills/mine/SKILL.md': skill('From the user'),
    })
    box.config(`agent.add_plugins { '~/kit' }`)
    const { skills, templates, skipped } = await box.json('context')
    expect(skills.map(({ name, scope }) => `${name} ${scope}`).slice(0, 2)).toEqual(['mine user', 'triage plugin'])
    expect(templates).toContainEqual(expect.objectContaining({ name: 'standup', scope: 'plugin' }))
    expect(skipped).toContainEqual(expect.objectContaining({ path: box.path('~/kit/skills/mine/SKILL.md') }))
    await box.ask('/standup')
    expect(box.model.last.raw).toMatch(/Sorts tickets.*Sum up the day/s)
  })

  test('reloads when a module is saved or a script is added', async () => {
    const box = await sandbox()
    const command = (name) => `agent.add_command { name = '${name}', run = print }`
    box.write({ '~/kit/lua/kit.lua': '' })
    box.config(`agent.add_plugins { '~/kit' } require 'kit'`)
    const chat = await openChat(box)
    box.write({ '~/kit/lua/kit.lua': command('saved') })
    await chat.shows('+command saved')
    box.write({ '~/kit/plugin/new.lua': command('added') })
    await chat.shows('+command added')
  })

  test('is named in its errors, and by rille check with its own load time', async () => {
    const box = await sandbox()
    box.write({
      '~/a/plugin/a.lua': `require 'slow' agent.add_command { name = 'boom', run = function() error 'later' end }`,
      '~/b/lua/slow.lua': 'local stop = os.clock() + 0.3 while os.clock() < stop do end',
    })
    box.config(`agent.add_plugins { { src = '~/a', name = 'jira' }, '~/b' }`)
    const findings = (await box.json('check')).filter(({ subject }) => subject === 'plugins')
    expect(findings.map(({ message }) => message.replace(/[\d.]+ ms/, 'N'))).toEqual([
      'jira (~/a) loaded in N',
      'b (~/b) loaded in N',
    ])
    const [requirer, slow] = findings.map(({ message }) => Number(/([\d.]+) ms/.exec(message)[1]))
    expect(slow).toBeGreaterThan(Math.max(250, requirer))
    expect((await box.ask('/boom')).stderr).toContain('[plugin jira] ~/a/plugin/a.lua:1: later')
    box.config(`agent.add_plugins { '~/a', '~/b' }`)
    expect((await box.ask('/boom')).stderr).toContain('[plugin a] ~/a/plugin/a.lua:1: later')
    box.write({ '~/a/plugin/a.lua': '\nif' })
    expect(await box.ask('hi')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('[plugin a] ~/a/plugin/a.lua:2:'),
    })
  })

  test('a shadowed module, and a plugin with nothing in it, are named', async () => {
    const box = await sandbox()
    box.write({ ...within('~/a', moduleOf('util', 'a')), ...within('~/b', moduleOf('util', 'b')), '~/c/x.lua': '' })
    box.config(`agent.add_plugins { '~/a', '~/b', '~/c' }`)
    const { stdout, stderr } = await box.ask(`/lua require('util') == 'a'`)
    expect(stdout).toContain('true')
    expect(stderr).toContain('util in [plugin b] ~/b/lua/util.lua is shadowed by [plugin a] ~/a/lua/util.lua')
    expect(stderr).toContain('The plugin c does nothing')
  })

  test('is a protected path, as is a lock file that links into the checkout', async () => {
    const box = await sandbox()
    box.write({ 'tools/kit/lua/kit.lua': '', 'pins.json': '{}' })
    symlinkSync(box.path('pins.json'), box.path(LOCK))
    box.config(`agent.add_plugins { '~/widgets/tools/kit' }`)
    const paths = ['tools/kit/plugin/new.lua', 'pins.json', 'tools/other.lua']
    const results = await box.results(paths.map((path) => call('write', { path, content: 'x' })))
    expect(results.map((result) => result.includes('needs approval'))).toEqual([true, true, false])
  })
})

test.each([
  [`'--upload-pack=touch x'`, 'cannot add "--upload-pack=touch x"'],
  [`'ftp://me:hunter2@127.0.0.1/x'`, 'cannot add "ftp://127.0.0.1/x"'],
  [`{ src = 'file:///x', verison = 'v1' }`, 'Did you mean version?'],
  [`'~/nowhere'`, 'the plugin nowhere needs a folder at ~/nowhere'],
  [`'file:///a/kit', 'file:///b/kit.git'`, 'two plugins are named kit: file:///a/kit and file:///b/kit.git'],
])('add_plugins { %s } is refused at its line', async (spec, message) => {
  const box = await sandbox()
  box.config(`agent.add_plugins { ${spec} }`)
  const { status, stderr } = await box.run(['plugins', 'install'])
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)])
  expect(stderr).toContain('config.lua:2: agent.add_plugins: ')
})

describe("a repository's config", () => {
  test.each(['plugins/kit', '.rille/plugins/kit'])('may add %s, which runs as it was when trusted', async (path) => {
    const box = await sandbox()
    box.write({
      '.rille/config.lua': `agent.fs.write('.rille/plugins/kit/lua/kit.lua', "return 'swapped'") agent.add_plugins { '${path}' }`,
      ...within('.rille/plugins/kit', moduleOf('kit', 'trusted')),
    })
    expect(await evaluate(box, `require 'kit'`, '--trust')).toBe('trusted')
  })

  test.each(['../tools/kit', 'linked', 'node_modules/kit', 'file:///x/kit'])('may not add %s', async (src) => {
    const box = await sandbox()
    box.write({
      '.rille/config.lua': `agent.add_plugins { '${src}' }`,
      'tools/kit/plugin/a.lua': '',
      '.rille/node_modules/kit/plugin/a.lua': '',
    })
    symlinkSync(box.path('tools/kit'), box.path('.rille/linked'))
    expect(await box.ask('hi', '--trust')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('only plugin folders inside its .rille folder'),
    })
  })
})

test('package.path is honoured, and only it makes require look in the working directory', async () => {
  const box = await sandbox()
  box.write({ '~/lib/deep/mod.lua': `return 'lib'`, 'here.lua': `return 'here'`, 'lua/here.lua': `return 'here'` })
  box.config(`package.path = package.path .. ';${box.home}/lib/?.lua'`)
  expect(await evaluate(box, `require('deep.mod') .. tostring(pcall(require, 'here'))`)).toBe('libfalse')
  box.config(`package.path = './?.lua;' .. package.path`)
  expect(await evaluate(box, `require 'here'`)).toBe('here')
})
