import { describe, expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'

async function withHandler(event, body, ...replies) {
  const box = await sandbox(...replies)
  box.config(`agent.on('${event}', function(e) ${body} end)`)
  box.write({ a: 'text of a', b: 'text of b' })
  return box
}
const readA = call('read', { path: 'a' })

describe('what a handler returns', () => {
  test('input changes or blocks the text', async () => {
    const box = await withHandler('input', `return e.text == 'no' and { block = 'rude' } or { text = e.text:upper() }`)
    await box.ask('yes')
    expect((await box.ask('no')).stderr).toContain('Not sent: rude')
    expect(box.model.requests.map(({ said }) => said)).toEqual([['YES']])
  })

  test('turn_start replaces the prompt and adds context', async () => {
    const box = await withHandler('turn_start', `return { system_prompt = 'S', context = 'about ' .. e.text }`)
    await box.ask('x')
    expect([box.model.last.system, box.model.last.said]).toEqual(['S', ['x\n\n<context>\nabout x\n</context>']])
  })

  test('request changes one step only', async () => {
    const change = `e.messages[1].text = 'changed'; return { model = 'lab/small', messages = e.messages }`
    const box = await withHandler('request', `if #e.messages == 1 then ${change} end`, readA)
    box.model.mayRewrite('handler')
    await box.ask('x')
    expect(box.model.requests.map(({ body, said }) => [body.model, ...said])).toEqual([
      ['small', 'changed'],
      ['m', 'x'],
    ])
  })

  test('tool_call handlers chain, and permissions judge the final arguments', async () => {
    const box = await sandbox()
    box.write({ b: 'text of b', secret: 'hidden' })
    box.config(`agent.add_permissions { deny = { 'read:secret' } }
      agent.on('tool_call', function(e) return { args = { path = e.args.path == 'a' and 'b' or 'next' } } end)
      agent.on('tool_call', function(e) if e.args.path == 'next' then return { args = { path = 'secret' } } end end)`)
    expect(await box.results([readA, call('read', { path: 'c' })])).toEqual([
      'text of b',
      expect.stringContaining('denies it'),
    ])
  })

  test('before_finish continues, up to a limit', async () => {
    const box = await withHandler('before_finish', `return { continue = 'more' }`)
    expect((await box.ask('x')).stderr).toContain('which is the limit')
    expect(box.model.requests).toHaveLength(6)
  })

  test('compact supplies the summary', async () => {
    const box = await withHandler('compact', `return { summary = e.reason .. #e.messages }`)
    box.model.mayRewrite('compaction')
    await box.ask('x')
    await box.ask('/compact', '-c')
    await box.ask('y', '-c')
    expect(box.model.requests).toHaveLength(2)
    expect(box.model.last.said[0]).toContain('<summary>\nmanual2\n</summary>')
  })

  test('a wrong field is an error at the handler’s line', async () => {
    const box = await withHandler('tool_call', `return { blok = 'x' }`)
    expect((await box.results([readA]))[0]).toMatch(/^Blocked.*config\.lua:2:.*Did you mean block\?/)
  })

  test('observers see the session from start to end, and can unsubscribe', async () => {
    const box = await sandbox()
    box.config(`for _, name in ipairs { 'session_start', 'message', 'turn_end', 'session_end' } do
        agent.on(name, function(e) print(name, e.reason or e.role or e.reply or '') end)
      end
      agent.on('message', function() print 'never' end)()`)
    expect((await box.ask('x')).stderr).toBe(
      'session_start\tnew\nmessage\tuser\nmessage\tassistant\nturn_end\tDone.\nsession_end\t\n',
    )
  })
})

describe('when a handler throws', () => {
  const failing = (event, ...replies) => withHandler(event, `error 'oops'`, ...replies)

  test.each(['input', 'request'])('%s: nothing is sent', async (event) => {
    const box = await failing(event)
    expect(await box.ask('x')).toMatchObject({ status: 1, stderr: expect.stringContaining('config.lua:2: oops') })
    expect(box.model.requests).toEqual([])
  })

  test.each(['turn_start', 'before_finish', 'message', 'turn_end', 'session_start'])(
    '%s: it is reported',
    async (event) => {
      const box = await failing(event)
      expect(await box.ask('x')).toEqual({
        status: 0,
        stdout: 'Done.\n',
        stderr: expect.stringContaining('config.lua:2: oops'),
      })
    },
  )

  test('tool_result: the result is withheld', async () => {
    const box = await withHandler('tool_result', 'error(e.text)')
    expect(await box.results([readA])).toEqual([expect.stringContaining('withheld')])
    expect(box.model.last.raw).not.toContain('text of a')
  })

  test('compact: the built-in summary is used', async () => {
    const box = await failing('compact', 'Done.', 'Built-in summary')
    box.model.mayRewrite('compaction')
    await box.ask('x')
    await box.ask('/compact', '-c')
    await box.ask('y', '-c')
    expect(box.model.last.said[0]).toContain('Built-in summary')
  })

  test.each([
    ['throws', `error 'oops'`],
    ['spins', 'while true do pcall(error) end'],
    ['backtracks', `('a'):rep(5000):find('.-.-.-.-b')`],
  ])('a guard that %s blocks the call, this time and the next', async (_, body) => {
    const box = await sandbox()
    box.config(`agent.set_options { lua_timeout_ms = 300 }\nagent.on('tool_call', function() ${body} end)`)
    const write = call('write', { path: 'made', content: '' })
    expect(await box.results([write, write])).toEqual(Array(2).fill(expect.stringMatching(/^Blocked.*config\.lua:3: /)))
    expect(box.exists('made')).toBe(false)
  })
})
