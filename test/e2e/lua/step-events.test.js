import { describe, expect, test } from 'vitest'
import { bash, call } from '../../support/model.js'
import { jsonLines, sandbox, turnEnd } from '../../support/sandbox.js'
import { trace, UNTIL_LIVE } from '../../support/trace.js'

const glob = call('glob', { pattern: '*' })
const record = (event, rest = '') =>
  `agent.on('${event}', function(e) agent.fs.append('~/seen', agent.json.encode(e) .. '\\n') ${rest} end)`
const seen = (box) => jsonLines(box.read('~/seen'))

test('step_end tells of every step of every agent, after its calls', async () => {
  const box = await sandbox(call('task', { prompt: 'look' }), { ...glob, usage: { input: 7, output: 3 } })
  box.config(record('step_end'))
  await box.ask('go')
  expect(seen(box).map(({ agent, model, usage }) => [typeof agent, model, usage.input])).toEqual([
    ['string', 'lab/m', 7],
    ['string', 'lab/m', 100],
    ['undefined', 'lab/m', 100],
    ['undefined', 'lab/m', 100],
  ])
})

test.each([
  ['end_turn', '{"ok":true}', []],
  ['error', { status: 400 }, []],
  ['max_steps', glob, ['--max-steps', '3']],
])('turn_end has all that turn.end has: %s', async (stop_reason, last, flags) => {
  const box = await sandbox(call('write', { path: 'a', content: 'a' }), bash('touch b'), last)
  box.model.otherwise = last
  box.write({ '~/schema.json': '{"type":"object"}' })
  box.model.mayRewrite('schema', 'refusal')
  box.config(record('turn_end'), { facts: 'cost = { input = 1, output = 2 }' })
  const run = await box.ask('go', '--json', '--mode', 'edit', '--schema', box.path('~/schema.json'), ...flags)
  const { type, entry, goal, ms, ...rest } = turnEnd(run)
  expect(rest).toMatchObject({ stop_reason, changes: [{ path: 'a', status: 'added' }], denied: [{ name: 'bash' }] })
  expect(seen(box)).toEqual([{ ...rest, ms: expect.any(Number) }])
})

describe('request_error', () => {
  const down = { status: 500, error: { message: 'Down.' } }
  const models = (box) => box.model.requests.map(({ body }) => body.model)
  async function handling(lua, ...replies) {
    const box = await sandbox(...replies)
    box.model.mayRewrite('model')
    box.config(`agent.set_options { max_retries = 0 }\n${record('request_error', lua)}`)
    return box
  }

  test('a model serves the rest of the turn, and not the next', async () => {
    const box = await handling(`return { model = 'lab/spare' }`, down, glob)
    const { status, stderr } = await box.ask('go')
    await box.ask('again', '--continue')
    expect([status, models(box)]).toEqual([0, ['m', 'spare', 'spare', 'm']])
    expect(stderr).toMatch(/Down\..* Switching to lab\/spare/)
    expect(seen(box)).toEqual([
      { error: expect.stringContaining('Down.'), kind: 'transient', attempt: 1, failures: 1, model: 'lab/m' },
    ])
  })

  test("a sub-agent's fallback is its own, and outranks a request handler", async () => {
    const box = await sandbox(call('task', { prompt: 'look' }), down, glob)
    box.model.mayRewrite('model')
    box.config(`agent.on('request', function() return { model = 'lab/routed' } end)
      ${record('request_error', `return { model = 'lab/spare' }`)}`)
    await box.ask('go')
    expect(models(box)).toEqual(['routed', 'routed', 'spare', 'spare', 'routed'])
    expect(seen(box)).toMatchObject([{ agent: expect.any(String), model: 'lab/routed' }])
  })

  test('a model that has failed is not tried again', async () => {
    const box = await handling(`return { model = e.model == 'lab/m' and 'lab/spare' or 'lab/m' }`, down, down)
    expect([(await box.ask('go')).status, models(box)]).toEqual([1, ['m', 'spare']])
  })

  test('wait_ms tries again past max_retries', async () => {
    const box = await handling('return { wait_ms = e.attempt }', down, { status: 403 })
    const events = jsonLines((await box.ask('go', '--json')).stdout)
    expect(events.flatMap(({ type, delay_ms }) => (type === 'retry' ? delay_ms : []))).toEqual([1, 2])
    expect([events.findLast(({ type }) => type === 'turn.end').reply, seen(box)[1].kind]).toEqual(['Done.', 'final'])
  })

  test('Stop ends the wait', async () => {
    const box = await handling('return { wait_ms = 3600000 }', down)
    const { child, output, done } = box.start(['-p', '--json', 'go'])
    await expect.poll(() => output.stdout, { timeout: 20_000 }).toContain('"retry"')
    child.kill('SIGINT')
    expect([turnEnd(await done).status, models(box)]).toEqual(['stopped', ['m']])
  })

  test.each([
    [`error 'broke'`, 'request_error handler failed: .*broke'],
    ['return { wait_ms = -1 }', 'request_error handler failed: .*wait_ms must be a whole number'],
    [`return { model = 'nowhere/x' }`, 'Cannot fall back on nowhere/x'],
  ])('a bad handler is reported, and the failure stands: %s', async (lua, cause) => {
    const box = await handling(lua, down)
    const { status, stderr } = await box.ask('go')
    expect([status, models(box)]).toEqual([1, ['m']])
    expect(stderr).toMatch(new RegExp(`${cause}.*\\n.*Down\\.`, 's'))
  })
})

