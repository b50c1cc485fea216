import { once } from 'node:events'
import { createServer } from 'node:http'
import { describe, expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { isRunning, onCleanUp, sandbox } from '../../support/sandbox.js'

describe('/lua', () => {
  test.each([
    [
      "agent.exec({ 'sh', '-c', 'cat; echo $X >&2; exit 3' }, { stdin = 'in', env = { X = 'x' } })",
      /code = 3,\s+stderr = "x\\n",\s+stdout = "in"/,
    ],
    ["agent.exec({ 'sleep', '9' }, { timeout_ms = 50 }).timed_out, agent.exec({ 'no-such' }).code", /^true, 127/],
    ['pcall(function() agent.sleep(5) return 1 end)', /^true, 1/],
    [
      "local f = coroutine.wrap(function() agent.sleep(1); coroutine.yield(agent.exec({ 'printf', 'a' }).stdout); return 'b' end) return f(), f()",
      /^a, b/,
    ],
    ['pcall(coroutine.wrap(function() error({ 1 }) end))', /^false, \{ 1 \}/],
    ['pcall(table.sort, { 1, 2 }, function() agent.sleep(1) end)', /has to wait/],
    [
      "agent.fs.write('d/a', '\\xff'), #agent.fs.read 'd/a', agent.fs.list 'd', agent.fs.read 'none'",
      /^true, 1, \{ "a" \}, nil, none: no such file/,
    ],
    [
      `agent.json.encode(agent.json.decode '{"a":[],"b":[null,4102444800000]}'), agent.json.decode '{'`,
      /^\{"a":\[\],"b":\[null,4102444800000\]\}, nil, /,
    ],
    [
      "local f = io.open('f', 'w'); f:write('a\\n', 2, '\\n'); f:close(); local t = {} for l in io.lines 'f' do t[#t + 1] = l end return t",
      /^\{ "a", "2" \}/,
    ],
    ["io.popen('echo hi'):read 'l', os.execute 'exit 4'", /^hi, nil, exit, 4/],
    [
      "local js = require 'js'; return js.require('node:path'):basename('/a/b'), js.await(js.global.Promise:resolve 'later')",
      /^b, later/,
    ],
    ["agent.ui.confirm 'Sure?', agent.ui.select('Which?', { 'a' }), agent.ui.input 'Name?'", /^false, nil, nil/],
    ["agent.call_tool('bash', { command = 'touch x' })", /^nil, Not allowed/],
  ])('%s', async (source, wanted) => {
    const { stdout, stderr } = await (await sandbox()).ask(`/lua ${source}`)
    expect(stdout, stderr).toMatch(wanted)
  })
})

test('http.request gives any status, and nil with a message when there is none', async () => {
  const server = createServer((request, response) => request.pipe(response.writeHead(418, { seen: request.headers.a })))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onCleanUp(() => server.close())
  const box = await sandbox()
  const request = `agent.http.request { url = 'http://127.0.0.1:${server.address().port}', body = 'é', headers = { a = 'b' } }`
  expect((await box.ask(`/lua local r = ${request} return r.status, r.body, r.headers.seen`)).stdout).toBe(
    '418, é, b\n',
  )
  server.close()
  expect((await box.ask(`/lua ${request}`)).stdout).toMatch(/^nil, .*ECONNREFUSED/)
})

test('a tool returns text, a table or a failure, and its arguments are checked', async () => {
  const box = await sandbox()
  box.config(`agent.del_tool 'glob'
    agent.add_tool { name = 'pick', description = 'Picks',
      parameters = { properties = { n = { type = 'integer' } }, required = { 'n' } },
      run = function(args)
        if args.n == 4 then error 'broke' end
        return table.unpack(({ { 'text' }, { { a = 1 } }, { false, 'no luck' } })[args.n])
      end }`)
  const results = await box.results([1, 2, 3, 4, 'x'].map((n) => call('pick', { n })))
  expect(results).toEqual([
    'text',
    '{"a":1}',
    'no luck',
    expect.stringContaining('config.lua:6: broke'),
    expect.stringContaining('Invalid arguments'),
  ])
  expect(box.model.last.tools).not.toContain('glob')
})

test('only a read_only tool runs in read-only mode', async () => {
  const box = await sandbox()
  box.config(`for name, read_only in pairs { look = true, touch = false } do
    agent.add_tool { name = name, description = 'x', read_only = read_only, run = function() return 'ran' end } end`)
  expect(await box.results([call('look'), call('touch')], '--mode', 'read-only')).toEqual([
    'ran',
    expect.stringContaining('read-only'),
  ])
})

test("a sub-agent has its own conversation, under the parent's hooks, permissions and usage", async () => {
  const box = await sandbox(
    call('task', { prompt: 'look around' }),
    {
      calls: [
        { name: 'glob', args: { pattern: '*' } },
        { name: 'bash', args: { command: 'touch x' } },
      ],
    },
    'Found nothing.',
  )
  box.config(`agent.on('tool_call', function(e) if e.name == 'glob' then return { block = 'guarded' } end end)`)
  await box.ask('go')
  const [, , inner, outer] = box.model.requests
  expect(inner.said).toEqual(['look around'])
  expect(inner.tools).not.toContain('task')
  expect(inner.results).toEqual(['Blocked: guarded', expect.stringContaining('needs approval')])
  expect(outer.results).toEqual(['Found nothing.'])
  expect((await box.json('sessions'))[0].usage).toMatchObject({ input: 400, output: 40 })
})

test('state is kept with its session', async () => {
  const box = await sandbox()
  box.config(
    `agent.on('turn_end', function() agent.set_state('turns', { n = (agent.get_state 'turns' or { n = 0 }).n + 1 }) end)`,
  )
  await box.ask('a')
  await box.ask('b', '-c')
  expect((await box.ask("/lua agent.get_state('turns').n", '-c')).stdout).toBe('2\n')
  expect((await box.ask("/lua agent.get_state 'turns'")).stdout).toBe('nil\n')
})

test('stop ends a wait and its process, and no pcall swallows that', async () => {
  const box = await sandbox()
  box.config(`agent.add_command { name = 'go', run = function()
    agent.spawn(function()
      while (agent.fs.read 'pid' or '') == '' do agent.sleep(10) end
      agent.stop()
    end)
    pcall(agent.exec, { 'sh', '-c', 'echo $$ > pid; exec sleep 300' })
    print 'carried on'
  end }`)
  expect(await box.ask('/go')).toEqual({ status: 130, stdout: '', stderr: '' })
  await expect.poll(() => isRunning(Number(box.read('pid')))).toBe(false)
})

test("a Lua tool's unknown argument is named, and a wrong one is not taken for unknown", async () => {
  const [result] = await (await sandbox()).results([call('task', { prompt: [1], description: 'x' })])
  expect(result).toMatch(/prompt: the value type "array" is invalid[^:]* There is no property "description"\. The/)
  expect(result).not.toContain('property "prompt"')
})
