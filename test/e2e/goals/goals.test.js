import { describe, expect, test } from 'vitest'
import { call, never } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const COMPLETE = call('update_goal', { status: 'complete', evidence: 'I saw it work' })
const goalOf = async (box) => (await box.json('sessions'))[0].goal

test('a reply does not end a goal; update_goal does, as the model’s own claim', async () => {
  const box = await sandbox('Thinking about it.', COMPLETE)
  expect(await box.ask('/goal Fix "it"\nnow')).toMatchObject({ status: 0, stdout: 'I saw it work\n' })
  expect(box.model.last.said).toEqual(['Fix "it"\nnow', 'Continue working on the goal.'])
  const told = expect.stringContaining('<goal status="active">\nFix "it"\nnow\n</goal>')
  expect(box.model.last.notices('goal')).toEqual([told, told])
  expect(await goalOf(box)).toMatchObject({
    objective: 'Fix "it"\nnow',
    status: 'complete',
    verified: false,
    tokens_used: 220,
  })
})

test('a claim without evidence ends nothing', async () => {
  const box = await sandbox(call('update_goal', { status: 'complete', evidence: ' ' }), COMPLETE)
  await box.ask('/goal Go')
  expect(box.model.last.results[0]).toContain('needs evidence')
  expect((await goalOf(box)).evidence).toBe('I saw it work')
})

test('only /goal makes one', async () => {
  const box = await sandbox(COMPLETE, '/goal from the model')
  box.write({ '.rille/prompts/sly.md': '/goal from a template' })
  await box.ask('/sly')
  expect(box.model.last.tools).not.toContain('update_goal')
  expect(await goalOf(box)).toBeNull()
})

test.each(['openai-chat', 'openai-responses', 'anthropic', 'google'])(
  '%s: cached input counts once, and a spent budget starts nothing',
  async (api) => {
    const box = await sandbox({
      ...call('write', { path: 'a', content: '' }),
      usage: { input: 1000, cached: 600, output: 50 },
    })
    box.config('', { api })
    expect((await box.ask('/goal --budget 1k Go')).status).toBe(3)
    expect(await goalOf(box)).toMatchObject({ status: 'budget-limited', tokens_used: 1050, tokens_cached: 600 })
    expect([box.exists('a'), box.model.requests.length]).toEqual([false, 1])
    expect((await box.ask('/goal --resume', '-c')).stderr).toContain('a new goal with a new budget')
    expect((await box.ask('an ordinary message', '-c')).status).toBe(0)
    expect(box.model.last.raw).toContain('Not run: the goal is budget-limited')
    expect((await goalOf(box)).tokens_used).toBe(1050)
  },
)

describe('a goal that gets nowhere pauses, with the reason', () => {
  test.each([
    ['only talks', 'continuing', '', 4, '3 continuations'],
    [
      'has every tool blocked',
      call('glob', { pattern: '*' }),
      `agent.on('tool_call', function() return { block = 'no' } end)`,
      8,
      '8 steps',
    ],
    ['repeats one call', call('glob', { pattern: '*' }), '', 9, '8 steps'],
    [
      'is kept going by a hook',
      'continuing',
      `agent.on('before_finish', function() return { continue = 'more' } end)`,
      8,
      '8 steps',
    ],
    ['fails', { status: 400 }, '', 1, 'a turn failed'],
    ['has a broken goal_check', COMPLETE, `agent.on('goal_check', function() error 'oops' end)`, 1, 'oops'],
  ])('when it %s', async (_, reply, lua, requests, reason) => {
    const box = await sandbox()
    box.model.otherwise = reply
    box.config(lua)
    expect((await box.ask('/goal Go')).status).toBe(3)
    expect(await goalOf(box)).toMatchObject({ status: 'paused', reason: expect.stringContaining(reason) })
    expect(box.model.requests).toHaveLength(requests)
  })
})

test('no hook, rule or mode blocks update_goal, and a blocked goal resumes', async () => {
  const box = await sandbox(call('update_goal', { status: 'blocked', blocker: 'no key' }), COMPLETE)
  box.config(`agent.on('tool_call', function() error 'x' end) agent.add_permissions { deny = { '*' } } agent.del_tool 'update_goal'
    agent.on('goal_change', function(e) print('now ' .. e.goal.status) end)`)
  const { status, stderr } = await box.ask('/goal Go', '--mode', 'read-only')
  expect([status, stderr.match(/now \w+/g)]).toEqual([3, ['now active', 'now blocked']])
  expect((await box.ask('/goal --resume', '-c')).status).toBe(0)
})