describe('a handler that is limited to some tools', () => {
  const live = ({ stdout }) => jsonLines(stdout).flatMap(({ type, text }) => (type === 'tool.output' ? text : []))
  const redacting = (tools) =>
    `agent.on('tool_result', function() return { text = 'gone' } end, { tools = { ${tools} } })`

  test('gets only their calls, and other commands stream', async () => {
    const waiting = bash('echo hi; until [ -e go ]; do sleep 0.02; done')
    const box = await sandbox(call('write', { path: 'a', content: 'a' }), waiting)
    box.config(redacting(`'edit', 'wri*'`))
    const { output, done } = box.start(['-p', '--json', '--mode', 'auto', 'go'])
    await expect.poll(() => output.stdout, { timeout: 20_000 }).toContain('"tool.output"')
    box.write({ go: '' })
    expect([live(await done), box.model.last.results]).toEqual([['hi\n'], ['gone', 'hi']])
  })

  test.each(['bash', 'deploy'])('holds back the live output of its own, and of what that runs: %s', async (tool) => {
    const box = await sandbox(call(tool, { command: `echo hi; ${UNTIL_LIVE}` }))
    trace(box)
    box.config(`agent.add_tool { name = 'deploy', description = 'd', parameters = { properties = { command = { type = 'string' } } },
      run = function(args) return agent.call_tool('bash', args) end }\n${redacting(`'${tool}'`)}`)
    const run = await box.ask('go', '--json', '--mode', 'auto')
    expect([box.model.last.results, live(run)]).toEqual([['gone'], []])
  })

  test('guards only them', async () => {
    const box = await sandbox()
    box.write({ a: 'text' })
    box.config(
      `agent.on('tool_call', function() return { block = 'no' } end, { tools = { 'glob', 'task', 'git__push' } })`,
    )
    expect(await box.results([glob, call('read', { path: 'a' })])).toEqual(['Blocked: no', 'text'])
  })

  test.each([
    ['tool_call', `{ tools = { 'edti' } }`, 'no such tool. Did you mean edit?'],
    ['tool_call', `{ tools = { 'apply_patch' } }`, 'as edit and write'],
    ['tool_call', '{ tools = {} }', 'is empty'],
    ['tool_call', `{ tools = 'edit' }`, 'must be a list'],
    ['tool_call', `{ tool = { 'edit' } }`, 'Did you mean tools?'],
    ['turn_end', `{ tools = { 'edit' } }`, 'only for tool_call, tool_result, approval'],
  ])('%s with %s is refused', async (event, options, cause) => {
    const box = await sandbox()
    box.config(`agent.on('${event}', print, ${options})`)
    const { stderr } = await box.ask('go')
    expect(stderr).toContain('config.lua:2')
    expect([stderr, box.model.requests]).toEqual([expect.stringContaining(cause), []])
  })
})
