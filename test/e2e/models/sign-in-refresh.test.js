import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { PLAN_FILE, signedIn } from '../../support/chatgpt.js'
import { lockSeekers } from '../../support/locks.js'
import { call, gate, never } from '../../support/model.js'
import { json, SECRET } from '../../support/oauth.js'

const DONE = { status: 0, stdout: 'Done.\n' }
const ENDED = 'rille: The sign-in to chatgpt has expired or been revoked: run /login chatgpt in the chat.\n'

test('a token is refreshed only once it is due, also in mid-turn', async () => {
  const { box, service, age, events, served, path } = await signedIn()
  box.model.reply(() => {
    age()
    return call('glob', { pattern: '*' })
  })
  await served.turn(path, 'go')
  await served.turn(path, 'on')
  const [first, second, third] = service.sent
  expect([service.sent.length, service.refreshes, first === second, second === third]).toEqual([3, 1, false, true])
  expect(JSON.stringify(events)).not.toContain(SECRET)
})

test('a refresh that brings no new refresh token keeps the old one', async () => {
  const { box, service, age } = await signedIn()
  const saved = () => JSON.parse(box.read(PLAN_FILE)).grant.refresh_token
  const old = saved()
  service.extras = () => ({ refresh_token: undefined })
  age()
  expect(await box.ask('hi')).toMatchObject(DONE)
  expect([service.refreshes, saved()]).toEqual([1, old])
})

test('a 401 gets one refresh and one retry', async () => {
  const { box, service } = await signedIn()
  service.dropAccessTokens()
  expect(await box.ask('hi')).toMatchObject(DONE)
  expect([service.sent.length, service.refreshes]).toEqual([2, 1])

  service.grantOf = () => undefined
  const { status, stderr } = await box.ask('hi')
  expect([status, service.sent.length, service.refreshes]).toEqual([1, 4, 2])
  expect(stderr).toContain('(401: Bad token: Bearer …); check the sign-in from /login chatgpt.')
})

test.each([
  ['OAuth', undefined],
  ["OpenAI's API", json({ error: { code: 'refresh_token_reused' } }, 401)],
])('a revoked sign-in is named and forgotten, in the words of %s', async (_, answer) => {
  const { box, service } = await signedIn()
  service.revokeAll()
  service.beforeRefresh = () => answer
  expect((await box.ask('hi')).stderr).toBe(ENDED)
  expect(box.read(PLAN_FILE)).not.toContain(SECRET)
})

test.each([
  ['the service answered 503', json({}, 503)],
  ['failed to parse', { ...json({}), body: `access_token=${SECRET}` }],
])('when %s, the token serves while it lasts and the sign-in is kept', async (cause, answer) => {
  const { box, service, age } = await signedIn()
  service.beforeRefresh = () => answer
  age(-1, 60_000)
  expect(await box.ask('hi')).toMatchObject(DONE)
  age()
  const { stderr } = await box.ask('hi')
  expect(stderr).toContain(`could not be refreshed: ${cause}`)
  expect(stderr).not.toContain(SECRET)
  service.beforeRefresh = () => {}
  expect(await box.ask('hi')).toMatchObject(DONE)
})

test.each(['has expired', 'meets a 401'])('four Rilles share one refresh of a token that %s', async (cause) => {
  const { box, service, age } = await signedIn()
  if (cause === 'has expired') age()
  else service.dropAccessTokens()
  const seekers = lockSeekers(box)
  service.afterRefresh = () => expect.poll(() => seekers.size).toBe(4)
  const runs = await Promise.all([1, 2, 3, 4].map((number) => box.ask(`hi ${number}`)))
  expect(runs).toMatchObject([DONE, DONE, DONE, DONE])
  expect(service.refreshes).toBe(1)
})

test.each([
  ['beforeRefresh', DONE],
  ['afterRefresh', { stderr: ENDED }],
])('kill -9 at %s leaves no lock and no broken file', async (moment, outcome) => {
  const { box, service, age } = await signedIn()
  age()
  const { child, done } = box.start(['-p', 'hi'])
  service[moment] = () => child.kill('SIGKILL') && never
  await done
  expect(box.exists(`${PLAN_FILE}.lock`)).toBe(true)
  service[moment] = () => {}
  expect(await box.ask('hi')).toMatchObject(outcome)
})

