import { afterAll, expect, test } from 'vitest'
import { gateway } from '../support/gateway.js'
import { call, never } from '../support/model.js'
import { closeBrowser, linkTo, ONE_BROWSER, PHONE, visit } from '../support/page.js'
import { sandbox } from '../support/sandbox.js'
import { openSession } from '../support/session-page.js'

afterAll(closeBrowser)

const isCutOff = (locator) => locator.evaluate((each) => each.scrollWidth > each.clientWidth)

async function openWindow(box) {
  box.config(`agent.add_command { name = 'go', run = function()
    agent.ui.open { title = 'Tasks', lines = { 'first', 'second' }, ids = { 'a', 'b' }, keys = {
      d = { description = 'diff', run = function() agent.ui.open { title = 'Diff', lines = { '+x' } } end },
      l = { description = 'land', run = function(_, _, press)
        agent.ui.select('Land ' .. press.id, { 'Land it' }, { searchable = false, deliberate = true })
      end },
    } }
  end }`)
  const { page } = await openSession(box, PHONE)
  await page.send('/go')
  await page.getByRole('option', { name: 'second' }).click()
  return page
}

test("the question of a window's key goes in front of it, and an approval is announced behind it", async () => {
  const page = await openWindow(await sandbox(call('bash', { command: 'touch a' })))
  await page.push('land l')
  await page.push('Land it')
  await page.card('Tasks').waitFor()
  await page.send('ask me')
  await page.shows('A question is waiting')
  await page.push('Close')
  await page.button('Yes, once').waitFor()
})

test('a window keeps its cursor while another covers it', async () => {
  const page = await openWindow(await sandbox())
  await page.push('diff d')
  await page.card('Diff').getByRole('button', { name: 'Close' }).click()
  expect(await page.getByRole('option', { selected: true }).textContent()).toBe('second')
})

test('a plan is edited on the page', async () => {
  const box = await sandbox('# Plan\n\n1. Write it.', 'Written.')
  const { page } = await openSession(box, PHONE)
  await page.send('/plan the notes')
  await page.push('Edit it')
  const field = page.getByLabel('Answer', { exact: true })
  expect(await field.inputValue()).toBe('# Plan\n\n1. Write it.')
  await field.fill('# Plan\n\n1. Test it.')
  await page.push('OK')
  await page.getByRole('button', { name: /^Accept it/ }).click()
  await page.shows('Written.')
  expect(box.model.last.said.at(-1)).toContain('Carry out this version:\n\n# Plan\n\n1. Test it.')
})

test('a report of sentences, the model and the mode can be read on a narrow screen', async () => {
  const box = await sandbox(() => never)
  box.config("agent.add_command { name = 'go', run = function() agent.ui.report('Found', ('word '):rep(30)) end }")
  const { page } = await openSession(box, PHONE)
  await page.send('/go')
  expect.soft(await isCutOff(page.locator('.report .output'))).toBe(false)
  await page.send('work')
  await page.button('Stop').waitFor()
  for (const width of [320, 390]) {
    await page.setViewportSize({ width, height: 568 })
    for (const name of ['Change the model', 'Change the mode'])
      expect.soft(await isCutOff(page.getByTitle(name, { exact: true }).locator('span'))).toBe(false)
  }
})

test('the bar that sends comments does not cover the one that is being written', async () => {
  const box = await sandbox(call('write', { path: 'a.txt', content: 'line\n'.repeat(40) }), 'Written.')
  const { page } = await openSession(box, PHONE)
  await page.send('write')
  await page.shows('Written.')
  await page.follow('Changes')
  const line = page.button('Comment on added line 30')
  await line.evaluate((each) => each.nextElementSibling.scrollIntoView({ block: 'end' }))
  await page.locator('.review > .scroller').evaluate((each) => each.scrollBy(0, 60))
  await line.click()
  await page.getByLabel('Comment', { exact: true }).press('x')
  const [field, bar] = [page.locator('form.comment'), page.locator('.review > footer')]
  const covered = async ([one, other]) => one.y + one.height - other.y
  await expect.poll(() => Promise.all([field.boundingBox(), bar.boundingBox()]).then(covered)).toBeLessThan(1)
})

test("a command's last output outlasts a reload, and one that is stopped says so", ONE_BROWSER, async () => {
  const box = await sandbox()
  box.config(`agent.add_command { name = 'say', run = function() agent.ui.report('Result', 'It is turn 3.') end }
    agent.add_command { name = 'try', run = function() agent.ui.notify 'Trying the files.' agent.sleep(60000) end }`)
  const { page } = await openSession(box, PHONE)
  await page.send('go')
  await page.shows('Done.')
  await page.send('/say')
  await page.shows('It is turn 3.')
  await page.reload()
  await page.shows('It is turn 3.')
  await page.send('/try')
  await page.shows('Trying the files.')
  await page.push('Stop')
  await page.shows('Stopped.')
})

test('the rows of the board break between their cells, each at the same places', async () => {
  const box = await sandbox()
  for (const title of ['Fix it', 'Rename the flags of the parser and its tests']) await box.ask(title)
  const { page } = await openSession(box, PHONE)
  await page.send('/board')
  const rows = page
    .card('Board ·')
    .getByRole('option')
    .filter({ hasText: /Fix it|Rename/ })
  await rows.nth(1).waitFor()
  const places = await rows.evaluateAll((all) =>
    all.map((row) =>
      [...row.firstChild.children].map((cell) => [
        cell.getClientRects().length,
        cell.offsetLeft,
        cell.offsetTop - row.offsetTop,
      ]),
    ),
  )
  expect(places[0].map(([lines]) => lines)).toEqual([1, 1, 1, 1])
  expect(places[1]).toEqual(places[0])
})

test("a new session does not start in another task's worktree unless that is chosen", async () => {
  const box = await sandbox('Done.')
  box.write({ 'a.txt': 'a' })
  box.commit()
  await box.run(['--worktree', 'login', '-p', 'Fix the login'])
  const page = await visit(linkTo((await gateway(box)).url), PHONE)
  await page.shows('Fix the login')
  await page.push('New session')
  expect(await page.getByLabel('Directory').inputValue()).toBe('')
})
