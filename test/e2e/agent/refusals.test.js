import { describe, expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { PNGS } from '../../support/pictures.js'
import { sandbox } from '../../support/sandbox.js'

const [A, B, C] = PNGS.map((png) => png.toString('base64'))
const read = (path) => call('read', { path })

/** A server that refuses each request for which `complaint` gives an error, and otherwise gives the replies. */
async function picky(complaint, ...replies) {
  const box = await sandbox()
  box.write({ 'a.png': PNGS[0], 'b.png': PNGS[1], 'c.png': PNGS[2], good: 'Fine.', bad: 'Forbidden words.' })
  box.model.mayRewrite('refusal')
  box.model.otherwise = (request) => complaint(request) || (replies.shift() ?? 'Done.')
  return box
}

const refusal = (message, status = 400) => ({ status, error: { message } })
const imagesIn = ({ raw }) => [A, B, C].map((image) => raw.includes(image))

describe('an image', () => {
  test.each([
    refusal(
      'messages.3.content.1.image.source.base64.data: At least one of the image dimensions exceed max allowed size: 8000 pixels',
    ),
    refusal('You uploaded an unsupported image. This image is not supported.'),
    refusal('Failed to load image or audio file', 500),
    refusal('No endpoints found that support image input', 404),
    refusal('Request contains an invalid argument.'),
  ])('that brings %j is left out alone, also after a resume, and later ones arrive', async (error) => {
    const box = await picky(({ raw }) => raw.includes(B) && error, read('a.png'), read('b.png'), read('c.png'))
    const { status, stderr } = await box.ask('go')
    expect([status, stderr]).toEqual([0, expect.stringContaining('Rille left 1 image out of what lab/m is sent')])
    expect((await box.ask('on', '-c')).stderr).toBe('')
    expect([imagesIn(box.model.last), box.model.requests.length]).toEqual([
      [true, false, true],
      error.error.message.includes('image') ? 6 : 7,
    ])
    expect(box.model.last.results[1]).toContain('An image is left out')
  })

  test('stays when a refusal that names nothing does not come again', async () => {
    const box = await picky(() => false, read('a.png'), refusal('Something went wrong.'))
    expect(await box.ask('go')).toMatchObject({ status: 0, stderr: expect.not.stringContaining('left') })
    expect(imagesIn(box.model.last)).toEqual([true, false, false])
  })

  test('that is oldest gives way at a 413', async () => {
    const isHeavy = (request) => imagesIn(request).every(Boolean) && refusal('nginx', 413)
    const box = await picky(isHeavy, read('a.png'), read('b.png'), read('c.png'))
    expect((await box.ask('go')).status).toBe(0)
    expect(imagesIn(box.model.last)).toEqual([false, true, true])
  })

  test('is kept when leaving it out does not help', async () => {
    let isBroken = true
    const box = await picky(({ results }) => isBroken && results.length > 0 && refusal('Bad day'), read('a.png'))
    const { status, stderr } = await box.ask('go')
    expect([status, stderr.includes('Bad day'), stderr.includes('Rille left')]).toEqual([1, true, false])
    isBroken = false
    await box.ask('on', '-c')
    expect(imagesIn(box.model.last)).toEqual([true, false, false])
  })
})

test('reasoning whose signature is refused is left out, together with an image that is refused next', async () => {
  const complaint = ({ raw }) =>
    (raw.includes('signed-thought') && refusal('messages.1.content.0: Invalid `signature` in `thinking` block')) ||
    (raw.includes(A) && refusal('Could not process image'))
  const box = await picky(complaint, { reasoning: 'Hm.', ...read('a.png') })
  box.config('', { api: 'anthropic' })
  const { status, stderr } = await box.ask('go')
  expect([status, stderr]).toEqual([0, expect.stringContaining('left 1 piece of reasoning and 1 image out')])
})

describe('a content filter', () => {
  const filter = ({ raw }) => raw.includes('Forbidden') && refusal('Content Exists Risk')

  test('costs only the result that it objects to', async () => {
    const box = await picky(filter, { calls: [...read('bad').calls, ...read('good').calls] })
    expect((await box.ask('go')).status).toBe(0)
    expect(box.model.last.results).toEqual([expect.stringContaining('This is left out'), 'Fine.'])
  })

  test("fails the turn if it objects to the user's message, and not the next one", async () => {
    const box = await picky(filter)
    expect((await box.ask('Forbidden')).status).toBe(1)
    expect((await box.ask('Allowed', '-c')).status).toBe(0)
    expect(box.model.last.said).toEqual([expect.stringContaining('This is left out'), 'Allowed'])
  })
})

describe('an overflow', () => {
  async function after(error) {
    const box = await sandbox('Long ago. '.repeat(500), { headers: { 'retry-after': '0' }, ...error }, 'The summary.')
    box.model.mayRewrite('compaction')
    await box.ask('one')
    const { status } = await box.ask('two', '-c')
    return [status, box.model.last.raw.includes('Long ago.') ? 'kept' : 'compacted']
  }

  test.each([
    refusal('Your request exceeded model token limit: 262144'),
    refusal('Input validation error: `inputs` tokens + `max_new_tokens` must be <= 32768', 422),
    refusal('The conversation is longer than this deployment can hold'),
    refusal('<html>Request Entity Too Large</html>', 413),
  ])('in the words %j compacts', async (error) => {
    expect(await after(error)).toEqual([0, 'compacted'])
  })

  test.each([
    refusal('ThrottlingException: Too many tokens, please wait before trying again.'),
    refusal('Input tokens exceed what you may send', 429),
    refusal('context deadline exceeded', 500),
  ])('is not what %j is', async (error) => {
    expect(await after(error)).toEqual([0, 'kept'])
  })

  test.each([
    ['prompt is too long: 213462 tokens > 200000 maximum', 200_000],
    ["This model's maximum context length is 8192 tokens. However, you requested 9000 tokens", 8192],
    ['The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)', 1_048_575],
    ['request (5000 tokens) exceeds the available context size (4096 tokens)', 4096],
  ])('that says "%s" teaches the window', async (words, window) => {
    const nearlyFull = { ...read('good'), usage: { input: Math.round(window * 0.9), output: 1 } }
    const box = await sandbox('Long ago. '.repeat(500), refusal(words), 'First summary.', nearlyFull, 'Second summary.')
    box.write({ good: 'Fine.\n'.repeat(1000) })
    box.model.mayRewrite('compaction')
    await box.ask('one')
    await box.ask('two', '-c')
    expect(box.model.last.raw).toContain('Second summary.')
  })
})

describe("Groq's limit on output", () => {
  test.each([
    [undefined, [32_768]],
    [
      refusal(
        '`max_tokens` must be less than or equal to `8192`, the maximum value for `max_tokens` is less than the `context_window`',
      ),
      [32_768, 8192],
    ],
    [refusal('Request too large for m on tokens per minute (TPM): Limit 8000, Requested 34768', 413), [32_768, 6000]],
  ])('after %j is %j', async (error, limits) => {
    const box = await sandbox(error ?? 'Hi.')
    const args = ['-p', '--model', 'groq', '--base-url', box.model.url, 'go']
    expect((await box.run(args, { env: { GROQ_API_KEY: 'made-up' } })).status).toBe(0)
    expect(box.model.requests.map(({ body }) => body.max_tokens)).toEqual(limits)
  })
})

test('an old result that a filter begins to refuse takes little else with it', async () => {
  let isStrict = false
  const later = Array.from({ length: 12 }, (_, n) => call('read', { path: 'good', limit: n + 1 }))
  const box = await picky(
    ({ raw }) => isStrict && raw.includes('Forbidden') && refusal('Blocked by the content filter.'),
    read('bad'),
    ...later,
  )
  await box.ask('first')
  isStrict = true
  expect((await box.ask('second', '-c')).status).toBe(0)
  expect(box.model.last.results.filter((result) => result === 'Fine.').length).toBeGreaterThanOrEqual(11)
})