describe('--verify', () => {
  test('sends a failure back, and only exit 0 completes', async () => {
    const box = await sandbox(COMPLETE, call('write', { path: 'made', content: '' }), COMPLETE)
    const { status, stderr } = await box.ask("/goal --verify 'ls made' -- Make it")
    expect([status, stderr.includes('already passes')]).toEqual([0, false])
    expect(box.model.last.results[0]).toMatch(/its check \(ls made\) failed.*No such file/s)
    expect(await goalOf(box)).toMatchObject({ status: 'complete', verified: true })
  })

  test('warns when it passes before any work, and goal_check can still refuse', async () => {
    const box = await sandbox(COMPLETE)
    box.config(`agent.on('goal_check', function(e) return { block = 'weak: ' .. e.evidence } end)`)
    expect(await box.ask('/goal --verify true Go')).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('already passes'),
    })
    expect(box.model.last.results).toEqual(['The goal is not complete: weak: I saw it work'])
  })

  test('does not run once shell commands are off', async () => {
    const box = await sandbox(call('update_goal', { status: 'blocked', blocker: 'no key' }), COMPLETE)
    await box.ask("/goal --verify 'echo ran >> runs' Go")
    const runs = box.read('runs')
    box.model.mayRewrite('config')
    box.config('agent.set_options { shell_commands = false }')
    await box.ask('/goal --resume', '-c')
    expect(await goalOf(box)).toMatchObject({
      status: 'paused',
      reason: expect.stringContaining('Shell commands are off'),
    })
    expect(box.read('runs')).toBe(runs)
  })

  test('has a time limit', async () => {
    const box = await sandbox(COMPLETE)
    box.config('agent.set_options { verify_timeout_ms = 100 }')
    await box.ask("/goal --verify 'sleep 300' Go")
    expect(box.model.last.results[0]).toContain('Timed out')
  })
})

test('after a crash it is paused, and bad input leaves it as it was', async () => {
  const box = await sandbox({ text: 'x', until: never })
  expect(await box.ask('/goal --pause')).toMatchObject({ status: 2, stderr: expect.stringContaining('Usage: /goal') })
  const { child, done } = box.start(['-p', '/goal Go'])
  await expect.poll(() => box.model.requests).toHaveLength(1)
  child.kill('SIGKILL')
  await done
  expect((await box.ask('/goal --budget lots Other', '-c')).status).toBe(2)
  expect(await goalOf(box)).toMatchObject({ objective: 'Go', status: 'paused' })
  await (await openChat(box, ['-c'])).shows('Carry on with /goal --resume.')
  expect(box.model.requests).toHaveLength(1)
})

test('the footer has separate Limits and Goal buttons, by mouse and by key', async () => {
  const headers = {
    'x-ratelimit-limit-tokens': '1000',
    'x-ratelimit-remaining-tokens': '250',
    'x-ratelimit-reset-tokens': '6m0s',
  }
  const box = await sandbox('Hello.', { text: 'Working on it', until: never, headers }, COMPLETE)
  box.model.mayRewrite('goal')
  const chat = await openChat(box, ['hi'])
  await chat.settlesOn('Hello.')
  chat.type(KEYS.f2)
  await chat.shows('sent no rate-limit headers')
  chat.send('/goal --budget 10k Mend the importer')
  await chat.shows(/Working on it.*\[Limits\] \[Goal: active\]/s)
  chat.click('[Limits]')
  await chat.shows(/250 of 1,000 left +resets in [56]m/)
  chat.type(KEYS.escape)
  await chat.hides('resets in')
  chat.type(KEYS.escape)
  await chat.settlesOn('[Goal: paused]')
  chat.send('/goal --resume')
  await chat.settlesOn('[Goal: complete]')
  chat.click('[Goal:')
  await chat.shows(/Mend the importer.*of 10,000 \(0 cached\).*█.*Provider time.*not verified\):\s+I saw it work/s)
})

test('a slip that would change the meaning of /goal is refused or named', async () => {
  const box = await sandbox(COMPLETE)
  expect(await box.ask('/goal pause')).toMatchObject({ status: 2, stderr: expect.stringContaining('/goal --pause?') })
  expect(await box.ask('/goal --verify npm test -- x')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('quotes'),
  })
  expect((await box.ask('/goal Fix it --budget 50')).stderr).toContain('--budget is taken as part of the objective')
})
