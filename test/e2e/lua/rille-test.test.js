import { mkdirSync, readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { isRunning, sandbox } from '../../support/sandbox.js'

/** A user with a key, a config that must not load, and a temporary folder of their own. */
async function author(files) {
  const box = await sandbox()
  box.config("error 'the real config was loaded'")
  box.write(files)
  mkdirSync(box.path('~/tmp'))
  Object.assign(box.env, { TMPDIR: box.path('~/tmp'), XDG_DATA_HOME: box.path('~/data'), OPENAI_API_KEY: 'real' })
  return box
}

const allFiles = (box) => readdirSync(box.home, { recursive: true }).sort()

async function expectToPass(files) {
  const box = await author(files)
  const before = allFiles(box)
  const { status, stdout, stderr } = await box.run(['test', 'a.lua'])
  expect(status, stdout + stderr).toBe(0)
  expect(allFiles(box)).toEqual(before)
  return box
}

test('tests share nothing with each other or with the user, and reach no provider that a config names', async () => {
  const elsewhere = await sandbox()
  const body = `function(t)
    t.equal({ t.read 'mine', t.read '~/mine', os.getenv 'OPENAI_API_KEY', os.getenv 'XDG_DATA_HOME', seen }, {})
    t.write { mine = 'x', ['~/mine'] = 'x' }
    seen = true
    t.start { config = 'own/config.lua' }
    t.reply 'Scripted.'
    t.equal({ t.send('hi').reply, t.requests[1].model, t.requests[1].said }, { 'Scripted.', 'paid/m', { 'hi' } })
  end`
  await expectToPass({
    'own/config.lua': "require 'paid' agent.set_model 'paid/m'",
    'own/lua/paid.lua': `agent.add_provider { name = 'paid', api = 'anthropic', base_url = '${elsewhere.model.url}',
      api_key = function() error 'the key was fetched' end }`,
    'a.lua': `test('one', ${body}) test('two', ${body})`,
  })
  expect(elsewhere.model.requests).toEqual([])
})

test('a test answers questions, fails requests, reads reports, and opens its session again', () =>
  expectToPass({
    'a.lua': `test('all', function(t)
      t.start { lua = [[agent.add_command { name = 'ask', run = function()
        agent.ui.report('Picked', table.concat(agent.ui.select('Which?', { 'a', 'b', 'c' }, { multi = true }), '+'))
        agent.set_state('name', { agent.ui.input 'Name?', agent.ui.confirm 'Sure?' })
      end }]] }
      t.answer({ 'a', 'c' }, 'Zed', false)
      t.send '/ask'
      t.equal({ t.reports, t.eval "agent.get_state 'name'" }, { { 'a+c' }, { 'Zed', false } })
      t.reply(t.call('bash', { command = 'touch ran' }), { status = 400, text = 'Too odd' })
      t.answer 'Yes, once'
      t.contains(t.try('first').error, 'Too odd')
      t.equal({ t.questions[4].kind, t.read 'ran' }, { 'approval', '' })

      t.start { continue = true, headless = true }
      t.reply(t.call('bash', { command = 'rm ran' }), { text = 'Denied.', usage = { input = 7 } })
      local turn = t.send 'second'
      t.equal({ #turn.denied, turn.usage.input, t.requests[3].said }, { 1, 107, { 'first', 'second' } })
    end)`,
  }))

test('each failure names its line and cause, and the other tests still run', { timeout: 120_000 }, async () => {
  const box = await author({
    'broken.lua': 'agent.add_command { name = "x", run = function() print "so far" error "oops" end }',
    'a.lua': [
      "test('tables', function(t) t.equal({ a = { 1, 2 }, b = 'x\\ny\\n' }, { a = { 1, '2', 3 }, b = 'x\\nz\\n' }) end)",
      "test('part', function(t) t.contains('a.c', 'abc') end)",
      "test('no reply', function(t) t.start() t.send 'hi' end)",
      "test('spare reply', function(t) t.reply 'Unused.' end)",
      "test('spare answer', function(t) t.answer 'Unused.' end)",
      `test('no answer', function(t) t.start() t.send "/lua agent.ui.confirm 'Sure?'" end)`,
      `test('odd answer', function(t) t.start() t.answer 'Maybe' t.send "/lua agent.ui.confirm 'Sure?'" end)`,
      "test('plugin error', function(t) t.start { config = 'broken.lua' } t.send '/x' end)",
      "test('no config', function(t) t.start { config = 'gone.lua' } end)",
      "test('endless', function() while true do end end)",
      "test('fine', function() print 'unseen' end)",
    ].join('\n'),
  })
  const { status, stdout } = await box.run(['test', 'a.lua'])
  expect(status).toBe(1)
  expect(stdout).toMatchInlineSnapshot(`
    "FAIL a.lua: tables
         a.lua:1: The values differ.
           at .a[2]
             expected "2"
             got      2
           at .a[3]
             expected 3
             got      nil
           at .b, line 2
             expected "z\\n"
             got      "y\\n"
    FAIL a.lua: part
         a.lua:2: The text lacks a part.
             expected "abc"
             in       "a.c"
    FAIL a.lua: no reply
         a.lua:3: No reply is scripted for request 1. Add one with t.reply.
    FAIL a.lua: spare reply
         The model was not asked for 1 of the scripted replies.
    FAIL a.lua: spare answer
         No question came for 1 of the scripted answers.
    FAIL a.lua: no answer
         a.lua:6: No answer is scripted for "Sure?". Add one with t.answer.
    FAIL a.lua: odd answer
         a.lua:7: Maybe does not answer "Sure?", which takes one of: Yes | No
    FAIL a.lua: plugin error
         info: so far
         a.lua:8: The input failed.
         broken.lua:1: oops
    FAIL a.lua: no config
         a.lua:9: The session did not start.
         There is no config file at gone.lua.
    FAIL a.lua: endless
         a.lua:10: stopped after computing for 2000 ms without waiting (option lua_timeout_ms)
    ok   a.lua: fine

    11 tests, 10 failed
    "
  `)
})

const STUCK = (pidFile) => `test('stuck', function(t)
  t.start()
  t.send "/lua agent.exec { 'sh', '-c', 'echo $$ > ${pidFile}; exec sleep 300' }"
end)
test('other', function() end)`

test('a test that passes its time limit says where it waits, and leaves nothing', async () => {
  const box = await author({})
  box.write({ 'a.lua': STUCK(box.path('pid')) })
  const { status, stdout } = await box.run(['test', '--timeout', '5', '--filter', 'stu', 'a.lua'])
  expect([status, readdirSync(box.path('~/tmp'))]).toEqual([1, []])
  expect(stdout).toMatch(/a\.lua:[23]: It did not end within 5 s\.\n\n1 test, 1 failed/)
})

test('Ctrl+C leaves no file and no process', async () => {
  const box = await author({ pid: '' })
  box.write({ 'a.lua': STUCK(box.path('pid')) })
  const { child, done } = box.start(['test', 'a.lua'])
  await expect.poll(() => box.read('pid'), { timeout: 25_000 }).toMatch(/\d\n/)
  child.kill('SIGINT')
  expect(await done).toMatchObject({ status: 130, stdout: '' })
  expect([readdirSync(box.path('~/tmp')), isRunning(box.read('pid').trim())]).toEqual([[], false])
})

test.each([
  ['test', 'Usage: rille test [options] FILE|FOLDER'],
  ['test the login page', 'To send these words to the model, put them in quotes.'],
  ['test docs please', 'To send these words to the model, put them in quotes.'],
  ['tests empty.lua', 'Did you mean: rille test empty.lua?'],
  ['test gone.lua', 'There is no file gone.lua.'],
  ['test empty.lua docs', 'There are no tests in empty.lua, docs.'],
  ['test syntax.lua', 'Cannot load syntax.lua: syntax.lua:2: '],
  ['test twice.lua', 'twice.lua:2: There are two tests named "a".'],
  ['test --worktree w empty.lua', 'rille test does not take --worktree.'],
  ['test --timeout soon empty.lua', '--timeout must be a number'],
  ['check --filter a', '--filter needs test.'],
])('rille %s exits with 2', async (line, message) => {
  const box = await author({
    'docs/a.md': '',
    'empty.lua': '',
    'syntax.lua': '\n)',
    'twice.lua': "test('a', print)\ntest('a', print)",
  })
  expect(await box.run(line.split(' '))).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(message) })
})
