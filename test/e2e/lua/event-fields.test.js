import { expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'

const glob = call('glob', { pattern: '*' })

test('events name the sub-agent, and may still be handed back whole', async () => {
  const box = await sandbox(call('task', { prompt: 'look' }), glob)
  box.config(`for _, name in ipairs { 'request', 'tool_call', 'tool_result' } do
    agent.on(name, function(event) print((event.purpose or name) .. (event.agent and ':sub' or '')) return event end)
  end`)
  const { stderr } = await box.ask('go')
  expect(stderr.match(/^(step|tool_\w+)(:sub)?$/gm).join(' ')).toBe(
    'step tool_call step:sub tool_call:sub tool_result:sub step:sub tool_result step',
  )
})

test.each(['openai-chat', 'anthropic', 'openai-responses', 'google'])(
  'body is merged into a request: %s',
  async (api) => {
    const box = await sandbox()
    box.config(
      `agent.on('request', function() return { body = { metadata = { team = 'a' } } } end)
    agent.on('request', function() return { body = { metadata = { job = 1 }, top_k = 5 } } end)`,
      { api },
    )
    expect((await box.ask('hi')).stdout).toBe('Done.\n')
    expect(box.model.last.body).toMatchObject({ metadata: { team: 'a', job: 1 }, top_k: 5, tools: expect.any(Array) })
  },
)

test("tool_result's context is a notice, once, and leaves the result as it was", async () => {
  const box = await sandbox()
  box.write({ a: 'text' })
  box.config(`agent.on('tool_result', function() return { context = 'One.' } end)
    agent.on('tool_result', function(result) return result end)
    agent.on('tool_result', function() return { context = 'Two.' } end)`)
  expect(await box.results([call('read', { path: 'a' })])).toEqual(['text'])
  expect(box.model.last.notices('context')).toEqual(['One.\n\nTwo.'])
})

test("session_start's context is told once, and again after a compaction, whatever other handlers do", async () => {
  const box = await sandbox()
  box.config(`agent.on('session_start', function() error 'broke' end)
    agent.on('session_start', function() return { context = 'On call: Ada.' } end)
    agent.on('session_start', function() return agent.exec { 'true' } end)
    agent.on('session_start', function() return 'text' end)
    agent.on('session_start', function() return nil, 'no matter' end)`)
  expect((await box.ask('one')).stderr).toMatch(/^error: A session_start handler failed: .*broke\n$/)
  await box.ask('two', '--continue')
  expect(box.model.last.notices('session')).toEqual(['On call: Ada.'])
  box.model.mayRewrite('compaction')
  await box.ask('/compact', '--continue')
  await box.ask('three', '--continue')
  expect(box.model.last.notices('session')).toEqual(['On call: Ada.'])
})
