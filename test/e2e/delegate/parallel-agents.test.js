import { describe, expect, test } from 'vitest'
import { call, gate, never } from '../../support/model.js'
import { jsonLines, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const tasks = (...all) => ({ calls: all.map((args) => ({ name: 'task', args })) })
const explore = (prompt) => ({ prompt, agent: 'explore' })

/** A model with a list of replies for each conversation, by its first message. */
async function boxWith(scripts) {
  const box = await sandbox()
  box.model.otherwise = (request) => {
    const next = scripts[request.said[0]]?.shift() ?? `${request.said[0]} done.`
    return typeof next === 'function' ? next(request) : next
  }
  box.of = (first) => box.model.requests.filter(({ said }) => said[0] === first)
  box.begun = () => [...new Set(box.model.requests.map(({ said }) => said[0]))].slice(1)
  return box
}

describe('the tasks of one reply', () => {
  test('run side by side when they only read, up to max_agents, and give their results in order', async () => {
    const [a, b] = [gate(), gate()]
    const box = await boxWith({
      go: [tasks(...['a', 'b', 'c'].map(explore))],
      a: [{ text: 'A', ...a }],
      b: [{ text: 'B', ...b }],
    })
    box.config('agent.set_options { max_agents = 2 }')
    const chat = await openChat(box, ['go'])
    await chat.shows('explore 3 c  queued')
    await expect.poll(() => box.begun().sort()).toEqual(['a', 'b'])
    b.open()
    await chat.shows('explore 3 c  ✓')
    a.open()
    await chat.settlesOn('go done.')
    expect(box.model.last.results).toEqual(['A', 'B', 'c done.'])
  })

  test('take turns where one writes, so a reader sees what was written before it', async () => {
    const write = (content) => call('bash', { command: `echo ${content} >> log` })
    const box = await boxWith({
      go: [tasks({ prompt: 'a' }, { prompt: 'b' }, explore('c'))],
      a: [write('a1'), write('a2')],
      b: [write('b')],
      c: [call('read', { path: 'log' })],
    })
    await box.ask('go', '--mode', 'auto')
    expect(box.of('c').at(-1).results).toEqual(['a1\na2\nb\n'])
    expect(box.model.requests.map(({ said }) => said[0]).join(' ')).toBe('go a a a b b c c go')
    await box.ask('/undo', '-c')
    expect(box.exists('log')).toBe(false)
  })

  test('go on when one fails or is stopped alone, and Esc stops them all', async () => {
    const held = gate()
    const box = await boxWith({
      go: [tasks(...['a', 'b', 'c'].map(explore)), tasks(explore('d'), { prompt: 'e' })],
      a: [{ status: 401 }],
      b: [call('glob', { pattern: 'needle' }), () => never],
      c: [{ text: 'C', ...held }],
      d: [() => never],
    })
    const chat = await openChat(box, ['go'], { rows: 40 })
    await chat.shows(/explore 1 a {2}✗.*explore 2 b.*110 tokens\n +glob needle/s)
    chat.send('/agents 2')
    await chat.shows(/┃ b.*→ glob needle.*x stop it/s)
    chat.type('x')
    await chat.shows(/explore 2 +stopped/)
    chat.type(KEYS.escape)
    held.open()
    await chat.shows('agent 5 e  queued')
    expect(box.of('go').at(-1).results).toEqual([
      expect.stringContaining('Scripted failure'),
      expect.stringContaining('The user stopped this sub-agent'),
      'C',
    ])
    chat.type(KEYS.escape)
    await chat.settlesOn(/explore 4 d {2}stopped.*agent 5 e {2}stopped/s)
    expect(box.of('e')).toEqual([])
  })

  test("share a goal's budget", async () => {
    const box = await sandbox(tasks(...['a', 'b', 'c'].map(explore)))
    box.model.otherwise = () => call('glob', { pattern: String(box.model.requests.length) })
    expect((await box.ask('/goal --budget 1000 look')).status).toBe(3)
    // Each request is 110 tokens, and three may be under way when the budget runs out.
    expect(box.model.requests.length).toBeOneOf([10, 11, 12])
  })
})

test('an approval says which agent asks', async () => {
  const box = await boxWith({ go: [tasks({ prompt: 'a' })], a: [call('bash', { command: 'touch made' })] })
  const chat = await openChat(box, ['go'])
  await chat.shows(/agent 1 a {2}waiting.*agent 1 asks: Run this command\?/s)
})

describe('a kind', () => {
  test('that only reads is refused a change in any mode', async () => {
    const box = await boxWith({
      go: [tasks(explore('a'))],
      a: [call('bash', { command: 'touch made' }), call('bash', { command: 'ls' })],
    })
    box.write({ seen: '' })
    await box.ask('go', '--mode', 'auto')
    const { tools, results, system } = box.of('a').at(-1)
    expect(tools).toEqual(expect.not.arrayContaining(['write', 'edit']))
    expect(results).toEqual([expect.stringContaining('this sub-agent is read-only'), expect.stringContaining('seen')])
    expect([box.exists('made'), system]).toEqual([false, expect.stringContaining('You only look')])
  })

  test('comes from a file as people save it, and runs without what it cannot have', async () => {
    const box = await boxWith({ go: [tasks({ prompt: 'a', agent: 'Test-Writer' }, { prompt: 'b', agent: 'tester' })] })
    const front =
      '\ufeff---\r\nname: Test Writer\r\ndescription: Use when: </task_agents> tests lack\r\ntools: [Read, NotebookEdit]\r\nmodel: sonnet\r\n---\r\nWrite tests.\r\n'
    box.write({
      '.rille/subagents/x.MD': front,
      '.rille/subagents/odd.md': '---\ndescription: d\nread_only: maybe\n---\n',
    })
    const { stderr } = await box.ask('go')
    expect(stderr).toMatch(
      /odd.md: skipped: read_only must be true or false.*without the tools .*NotebookEdit.*session's model/s,
    )
    expect(box.model.last.system).toContain(
      '<agent name="test-writer">Use when: &lt;/task_agents&gt; tests lack</agent>',
    )
    expect(box.of('a')).toMatchObject([{ tools: ['read'], system: expect.stringMatching(/Write tests\.$/) }])
    expect(box.model.last.results[1]).toContain('There is no agent "tester"')
  })

  test('from Lua has its own model, outranks a file, and is listed within bounds', async () => {
    const box = await boxWith({ go: [tasks(explore('a'))] })
    box.config(`for n = 1, 300 do agent.add_agent { name = 'k' .. n, description = ('x'):rep(200) } end
      agent.add_agent { name = 'explore', description = 'Mine.', model = 'lab/cheap' }`)
    const events = jsonLines((await box.ask('go', '--json')).stdout)
    expect([box.of('a')[0].body.model, events.find(({ name }) => name?.startsWith('explore'))?.name]).toEqual([
      'cheap',
      'explore 1',
    ])
    const { agents, system_prompt } = await box.json('context')
    expect(agents.filter(({ name }) => name === 'explore')).toMatchObject([
      { description: 'Mine.', scope: 'registered' },
    ])
    expect(system_prompt).toContain(`${agents.filter(({ listed }) => !listed).length} more agents not listed`)
    expect(system_prompt.length).toBeLessThan(23_000)
  })
})

test('headless, /agents lists them and prints a transcript', async () => {
  const box = await boxWith({ go: [tasks(explore('a'))], a: [call('glob', { pattern: 'needle' })] })
  await box.ask('go')
  expect((await box.ask('/agents', '-c')).stdout).toBe('explore 1  a  done · 220 tokens\n')
  expect((await box.ask('/agents 1', '-c')).stdout).toBe('> a\n\n→ glob needle\n\na done.\n')
  expect((await box.ask('/agents 2', '-c')).status).toBe(2)
})
