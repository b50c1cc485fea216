import { chmodSync } from 'node:fs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { sandbox, turnEnd } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'

const lua = async (box, source, env) => {
  const { stdout, stderr } = await box.run(['-p', `/lua ${source}`], { env })
  return (stdout || stderr).trim()
}

test('agent.now gives milliseconds', async () => {
  const before = Date.now()
  const now = await lua(await sandbox(), 'agent.now()')
  expect(now).toMatch(/^\d+$/)
  expect([before <= Number(now), Number(now) <= Date.now()]).toEqual([true, true])
})

test.each([
  [
    `agent.inspect { 'a\\n"', b = 1.5, ['c d'] = '\\255', [5] = 'é' }`,
    '{ "a\\n\\"", ["c d"] = "\\255", [5] = "é", b = 1.5 }',
  ],
  ['local t, same = {}, {} t[2], t[1], t.me = same, same, t return agent.inspect(t)', '{ {}, {}, me = <cycle> }'],
  ['agent.inspect({ { { 1 } } }, 2), agent.inspect(nil)', '{ { { … } } }, nil'],
  ["agent.inspect { setmetatable({}, { __tostring = function() return 'mine' end }) }", '{ mine }'],
  ["agent.inspect(_G):find 'cycle' ~= nil, package.loaded['rille.inspect'] ~= nil", 'true, true'],
  ["agent.url.encode 'a b&é/~*\\255', agent.url.decode 'a+%c3%A9%2%'", 'a%20b%26%C3%A9%2F~%2A%FF, a+é%2%'],
  [
    "agent.url.query { q = 'a b', id = 3456789012, tag = { 'x', true }, none = {} }",
    'id=3456789012&q=a%20b&tag=x&tag=true',
  ],
  ['agent.url.query { q = { a = 1 } }', expect.stringContaining('fields.q must be a string')],
])('%s', async (source, wanted) => {
  expect(await lua(await sandbox(), source)).toEqual(wanted)
})

test('any text comes back from its URL encoding, which JavaScript reads too', async () => {
  const box = await sandbox()
  const texts = fc.sample(fc.string({ unit: 'grapheme' }), { seed: 20, numRuns: 100 })
  box.write({ 'texts.json': JSON.stringify(texts) })
  const source = `local out = {} for i, text in ipairs(agent.json.decode(agent.fs.read 'texts.json')) do
    out[i] = { agent.url.encode(text), agent.url.decode(agent.url.encode(text)) } end return agent.json.encode(out)`
  const pairs = JSON.parse(await lua(box, source))
  expect(pairs.map(([encoded, back]) => [decodeURIComponent(encoded), back])).toEqual(texts.map((text) => [text, text]))
})

describe('the clipboard', () => {
  function withDesktop(box) {
    const script = '#!/bin/sh\ncase "$0 $*" in *paste*|*-out) cat ~/clip ;; *) cat > ~/clip ;; esac\n'
    for (const name of ['xclip', 'pbcopy', 'pbpaste']) {
      box.write({ [`~/bin/${name}`]: script })
      chmodSync(box.path(`~/bin/${name}`), 0o755)
    }
    return { DISPLAY: 'none', PATH: `${box.path('~/bin')}:${box.env.PATH}` }
  }

  test('is the desktop’s in a headless run, and a failure says why', async () => {
    const box = await sandbox()
    const env = withDesktop(box)
    expect(await lua(box, 'agent.clipboard.get()', env)).toMatch(/^nil, The clipboard cannot be reached with \w+/)
    expect(await lua(box, "agent.clipboard.set 'é $(x)', agent.clipboard.get()", env)).toBe('true, é $(x)')
    expect(await lua(box, "agent.clipboard.set 'b'", { ...env, SSH_TTY: 'x' })).toMatch(/^nil, There is no desktop/)
  })

  test('is also the terminal’s in the chat', async () => {
    const box = await sandbox()
    const chat = await openChat(box, [], { env: withDesktop(box) })
    chat.send("/lua agent.clipboard.set 'hi' and agent.clipboard.get():upper()")
    await chat.shows('HI')
    expect(chat.raw).toContain(`]52;c;${btoa('hi')}\x07`)
  })
})

