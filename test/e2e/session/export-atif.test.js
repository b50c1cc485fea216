import { statSync } from 'node:fs'
import { expect, test } from 'vitest'
import { bash, call } from '../../support/model.js'
import { PNGS } from '../../support/pictures.js'
import { sandbox } from '../../support/sandbox.js'

const PRICED = { facts: 'cost = { input = 1000, output = 10000, cache_read = 100 }' }

async function exported(box) {
  const { status, stderr } = await box.ask('/export --atif ~/out/run.json', '-c')
  expect({ status, stderr }).toEqual({ status: 0, stderr: 'Exported to ~/out/run.json\n' })
  return JSON.parse(box.read('~/out/run.json'))
}

const withoutNotices = ({ steps }) => steps.filter(({ extra }) => !extra?.notice)
const said = (trajectory) => withoutNotices(trajectory).map(({ source, message }) => `${source}: ${message}`)
const modeOf = (path) => statSync(path).mode & 0o777

test('a reply is one step, with its reasoning, its calls, their whole results and its usage', async () => {
  const calls = [...call('read', { path: 'long.txt' }).calls, ...call('read', { path: 'none.txt' }).calls]
  const usage = { input: 300, output: 20, cached: 200 }
  const box = await sandbox({ text: 'Looking.', reasoning: 'Two files.', calls, usage }, 'Half a pair: \ud83d')
  box.config('', PRICED)
  box.write({ 'long.txt': 'a line of text\n'.repeat(900) })
  await box.ask('go')
  const trajectory = await exported(box)

  expect(trajectory).toMatchObject({ schema_version: 'ATIF-v1.8', agent: { name: 'rille', model_name: 'lab/m' } })
  expect(said(trajectory)).toEqual(['user: go', 'agent: Looking.', 'agent: Half a pair: \ufffd'])
  expect(trajectory.steps.map(({ step_id }) => step_id)).toEqual(trajectory.steps.map((_, index) => index + 1))
  const [whole, failed] = box.model.last.results
  expect(whole.length).toBeGreaterThan(13_000)
  expect(withoutNotices(trajectory)[1]).toMatchObject({
    timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
    reasoning_content: 'Two files.',
    tool_calls: [
      { tool_call_id: 'call_1', function_name: 'read', arguments: { path: 'long.txt' } },
      { tool_call_id: 'call_2' },
    ],
    observation: {
      results: [
        { source_call_id: 'call_1', content: whole },
        { source_call_id: 'call_2', content: failed, extra: { is_error: true } },
      ],
    },
    metrics: { prompt_tokens: 300, completion_tokens: 20, cached_tokens: 200, cost_usd: expect.closeTo(0.32) },
  })
  expect(trajectory.final_metrics).toMatchObject({
    total_prompt_tokens: 400,
    total_completion_tokens: 30,
    total_cached_tokens: 200,
    total_cost_usd: expect.closeTo(0.52),
    total_steps: trajectory.steps.length,
  })
  expect(modeOf(box.path('~/out/run.json'))).toBe(0o600)
})

test.each([false, true])('a sub-agent is embedded, and its call refers to it (background: %s)', async (background) => {
  const box = await sandbox(call('task', { agent: 'explore', prompt: 'Count them.', background }))
  box.model.otherwise = ({ said }) => (said[0].includes('Count them.') ? 'There are seven.' : 'Done.')
  await box.ask('go')
  const trajectory = await exported(box)

  const [child, ...others] = trajectory.subagent_trajectories
  expect(others).toEqual([])
  expect(said(child)).toEqual([expect.stringMatching(/^user: .*Count them/s), 'agent: There are seven.'])
  expect(child).toMatchObject({ extra: { background }, final_metrics: { total_prompt_tokens: 100 } })
  expect(withoutNotices(trajectory)[1].observation.results).toMatchObject([
    { source_call_id: 'call_1', subagent_trajectory_ref: [{ trajectory_id: child.trajectory_id }] },
  ])
  expect(JSON.stringify(trajectory.steps)).toContain('There are seven.')
  expect(trajectory.final_metrics.total_prompt_tokens).toBe(100 * box.model.requests.length)
  expect(trajectory.final_metrics.extra.outside_steps.prompt_tokens).toBe(0)
  expect(trajectory.final_metrics).not.toHaveProperty('total_cost_usd')
})

test('a sub-agent that no call started hangs on a step of the system', async () => {
  const box = await sandbox('First.', 'Alone.')
  box.config("agent.add_command { name = 'aside', run = function() agent.run { prompt = 'Look.' } end }")
  await box.ask('go')
  await box.ask('/aside', '-c')
  const { steps, subagent_trajectories } = await exported(box)
  const [{ trajectory_id }] = subagent_trajectories
  expect(steps.at(-1).source).toBe('system')
  expect(steps.at(-1).observation.results).toEqual([{ subagent_trajectory_ref: [{ trajectory_id }] }])
})

