import { describe, expect, test } from 'vitest'
import { call, gate, never } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const write = (path, content) => call('write', { path, content })

/** Gives what the command /go returns, as JSON. */
async function go(box, body, ...flags) {
  box.config(`local session = agent.session
    agent.add_command { name = 'go', run = function()
      agent.ui.report('', agent.json.encode((function() ${body} end)())) end }`)
  const { status, stdout, stderr } = await box.ask('/go', ...flags)
  expect(status, stderr).toBe(0)
  return JSON.parse(stdout.trim().split('\n').at(-1))
}

describe('from a command', () => {
  test('Lua runs turns, lists them, and takes one back', async () => {
    const box = await sandbox(write('a.txt', 'a'), 'One.', write('b.txt', 'b'), 'Two.')
    const result = await go(
      box,
      `local first = session.run_turn { text = '/not a command' }
      session.run_turn { text = 'second' }
      local turns = session.list_turns()
      assert(session.undo { turn = 1 })
      return { first = first, turns = turns, last = session.list_messages { limit = 1 }[1].text }`,
    )
    expect(result).toMatchObject({
      first: { status: 'done', reply: 'One.' },
      turns: [
        { number: 1, text: '/not a command', files: [box.path('a.txt')] },
        { number: 2, text: 'second', files: [box.path('b.txt')] },
      ],
      last: 'Two.',
    })
    expect([box.model.last.said, box.exists('a.txt'), box.exists('b.txt')]).toEqual([
      ['/not a command', 'second'],
      false,
      true,
    ])
  })

  test('its tasks take turns, however late they ask', async () => {
    const replies = await go(
      await sandbox('One.', 'Two.'),
      `local function ask(text) return agent.spawn(function() return session.run_turn { text = text } end) end
      local first, second = ask 'first', ask 'second'
      return { first:wait().reply, second:wait().reply }`,
    )
    expect(replies).toEqual(['One.', 'Two.'])
  })

  test('Stop ends the turns that its tasks are waiting to run', async () => {
    const box = await sandbox()
    box.config(`agent.on('turn_start', function(turn) if turn.text == 'first' then agent.sleep(1) agent.stop() end end)
      agent.add_command { name = 'go', run = function()
        local function ask(text) return agent.spawn(function() agent.session.run_turn { text = text } end) end
        local _, second = ask 'first', ask 'second'
        second:wait()
      end }`)
    await box.ask('/go')
    expect(box.model.requests.flatMap(({ said }) => said)).not.toContain('second')
  })

  test('a refusal is a result, and a wrong argument is an error at the line', async () => {
    const result = await go(
      await sandbox(),
      `return {
        refused = { select(2, session.undo()) },
        wrong = select(2, pcall(function() session.set_mode { mode = 'edti' } end)),
        unknown = select(2, pcall(function() session.udno() end)),
      }`,
    )
    expect(result.refused).toEqual(['There is nothing to undo.', 'refused'])
    expect(result.wrong).toMatch(
      /config\.lua:\d+: agent\.session\.set_mode: args\.mode must be one of .* Did you mean edit\?/,
    )
    expect(result.unknown).toMatch(/Did you mean agent\.session\.undo\?/)
  })

  test('a fork gives its id, and the run goes on in the copy', async () => {
    const box = await sandbox()
    const { before, copy, after, titles } = await go(
      box,
      `session.run_turn { text = 'hello' }
      session.rename { title = 'First\\nof two' }
      local before, copy = agent.get_session().id, session.fork()
      session.rename { title = 'Second' }
      local titles = {}
      for _, found in ipairs(session.list_sessions()) do titles[found.session.id] = found.session.title end
      return { before = before, copy = copy, after = agent.get_session().id, titles = titles }`,
    )
    expect([after, titles]).toEqual([copy, { [before]: 'First of two', [copy]: 'Second' }])
  })
})

describe('from a handler', () => {
  test('a queued action is refused, since the turn would wait for itself, and works in a task', async () => {
    const box = await sandbox(write('a.txt', 'a'), 'Done.')
    box.config(`agent.on('turn_end', function()
      print(select(2, agent.session.undo()))
      agent.spawn(function() assert(agent.session.undo()) end)
    end)`)
    const { status, stderr } = await box.ask('go')
    expect(stderr).toMatch(/undo runs between turns.*agent\.spawn.*Took back "go"/s)
    expect([status, box.exists('a.txt')]).toEqual([0, false])
  })

  test('a goal that is met in a turn of its task ends as done', async () => {
    const box = await sandbox('Not yet.', call('update_goal', { status: 'complete', evidence: 'All green.' }), 'Done.')
    box.config(`local has_asked
      agent.on('turn_end', function()
        if has_asked then return end
        has_asked = true
        agent.spawn(function() agent.session.run_turn { text = 'finish it' } end)
        agent.sleep(1)
      end)`)
    const { status, stderr } = await box.ask('/goal pass the tests')
    expect(box.model.requests[1].said.at(-1)).toBe('finish it')
    expect(status, stderr).toBe(0)
  })

  test('a session that is closing starts no turn', async () => {
    const box = await sandbox()
    box.config(`agent.on('session_end', function()
      print(select(2, agent.spawn(function() return agent.session.run_turn { text = 'more' } end):wait()))
    end)`)
    const { stderr } = await box.ask('hi')
    expect([box.model.requests.length, stderr]).toEqual([1, expect.stringContaining('dropped from the queue')])
  })
})