describe('an option that a plugin declares', () => {
  const declared = (type, value) =>
    `agent.add_option { name = 'depth', type = ${type}, default = ${value}, doc = 'How deep.' }`

  test('is read, set, checked and listed like Rille’s own', async () => {
    const box = await sandbox()
    box.config(`${declared("'integer'", 2)} first = agent.get_options().depth agent.set_options { depth = 3 }`)
    expect(await lua(box, 'first, agent.get_options().depth')).toBe('2, 3')
    expect(await lua(box, "agent.set_options { depth = 'x' }")).toContain('options.depth must be a whole number')
    expect(await lua(box, 'agent.set_options { dept = 1 }')).toContain('Did you mean depth?')
    const listed = JSON.parse(await lua(box, 'agent.json.encode(agent.list_options())'))
    expect(listed.at(-1)).toEqual({ name: 'depth', type: 'integer', default: 2, doc: 'How deep.', added: true })
    expect(listed[0]).toMatchObject({ name: 'mode', type: ['read-only', 'ask', 'edit', 'sandbox', 'auto'] })
  })

  test('is shown and saved by /settings', async () => {
    const box = await sandbox()
    box.config(declared("'integer'", 2))
    expect((await box.ask('/settings depth 1.5')).stderr).toContain('options.depth must be a whole number')
    await box.ask('/settings depth 5000000000')
    expect((await box.ask('/settings')).stdout).toMatch(/^depth +depth +5000000000$/m)
  })

  test('keeps its value in a resumed session, for as long as that fits', async () => {
    const box = await sandbox('Done.')
    box.config(`${declared("'integer'", 2)} agent.on('turn_start', function() agent.set_options { depth = 7 } end)`)
    const { session } = turnEnd(await box.ask('go', '--json'))
    const resumed = async (config) => {
      box.config(config)
      return (await box.ask('/lua agent.get_options().depth', '--resume', session)).stdout.trim()
    }
    expect(await resumed(declared("'integer'", 2))).toBe('7')
    expect(await resumed(declared("{ 'low', 'high' }", "'low'"))).toBe('low')
    expect(await resumed('')).toBe('nil')
  })

  test.each([
    [declared("'boolean'", 1), 'option.default must be true or false, not 1'],
    [declared("'table'", 1), 'option.type must be boolean, string, integer, number or a list'],
    [declared("'string'", "''").replace('depth', 'mode'), 'The name mode is taken'],
  ])('is refused: %s', async (config, cause) => {
    const box = await sandbox()
    box.config(config)
    expect(await box.ask('go')).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) })
  })
})

describe('tracebacks', () => {
  const FAILING = `local function inner() error 'boom' end
    local function outer() agent.sleep(1) inner() end
    agent.add_command { name = 'go', run = function() outer() end }
    agent.add_tool { name = 'try', description = 'Try', run = function() outer() end }`
  const chain = (line) =>
    new RegExp(`boom\\s+stack traceback:.*lua:2: in \\w+ 'inner'.*lua:3: in \\w+ 'outer'.*lua:${line}:`, 's')

  test('are kept out of the message, and can be asked for afterwards', async () => {
    const box = await sandbox()
    box.config(FAILING)
    const chat = await openChat(box)
    chat.send('/go')
    await chat.shows('config.lua:2: boom')
    expect(chat.text).not.toContain('outer')
    chat.send('/lua agent.get_traceback()')
    await chat.shows(chain(4))
  })

  test('come with every error under lua_tracebacks', async () => {
    const box = await sandbox()
    const config = `${FAILING} agent.set_options { lua_tracebacks = true }`
    box.config(config)
    expect((await box.results([call('try', {})]))[0]).toMatch(chain(5))
    box.config(`${config}\nagent.on('session_start', function() outer() end)`)
    expect((await box.ask('/lua 1')).stderr).toMatch(chain(6))
    box.config(`${config}\nouter()`)
    expect((await box.ask('go')).stderr).toMatch(chain(6))
  })
})

test.each([
  ['agent.set_model “lab/m”', `“ is a curly quote. Lua needs straight quotes: ' or ".`],
  ["agent.set_model('lab/m’)", `’ is a curly quote. Lua needs straight quotes: ' or ".`],
  ["x = { 'it’s',\u00a01 }", 'Lua allows "\u00a0" (U+00A0) only in a string or a comment.'],
  ["x = 'it’s", "unfinished string near ''it’s'"],
  ["x = = '“'", "unexpected symbol near '='"],
])('a pasted line is explained once: %s', async (config, cause) => {
  const box = await sandbox()
  box.config(`${config}\n`)
  expect(await box.ask('go')).toEqual({
    status: 2,
    stdout: '',
    stderr: `rille: ~/.config/rille/config.lua:2: ${cause}\n`,
  })
})
