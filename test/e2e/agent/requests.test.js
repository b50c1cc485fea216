// test/support/growth.js holds every test's requests to the rule that they only grow. These try to break it.
import { describe, expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { checkGrowth } from '../../support/growth.js'
import { call, gate, never } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { APIS } from '../../support/wire.js'

const COMPLETE = call('update_goal', { status: 'complete', evidence: 'seen' })
const PNG = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex')

/** Who speaks each message, as a strict server sees it. */
function speakers({ body }) {
  const all = (body.messages ?? body.input ?? body.contents).filter(({ role }) => !/system|developer/.test(role))
  return all.map(({ role, type }) => ({ model: 'assistant' })[role] ?? role ?? type).join(' ')
}

test('the check itself refuses a request that rewrites the one before', () => {
  const request = (system, ...texts) => ({
    body: { system, messages: texts.map((content, at) => ({ role: at % 2 ? 'assistant' : 'user', content })) },
  })
  const first = request('s', 'a')
  checkGrowth([first, request('s', 'a', 'b', 'c')], [])
  expect(() => checkGrowth([first, request('s', 'A', 'b', 'c')], ['goal'])).toThrow('rewrote the messages')
  expect(() => checkGrowth([first, request('S', 'a', 'b', 'c')], ['undo'])).toThrow('rewrote the system')
})

test.each(APIS)('%s: through failure, Stop, !cmd, an image, steering and a new mode, roles alternate', async (api) => {
  const { until, open } = gate()
  const box = await sandbox(
    { status: 400 },
    () => never,
    call('read', { path: 'a.png' }),
    { status: 401 },
    () => until.then(() => call('glob', { pattern: '*' })),
  )
  box.config('', { api })
  box.write({ 'a.png': PNG })
  const served = await gateway(box)
  const path = await served.create()
  await served.turn(path, 'one')
  const stopped = served.turn(path, 'two')
  await expect.poll(() => box.model.requests).toHaveLength(2)
  await served.post(`${path}/stop`)
  await stopped
  await served.turn(path, '!echo three')
  await served.turn(path, 'four')
  const steered = served.turn(path, 'five')
  await expect.poll(() => box.model.requests).toHaveLength(5)
  await served.turn(path, '/mode ask')
  for (const text of ['six', 'seven']) await served.post(`${path}/turns`, { text, steer: true })
  open()
  expect(await steered).toMatchObject({ status: 'done' })
  expect(box.model.last.raw).toMatch(/one.*two.*three.*four.*five.*Mode: ask.*six.*seven/s)
  expect(speakers(box.model.last)).not.toMatch(/user user|tool user|assistant assistant/)
})

describe('notices', () => {
  test('the environment is told once, and again when it changes, in a field of its own', async () => {
    const box = await sandbox()
    await box.ask('one')
    await box.ask('two', '-c')
    expect(box.model.last.notices('environment')).toEqual([
      expect.stringMatching(
        /^Date: \d{4}-\d\d-\d\d\nSystem: \w+\nWorking directory: \S+widgets\nBranch: main\nMode: edit$/,
      ),
    ])
    box.git('checkout -q -b topic')
    const { stdout } = await box.ask('three', '-c', '--json')
    expect(box.model.last.notices('environment')[1]).toContain('Branch: topic')
    expect(stdout).toContain('"text":"three","notices":[{"kind":"environment"')
  })

  test('what an undo took is told again', async () => {
    const box = await sandbox(COMPLETE)
    await box.ask('/goal Ship it')
    await box.ask('/undo', '-c')
    await box.ask('and now?', '-c')
    expect(box.model.last.said).toEqual(['and now?'])
    expect(box.model.last.notices('goal')).toEqual([expect.stringContaining('status="complete"')])
    expect(box.model.last.notices('environment')).toHaveLength(1)
  })

  test('a goal is told at each quarter of its budget, and update_goal stays on offer after it', async () => {
    const steps = Array.from({ length: 8 }, (_, n) => call('glob', { pattern: `${n}` }))
    const box = await sandbox(...steps, COMPLETE, COMPLETE)
    await box.ask('/goal --budget 1000 Go')
    expect(box.model.last.notices('goal').map((text) => /over (\d+)%/.exec(text)?.[1])).toEqual([
      undefined,
      '25',
      '50',
      '75',
    ])
    await box.ask('thanks', '-c')
    expect(box.model.last.results.at(-1)).toContain('No goal is active')
  })

  test("a job's end comes with the next result, through the handlers for bash", async () => {
    const box = await sandbox()
    box.config(`agent.on('tool_result', function(e)
      if e.name == 'bash' then return { text = (e.text:gsub('hunter2', '***')) } end end)`)
    const start = call('bash', {
      command: 'until [ -e go ]; do sleep 0.02; done; echo hunter$((2)) "</notice>"',
      background: true,
    })
    const { output, done } = box.start(['-p', '--json', '--mode', 'auto', 'go'])
    box.model.reply(start, async () => {
      box.write({ go: '' })
      await expect.poll(() => output.stdout).toContain('exited with status 0')
      return call('glob', { pattern: 'x' })
    })
    expect((await done).status).toBe(0)
    expect(box.model.last.notices('job')).toEqual([expect.stringContaining('status 0">\n*** &lt;/notice>')])
  })

  test("a job's end and a changed file are told again if an undo took them", async () => {
    const box = await sandbox(call('read', { path: 'a' }))
    box.model.mayRewrite('undo')
    box.write({ a: 'one' })
    const served = await gateway(box)
    const path = await served.create()
    const { sees } = await served.subscribe(path)
    for (const text of ['one', '!&echo two > a; echo JOB$((1))']) await served.turn(path, text)
    await sees({ text: expect.stringContaining('exited') })
    for (const text of ['taken back', '/undo', 'three']) await served.turn(path, text)
    expect([...box.model.last.notices('job'), ...box.model.last.notices('files')].join()).toMatch(
      /JOB1.*read them:\na$/s,
    )
  })

  test('a file that changes after the model read it is named once, and its own edit is not', async () => {
    const box = await sandbox()
    box.write({ a: 'one', b: 'one' })
    const changeA = () => {
      box.write({ a: 'mine' })
      return call('glob', { pattern: 'x' })
    }
    const edit = call('edit', { path: 'b', old_text: 'one', new_text: 'two' })
    await box.results([
      call('read', { path: 'a' }),
      call('read', { path: 'b' }),
      edit,
      changeA,
      call('glob', { pattern: 'y' }),
    ])
    await box.ask('again', '-c')
    expect(box.model.last.notices('files')).toEqual(['These files have changed since you read them:\na'])
  })

  test('on anthropic they follow the results, and the end of the request before is marked too', async () => {
    const box = await sandbox(call('bash', { command: 'git checkout -q -b topic' }))
    box.config('', { api: 'anthropic' })
    await box.ask('go', '--mode', 'auto')
    const blocks = box.model.last.body.messages.flatMap(({ content }) => content)
    expect(blocks.map(({ type, cache_control }) => type + (cache_control ? '*' : ''))).toEqual([
      'text*',
      'tool_use',
      'tool_result',
      'text*',
    ])
    expect(blocks[3].text).toContain('Branch: topic')
  })
})

describe('a reply goes back as the parts that it came in', () => {
  const named = (value) => `event: ${value.type}\ndata: ${JSON.stringify(value)}\n\n`
  const thinking = (n) => [
    { type: 'thinking', thinking: '' },
    { type: 'thinking_delta', thinking: `thought ${n}` },
    { type: 'signature_delta', signature: `signed ${n}` },
  ]
  const blocks = [
    thinking(1),
    [
      { type: 'text', text: '' },
      { type: 'text_delta', text: 'the secret' },
    ],
    thinking(2),
    [
      { type: 'tool_use', id: 'call_1', name: 'glob', input: {} },
      { type: 'input_json_delta', partial_json: '{"pattern":"x"}' },
    ],
  ]
  const events = [
    { type: 'message_start', message: { id: 'm', role: 'assistant', usage: { input_tokens: 1 } } },
    ...blocks.flatMap(([content_block, ...deltas], index) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 1 } },
    { type: 'message_stop' },
  ].map(named)

  test('after a resume too', async () => {
    const box = await sandbox({ events })
    box.config('', { api: 'anthropic' })
    await box.ask('one')
    await box.ask('two', '-c')
    const sent = box.model.last.body.messages[1].content.map((block) => block.signature ?? block.text ?? block.name)
    expect(sent).toEqual(['signed 1', 'the secret', 'signed 2', 'glob'])
  })

  test('and two texts with a call between them do not run together', async () => {
    const parts = [{ text: 'First A.' }, { functionCall: { name: 'glob', args: { pattern: 'x' } } }, { text: 'Now B.' }]
    const chunk = { candidates: [{ content: { role: 'model', parts: [] }, finishReason: 'STOP' }] }
    const chunks = [...parts.map((part) => ({ candidates: [{ content: { role: 'model', parts: [part] } }] })), chunk]
    const box = await sandbox({ events: chunks.map((each) => `data: ${JSON.stringify(each)}\n\n`) })
    box.config('', { api: 'google' })
    expect((await box.ask('one')).stderr).toContain('First A.\n\nNow B.')
    expect(box.model.last.body.contents[1].parts).toMatchObject(parts)
  })

  test("unless a handler has edited the reply's text", async () => {
    const box = await sandbox({ events })
    const redact = "for _, m in ipairs(e.messages) do m.text = m.text:gsub('secret', '***') end"
    box.config(`agent.on('request', function(e) ${redact} return e end)`, { api: 'anthropic' })
    await box.ask('one')
    expect(box.model.last.raw).toContain('the ***')
    expect(box.model.last.raw).not.toContain('secret')
  })
})