describe('from a key', () => {
  const KEYMAPS = `agent.set_keymap('ctrl+t', 'session.undo')
    agent.set_keymap('ctrl+x', 'session.set_mode', { args = { mode = 'auto' } })`

  test('an action gets its arguments, and its refusal is shown', async () => {
    const box = await sandbox()
    box.config(KEYMAPS)
    const chat = await openChat(box)
    chat.type('\x18\x14')
    await chat.shows(/There is nothing to undo\..*· auto/s)
  })

  test('a queued action waits for the turn that is running', async () => {
    const held = gate()
    const box = await sandbox(write('a.txt', 'a'), { text: 'Written.', until: held.until })
    box.config(KEYMAPS)
    const chat = await openChat(box)
    chat.send('go')
    await chat.until(() => box.model.requests.length === 2, 'asked')
    chat.type('\x14')
    await chat.shows(/queued +undo/)
    expect(box.exists('a.txt')).toBe(true)
    held.open()
    await chat.shows('Took back "go"')
    expect(box.exists('a.txt')).toBe(false)
  })

  test('a queued action is not held after a failure, where it would come to act on a later turn', async () => {
    const held = gate()
    const box = await sandbox(write('a.txt', 'a'), () => held.until.then(() => ({ status: 400 })))
    box.config(KEYMAPS)
    const chat = await openChat(box)
    chat.send('go')
    await chat.until(() => box.model.requests.length === 2, 'asked')
    chat.type('\x14')
    await chat.shows(/queued +undo/)
    held.open()
    await chat.shows('Took back "go"')
  })

  test('Stop drops a waiting action, and puts nothing in the editor', async () => {
    const box = await sandbox(write('a.txt', 'a'), { text: 'Hm', until: never })
    box.config(KEYMAPS)
    const chat = await openChat(box)
    chat.send('go')
    await chat.until(() => box.model.requests.length === 2, 'asked')
    chat.type('\x14')
    await chat.shows(/queued +undo/)
    chat.type(KEYS.escape)
    await chat.settlesOn('was stopped here')
    expect([box.exists('a.txt'), chat.text]).toEqual([true, expect.not.stringContaining('undo')])
  })

  test.each([
    ["'session.undoo'", 'Did you mean session.undo?'],
    ["'session.set_mode'", 'options.args.mode must be one of'],
  ])('the binding %s is refused when the config loads', async (action, message) => {
    const box = await sandbox()
    box.config(`agent.set_keymap('f5', ${action})`)
    expect(await box.ask('hi')).toMatchObject({ status: 2, stderr: expect.stringContaining(message) })
  })
})

test('a plugin that replaces ui.select answers every other way to ask, and the built-in commands', async () => {
  const box = await sandbox()
  box.config(`function agent.ui.select(_, items) return items[1] end
    local first = { label = 'first' }
    agent.add_command { name = 'go', run = function()
      print(agent.ui.confirm 'Sure?', agent.ui.ask('Which?', { 'this' }), agent.ui.pick { title = 'One', items = { first } } == first)
      agent.send('/mode', { as_typed = true })
    end }`)
  expect((await box.ask('/go')).stderr).toMatch(/true\tthis\ttrue\nMode: read-only/)
})

test('/export writes a session of several pages whole, in fences that its text cannot close', async () => {
  const reads = Array.from({ length: 30 }, (_, n) => call('read', { path: `${n}.md` }))
  const box = await sandbox(...reads, 'The end.')
  box.write(Object.fromEntries(reads.map((_, n) => [`${n}.md`, `file ${n}\n\`\`\`\n\`\`\`\`\`\n\`\`\`\``])))
  await box.ask('go')
  await box.ask('/export out.md', '-c')
  const text = box.read('out.md')
  expect(text.match(/^``````\n.*file \d+/gm)).toHaveLength(30)
  expect(text).toMatch(/^# go\n\nSession .*\n\n## User\n\ngo\n\n## Assistant\n\nCall of `read`/)
  expect(text.endsWith('## Assistant\n\nThe end.\n')).toBe(true)
})

test('/agents shows the failure of a call under that call', async () => {
  const reads = { calls: ['missing.txt', 'a.txt'].map((path) => ({ name: 'read', args: { path } })) }
  const box = await sandbox(call('task', { prompt: 'Read both.' }), reads, 'Read.', 'Done.')
  box.write({ 'a.txt': 'a' })
  await box.ask('go')
  expect((await box.ask('/agents 1', '-c')).stdout).toMatch(/→ read missing\.txt\n {2}✗ .*\n\n→ read a\.txt\n\n/)
})

test('/jobs stop asks which job', async () => {
  const chat = await openChat(await sandbox())
  chat.send('!&sleep 60')
  await chat.shows('Started job 1')
  chat.send('/jobs stop')
  await chat.shows(/1 {2}sleep 60/)
  chat.type(KEYS.enter)
  await chat.shows('Job 1 (sleep 60):')
})
