import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { consent, copied, standInBrowser } from '../../support/browser.js'
import { lockSeekers } from '../../support/locks.js'
import { freePort } from '../../support/loopback.js'
import { guardedServer } from '../../support/mcp-oauth.js'
import { call } from '../../support/model.js'
import { json, SECRET } from '../../support/oauth.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const ADVICE = 'run /mcp login far in the chat.'

async function guardedBox() {
  const [box, server] = [await sandbox(), await guardedServer()]
  const browser = standInBrowser(box)
  const configure = (fields = '', url = server.url) =>
    box.config(`agent.add_mcp_server { name = 'far', url = '${url}', ${fields} }`)
  configure()
  async function login(env) {
    const chat = await openChat(box, ['--mode', 'auto'], { cols: 200, rows: 40, env })
    chat.send('/mcp login far')
    return chat
  }
  async function signIn() {
    const chat = await login()
    await browser.approve()
    await chat.settlesOn('Signed in to the MCP server far: ready, 3 tools')
    return chat
  }
  const use = (...names) =>
    box.results(
      names.map((name) => call(`far__${name}`)),
      '--mode',
      'auto',
    )
  return { ...server, box, browser, configure, login, signIn, use }
}

test('a server that wants a sign-in names the command, and nothing is opened or registered', async () => {
  const { box, browser, service } = await guardedBox()
  const { status, stderr } = await box.ask('hi')
  expect([status, stderr]).toEqual([0, expect.stringContaining(`far failed: it wants a sign-in (401); ${ADVICE}`)])
  expect((await box.run(['check'])).stdout).toContain(ADVICE)
  expect((await box.ask('/mcp login far')).stderr).toContain('/mcp login far needs the chat.')
  await (await openChat(box, [], { cols: 200 })).shows(ADVICE)
  expect([browser.opened(), service.clients.size]).toEqual([[], 0])
})

test('a sign-in serves later runs, its token is in one file only, and /logout revokes it', async () => {
  const { box, service, signIn, use } = await guardedBox()
  const chat = await signIn()
  expect(await use('look', 'crash')).toEqual(['look with read', expect.stringContaining('Failed for Bearer …')])
  const holders = () => execFileSync('sh', ['-c', `grep -rl ${SECRET}- "$0" || true`, box.home], { encoding: 'utf8' })
  expect([holders(), chat.raw.includes(SECRET)]).toEqual([
    expect.stringMatching(/^.*sign-ins\/mcp-\w+\.json\n$/),
    false,
  ])
  await box.ask('/logout mcp:far')
  expect([holders(), service.grants[0].isRevoked]).toEqual(['', true])
  expect((await box.ask('hi')).stderr).toContain(ADVICE)
})

test('another address under the same name gets no token', async () => {
  const { box, signIn, configure } = await guardedBox()
  const chat = await signIn()
  chat.process.kill('SIGKILL')
  const other = await guardedServer()
  configure('', other.url)
  await box.ask('hi')
  expect(other.sent).toEqual([undefined])
})

test('a 401 gets one refresh, which calls and Rilles share, and a revoked sign-in is named', async () => {
  const { box, service, signIn, use } = await guardedBox()
  await signIn()
  service.dropAccessTokens()
  const seekers = lockSeekers(box)
  service.afterRefresh = () => expect.poll(() => seekers.size).toBe(3)
  const runs = await Promise.all([1, 2, 3].map(() => box.run(['check'])))
  for (const { stdout } of runs) expect(stdout).toContain('far: ready')
  expect(service.refreshes).toBe(1)

  box.model.reply(() => {
    service.revokeAll()
    return call('far__look')
  })
  expect(await use()).toEqual([expect.stringContaining(`has expired or been revoked: ${ADVICE}`)])
})

test('a server that refuses a fresh token too is not asked a third time', async () => {
  const { box, service, signIn, sent } = await guardedBox()
  await signIn()
  service.grantOf = () => undefined
  sent.length = 0
  expect((await box.ask('hi')).stderr).toContain(`it refused the sign-in; ${ADVICE}`)
  expect([sent.length, service.refreshes]).toEqual([2, 1])
})

