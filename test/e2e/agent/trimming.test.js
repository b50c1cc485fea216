import { expect, test } from 'vitest'
import { movableClock } from '../../support/clock.js'
import { gateway } from '../../support/gateway.js'
import { bash, call } from '../../support/model.js'
import { PNGS } from '../../support/pictures.js'
import { jsonLines, sandbox, skill } from '../../support/sandbox.js'
import { brokenRule } from '../../support/strict.js'

const MINUTE = 60_000
const PRICED = 'cost = { input = 3, output = 15, cache_read = 0.3, cache_write = 3.75 }, cache_minutes = 5'

const long = (mark, lines = 60) => `${mark} is on the first line.\n${'Some more words fill this line.\n'.repeat(lines)}`
const read = (path) => call('read', { path })
/** Steps whose results are short. No two are alike, so that none is taken for a loop. */
const idle = (count) => Array.from({ length: count }, (_, index) => call('glob', { pattern: `none-${index}` }))
const trimmedIn = ({ raw }) => raw.match(/(?<=read )trimmed:\d+/g) ?? []

/** A session whose first steps are these, and then old enough to be trimmed. */
async function aged(steps, { lua = '', files = {}, flags = [], ...config } = {}) {
  const box = await sandbox()
  box.config(lua, { facts: PRICED, ...config })
  box.write({ 'a.txt': long('ALPHA'), ...files })
  box.clock = movableClock(box)
  box.model.reply(...steps, ...idle(10), 'Done.')
  expect(await box.ask('go', '--mode', 'auto', ...flags)).toMatchObject({ status: 0 })
  box.next = async (minutes, replies = [], ...more) => {
    box.clock.advance(minutes * MINUTE)
    box.model.reply(...replies, 'Done.')
    expect(await box.ask('more', '-c', '--mode', 'auto', ...flags, ...more)).toMatchObject({ status: 0 })
    return box.model.last
  }
  return box
}

test('an old result is trimmed once the cache is cold, and requests grow again from there', async () => {
  const box = await aged([read('a.txt')], { files: { 'b.txt': long('BETA') } })
  expect((await box.next(4, [read('b.txt')])).raw).toContain('ALPHA')
  box.model.nextSession()
  const cold = await box.next(6)
  expect(cold.results[0]).toMatch(/^\[Trimmed: 61 lines from read a\.txt\. To see it as it was, read trimmed:\d+\]$/)
  expect([cold.raw.includes('ALPHA'), cold.raw.includes('BETA')]).toEqual([false, true])
  expect((await box.next(1, idle(12))).raw).toContain('BETA')
})

