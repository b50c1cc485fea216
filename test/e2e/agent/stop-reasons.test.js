import { expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { sandbox, turnEnd } from '../../support/sandbox.js'
import { APIS, chatChunk } from '../../support/wire.js'

/** The model begins with a reply that has a text and a call, and ends it with this reason. */
async function endingWith(api, finish) {
  const box = await sandbox({ text: 'A fragm', ...call('write', { path: 'made', content: 'x' }), finish })
  box.config('', { api })
  const run = await box.ask('go', '--json')
  return { box, run, outcome: [run.status, box.model.requests.length, box.exists('made')] }
}

test.each([
  ['anthropic', 'refusal'],
  ['openai-chat', 'content_filter'],
  ['openai-responses', 'content_filter'],
  ['google', 'SAFETY'],
  ['google', 'MODEL_ARMOR'],
])('%s: after %s no call runs, the turn fails, and the session can go on', async (api, finish) => {
  const { box, run, outcome } = await endingWith(api, finish)
  expect([...outcome, turnEnd(run).stop_reason]).toEqual([1, 1, false, 'filtered'])
  expect((await box.ask('again', '-c')).stdout).toBe('Done.\n')
  expect(box.model.last.raw).not.toContain('"made')
})

test.each([
  ['anthropic', 'schema_enforcement_failed'],
  ['anthropic', 'pause_turn'],
  ['google', 'MISSING_THOUGHT_SIGNATURE'],
  ...APIS.map((api) => [api, 'invented_tomorrow']),
])('%s: %s is a failure that names it', async (api, finish) => {
  const { run, outcome } = await endingWith(api, finish)
  expect([...outcome, run.stderr]).toEqual([1, 1, false, expect.stringContaining(`did not end normally (${finish})`)])
})

test.each([
  ['google', 'MALFORMED_RESPONSE'],
  ['google', 'UNEXPECTED_TOOL_CALL'],
  ['openai-responses', null],
])('%s: a reply that ends with %s is dropped and asked for again', async (api, finish) => {
  const { box, run, outcome } = await endingWith(api, finish)
  expect([...outcome, turnEnd(run).reply]).toEqual([0, 2, false, 'Done.'])
  expect(box.model.last.raw).toBe(box.model.requests[0].raw)
})

test.each([
  ['anthropic', 'max_tokens'],
  ['openai-chat', 'length'],
  ['openai-responses', 'max_output_tokens'],
  ['google', 'MAX_TOKENS'],
])('%s: after %s not even a whole call runs, and the model is told', async (api, finish) => {
  const { box, outcome } = await endingWith(api, finish)
  expect(outcome).toEqual([0, 2, false])
  expect(box.model.last.raw).toContain('The call was not run: the reply was cut off by the output limit')
})

test.each(['eos', 'eos_token', 'stop_sequence', 'STOP'])("a chat server's %s is a normal end", async (finish) => {
  expect((await endingWith('openai-chat', finish)).outcome).toEqual([0, 2, true])
})

test('an empty reason neither ends a reply nor takes back the one before it', async () => {
  const box = await sandbox(
    { events: [chatChunk({ content: 'Half' }, '')] },
    { events: [chatChunk({ content: 'Whole.' }, ''), chatChunk({}, 'stop'), chatChunk({}, '')] },
  )
  expect([turnEnd(await box.ask('go', '--json')).reply, box.model.requests.length]).toEqual(['Whole.', 2])
})