test('a scope that a call lacked is asked for at the next sign-in', async () => {
  const { signIn, use } = await guardedBox()
  await signIn()
  expect(await use('change')).toEqual([expect.stringContaining(`wants more access than the sign-in gave; ${ADVICE}`)])
  await signIn()
  expect(await use('change')).toEqual(['change with read write'])
})

test('with no browser, the code alone can be pasted', async () => {
  const { login, use } = await guardedBox()
  const chat = await login({ BROWSER: '', SSH_TTY: '1' })
  const back = new URL(await consent(await copied(chat)))
  await chat.shows('Paste the address')
  chat.type(KEYS.paste(back.searchParams.get('code')), KEYS.enter)
  await chat.shows('Signed in')
  expect(await use('look')).toEqual(['look with read'])
})

test("a service that registers no clients takes the config's, with its secret, port and scope", async () => {
  const { box, service, configure, login, signIn, use } = await guardedBox()
  service.metadata.registration_endpoint = undefined
  const chat = await login()
  await chat.shows('give far its oauth.client_id')
  chat.process.kill('SIGKILL')

  const port = await freePort()
  service.clients.set('mine', { redirect_uris: [`http://127.0.0.1:${port}/auth/callback`] })
  service.checkClient = ({ headers }) => expect(headers.authorization).toBe(`Basic ${btoa('mine:word')}`)
  configure(`oauth = { client_id = 'mine', client_secret = 'word', port = ${port}, scope = 'write' }`)
  await signIn()
  service.dropAccessTokens()
  expect(await use('change')).toEqual(['change with write'])
  await box.ask('/logout mcp:far')
  expect(service.grants[0].isRevoked).toBe(true)
})

test.each([
  ['another service answered', {}, (back) => back.replace(/iss=.*/, 'iss=elsewhere')],
  ['another service answered', {}, (back) => back.replace(/iss=.*/, 'iss=elsewhere&error=access_denied')],
  [
    'another service answered',
    { metadata: { authorization_response_iss_parameter_supported: true } },
    (back) => back.replace(/&iss=.*/, ''),
  ],
  ["the service's answer does not follow OAuth", { token: () => ({ ...json({}), body: `${SECRET}=1` }) }],
  ['the service answered 500.', { token: () => json(SECRET, 500) }],
])('a sign-in fails when %s', async (message, changes, alter = (back) => back) => {
  const { service, browser, login } = await guardedBox()
  Object.assign(service, changes)
  const chat = await login()
  await fetch(alter(await consent(await browser.next())))
  await chat.shows(`The sign-in to far failed: ${message}`)
  expect(chat.raw).not.toContain(SECRET)
})

test.each([
  ['the service does not say that it supports PKCE', { code_challenge_methods_supported: undefined }],
  ['Issuer mismatch', { issuer: 'http://127.0.0.1:1' }],
])('no page is opened when: %s', async (message, metadata) => {
  const { service, browser, login } = await guardedBox()
  service.metadata = metadata
  await (await login()).shows(message)
  expect([browser.opened(), service.clients.size]).toEqual([[], 0])
})

test("the config's client is not taken to another service", async () => {
  const { service, browser, configure, login, signIn } = await guardedBox()
  const port = await freePort()
  service.clients.set('mine', { redirect_uris: [`http://127.0.0.1:${port}/auth/callback`] })
  configure(`oauth = { client_id = 'mine', port = ${port} }`)
  await signIn()
  service.url = (await guardedServer()).service.url
  await (await login()).shows('its oauth.client_id belongs to')
  expect(browser.opened().length).toBe(1)
})

test('a page that is not on the web is not opened', async () => {
  const { service, browser, login } = await guardedBox()
  service.metadata.authorization_endpoint = 'file:///nothing'
  await (await login()).shows('a sign-in needs https')
  expect(browser.opened()).toEqual([])
})

test("the config's own Authorization header is left alone", async () => {
  const { box, configure, sent } = await guardedBox()
  configure("headers = { Authorization = 'Bearer mine' }")
  expect((await box.ask('hi')).stderr).toContain('failed with status 401')
  expect([...new Set(sent)]).toEqual(['Bearer mine'])
  expect((await box.ask('/mcp login far')).stderr).toContain('has an Authorization header of its own')
})
