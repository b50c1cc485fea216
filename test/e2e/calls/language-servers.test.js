import { chmodSync, mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { isRunning, jsonLines, ROOT, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const FAKE = join(ROOT, 'test', 'support', 'language-server.mjs')

const server = (manner, { command = 'node', name = 'fake', timeout = 30_000 } = {}) =>
  `agent.add_language_server { name = '${name}', command = '${command}', args = { '${FAKE}', '${manner}' }, files = { '*.x' }, timeout_ms = ${timeout} }\n`
const write = (content, path = 'src/a.x') => call('write', { path, content })
const edit = (old_text, new_text) => call('edit', { path: 'src/a.x', old_text, new_text })
const added = (result) => result.split('\n\n').slice(1).join('\n\n')
const starts = (box) => (box.exists('~/starts.jsonl') ? jsonLines(box.read('~/starts.jsonl')) : [])

test.each(['pull', 'push', 'stale', 'late', 'cancelling', 'loading', 'unchanged'])(
  'a server (%s) reports the errors that a change introduced, and ends with the session',
  async (manner) => {
    const box = await sandbox()
    box.write({ 'src/a.x': 'first\nBAD one\n' })
    box.config(server(manner))
    const results = await box.results([
      edit('first', 'MEH style\nagain BAD one'),
      edit('again BAD one', 'moved\ndown'),
      write('BAD two', 'b.x'),
    ])
    expect(results.map(added)).toEqual([
      'fake finds new errors:\nsrc/a.x:2:7: found BAD one',
      'fake finds no new errors in src/a.x.',
      'fake finds new errors:\nb.x:1:1: found BAD two',
    ])
    expect(starts(box).map(({ pid }) => isRunning(pid))).toEqual([false])
  },
)

test('a patch is checked once, as a whole', async () => {
  const box = await sandbox()
  box.write({ 'gone.x': 'BAD old\n' })
  box.config(server('pull'), { facts: "edit_tool = 'patch'" })
  const patch =
    '*** Begin Patch\n*** Add File: a.x\n+BAD one\n*** Add File: b.x\n+BAD two\n*** Delete File: gone.x\n*** End Patch'
  const [result] = await box.results([call('apply_patch', { patch })])
  expect(added(result)).toBe('fake finds new errors:\na.x:1:1: found BAD one\nb.x:1:1: found BAD two')
})

test('no server starts for other files, reads, failed edits or files outside the checkout', async () => {
  const box = await sandbox()
  box.write({ 'src/a.x': 'BAD one' })
  box.config(server('pull'))
  const calls = [write('BAD', 'a.y'), call('read', { path: 'src/a.x' }), edit('absent', ''), write('BAD one', '~/a.x')]
  expect((await box.results(calls, '--mode', 'auto')).join()).not.toContain('fake')
  expect(starts(box)).toEqual([])
})

test("a command's errors are not laid to the next edit, and a flood is cut", async () => {
  const box = await sandbox()
  box.config(server('pull'))
  const calls = [
    write('first\n'),
    call('bash', { command: 'echo BAD shell >> src/a.x' }),
    edit('first', 'second'),
    edit('second', 'BAD many\n'.repeat(25)),
  ]
  const [, , calm, flood] = (await box.results(calls, '--mode', 'auto')).map(added)
  expect(calm).toBe('fake finds no new errors in src/a.x.')
  expect(flood).toMatch(/:20:1: found BAD many\nand 5 more$/)
})

test('the server is told which sources and manifests a command created, changed and deleted', async () => {
  const box = await sandbox()
  box.write({ 'gone.x': '', 'go.mod': '', 'same.x': '' })
  box.config(server('pull'))
  const command = 'rm gone.x; echo more >> go.mod; touch made.x notes.txt'
  await box.results([write('one'), call('bash', { command }), write('two')], '--mode', 'auto')
  expect(box.read('~/events').trim().split('\n').sort()).toEqual(['a.x 1', 'a.x 2', 'go.mod 2', 'gone.x 3', 'made.x 1'])
})

test('tool_result handlers see the errors', async () => {
  const box = await sandbox()
  box.config(`${server('pull')}
    agent.on('tool_result', function(result) return { text = (result.text:gsub('secret', '***')) } end)`)
  expect((await box.results([write('BAD secret')])).map(added)).toEqual([expect.stringContaining('found BAD ***')])
})

test.each([
  ['missing', server('pull', { command: 'no-such-server' }), 'could not start (no-such-server is not on the PATH'],
  ['dead', server('pull'), 'has ended (out of cheese)'],
  ['no language server', server('noise'), 'does not speak the protocol'],
  ['hung at its start', server('hung', { timeout: 500 }), 'gave no answer within'],
  ['stuck', server('stuck', { timeout: 500 }), 'gave no answer within'],
  ['silent', server('mute', { timeout: 500 }), 'gave no answer within'],
])('a server that is %s fails no edit, is named once, and calls nothing clean', async (kind, config, trouble) => {
  const box = await sandbox(write(kind === 'dead' ? 'CRASH' : 'one'), write('two'), write('three'), write('four'))
  box.config(config)
  const { status, stderr } = await box.ask('go')
  expect([status, box.read('src/a.x'), stderr.split('The language server').length]).toEqual([0, 'four', 2])
  expect(box.model.last.results.map(added)).toEqual([expect.stringContaining(`fake ${trouble}`), '', '', ''])
  expect(starts(box).filter(({ pid }) => isRunning(pid))).toEqual([])
})

test('errors are not called new if the server was silent on the earlier text', async () => {
  const box = await sandbox()
  box.write({ 'src/a.x': 'first' })
  box.config(server('terse', { timeout: 6000 }))
  expect((await box.results([edit('first', 'BAD one')])).map(added)).toEqual([
    'fake finds these errors, which may have been there before:\nsrc/a.x:1:1: found BAD one',
  ])
})

test('no program in the checkout is started, and a server gets no key and no way there', async () => {
  const box = await sandbox()
  const planted = box.path('node_modules/.bin/planted')
  box.write({ [planted]: `#!/bin/sh\ntouch ${box.path('ran')}` })
  chmodSync(planted, 0o755)
  mkdirSync(box.path('~/bin'))
  symlinkSync(planted, box.path('~/bin/linked'))
  const outside = `${box.path('~/bin')}:${box.env.PATH}`
  Object.assign(box.env, { PATH: `${box.path('node_modules/.bin')}:node_modules/.bin:${outside}`, MY_API_KEY: 'key' })
  const commands = ['planted', 'linked', planted, 'node']
  box.config(commands.map((command, index) => server('pull', { command, name: `s${index}` })).join(''))
  const [result] = await box.results([write('fine')])
  expect([box.exists('ran'), result.match(/s\d(?= could not start)/g)]).toEqual([false, ['s0', 's1', 's2']])
  expect(starts(box).map(({ cwd, env }) => [cwd, env.PATH, env.MY_API_KEY])).toEqual([['/', outside, undefined]])
})

test('Stop ends the wait, and a reload ends a server that changed', async () => {
  const box = await sandbox(write('one'))
  const config = (manner) =>
    box.config(`agent.set_options { auto_reload = false }\n${server(manner, { timeout: 600_000 })}`)
  config('stuck')
  const chat = await openChat(box)
  chat.type('go\r')
  await expect.poll(() => starts(box).length).toBe(1)
  await chat.shows('esc to stop')
  chat.type(KEYS.escape)
  await chat.hides('esc to stop')
  const [{ pid }] = starts(box)
  expect(isRunning(pid)).toBe(true)
  config('pull')
  chat.type('/reload\r')
  await chat.shows('~language server fake')
  await expect.poll(() => isRunning(pid)).toBe(false)
  box.model.reply(write('BAD one'), 'Finished.')
  chat.type('again\r')
  await chat.shows('Finished.')
  expect(box.model.last.results.at(-1)).toContain('found BAD one')
})

test('rille check tries each server, the ready settings too', async () => {
  const box = await sandbox()
  box.config(`${server('pull')}
    local lsp = require 'rille.lsp'
    for name, server in pairs(lsp.servers) do server.command = 'no-' .. name end
    lsp.enable { 'typescript', 'pyright', 'gopls', 'rust_analyzer', 'lua_ls' }`)
  const findings = (await box.json('check')).filter(({ subject }) => subject === 'lsp')
  expect(findings.map(({ level, message }) => `${level} ${message}`)).toEqual([
    'ok fake: ready for *.x',
    ...['typescript', 'pyright', 'gopls', 'rust_analyzer', 'lua_ls'].map((name) =>
      expect.stringContaining(`warning ${name} could not start (no-${name} is not on the PATH`),
    ),
  ])
})

test.each([
  [`require('rille.lsp').enable { 'pyrite' }`, 'no ready settings for pyrite. There are for: gopls,'],
  [`require('rille.lsp').enable 'pyright'`, 'a list of names'],
  [server('pull', { command: 'node_modules/.bin/tsc' }), 'a name on the PATH or an absolute path'],
  [`agent.add_language_server { name = 'a', command = 'a', files = {} }`, 'must hold a glob'],
])('a mistake in the config is named: %s', async (lua, message) => {
  const box = await sandbox()
  box.config(lua)
  expect((await box.ask('hi')).stderr).toMatch(new RegExp(`config\\.lua:2.*${message}`))
})

test('a server is not sent the file that an open one has become a link to', async () => {
  const box = await sandbox()
  box.write({ '~/diary': 'CRASH' })
  box.config(server('pull'))
  const link = call('bash', { command: 'ln -sf ~/diary src/a.x' })
  const results = await box.results([write('fine'), link, write('BAD two', 'b.x')], '--mode', 'auto')
  expect(added(results[2])).toBe('fake finds new errors:\nb.x:1:1: found BAD two')
})
