// What a person has typed or attached is never lost.
import { randomBytes } from 'node:crypto'
import { afterAll, expect, test } from 'vitest'
import { gateway } from '../support/gateway.js'
import { bash, never } from '../support/model.js'
import { closeBrowser, linkTo, visit } from '../support/page.js'
import { PNGS } from '../support/pictures.js'
import { relay } from '../support/relay.js'
import { sandbox } from '../support/sandbox.js'
import { openSession, restart } from '../support/session-page.js'

afterAll(closeBrowser)

const attach = (page, box, ...names) =>
  page.locator('input[type=file]').setInputFiles(names.map((name) => box.path(name)))
const attached = (page) => page.locator('.attachments img[src]').count()
const drafted = (page) => expect.poll(() => page.draft.inputValue())
const imagesIn = (request) => request.raw.match(/(?<=base64,)[^"]+/g)

test('large images outlast a reload in a draft and while offline, and go once', async () => {
  const box = await sandbox()
  const large = PNGS.map((png) => Buffer.concat([png, randomBytes(990_000)]))
  box.write({ 'a.png': large[0], 'b.png': large[1], 'c.png': large[2] })
  const api = await gateway(box)
  const link = await relay(api.port)
  const page = await visit(linkTo(link.url, await api.create()))
  await attach(page, box, 'a.png', 'b.png', 'c.png')
  await expect.poll(() => attached(page)).toBe(3)
  await page.reload()
  await expect.poll(() => attached(page)).toBe(3)
  await page.evaluate(() => navigator.serviceWorker.ready)
  link.cut()
  await page.send('look')
  await page.reload()
  await page.getByLabel('Waiting input').getByText('look').waitFor()
  link.isDown = false
  await page.shows('Done.')
  expect(box.model.requests.map(({ said }) => said)).toEqual([['look']])
  expect(imagesIn(box.model.last).join() === large.map((png) => png.toString('base64')).join()).toBe(true)

  await page.push('Settings')
  await page.push('Sign out')
  await page.getByLabel('Link or token').waitFor()
  const left = await page.evaluate(async () => {
    const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)))
    return done((await done(indexedDB.open('rille'))).transaction('attachments').objectStore('attachments').count())
  })
  expect(left).toBe(0)
})

test('no image is dropped: by a bad file, a command, an early Send, or a Stop while the page is away', async () => {
  const box = await sandbox(() => never)
  box.write({ 'a.png': PNGS[0], 'bad.png': 'not a picture', 'b.png': PNGS[1], 'c.png': PNGS[2] })
  const { api, path, page } = await openSession(box)
  await attach(page, box, 'a.png', 'bad.png', 'b.png')
  await page.shows('bad.png is not an image')
  await page.send('!touch ran')
  await page.shows('A command takes no images.')
  await drafted(page).toBe('!touch ran')
  await expect.poll(() => attached(page)).toBe(2)
  expect(box.exists('ran')).toBe(false)

  await page.evaluate(() => {
    const [decode, slow] = [createImageBitmap, new Promise((resolve) => (window.finish = resolve))]
    window.createImageBitmap = (file) => slow.then(() => decode(file))
  })
  await attach(page, box, 'c.png')
  await page.send('look')
  await page.shows('Attaching…')
  await page.evaluate(() => window.finish())
  await expect.poll(() => box.model.requests.map(imagesIn)).toEqual([PNGS.map((png) => png.toString('base64'))])

  await attach(page, box, 'a.png')
  await page.send('and this', 'Queue')
  await page.shows('Queued')
  await page.goto('about:blank')
  await api.post(`${path}/stop`)
  await api.turn(path, '!true')
  await page.goto(linkTo(api.url, path))
  await drafted(page).toBe('and this')
  await expect.poll(() => attached(page)).toBe(1)
})

test('an answer or a reason moves to the message box after Esc, Stop or a restart, unless it was used', async () => {
  const box = await sandbox(bash('touch a'), bash('touch b'))
  box.config(`agent.add_command { name = 'ask', run = function() print('got', agent.ui.input('Which name?')) end }`)
  const { api, page } = await openSession(box)
  const [answer, reason] = [page.getByLabel('Answer'), page.getByLabel('Or say why not')]
  await page.send('/ask')
  await answer.fill('used')
  await page.push('OK')
  await page.shows(/got\s+used/)
  await page.send('/ask')
  await answer.fill('half a name')
  await answer.press('Escape')
  await drafted(page).toBe('half a name')
  await page.send('go')
  await reason.fill('not a')
  await page.push('Stop')
  await drafted(page).toBe('not a')
  await page.send('go on')
  await reason.fill('not b')
  await restart(box, api, 'SIGKILL')
  await drafted(page).toBe('not b')
})

test('Esc and Up do what they do in the chat, and /fork opens the copy', async () => {
  const box = await sandbox(() => never)
  const { api, path, page } = await openSession(box)
  await page.send('first')
  await page.send('second', 'Queue')
  await page.shows('Queued')
  await page.draft.press('ArrowUp')
  await drafted(page).toBe('second')
  await page.getByLabel('Waiting input').waitFor({ state: 'detached' })
  await page.draft.press('ArrowUp')
  await drafted(page).toBe('first')
  await page.draft.fill('mine')
  for (const key of ['ArrowUp', 'Escape']) await page.draft.press(key)
  await page.shows('Stopped.')
  await drafted(page).toBe('mine')

  await page.send('/fork')
  await expect.poll(() => page.url()).not.toContain(path.split('/').at(-1))
  await page.getByRole('log').getByText('first').waitFor()
  await drafted(page).toBe('')
  await page.send('in the copy')
  await page.shows('Done.')
  expect((await api.get(path)).body.message_count).toBe(1)
  await page.button('Stop').waitFor({ state: 'detached' })
  await page.draft.focus()
  for (const key of ['Escape', 'Escape']) await page.keyboard.press(key)
  await page.getByRole('option', { name: /in the copy/ }).waitFor()
})
