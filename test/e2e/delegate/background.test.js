import { rmSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { call, gate, never } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'
import { isClean, write } from '../../support/worktrees.js'

const start = (prompt, more) => call('task', { prompt, background: true, ...more })
const explore = (prompt) => start(prompt, { agent: 'explore' })

/** A model with a list of replies for each conversation, by its first message. */
async function boxWith(scripts) {
  const box = await sandbox()
  box.model.otherwise = (request) => {
    const next = scripts[request.said[0]]?.shift() ?? `${request.said[0]} done.`
    return typeof next === 'function' ? next(request) : next
  }
  box.lastOf = (first) => box.model.requests.findLast(({ said }) => said[0] === first)
  box.reports = () => box.lastOf('go').notices('task')
  return box
}

/** A reply that lets another conversation go on. */
const opening = (held, reply) => () => {
  held.open()
  return reply
}

describe('a background task', () => {
  test('is waited for by a headless run, and its report passes the handlers', async () => {
    const held = gate()
    const box = await boxWith({
      go: [explore('a'), opening(held, 'Waiting.')],
      a: [{ text: 'It is hunter2.', ...held }],
    })
    box.config(`agent.on('tool_result', function(r) return { text = (r.text:gsub('hunter2', r.name)) } end)`)
    await box.ask('go')
    expect(box.lastOf('go').results).toEqual([expect.stringContaining('Started explore 1 in the background')])
    expect(box.reports()).toEqual([expect.stringMatching(/name="explore 1" state="done">\nIt is task\./)])
    await box.ask('more', '-c')
    expect(box.reports()).toHaveLength(1)
  })

  test('that writes has a worktree, is told what that lacks, is merged between steps, and can be undone', async () => {
    const box = await boxWith({
      // With one place, the second task starts only once the first has done its work.
      go: [start('a'), call('task', { prompt: 'b' })],
      a: [write('new.txt', 'new\n')],
      // The pause gives a merge that does not wait the time to show.
      b: [call('bash', { command: 'sleep 2; test -e new.txt && echo merged || echo absent' })],
    })
    box.write({ '.gitignore': '.env\n', '.env': 'A=1\n' })
    box.commit()
    box.config('agent.set_options { max_agents = 1 }')
    await box.ask('go', '--mode', 'auto')
    expect(box.lastOf('a').system).toContain('your copy lacks them: .env')
    expect(box.lastOf('b').results[0]).toContain('absent')
    expect(box.reports()).toEqual([expect.stringContaining('a done.')])
    expect([box.read('new.txt'), isClean(box)]).toEqual(['new\n', true])
    await box.ask('/undo', '-c')
    expect(box.exists('new.txt')).toBe(false)
  })

  test("spends from its parent's goal, and stops with the budget", async () => {
    const look = call('glob', { pattern: '*' })
    const box = await boxWith({ go: [explore('a')], a: [{ ...look, usage: { input: 5000, output: 10 } }, look] })
    expect((await box.ask('/goal --budget 2k go')).status).toBe(3)
    expect(box.model.requests.filter(({ said }) => said[0] === 'a')).toHaveLength(1)
    expect((await box.json('sessions'))[0].goal.status).toBe('budget-limited')
  })

  test('that may write is refused outside git, and one that fails says so', async () => {
    const box = await boxWith({ go: [start('a'), explore('b')], b: [{ status: 401 }] })
    rmSync(box.path('.git'), { recursive: true })
    await box.ask('go', '--mode', 'auto')
    expect(box.lastOf('go').results[0]).toContain('not in a git repository')
    expect(box.reports()).toEqual([expect.stringContaining('state="failed"')])
  })

  test("is not merged over its parent's own change, and has the secrets in its report masked", async () => {
    const [copied, written] = [gate(), gate()]
    const key = 'sk-0123456789abcdefghijklmnop'
    const box = await boxWith({
      go: [start('a'), { ...write('same.txt', 'parent\n'), ...copied }, opening(written, 'Waiting.')],
      a: [opening(copied, { ...write('same.txt', 'child\n'), ...written }), `The key is ${key}.`],
    })
    box.commit()
    box.env.AWS_SESSION_TOKEN = key
    await box.ask('go', '--mode', 'auto')
    expect(box.reports()).toEqual([expect.stringMatching(/state="failed".*Nothing was merged.*kept in.*The key is/s)])
    expect(box.reports()[0]).not.toContain(key)
    expect(box.read('same.txt')).toBe('parent\n')
  })

  test("spends its parent's cap, and is stopped when that ends the turn", async () => {
    const busy = gate()
    const box = await boxWith({
      go: [explore('a'), { ...call('glob', { pattern: '*' }), ...busy }],
      a: [opening(busy, never)],
    })
    const { status } = await box.ask('go', '--max-steps', '3')
    expect([status > 0, box.model.requests.length]).toEqual([true, 3])
  })

  test("is stopped when its parent's turn fails", async () => {
    const busy = gate()
    const box = await boxWith({ go: [explore('a'), { status: 401, ...busy }], a: [opening(busy, never)] })
    expect((await box.ask('go')).status).toBeGreaterThan(0)
    await box.ask('more', '-c')
    expect(box.reports()).toEqual([expect.stringContaining('state="lost"')])
  })

  test('asks for approval while its parent waits', async () => {
    const box = await boxWith({ go: [start('a'), 'Waiting.'], a: [call('bash', { command: 'touch made' })] })
    box.commit()
    const chat = await openChat(box, ['--mode', 'edit', 'go'], { rows: 40 })
    await chat.shows(/Waiting\..*agent 1.*touch made/s)
    expect(box.lastOf('a').results).toEqual([])
    chat.choose(1)
    await chat.settlesOn('go done.')
    expect(box.exists('made')).toBe(true)
  })

  test('keeps a live row while the user talks to its parent, and Esc stops it', async () => {
    const held = gate()
    const box = await boxWith({
      go: [explore('a'), 'Waiting.', 'Still here.'],
      a: [{ ...call('glob', { pattern: 'needle' }), ...held }, () => never],
    })
    const chat = await openChat(box, ['go'], { rows: 40 })
    await chat.shows('Waiting for explore 1')
    chat.send('hello')
    await chat.shows('Still here.')
    held.open()
    await chat.shows('glob needle')
    chat.type(KEYS.escape)
    await chat.shows(/explore 1 a.*stopped/)
    chat.send('again')
    await chat.settlesOn('go done.')
    expect(box.reports()).toEqual([expect.stringContaining('state="lost"')])
  })

  test('is told of as lost, once, after a crash', async () => {
    const box = await boxWith({ go: [explore('a'), 'Waiting.'], a: [() => never] })
    const run = box.start(['-p', 'go'])
    await expect.poll(() => box.model.requests.length).toBe(3)
    run.child.kill('SIGKILL')
    await run.done
    await box.ask('more', '-c')
    await box.ask('again', '-c')
    expect(box.reports()).toEqual([expect.stringMatching(/name="explore 1" state="lost".*Its task was: a/s)])
  })
})
