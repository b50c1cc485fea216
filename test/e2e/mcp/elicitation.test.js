import { describe, expect, test } from 'vitest'
import { standInBrowser } from '../../support/browser.js'
import { movableClock } from '../../support/clock.js'
import { editor } from '../../support/editor.js'
import { gateway } from '../../support/gateway.js'
import { addKit } from '../../support/mcp-eras.js'
import { call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const form = (properties, required = Object.keys(properties)) => ({
  message: 'Who is coming?',
  requestedSchema: { type: 'object', properties, required },
})
const TIMEOUT_MS = 20_000
const NAME = form({ name: { type: 'string' } })
const PAGE = { mode: 'url', message: 'Sign the list.', url: `http://127.0.0.1:1/sign?key=${'k'.repeat(150)}&end` }
const answersOf = (box) => box.model.last.results.map((text) => JSON.parse(text))

/** Starts a turn on the gateway. `answer` waits for the next question, and gives it. */
async function onGateway(box) {
  const api = await gateway(box)
  const path = await api.create()
  const stream = await api.subscribe(path)
  await api.post(`${path}/turns`, { text: 'go' })
  let taken = 0
  async function next() {
    const asked = () => stream.events.filter(({ type }) => type === 'question')
    await expect.poll(() => asked().length).toBeGreaterThan(taken)
    return asked()[taken++].question
  }
  const reply = ({ id, options }, text) =>
    api.post(`${path}/answers`, { id, value: options?.find(({ label }) => label === text).value ?? text })
  async function answer(text) {
    const question = await next()
    expect((await reply(question, text)).status).toBeLessThan(300)
    return question
  }
  return { ...stream, next, reply, answer, stop: () => api.post(`${path}/stop`) }
}

describe.each(['old', 'stdio', 'http'])('elicitation by a server of the kind %s', (kind) => {
  test('a form is checked field by field, can be changed, and outlasts the timeout', async () => {
    const fields = {
      mail: { type: 'string', title: 'Your address', format: 'email' },
      guests: { type: 'integer', maximum: 5, default: 2 },
      stays: { type: 'boolean' },
      room: { type: 'string', oneOf: [{ const: 'always', title: 'The attic' }] },
      meals: { type: 'array', minItems: 2, items: { type: 'string', enum: ['tea', 'lunch'] }, default: ['tea'] },
      note: { type: 'string' },
    }
    const box = await sandbox(call('kit__ask', form(fields, ['mail', 'guests', 'stays', 'meals'])))
    await addKit(box, kind, `timeout_ms = ${TIMEOUT_MS}`)
    const clock = movableClock(box)
    const { next, reply, answer, sees } = await onGateway(box)
    const first = await next()
    expect(first).toMatchObject({ title: 'The MCP server kit has a question', deliberate: true })
    await clock.pass(TIMEOUT_MS)
    await reply(first, 'Answer')
    await answer('')
    expect((await answer('nobody')).title).toBe('The MCP server kit asks for Your address: it needs a value.')
    expect((await answer('a@example.com')).title).toContain('format "email"')
    expect((await answer('9')).initial).toBe('2')
    expect((await answer('3')).title).toContain('9 is greater than 5')
    for (const text of ['No', 'Leave it out', 'Done']) await answer(text)
    expect((await answer('[ ] lunch')).title).toContain('too few')
    for (const text of ['Done', '']) await answer(text)
    expect((await answer('Change the answers')).detail).toContain('guests: 3\nstays: No\nroom: (nothing)')
    for (const text of ['a@example.com', '4', 'No', 'The attic', 'Done', '', 'Send']) await answer(text)
    await sees({ type: 'turn.end' })
    const content = { mail: 'a@example.com', guests: 4, stays: false, room: 'always', meals: ['tea', 'lunch'] }
    expect(answersOf(box)).toEqual([{ action: 'accept', content }])
  })

  test('with nobody to ask, it is declined', async () => {
    const box = await sandbox(call('kit__ask', NAME), call('kit__ask', PAGE))
    const browser = standInBrowser(box)
    await addKit(box, kind)
    expect((await box.ask('go')).stderr).toContain('kit asked "Who is coming?". It was declined, since nobody is here')
    expect([answersOf(box), browser.opened()]).toEqual([[{ action: 'decline' }, { action: 'decline' }], []])
  })

  test('stopping the turn closes the question', async () => {
    const box = await sandbox(call('kit__ask', NAME))
    await addKit(box, kind)
    const { next, stop, sees } = await onGateway(box)
    const { id } = await next()
    await stop()
    await sees({ type: 'question.closed', id })
  })
})

test.each(['old', 'stdio'])(
  'the chat declines, cancels with Esc, and opens a page only when told to: %s',
  async (kind) => {
    const asks = [
      { ...NAME, message: 'First?' },
      { ...NAME, message: 'Second?' },
      PAGE,
      { ...PAGE, url: 'file:///nothing' },
    ]
    const box = await sandbox(...asks.map((each) => call('kit__ask', each)), 'Over.')
    const browser = standInBrowser(box)
    await addKit(box, kind)
    const chat = await openChat(box, [], { rows: 40 })
    chat.send('go')
    await chat.shows(/has a question\s+First/)
    chat.choose(2)
    await chat.shows(/has a question\s+Second/)
    chat.choose(1)
    await chat.shows('kit asks for name')
    chat.type(KEYS.escape)
    await chat.shows('I have finished there')
    expect(chat.text.replace(/\s/g, '')).toContain(`kitasksyoutovisit127.0.0.1:1${PAGE.url}`)
    expect(browser.opened()).toEqual([])
    chat.choose(1)
    expect(await browser.next()).toBe(PAGE.url)
    await chat.shows('waits while you visit')
    chat.choose(1)
    await chat.settlesOn('Over.')
    expect(answersOf(box).map(({ action }) => action)).toEqual(['decline', 'cancel', 'accept', 'decline'])
  },
)

test('an editor answers a form', async () => {
  const box = await sandbox(call('kit__ask', NAME))
  await addKit(box, 'stdio')
  const acp = await editor(box, ['fill', 'yes'])
  await acp.prompt((await acp.start()).sessionId, 'go')
  expect(acp.asked[0].toolCall.title).toBe('The MCP server kit has a question Accept: "Answer". Reject: "Decline".')
  expect(answersOf(box)).toEqual([{ action: 'accept', content: { name: 'typed' } }])
})

test('an old server that demands a visit is called again after it, and the timeout resumes after an answer', async () => {
  const box = await sandbox(call('kit__demand', PAGE), call('kit__hang', NAME))
  await addKit(box, 'old', `timeout_ms = ${TIMEOUT_MS}`)
  const clock = movableClock(box)
  const { answer, next, reply, sees } = await onGateway(box)
  await answer('I have finished there')
  const question = await next()
  await clock.pass(TIMEOUT_MS)
  expect((await reply(question, 'Decline')).status).toBeLessThan(300)
  await sees({ type: 'question.closed', id: question.id })
  await clock.pass(TIMEOUT_MS)
  await sees({ type: 'turn.end' })
  expect(box.model.last.results).toEqual(['"let in"', 'The MCP server kit did not answer within 20.0s'])
})
