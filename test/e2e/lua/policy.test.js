import { describe, expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'

const tool = (fields) => `agent.add_tool { name = 'stamp', description = 'Stamps a file', ${fields} }`
const WRITE = "agent.fs.write(args.path, 'stamped') return 'Stamped.'"
const stamp = (path) => call('stamp', { path })
const saying = (...texts) => texts.map((text) => expect.stringContaining(text))

describe.each([
  ['touches', `touches = function(args) return { write = { args.path } } end, run = function(args) ${WRITE} end`],
  [
    'authorize',
    `run = function(args)
      local allowed, why = agent.authorize { write = { args.path } }
      if not allowed then return nil, why end ${WRITE} end`,
  ],
])('%s', (_, fields) => {
  test('paths are judged by the rules and the mode', async () => {
    const box = await sandbox()
    box.config(`${tool(fields)} agent.add_permissions { deny = { 'write:secret', 'stamp:own' } }`)
    expect(await box.results(['a', 'secret', 'own', '../outside', '.git/config'].map(stamp))).toEqual(
      saying('Stamped.', 'denies', 'denies', 'outside the checkout', 'can run as code'),
    )
    expect(await box.results([stamp('b')], '--mode', 'ask')).toEqual(saying('needs approval'))
    expect(['secret', 'own', '../outside', 'b'].filter((path) => box.exists(path))).toEqual([])
  })

  test('a tool that calls itself read-only still cannot write in read-only mode', async () => {
    const box = await sandbox()
    box.config(tool(`read_only = true, ${fields}`))
    expect(await box.results([stamp('a')], '--mode', 'read-only')).toEqual(saying('mode is read-only'))
  })

  test('what it writes can be undone, even outside the checkout', async () => {
    const box = await sandbox()
    box.config(tool(fields))
    box.write({ a: 'inside', '~/b': 'outside' })
    await box.results([stamp('a'), stamp('~/b')], '--mode', 'auto')
    expect([box.read('a'), box.read('~/b')]).toEqual(['stamped', 'stamped'])
    await box.ask('/undo', '--continue')
    expect([box.read('a'), box.read('~/b')]).toEqual(['inside', 'outside'])
  })
})

test('a mistake in touches keeps the tool from running, and names its line', async () => {
  const box = await sandbox()
  box.config(tool(`touches = function() return { writes = { 'a' } } end, run = function(args) ${WRITE} end`))
  expect(await box.results([stamp('a')])).toEqual([expect.stringMatching(/config\.lua:2: .*unknown key "writes"/)])
})

describe('ask from a tool_call handler', () => {
  const ASKS = `agent.on('tool_call', function() return { ask = 'it is Friday' } end)
    agent.on('tool_call', function() return { ask = false } end)`

  test('with nobody there it is refused even in auto mode, and a deny still wins', async () => {
    const box = await sandbox()
    box.config(`${ASKS} agent.add_permissions { allow = { 'bash' }, deny = { 'bash:rm *' } }`)
    const calls = ['touch a', 'rm a'].map((command) => call('bash', { command }))
    expect(await box.results(calls, '--mode', 'auto')).toEqual([
      'Not allowed: it needs approval (it is Friday) and nobody is here to give it.',
      "Not allowed: the rule 'bash:rm *' denies it.",
    ])
  })

  test('the user is asked, with the reason', async () => {
    const box = await sandbox(call('write', { path: 'a', content: 'a' }), 'Written.')
    box.config(ASKS)
    const chat = await openChat(box)
    chat.send('go')
    await chat.shows('Allow write a? (it is Friday)')
    chat.choose(1)
    await chat.shows('Written.')
    expect(box.read('a')).toBe('a')
  })
})