test('a month later and in a fork, a trimmed result comes back as it was, whatever the rules and handlers', async () => {
  const oneLine = `OMEGA ${'x'.repeat(25_000)}`
  const box = await aged([bash('cat line.txt'), read('a.png'), read('a.txt')], {
    files: { 'line.txt': oneLine, 'a.png': PNGS[0] },
  })
  const whole = box.model.last.results.slice(0, 3)
  const picture = PNGS[0].toString('base64')
  box.model.mayRewrite('trim')
  const paths = trimmedIn(await box.next(6))
  expect([paths.length, box.model.last.raw.includes(picture)]).toEqual([3, false])

  box.write({ 'a.txt': 'Something else.' })
  box.config(`agent.on('tool_call', function() return { block = 'No.' } end)`, { facts: PRICED })
  const again = [read(paths[0]), read(paths[1]), call('read', { file_path: `${box.cwd}/${paths[2]}` })]
  const { results, raw } = await box.next(
    31 * 24 * 60,
    [...again, call('read', { path: paths[2], offset: 2, limit: 1 }), read('trimmed:99999')],
    '--fork',
    '--deny',
    'read:**',
  )
  expect(results.slice(-5)).toEqual([
    ...whole,
    expect.stringMatching(/^Some more words.*\n\n\[Lines 2-2 of 61 /),
    'trimmed:99999 is no result of this conversation.',
  ])
  expect([whole[0].includes(oneLine), raw.includes(picture)]).toEqual([true, true])
})

test('a file whose read was trimmed can be edited, and is still not overwritten once it has changed', async () => {
  const box = await aged([read('a.txt'), read('b.txt')], { files: { 'b.txt': long('BETA') } })
  box.model.mayRewrite('trim')
  box.write({ 'b.txt': 'Mine.' })
  const edit = call('edit', { path: 'a.txt', old_text: 'ALPHA', new_text: 'GAMMA' })
  const last = await box.next(6, [edit, call('write', { path: 'b.txt', content: 'Its.' })])
  expect(trimmedIn(last)).toHaveLength(2)
  expect(last.results.at(-2)).toBe('Edited a.txt (1 replacement).')
  expect([box.read('a.txt'), box.read('b.txt')]).toEqual([long('GAMMA'), 'Mine.'])
})

test("skills, instructions, reports and the user's words are never trimmed", async () => {
  const lua = `
    agent.add_tool { name = 'poll', description = 'Asks.', parameters = { type = 'object' }, run = function()
      agent.ui.input('What now?') return agent.fs.read 'answer.txt' end }`
  const files = {
    '.agents/skills/fix/SKILL.md': skill('Fixes things.', long('SKILLED')),
    '.agents/skills/fix/more.md': long('REFERENCE'),
    'sub/AGENTS.md': long('LOCAL'),
    'sub/c.txt': 'c',
    'answer.txt': long('ANSWER'),
  }
  const skills = ['SKILL.md', 'more.md'].map((name) => read(`.agents/skills/fix/${name}`))
  const others = [bash('cat .agents/skills/fix/SKILL.md'), read('sub/c.txt'), call('poll'), read('a.txt')]
  const box = await aged([...skills, ...others, call('task', { prompt: 'Look.' }), long('REPORT')], { lua, files })
  box.model.mayRewrite('trim')
  const last = await box.next(6)
  expect(trimmedIn(last)).toHaveLength(1)
  const marks = last.raw.match(/[A-Z]+(?= is on the first line)/g)
  expect(marks).toEqual(['SKILLED', 'REFERENCE', 'SKILLED', 'LOCAL', 'ANSWER', 'REPORT'])
})

test.each([
  ['the option is off', { lua: 'agent.set_options { trim_results = false }' }],
  ['the model is free', { facts: 'cost = { input = 0, output = 0 }, cache_minutes = 5' }],
  ['the model runs on this machine', { facts: '' }],
  ['the model could not read it again', { flags: ['--tools', 'bash,glob'] }],
])('nothing is trimmed if %s', async (_, setup) => {
  const box = await aged([bash('cat a.txt')], setup)
  expect((await box.next(48 * 60)).raw).toContain('ALPHA')
})

test('while the cache is warm, only a large batch is trimmed, once carrying it has cost as much as the rebuild', async () => {
  const box = await sandbox()
  box.config('', { facts: PRICED })
  box.model.mayRewrite('trim')
  const names = ['a', 'b', 'c']
  box.write(Object.fromEntries(names.map((name) => [name, long(name, 1000)])))
  const isRebuilt = (request) => request === box.model.requests.find((each) => trimmedIn(each).length > 0)
  const counted = (reply) => (request) => {
    const input = Math.ceil(request.raw.length / 4)
    return { ...reply, usage: { input, cached: isRebuilt(request) ? 0 : input - 100, output: 10 } }
  }
  box.model.reply(...[...names.map(read), ...idle(30), { text: 'Done.' }].map(counted))
  expect((await box.ask('go')).status).toBe(0)
  expect(box.model.requests.map((request) => trimmedIn(request).length).join('')).toMatch(/^0{13,14}3{20,}$/)

  const { stdout, stderr } = await box.ask('/usage', '-c')
  expect(stdout + stderr).toMatch(
    /Of that, \$0\.\d+ read the cache, \$0\.\d+ was new input, and \$0\.0051 was output\./,
  )
  expect(stdout + stderr).toMatch(/Trimming kept about 5\d{5} tokens out of requests, and saved about \$0\.14\d+\./)
  expect(stdout + stderr).toContain('1. Because old results were trimmed')
})

test('/context lists what is trimmed, while the transcript and the export show it whole', async () => {
  const box = await aged([read('a.txt')])
  box.model.mayRewrite('trim')
  await box.next(6)
  expect((await box.ask('/context', '-c')).stdout).toMatch(
    /Trimmed from requests: 1 old result.*\n +4\d\d tokens +\[Trimmed: 61 lines from read a\.txt/,
  )
  await box.ask('/export out.md', '-c')
  expect(box.read('out.md')).toContain('ALPHA')
  const [{ id }] = await box.json('sessions')
  const { body } = await (await gateway(box)).get(`/v1/sessions/${id}/history`)
  expect(JSON.stringify(body)).toContain('ALPHA')
})

test('a trim goes with the turn that /undo takes back, and is made again while the cache has the trimmed form', async () => {
  const box = await aged([read('a.txt')])
  box.model.mayRewrite('trim')
  const first = trimmedIn(await box.next(6))
  await box.ask('/undo', '-c')
  expect((await box.ask('/context', '-c')).stdout).not.toContain('Trimmed')
  expect(trimmedIn(await box.next(0))).toEqual(first)
  const [{ id }] = await box.json('sessions')
  const trims = jsonLines(box.read(box.logPath(id))).filter(({ type }) => type === 'trim')
  expect(trims.map(({ cause }) => cause)).toEqual(['expired', 'undo'])
})

test.each([
  ['anthropic', 'claude-opus-5-5', (raw) => raw.includes('"drop_block"') && raw.includes('signed-thought')],
  ['openai-responses', 'gpt-6', (raw) => raw.includes('signed-thought')],
  ['google', 'gemini-3-pro', (raw) => raw.includes('signed-thought')],
  // A router cannot be asked to drop the reasoning that the trim has voided.
  ['openai-chat', 'anthropic/claude-opus-5.5', (raw) => !raw.includes('Early thought') && raw.includes('Late thought')],
])('%s takes a request after a trim, with the reasoning that %s allows', async (api, id, holds) => {
  const box = await sandbox()
  const provider = `{ name = 'sky', api = '${api}', base_url = '${box.model.url}', models = { { id = '${id}', ${PRICED} } } }`
  box.config(`agent.add_provider ${provider} agent.set_model 'sky/${id}'`)
  box.write({ 'a.txt': long('ALPHA') })
  box.model.mayRewrite('trim')
  const clock = movableClock(box)
  let count = 0
  const thinking = (reasoning) => (reply) => ({
    reasoning,
    calls: reply.calls.map((each) => ({ ...each, id: `call${10_000 + ++count}` })),
  })
  box.model.reply(...[read('a.txt'), ...idle(10)].map(thinking('Early thought')), 'Done.')
  await box.ask('go')
  clock.advance(6 * MINUTE)
  box.model.reply(...idle(1).map(thinking('Late thought')))
  expect((await box.ask('more', '-c')).status).toBe(0)
  const { last } = box.model
  expect([trimmedIn(last).length, brokenRule(last), holds(last.raw)]).toEqual([1, undefined, true])
})

test('a conversation is compacted at 200,000 tokens, even if the window is unknown', async () => {
  const box = await sandbox()
  box.model.mayRewrite('compaction')
  const at = (input, index) => ({ ...idle(2)[index], usage: { input, output: 10 } })
  box.model.reply(at(199_000, 0), at(201_000, 1), 'THE SUMMARY', 'Done.')
  expect((await box.ask('go')).status).toBe(0)
  expect(box.model.requests.map(({ raw }) => raw.includes('Write the summary'))).toEqual([false, false, true, false])
})
