import { once } from 'node:events'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { loopback } from '../../support/loopback.js'
import { call, never } from '../../support/model.js'
import { isRunning, jsonLines, ROOT, sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'

const official = (name) => join(ROOT, 'node_modules', '@modelcontextprotocol', `server-${name}`, 'dist', 'index.js')
const FAULTY = join(ROOT, 'test', 'support', 'mcp-server.mjs')

const server = (name, args, more = '') =>
  `agent.add_mcp_server { name = '${name}', command = 'node', args = { ${args.map((arg) => `'${arg}'`)} }, ${more} }\n`

test('server-everything: text, images, schemas, progress, and only the variables it was given', async () => {
  const box = await sandbox()
  box.env.OTHER_KEY = 'not-for-servers'
  box.config(server('all', [official('everything')], `env = { GIVEN = 'for-this-server' }`))
  const [sum, wrong, env, slow] = await box.results(
    [
      call('all__get-sum', { a: 2, b: 3 }),
      call('all__get-sum', { a: 'two' }),
      call('all__get-env'),
      call('all__trigger-long-running-operation', { duration: 0.2, steps: 2 }),
      call('all__get-tiny-image'),
    ],
    '--mode',
    'auto',
  )
  expect([sum, wrong, slow]).toEqual(
    ['5', 'Invalid arguments', 'completed'].map((text) => expect.stringContaining(text)),
  )
  expect([env.includes('for-this-server'), env.includes('not-for-servers')]).toEqual([true, false])
  expect(box.model.last.raw).toContain('data:image/png;base64,')
})

test('server-everything: proxy variables, and a tool that only runs as a task', async () => {
  const box = await sandbox()
  box.env.https_proxy = await loopback((_, response) => response.writeHead(502).end())
  box.config(server('all', [official('everything')]))
  const calls = [call('all__get-env'), call('all__simulate-research-query', { topic: 'rilles' })]
  const [env, report] = await box.results(calls, '--mode', 'auto')
  expect.soft(JSON.parse(env).https_proxy).toBe(box.env.https_proxy)
  expect(report).toContain('Research Report: rilles')
})

test('server-filesystem: calls go through hooks, rules and modes', async () => {
  const box = await sandbox()
  box.write({ a: 'A', b: 'B' })
  box.config(`${server('files', [official('filesystem'), '.'])}
    agent.add_permissions { allow = { 'files__read_*' } }
    agent.del_tool 'files__move_file'
    agent.on('tool_call', function(call) if call.args.path == 'b' then return { block = 'not b' } end end)`)
  const calls = [
    call('files__read_text_file', { path: 'a' }),
    call('files__read_text_file', { path: 'b' }),
    call('files__write_file', { path: 'made', content: '' }),
  ]
  expect(await box.results(calls)).toEqual([
    'A',
    'Blocked: not b',
    expect.stringContaining("allow = { 'files__write_file' }"),
  ])
  expect(await box.results(calls, '--mode', 'read-only')).toEqual([
    'A',
    'Blocked: not b',
    expect.stringContaining('read-only'),
  ])
  expect([box.exists('made'), box.model.last.tools.includes('files__move_file')]).toEqual([false, false])
})

test("a tool's own failure is marked as one", async () => {
  const box = await sandbox(call('files__read_text_file', { path: 'absent' }))
  box.config(server('files', [official('filesystem'), '.']))
  const events = jsonLines((await box.ask('go', '--json', '--mode', 'auto')).stdout)
  expect(events.find(({ message }) => message?.role === 'tool').message).toMatchObject({
    is_error: true,
    text: expect.stringContaining('ENOENT'),
  })
})

test('streamable HTTP', async () => {
  const box = await sandbox()
  const probe = createServer()
  await once(probe.listen(0, '127.0.0.1'), 'listening')
  const { port } = probe.address()
  await once(probe.close(), 'close')
  const { output } = box.spawn(['node', official('everything'), 'streamableHttp'], { env: { PORT: port } })
  await expect.poll(() => output.stderr).toContain('listening')
  box.config(`agent.add_mcp_server { name = 'far', url = 'http://127.0.0.1:${port}/mcp' }`)
  expect(await box.results([call('far__echo', { message: 'hello' })], '--mode', 'auto')).toEqual(['Echo: hello'])
})

test('a server that hangs, dies or never starts is named, and the turn goes on', async () => {
  const box = await sandbox(call('odd__grow'), call('odd__hang'), call('odd__die'))
  box.model.mayRewrite('mcp')
  box.config(
    `${server('odd', [FAULTY], 'timeout_ms = 6000')}${server('mute', ['-e', 'setInterval(Date, 1000)'], 'timeout_ms = 300')}
    agent.add_mcp_server { name = 'gone', command = 'no-such-program' }`,
  )
  const { status, stderr } = await box.ask('go', '--mode', 'auto')
  expect([status, ...box.model.last.results.slice(1)]).toEqual([
    0,
    'The MCP server odd did not answer within 6.0s',
    'The MCP server odd has ended; its last words: out of luck',
  ])
  expect(stderr).toContain('The MCP server mute did not answer')
  expect(stderr).toMatch(/The MCP server gone has ended.*no-such-program.*not found/)
  expect(box.model.requests[2].tools).toContainEqual(expect.stringMatching(/^odd__new_tool_\w+$/))
  expect(box.model.last.tools.join()).not.toContain('odd')
  const findings = JSON.parse((await box.run(['check', '--json'])).stdout).filter(({ subject }) => subject === 'mcp')
  expect(findings.map(({ level }) => level)).toEqual(['ok', 'error', 'error'])
})

test('the prompt does not wait for a server; one survives a reload unless it changed or died, and ends with Rille', async () => {
  const box = await sandbox()
  const config = (more) => box.config(`agent.set_options { auto_reload = false, mode = 'auto' } ${more}`)
  config(server('odd', [FAULTY]) + server('mute', ['-e', 'setInterval(Date, 1000)']))
  const chat = await openChat(box)
  chat.send('/mcp')
  await chat.shows('mute: starting')
  chat.type('\x1b[27u')
  const pidAfterReload = async (lua, word) => {
    config(lua)
    box.model.reply(call('odd__pid'), word)
    chat.type('/reload\rgo\r')
    await chat.settlesOn(word)
    return box.model.last.results.at(-1)
  }
  const first = await pidAfterReload(server('odd', [FAULTY]), 'One.')
  expect(await pidAfterReload(`${server('odd', [FAULTY])} agent.set_status('a', 'b')`, 'Two.')).toBe(first)
  const changed = await pidAfterReload(server('odd', [FAULTY, 'x']), 'Three.')
  expect([isRunning(first), isRunning(changed)]).toEqual([false, true])
  process.kill(Number(changed))
  await chat.shows('The MCP server odd has ended')
  const revived = await pidAfterReload(server('odd', [FAULTY, 'x']), 'Four.')
  expect(isRunning(revived)).toBe(true)
  chat.send('/quit')
  await expect.poll(() => isRunning(revived)).toBe(false)
})

test("a wrapper's child that ignores the end of its input does not outlive a killed Rille", async () => {
  const box = await sandbox(() => never)
  box.config(
    `agent.add_mcp_server { name = 'odd', command = 'sh', args = { '-c', 'sleep 300 & echo $! > pid; node ${FAULTY}; wait' } }`,
  )
  const { child } = box.start(['-p', 'go'])
  await expect.poll(() => box.model.requests.length).toBe(1)
  expect(isRunning(box.read('pid').trim())).toBe(true)
  child.kill('SIGKILL')
  await expect.poll(() => isRunning(box.read('pid').trim())).toBe(false)
})

test('an HTTP session that has expired is opened again', async () => {
  let session = 0
  const url = await loopback(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end()
    const { id, method, params } = await json(request)
    if (method === 'initialize') session++
    if (id === undefined || (method === 'tools/call' && session === 1))
      return response.writeHead(id === undefined ? 202 : 404).end()
    const result = {
      initialize: {
        protocolVersion: params?.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: 'far', version: '1' },
      },
      'tools/list': { tools: [{ name: 'which', inputSchema: { type: 'object' } }] },
      'tools/call': { content: [{ type: 'text', text: request.headers['mcp-session-id'] }] },
    }[method]
    response.writeHead(200, { 'content-type': 'application/json', 'mcp-session-id': `session-${session}` })
    response.end(JSON.stringify({ jsonrpc: '2.0', id, result }))
  })
  const box = await sandbox()
  box.config(`agent.add_mcp_server { name = 'far', url = '${url}' }`)
  expect(await box.results([call('far__which')], '--mode', 'auto')).toEqual(['session-2'])
})