test('Ctrl+C in mid-refresh still saves the new tokens, even from a slow service', async () => {
  const { box, service, age } = await signedIn()
  age()
  const { child, output, done } = box.start(['-p', '--json', 'hi'])
  service.afterRefresh = async () => {
    child.kill('SIGINT')
    await expect.poll(() => output.stdout).toMatch(/"status":"running".*"status":"idle"/s)
    // The turn has stopped. This is the service's slowness, which must outlast any short wait at the exit.
    await sleep(4000)
  }
  expect((await done).status).toBe(130)
  expect(await box.ask('hi')).toMatchObject(DONE)
  expect(service.refreshes).toBe(1)
})

test('/logout waits for a refresh, which does not bring the sign-in back', async () => {
  const { box, service, age } = await signedIn()
  const { until, open } = gate()
  age()
  service.afterRefresh = () => until
  const turn = box.ask('hi')
  await expect.poll(() => service.refreshes).toBe(1)
  const seekers = lockSeekers(box)
  const logout = box.start(['-p', '/logout chatgpt'])
  await expect.poll(() => seekers).toContain(logout.child.pid)
  open()
  await Promise.all([turn, logout.done])
  expect([service.grants[0].isRevoked, box.read(PLAN_FILE).includes(SECRET)]).toEqual([true, false])
})

test('/logout removes the tokens even if they cannot be revoked, and says so', async () => {
  const { box, service } = await signedIn()
  const leftover = PLAN_FILE.replace(/[^/]+$/, '.$&.1.tmp')
  box.write({ [leftover]: box.read(PLAN_FILE) })
  service.revoke = () => json({}, 500)
  expect((await box.ask('/logout chatgpt')).stderr).toContain('not revoked: the service answered 500')
  expect(box.exists(leftover)).toBe(false)
  expect(box.read(PLAN_FILE)).not.toContain(SECRET)
})

test("a plan's spent allowance is not retried", async () => {
  const error = { code: 'subscription_sharing_usage_limit_exceeded', message: 'Usage limit reached' }
  const { box, service } = await signedIn({ status: 429, error })
  expect((await box.ask('hi')).stderr).toBe('rille: chatgpt answered 429: Usage limit reached.\n')
  expect(service.sent).toHaveLength(1)
})

test('nor is it when the stream has begun', async () => {
  const error = { code: 'subscription_sharing_usage_limit_exceeded', message: 'Usage limit reached' }
  const events = [
    { type: 'response.created', response: { id: 'resp_1', created_at: 1, model: 'm' } },
    { type: 'response.failed', sequence_number: 1, response: { error } },
  ].map((event) => `data: ${JSON.stringify(event)}\n\n`)
  const { box, service } = await signedIn({ events })
  expect([(await box.ask('hi')).stderr, service.sent.length]).toEqual([
    expect.stringContaining('Usage limit reached'),
    1,
  ])
})

test("a plan takes over another model's calls", async () => {
  const { box, configure } = await signedIn(call('glob', { pattern: '*' }))
  configure('', `agent.add_provider { name = 'lab', api = 'openai-chat', base_url = '${box.model.url}' }`)
  box.model.mayRewrite('model')
  await box.ask('go', '--model', 'lab/m')
  expect(await box.ask('on', '-c', '--model', 'chatgpt')).toMatchObject(DONE)
  expect(box.model.last.body.input).toContainEqual(expect.objectContaining({ name: 'glob', namespace: 'rille' }))
})

test('a damaged file is named, and not quoted', async () => {
  const { box } = await signedIn()
  box.write({ [PLAN_FILE]: box.read(PLAN_FILE).replace(`"${SECRET}`, SECRET) })
  const { stderr } = await box.ask('hi')
  expect(stderr).toBe(`rille: Cannot read ${box.path(PLAN_FILE)}: it is not valid JSON. Mend or delete it.\n`)
})