test('/usage shows the hit rate, and each rebuild with its cause and cost, across resumes', async () => {
  const reply = (cached) => ({ text: 'Done.', usage: { input: 1000, cached, output: 0 } })
  const box = await sandbox(...[0, 900, 0, 0, 900, 0, 900, 0].map(reply))
  box.model.mayRewrite('config', 'undo', 'compaction')
  box.config('', { facts: 'cost = { input = 10, output = 0, cache_read = 1 }' })
  await box.ask('one')
  for (const text of ['/undo', '/redo', 'two']) await box.ask(text, '-c')
  expect((await box.ask('/usage', '-c')).stderr).toContain('Cache: 45% hits, never rebuilt.')
  box.write({ 'AGENTS.md': 'A new rule.' })
  for (const text of ['three', '/undo', 'four', 'five', 'six', '/compact', 'seven']) await box.ask(text, '-c')
  const lines = (await box.ask('/usage', '-c')).stderr.split('\n')
  expect(lines.slice(1, -1)).toEqual([
    'Of that, $0.0027 read the cache, $0.0530 was new input, and $0.0000 was output.',
    'Steps: 7 requests, cost $0.0538.',
    'Compaction: 1 request, cost $0.0019.',
    'Cache: 34% hits, rebuilt 4 times.',
    '1. Because the instructions, the skills or the prompt changed: 1000 tokens not cached, cost $0.0100.',
    expect.stringContaining('2. Because a turn was undone'),
    expect.stringContaining('3. Because the provider no longer had it'),
    expect.stringContaining('4. Because the conversation was compacted'),
  ])
})
