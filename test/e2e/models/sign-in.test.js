import { execFileSync } from 'node:child_process'
import { statSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { consent, copied, standInBrowser } from '../../support/browser.js'
import { newKeys, PLAN_FILE, planBox } from '../../support/chatgpt.js'
import { loopback } from '../../support/loopback.js'
import { call } from '../../support/model.js'
import { challengeOf, json, redirect, SECRET, strictServer } from '../../support/oauth.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const WIDE = { cols: 200, rows: 40 }
const OVER_SSH = { BROWSER: '', DISPLAY: ':0', SSH_CONNECTION: '1', SSH_TTY: '1' }

async function login(box, name, env) {
  const chat = await openChat(box, ['--mode', 'auto'], { ...WIDE, env })
  chat.send(`/login ${name}`)
  return chat
}

describe('a ChatGPT plan', () => {
  test('serves this run and the next at no price, and its tokens are in one private file only', async () => {
    const { box, browser } = await planBox(
      call('bash', { command: `env; cat ${PLAN_FILE}` }),
      call('read', { path: PLAN_FILE }),
      call('grep', { pattern: `${SECRET[0]}.sh-`, path: '~' }),
      call('grep', { pattern: 'token', path: '~/.local/share/rille/sign-ins' }),
    )
    const chat = await login(box, 'chatgpt')
    expect(await (await browser.approve()).text()).toContain('go back to Rille')
    await chat.shows('Signed in to chatgpt as ada@example.com')
    await chat.settlesOn('Model: chatgpt/gpt-4.1')
    chat.send('look around')
    await chat.settlesOn('Done.')
    const { input, tools } = box.model.last.body
    expect([input[0].role, tools[0].tools[0].type]).toEqual(['developer', 'function'])
    expect(input.filter(({ output }) => output?.includes("Rille's own keys")).length).toBeGreaterThan(1)
    expect(chat.raw).not.toContain(SECRET)
    expect(execFileSync('grep', ['-rl', `${SECRET}-`, box.home], { encoding: 'utf8' }).trim()).toBe(box.path(PLAN_FILE))
    expect(statSync(box.path(PLAN_FILE)).mode & 0o777).toBe(0o600)

    expect((await box.ask('again')).stdout).toBe('Done.\n')
    expect((await box.json('sessions')).map(({ usage }) => usage.cost)).toEqual([null, null])
    expect((await box.ask("/lua table.concat(agent.get_models(), ' ')")).stdout).toMatch(/^chatgpt\/gpt-4.1 local/)
    chat.send('/lua agent.get_session().context_window')
    await chat.shows('272000')
  })

  test('over SSH takes the pasted address, but neither a bare code nor another state', async () => {
    const { box, browser } = await planBox()
    const chat = await login(box, 'chatgpt', OVER_SSH)
    const back = await consent(await copied(chat))
    await chat.shows('Paste the address')
    chat.type(KEYS.paste(new URL(back).searchParams.get('code')), KEYS.enter)
    await chat.shows('That is not the address')
    chat.type(KEYS.paste(back.replace('state=', 'state=x')), KEYS.enter)
    await chat.shows('its state differs')
    chat.type(KEYS.paste(`${back.slice(0, 60)}\n${back.slice(60)}`), KEYS.enter)
    await chat.shows('Model: chatgpt/gpt-4.1')
    expect(browser.opened()).toEqual([])
  })

  test('a callback with another state is turned away, and the right one still counts', async () => {
    const { box, browser } = await planBox()
    const chat = await login(box, 'chatgpt')
    const back = await consent(await browser.next())
    expect((await fetch(back.replace('state=', 'state=x'))).status).toBe(400)
    await chat.shows('its state differs')
    await fetch(back)
    await chat.shows('Signed in')
  })

  test('a busy port is named, and pasting still works', async () => {
    const { box, browser, configure } = await planBox()
    const { port } = new URL(await loopback((_, response) => response.end()))
    configure(`port = ${port}`)
    const chat = await login(box, 'chatgpt')
    await chat.shows(`Port ${port} is in use`)
    await chat.shows('Or paste')
    chat.type(KEYS.paste(await consent(await browser.next())), KEYS.enter)
    await chat.shows('Signed in')
  })

  const refuse = (back) => fetch(back.replace(/code=[^&]*/, 'error=access_denied'))
  test.each([
    ['failed: it was refused (access_denied).', { answer: refuse }],
    ['failed: no answer came within', { fields: 'timeout_ms = 300', answer() {} }],
    ['was cancelled.', { answer: (_, chat) => chat.shows('Waiting for').then(() => chat.type(KEYS.escape)) }],
    ['failed: the answer names no client.', { answer: (back) => fetch(back.replace(/&client_id.*/, '')) }],
    [
      'failed: the service answered 400 (invalid_grant); the',
      { answer: (back) => fetch(back.replace('code=', '$&x')) },
    ],
    ['failed: unexpected ID Token "nonce"', { setUp: { claims: { nonce: 'old' } } }],
    ['failed: JWT signature verification failed', { setUp: { keys: newKeys() } }],
  ])('the sign-in %s', async (message, { fields, setUp, answer = (back) => fetch(back) }) => {
    const { box, browser, service, configure } = await planBox()
    configure(fields)
    Object.assign(service, setUp)
    const chat = await login(box, 'chatgpt')
    const back = await consent(await browser.next())
    await answer(back, chat)
    await chat.shows(`The sign-in to chatgpt ${message}`)
    expect(box.read(PLAN_FILE)).not.toContain(SECRET)
    await expect(fetch(back)).rejects.toThrow()
  })

  test('consent is asked for anew only after the plan was withheld', async () => {
    const { box, browser, service } = await planBox()
    service.scope = 'openid email'
    service.models = ['first', 'second'].map((slug) => ({ slug, visibility: 'list' }))
    const chat = await login(box, 'chatgpt')
    await browser.approve()
    await chat.settlesOn('failed: Rille was not allowed to use the plan')
    expect(box.read(PLAN_FILE)).not.toContain(SECRET)
    service.scope = undefined
    chat.send('/login chatgpt')
    await chat.shows('Which account?')
    chat.type('1')
    await browser.approve()
    await chat.shows('Which model?')
    chat.send('sec')
    await chat.shows('Model: chatgpt/second')
    expect(service.asked.map(({ prompt }) => prompt)).toEqual([undefined, 'consent'])
  })

  test('is offered by no list until it is signed in to, and takes no key', async () => {
    const { box, configure } = await planBox()
    expect((await box.ask("/lua table.concat(agent.get_models(), ' ')")).stdout).toMatch(/^local/)
    const signIn = `sign_in = { service = 'chatgpt', url = '${box.model.url}' }`
    configure(
      '',
      `agent.add_provider { name = 'x', api = 'openai-responses', base_url = '${box.model.url}', api_key = 'k', ${signIn} }`,
    )
    expect((await box.ask('hi')).stderr).toContain('takes no key')
  })

  test('after /logout the machine keeps its id, and an account its client', async () => {
    const { box, browser, service } = await planBox()
    const chat = await login(box, 'chatgpt')
    await browser.approve()
    await chat.settlesOn('Model: chatgpt')
    chat.send('/logout')
    await chat.shows('Remove which?')
    chat.type('1')
    await chat.settlesOn('Signed out of chatgpt.')
    expect([service.grants[0].isRevoked, box.read(PLAN_FILE).includes(SECRET)]).toEqual([true, false])
    expect(await box.ask('hi')).toMatchObject({ status: 2, stderr: expect.stringContaining('run /login chatgpt') })

    service.claims = { sub: 'bob', email: 'bob@example.com' }
    for (const [choice, outcome] of [
      ['1', 'another account answered'],
      ['2', 'Signed in to chatgpt as bob'],
    ]) {
      chat.send('/login chatgpt')
      await chat.shows('Which account?')
      chat.type(choice)
      await browser.approve()
      await chat.settlesOn(outcome)
    }
    const ids = service.asked.map(({ client_id }) => client_id)
    expect(ids).toEqual(['dynamic_agent_client', 'oaiapp_1', 'dynamic_agent_client'])
    expect(new Set(service.asked.map((query) => query.ext_agent_host_id)).size).toBe(1)
  })

  test('a service without https is not spoken to', async () => {
    const { box } = await planBox()
    const seen = []
    box.env.http_proxy = await loopback((request, response) => seen.push(request.url) && response.end())
    const config = '~/.config/rille/config.lua'
    box.write({ [config]: box.read(config).replace(/ url = '.*?'/, " url = 'http://sign-in.invalid'") })
    await (await login(box, 'chatgpt')).shows('a sign-in needs https')
    expect(seen).toEqual([])
  })
})

describe('OpenRouter', () => {
  const KEY = `sk-or-${SECRET}`

  async function routerBox() {
    const box = await sandbox()
    let challenge
    const url = await strictServer({
      'GET /auth'({ query: { callback_url, state, code_challenge, ...rest } }) {
        expect(rest).toEqual({ code_challenge_method: 'S256', key_label: 'Rille' })
        challenge = code_challenge
        return callback_url ? redirect(callback_url, { code: 'c0de', state }) : { status: 200, body: 'c0de' }
      },
      'POST /api/v1/auth/keys'({ body, headers }) {
        const { code, code_verifier, code_challenge_method } = JSON.parse(body)
        const sent = [headers['content-type'], code_challenge_method, challengeOf(code_verifier)]
        expect(sent).toEqual(['application/json', 'S256', challenge])
        return code === 'c0de' ? json({ key: KEY }) : json({ error: { code: 403, message: 'Invalid code' } }, 403)
      },
    })
    box.write({
      '~/.config/rille/config.lua': `agent.add_provider { name = 'openrouter', api = 'openai-chat', default_model = 'm',
        base_url = '${url}/api/v1', api_key_env = 'ROUTER_KEY', sign_in = { service = 'openrouter', url = '${url}/auth' } }`,
    })
    return { box, browser: standInBrowser(box) }
  }

  test('gives a key, which /logout removes', async () => {
    const { box, browser } = await routerBox()
    const chat = await login(box, 'openrouter', { BROWSER: '', DISPLAY: ':0' })
    await browser.approve()
    await chat.shows('Model: openrouter/m')
    await box.ask('hi', '--base-url', box.model.url)
    expect([box.model.last.headers.authorization, chat.raw.includes(KEY)]).toEqual([`Bearer ${KEY}`, false])
    expect((await box.ask('/logout')).stderr).toContain('Usage: /logout openrouter')
    expect((await box.ask('/logout openrouter')).status).toBe(0)
    expect(JSON.parse(box.read('~/.local/share/rille/credentials.json'))).toEqual({ version: 1, keys: {} })
  })

  test.each([
    ['', 'Model: openrouter/m'],
    ['x', 'The sign-in to openrouter failed: the service answered 403.'],
  ])('over SSH has the page show a code, to paste (%#)', async (slip, outcome) => {
    const chat = await login((await routerBox()).box, 'openrouter', OVER_SSH)
    const code = await consent(await copied(chat))
    expect(code).toBe('c0de')
    await chat.shows('Paste the code')
    chat.type(KEYS.paste(code + slip), KEYS.enter)
    await chat.shows(outcome)
  })
})

test('Claude is said to need a key', async () => {
  await (await login(await sandbox(), 'claude')).shows('so Claude needs an API key')
})