test('a compaction is a boundary, after which what it kept is repeated and not counted again', async () => {
  const full = { ...bash('echo kept'), usage: { input: 9000, output: 10 } }
  const box = await sandbox('A long answer. '.repeat(200), full, 'The summary.', 'Done.')
  box.model.mayRewrite('compaction')
  box.config('agent.set_options { compact_at_tokens = 8000 }')
  await box.ask('first')
  await box.ask('second', '-c', '--mode', 'auto')
  const trajectory = await exported(box)

  const steps = withoutNotices(trajectory)
  const at = steps.findIndex(({ extra }) => extra?.context_management)
  expect(steps.slice(0, at).map(({ source }) => source)).toEqual(['user', 'agent', 'user', 'agent'])
  expect(steps[at].extra.context_management).toEqual({ type: 'compaction', boundary: 'replace' })
  const summary = box.model.last.said[0].replace(/\s+second$/, '')
  expect(steps.slice(at)).toMatchObject([
    { source: 'system', observation: { results: [{ content: summary }] } },
    { is_copied_context: true, message: 'second' },
    { is_copied_context: true, observation: { results: [{ content: box.model.last.results[0] }] } },
    { message: 'Done.' },
  ])
  expect(steps.at(-1)).not.toHaveProperty('is_copied_context')
  expect(steps.flatMap(({ metrics }) => metrics?.prompt_tokens ?? [])).toEqual([100, 9000, 100])
  expect(trajectory.final_metrics).toMatchObject({
    total_prompt_tokens: 9300,
    extra: { outside_steps: { prompt_tokens: 100 } },
  })
})

test("the totals are the session's, with a side question and an undone turn, and neither is a step", async () => {
  const box = await sandbox('Kept.', 'Undone.', 'Aside.')
  box.config('', PRICED)
  box.model.mayRewrite('undo')
  for (const [index, input] of ['one', 'two', '/undo', '/btw why?', '!!echo private'].entries())
    await box.ask(input, ...(index > 0 ? ['-c'] : []))
  const trajectory = await exported(box)
  expect(said(trajectory).filter((step) => !step.startsWith('system'))).toEqual(['user: one', 'agent: Kept.'])
  const [total] = await box.json('usage')
  expect(total.input).toBe(300)
  expect(trajectory.final_metrics).toMatchObject({
    total_prompt_tokens: total.input,
    total_completion_tokens: total.output,
    total_cost_usd: total.cost,
    extra: { outside_steps: { prompt_tokens: 200, completion_tokens: 20 } },
  })
})

test('images are private files beside the trajectory', async () => {
  const box = await sandbox(call('read', { path: 'b.png' }))
  const pictures = PNGS.slice(0, 2).map((png) => Buffer.from(png, 'base64'))
  box.write({ 'a.png': pictures[0], 'b.png': pictures[1] })
  await box.ask('Look at @a.png')
  const [asked, reply] = withoutNotices(await exported(box))
  for (const [index, parts] of [asked.message, reply.observation.results[0].content].entries()) {
    expect(parts).toMatchObject([{ type: 'text' }, { type: 'image', source: { media_type: 'image/png' } }])
    const { path } = parts[1].source
    expect(path).toMatch(/^run-images\/\w+\.png$/)
    expect(box.read(`~/out/${path}`, null)).toEqual(pictures[index])
    expect(modeOf(box.path(`~/out/${path}`))).toBe(0o600)
  }
})

test('it chooses a name, replaces nothing unasked, and says what is wrong', async () => {
  const box = await sandbox()
  const outcome = async (...args) => {
    const { status, stderr } = await box.ask(...args)
    return `${status} ${stderr}`
  }
  expect(await outcome('/export --atif x.json')).toMatch(/^2 .*nothing to export/)
  await box.ask('go')
  box.write({ 'mine.json': 'mine' })
  expect(await outcome('/export --atif', '-c')).toMatch(/^0 Exported to .*\/exports\/[\w-]+\.json$/m)
  expect(await outcome('/export a b.json --atif', '-c')).toMatch(/^0 /)
  expect(JSON.parse(box.read('a b.json')).schema_version).toBe('ATIF-v1.8')
  expect(await outcome('/export --atif mine.json', '-c')).toMatch(/^2 .*left as it is/s)
  expect(await outcome('/export --atif mine.json/x.json', '-c')).toMatch(/^1 .*Cannot write .*mine.json\/x.json/)
  expect(await outcome('/export --atf x.json', '-c')).toMatch(/^2 .*Usage: \/export/)
  expect(box.read('mine.json')).toBe('mine')
})
