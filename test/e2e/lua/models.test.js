import { describe, expect, test } from 'vitest'
import { call, gate } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const BTW = `agent.add_command { name = 'btw', immediate = true,
  run = function(text) print(agent.ask_model { prompt = text, conversation = true }) end }`

describe('ask_model', () => {
  test('it is one counted request with no tools, which the request handlers see', async () => {
    const box = await sandbox('Four.')
    box.config("agent.on('request', function(request) print(request.purpose) end)")
    const { stdout, stderr } = await box.ask(
      "/lua agent.ask_model { prompt = '2+2', system_prompt = 'Be brief.', model = 'lab/small' }, agent.get_session().usage.input, #agent.get_session().messages",
    )
    expect([stdout, stderr]).toEqual(['Four., 100, 0\n', 'ask\n'])
    expect(box.model.last).toMatchObject({ system: 'Be brief.', said: ['2+2'], tools: [], body: { model: 'small' } })
  })

  test('a tool that the model calls does not run', async () => {
    const box = await sandbox(call('write', { path: 'a', content: 'a' }))
    const { stdout } = await box.ask("/lua agent.ask_model { prompt = 'hi', conversation = true }")
    expect([stdout, box.exists('a')]).toEqual(['nil, The model called a tool instead of answering.\n', false])
  })

  test.each(['openai-chat', 'anthropic', 'openai-responses', 'google'])(
    'in mid-turn it extends the last request and leaves no trace: %s',
    async (api) => {
      const { until, open } = gate()
      const box = await sandbox({ ...call('hold'), until }, 'First aside.', 'Second aside.', 'Finished.')
      box.config(
        `${BTW} local held = true
        agent.on('turn_start', function() return { system_prompt = 'For this turn.' } end)
        agent.add_tool { name = 'hold', description = 'Waits', run = function() print 'Holding.' while held do agent.sleep(10) end end }
        agent.add_command { name = 'release', immediate = true, run = function() held = false end }
        agent.add_command { name = 'rebuilds', run = function() print('rebuilds: ' .. #agent.get_session().cache_rebuilds) end }`,
        { api },
      )
      const chat = await openChat(box, [], { rows: 50 })
      chat.send('go')
      await expect.poll(() => box.model.requests.length).toBe(1)
      chat.send('/btw quince')
      await chat.shows('First aside.')
      open()
      await chat.shows('Holding.')
      chat.send('/btw quince')
      await chat.shows('Second aside.')
      chat.send('/release')
      await chat.shows('Finished.')
      chat.send('/rebuilds')
      await chat.shows('rebuilds: 0')
      // The scripted model checks that each starts with the first.
      expect(box.model.requests.map(({ raw }) => raw.includes('quince'))).toEqual([false, true, true, false])
      expect(box.model.requests[2].raw).toContain('No result yet')
    },
  )
})

describe('run', () => {
  const RUN = `/lua agent.run { prompt = 'Count.', system_prompt = 'You count.',
    schema = { type = 'object', properties = { n = { type = 'integer' } }, required = { 'n' } } }`

  test('a reply that does not fit the schema is sent back with the reason', async () => {
    const box = await sandbox('Three.', '{"n": "three"}', '```json\n{"n": 3}\n```')
    expect((await box.ask(RUN)).stdout).toMatch(/^\{\s+n = 3,?\s+\}/)
    expect(box.model.last.system).toBe('You count.')
    expect(box.model.last.said).toEqual(['Count.', expect.stringContaining('not JSON'), expect.stringContaining('n: ')])
    expect(box.model.requests[0].notices('schema')[0]).toContain('"required":["n"]')
  })

  test('the retries end', async () => {
    const box = await sandbox()
    expect((await box.ask(RUN)).stdout).toMatch(/^nil, The reply did not fit the schema after 3 tries/)
    expect(box.model.requests).toHaveLength(3)
  })
})

describe('spawn', () => {
  test.each([
    ["agent.spawn(function() agent.sleep(5) return 1, nil, 'c' end):wait()", /^1, nil, c/],
    ["agent.spawn(function() error 'broke' end):wait()", /^nil, .*broke/],
    [
      'local t = agent.spawn(function() agent.sleep(1e6) end) agent.sleep(5) t:stop() return t:wait()',
      /^nil, The task was stopped/,
    ],
    ['local t = agent.spawn(function() ran = true end) t:stop() t:wait() return ran', /^nil/],
  ])('%s', async (source, wanted) => {
    const { stdout, stderr } = await (await sandbox()).ask(`/lua ${source}`)
    expect([stdout, stderr]).toEqual([expect.stringMatching(wanted), ''])
  })

  test('a guard that returns its task blocks nothing', async () => {
    const box = await sandbox()
    box.write({ a: 'text' })
    box.config("agent.on('tool_call', function() return agent.spawn(function() end) end)")
    expect(await box.results([call('read', { path: 'a' })])).toEqual(['text'])
  })

  test('Esc leaves the tasks of session_start running', async () => {
    const box = await sandbox()
    box.config(`agent.on('session_start', function()
      agent.spawn(function() while not go do agent.sleep(10) end print 'Still here.' end)
    end)`)
    const chat = await openChat(box)
    chat.type(KEYS.escape)
    chat.send('/lua go = true')
    await chat.shows('Still here.')
  })
})
