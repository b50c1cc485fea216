import { request } from 'node:http'
import { afterAll, describe, expect, test } from 'vitest'
import { gateway } from '../support/gateway.js'
import { call, gate, never } from '../support/model.js'
import { closeBrowser, DESK, IS_FIREFOX, idOf, linkTo, ONE_BROWSER, profile, visit } from '../support/page.js'
import { relay } from '../support/relay.js'
import { sandbox } from '../support/sandbox.js'
import { openSession } from '../support/session-page.js'
import { secureLoopback } from '../support/tls.js'

afterAll(closeBrowser)

/** A gateway under /rille of an HTTPS site, which like nginx sends the gateway's own address as Host. */
async function behindProxy(box, { loses = () => false } = {}) {
  const site = await secureLoopback(box, (incoming, response) => {
    if (!incoming.url.startsWith('/rille/')) return response.writeHead(404).end()
    const headers = { ...incoming.headers, host: `127.0.0.1:${api.port}` }
    const passed = request(
      api.url + incoming.url.slice('/rille'.length),
      { method: incoming.method, headers },
      (answer) => {
        if (loses(incoming)) return response.writeHead(502).end()
        answer.on('error', () => response.destroy()).pipe(response.writeHead(answer.statusCode, answer.headers))
      },
    )
    response.on('close', () => passed.destroy())
    incoming.pipe(passed.on('error', () => (response.headersSent ? response.destroy() : response.writeHead(502).end())))
  })
  const url = `${site}/rille`
  const api = await gateway(box, ['--public-url', url])
  return { api, url }
}

test('a cut network loses nothing: the reply is caught up, and what was written meanwhile is sent', async () => {
  const held = gate()
  const box = await sandbox({ text: ['one ', 'two ', 'three'], until: held.until })
  const api = await gateway(box)
  const [link, path] = [await relay(api.port), await api.create()]
  const page = await visit(linkTo(link.url, path))
  await page.send('count')
  await page.shows('three')
  await page.reload()
  await page.shows('one two three')
  await page.card('Working').waitFor()
  await page.evaluate(() => navigator.serviceWorker.ready)
  link.cut()
  await page.isLinked('offline')
  await page.shows('Offline.')
  expect(await page.getByLabel('running').count()).toBe(0)
  await page.send('taken back')
  await page.push('Take back')
  await page.shows('may have arrived all the same')
  await page.send('written offline')
  await page.reload()
  await page.shows('Waiting for the network')
  held.open()
  await api.turn(path, 'while away')
  link.isDown = false
  await expect
    .poll(page.transcript)
    .toEqual(['count', 'one two three', 'while away', 'Done.', 'written offline', 'Done.'])
  await page.isLinked('connected')
})

test('through an HTTPS proxy under a path, a message whose answer is lost runs once', async () => {
  const box = await sandbox(call('bash', { command: 'touch a' }))
  let sends = 0
  const { api, url } = await behindProxy(box, { loses: ({ url }) => url.endsWith('/turns') && ++sends < 3 })
  const page = await visit(linkTo(url, await api.create()))
  await page.send('once')
  await page.push('Yes, once')
  await page.shows('Done.')
  await expect.poll(() => page.locator('.queue').count()).toBe(0)
  expect([sends, await page.draft.inputValue(), box.model.requests.length, box.exists('a')]).toEqual([3, '', 2, true])
})

test('a killed gateway: the cut-off turn says so, and its queue is held', ONE_BROWSER, async () => {
  const box = await sandbox(() => never)
  const { api, page } = await openSession(box)
  await page.send('start')
  await page.send('waiting in line', 'Queue')
  await page.shows('Queued')
  api.child.kill('SIGKILL')
  await page.isLinked('offline')
  await gateway(box, ['--port', api.port])
  await page.card('Needs you').getByText('in the middle of this turn').waitFor()
  await page.locator('.notice').getByText(/ended/).waitFor()
  expect(await page.button('Stop').count()).toBe(0)
  await page.push('Send now')
  await page.shows('Done.')
  expect(box.model.requests.map(({ said }) => said.join().match(/waiting in line/g)?.length)).toEqual([undefined, 1])
})

test('eight tabs all send, and all see it', async () => {
  const box = await sandbox()
  const { api, path, page } = await openSession(box)
  const tabs = [page]
  while (tabs.length < 8) tabs.push(await visit(linkTo(api.url, path), page.context()))
  for (const [index, tab] of tabs.entries()) {
    await tab.send(`from tab ${index}`)
    await tab.getByRole('log').getByText(`from tab ${index}`).waitFor()
  }
  for (const tab of tabs) await tab.getByRole('log').getByText('from tab 7').waitFor()
})

