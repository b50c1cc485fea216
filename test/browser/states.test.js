// What the page shows and offers of a session that is closed, cut off, stuck or only watched.
import { afterAll, expect, test } from 'vitest'
import { gateway } from '../support/gateway.js'
import { bash, call, never } from '../support/model.js'
import { closeBrowser, linkTo, PHONE, visit } from '../support/page.js'
import { sandbox } from '../support/sandbox.js'
import { openSession, restart } from '../support/session-page.js'
import { openChat } from '../support/terminal.js'

afterAll(closeBrowser)

test('what has failed, is blocked, has stalled or is out of budget needs you after a close and a restart', async () => {
  const box = await sandbox({ status: 400 }, call('update_goal', { status: 'blocked', blocker: 'No key' }))
  box.chooseEdit()
  const api = await gateway(box)
  const paths = []
  for (const text of ['fail', '/goal Block', '/goal Stall', '/goal --budget 1 Spend']) {
    paths.push(await api.create())
    await api.turn(paths.at(-1), text)
  }
  const page = await visit(linkTo(api.url, paths[3]), { ...PHONE, viewport: { width: 320, height: 568 } })
  await page.isLinked('connected')
  const isWhole = (label) => {
    const [inner, outer] = [label, label.parentElement].map((each) => each.getBoundingClientRect())
    return inner.right <= outer.right && outer.right <= innerWidth && label.scrollWidth <= label.clientWidth
  }
  expect(await page.locator('.top .goal', { hasText: 'Goal: budget-limited' }).evaluate(isWhole)).toBe(true)

  await page.follow('All sessions')
  const needs = async () => (await page.card('Needs you').locator('.need').allTextContents()).join('\n')
  const all = /spent its budget.*\n.*made no progress.*\n.*blocked: No key\n.*Scripted failure/
  for (const path of paths.slice(0, 2)) await api.post(`${path}/close`)
  await page.reload()
  await expect.poll(needs).toMatch(all)
  await restart(box, api)
  await page.reload()
  await expect.poll(needs).toMatch(all)

  // Only its config knows a closed session's default mode, so the list opens the session.
  await page.follow('Scripted failure')
  await page.push('default mode')
  await page.getByRole('option', { name: 'edit', selected: true }).waitFor()
})

test("a failed search and a goal's failed button say why, and a cancel shows while it waits", async () => {
  const box = await sandbox(() => never)
  const { page } = await openSession(box)
  await page.send('/goal Migrate it')
  await expect.poll(() => box.model.requests.length).toBe(1)
  const failing = /\/search\?|\/run_command\?/
  await page.route(failing, (route) => route.fulfill({ status: 500, json: { error: { message: 'It broke.' } } }))
  await page.getByLabel('Search sessions').fill('gearbox')
  await page.shows('could not be searched. It broke.')
  expect(await page.getByText('No session matches').count()).toBe(0)
  await page.push('Goal: active')
  await page.push('Cancel the goal')
  await page.getByRole('dialog').getByText('It broke.').waitFor()
  await page.unroute(failing)
  await page.push('Cancel the goal')
  await page.push('Goal: cancelling')
  expect(
    await page
      .getByRole('dialog')
      .getByRole('button', { name: /the goal/ })
      .count(),
  ).toBe(0)
})

test('a message revises a plan; after a restart its card is back, and the pickers have their values', async () => {
  const box = await sandbox('# Plan\n\n1. Write it.', '# Plan\n\n1. Write it.\n2. Test it.', 'Written.')
  const { api, path, page } = await openSession(box)
  await page.send('/plan the notes')
  await page.card('Carry out this plan?').waitFor()
  await page.send('test it too')
  await page.shows('Test it.')
  await page.card('Carry out this plan?').waitFor()
  const next = await restart(box, api)
  await page.button('Accept it, and start the work').waitFor()
  const chips = () =>
    page
      .locator('.composer .chip')
      .allInnerTexts()
      .then((all) => all.map((text) => text.trim()))
  const { model, open_in } = (await next.get(path)).body
  expect([await chips(), open_in]).toEqual([[model.replace('lab/', ''), 'read-only'], undefined])
  await page.draft.pressSequentially('/pl')
  await page.shows('This session is planning')
  await page.draft.fill('')
  await page.push('Accept it, and start the work')
  await page.shows('Written.')
  expect(box.model.last.said).toEqual(['the notes', 'test it too', 'Carry out the plan.'])
})

test('a restart says once why the work stopped', async () => {
  const box = await sandbox({ text: ['Hm', '.', '.', '.'], until: never }, bash('echo begun; sleep 60'), () => never)
  const api = await gateway(box)
  const pages = []
  for (const sign of ['Hm', /^begun/, 'go']) {
    const path = await api.create(box.cwd, { mode: 'auto' })
    await api.post(`${path}/turns`, { text: 'go' })
    pages.push(await visit(linkTo(api.url, path)))
    await pages.at(-1).getByRole('log').getByText(sign).first().waitFor()
  }
  const next = await restart(box, api)
  for (const page of pages) {
    await next.turn(`/v1/sessions/${page.url().split('session=')[1]}`, '!echo back')
    await page.shows(/^back/)
    expect(await page.locator('.notice').allTextContents()).toEqual(['Stopped, because the gateway was stopped.'])
  }
  expect((await pages[0].transcript()).slice(1, 3)).toEqual([
    expect.stringMatching(/^Hm/),
    expect.stringMatching(/^Stopped/),
  ])
})

test('a view-only session offers only what works, and shows the draft that cannot be sent', async () => {
  const box = await sandbox()
  const api = await gateway(box)
  const chat = await openChat(box, ['hello'])
  await chat.settlesOn('Done.')
  chat.send('/companion')
  await chat.shows('The Companion is at')
  const page = await visit(linkTo(api.url))
  await page.draft.fill('half a thought')
  await page.push('Session details')
  const offered = () => page.getByRole('button', { name: /^(Rename|Delete|Send)/ }).allTextContents()
  await page.button('Rename').waitFor()
  expect(await offered()).not.toContain('Delete…')
  chat.send('/companion off')
  await expect.poll(offered).toEqual([])
  expect(await page.getByLabel('Your unsent draft').inputValue()).toBe('half a thought')
})