// These go through Chromium's own protocol.
describe.skipIf(IS_FIREFOX)('on a phone', () => {
  test('a tab that has slept catches up, even on more than the gateway keeps', async () => {
    const box = await sandbox({ text: Array.from({ length: 400 }, () => `${'x'.repeat(3000)}\n\n`) })
    const { api, path, page } = await openSession(box)
    await page.evaluate(() => document.dispatchEvent(new Event('freeze')))
    for (const text of ['asleep', 'still asleep']) await api.turn(path, text)
    expect(await page.transcript()).toEqual([])
    await page.evaluate(() => document.dispatchEvent(new Event('resume')))
    await expect
      .poll(async () => (await page.transcript()).map((text) => text.slice(0, 12)))
      .toEqual(['asleep', 'x'.repeat(12), 'still asleep', 'Done.'])
  })

  test('it can be installed', async () => {
    const { url } = await behindProxy(await sandbox())
    const page = await visit(linkTo(url))
    await page.evaluate(() => navigator.serviceWorker.ready)
    const devtools = await page.context().newCDPSession(page)
    const { installabilityErrors } = await devtools.send('Page.getInstallabilityErrors')
    expect(installabilityErrors.filter(({ errorId }) => errorId !== 'in-incognito')).toEqual([])
    expect((await devtools.send('Page.getAppManifest')).manifest).toMatchObject({ startUrl: `${url}/`, name: 'Rille' })
  })

  /** Fills as they are shown. Polling `getNotifications` would not do: Chromium loses one that is still on its way. */
  async function recordNotifications(page) {
    const shown = []
    const devtools = await page.context().newCDPSession(page)
    devtools.on('BackgroundService.backgroundServiceEventReceived', ({ backgroundServiceEvent: event }) => {
      const { Title, Body } = Object.fromEntries(event.eventMetadata.map(({ key, value }) => [key, value]))
      if (event.eventName === 'Notification displayed') shown.push({ title: Title, body: Body, tag: event.instanceId })
    })
    await devtools.send('BackgroundService.startObserving', { service: 'notifications' })
    await devtools.send('BackgroundService.setRecording', { service: 'notifications', shouldRecord: true })
    return shown
  }

  async function turnOn(page) {
    await page.push('Settings')
    await page.push('Turn on')
  }

  test('without push, the open page notifies while it is not looked at', async () => {
    const box = await sandbox(call('bash', { command: 'touch a' }))
    const { api, path, page } = await openSession(box, { ...DESK, permissions: ['notifications'] })
    const shown = await recordNotifications(page)
    await turnOn(page)
    await page.shows('only while this page is open')
    await page.evaluate(() => Object.assign(document, { hasFocus: () => false }) && undefined)
    await api.post(`${path}/turns`, { text: 'Touch it' })
    await expect.poll(() => shown).toEqual([{ title: 'Touch it', body: 'Run this command?', tag: idOf(path) }])
  })

  test('over HTTPS it subscribes to push, shows what is pushed, and ends that on signing out', async () => {
    const box = await sandbox()
    const { url } = await behindProxy(box)
    const context = await profile({ ...DESK, permissions: ['notifications'] })
    // In place of the browser's push service, which is on the internet.
    await context.addInitScript((endpoint) => {
      const subscription = {
        endpoint,
        toJSON: () => ({ endpoint, keys: { p256dh: 'abcd', auth: 'abcd' } }),
        unsubscribe: async () => true,
      }
      Object.assign(PushManager.prototype, {
        subscribe: async () => subscription,
        getSubscription: async () => subscription,
      })
    }, `${url}/push`)
    const page = await visit(linkTo(url), context)
    const shown = await recordNotifications(page)
    await turnOn(page)
    await page.shows('even while this page is closed')
    const subscriptions = () => JSON.parse(box.read('~/.local/share/rille/push.json')).subscriptions
    expect(subscriptions()).toMatchObject([{ endpoint: `${url}/push`, site: new URL(url).origin }])

    const devtools = await context.newCDPSession(page)
    const found = new Promise((resolve) =>
      devtools.on(
        'ServiceWorker.workerRegistrationUpdated',
        ({ registrations }) => registrations[0] && resolve(registrations[0]),
      ),
    )
    await devtools.send('ServiceWorker.enable')
    const data = JSON.stringify({ id: 's1', title: 'Port it', body: 'Run this command?' })
    await devtools.send('ServiceWorker.deliverPushMessage', {
      origin: new URL(url).origin,
      registrationId: (await found).registrationId,
      data,
    })
    await expect.poll(() => shown).toEqual([{ title: 'Port it', body: 'Run this command?', tag: 's1' }])
    await page.push('Sign out')
    await expect.poll(subscriptions).toEqual([])
  })
})
