// Reading and reviewing on a small phone. RILLE_SCREENSHOTS names a folder to keep pictures in.
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { withResolvers } from '../../src/core/async.ts'
import { bash, call, never } from '../support/model.js'
import { closeBrowser, DESK, PHONE } from '../support/page.js'
import { sandbox } from '../support/sandbox.js'
import { openSession } from '../support/session-page.js'

afterAll(closeBrowser)

const SMALL = { ...PHONE, viewport: { width: 320, height: 568 } }

async function picture(page, name) {
  const { RILLE_SCREENSHOTS: folder } = process.env
  if (!folder) return
  for (const viewport of [{ width: 390, height: 844 }, SMALL.viewport]) {
    await page.setViewportSize(viewport)
    await page.screenshot({ path: join(folder, `${name}-${viewport.width}.png`) })
  }
}

/** Whether a finger at its middle would press it. */
const isInReach = (locator) =>
  locator.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect()
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2))
  })

const write = (path, content) => ({ name: 'write', args: { path, content } })

const REPLY = `See [the guide][Guide], [the parser](src/parse.ts#L3) and [^a-z].[^1][^note]

1. one

1. two

   more

1. three

[^1]: Measured.
[^note]: On *two* machines.

[guide]: https://example.com/?a&amp;b`

test('Markdown keeps its addresses, notes and numbers, and no sheet is left open unseen', async () => {
  const { page } = await openSession(await sandbox(REPLY), SMALL)
  await page.send('go')
  await expect.poll(() => page.locator('.markdown a').getAttribute('href')).toBe('https://example.com/?a&b')
  const paragraphs = await page.locator('.markdown > p').allTextContents()
  expect(paragraphs).toEqual([
    'See the guide, the parser (src/parse.ts#L3) and [^a-z].[1][note]',
    '[1] Measured.',
    '[note] On two machines.',
  ])
  const numbers = (lists) => lists.flatMap((list) => [...list.children].map((_, index) => list.start + index))
  expect(await page.locator('.markdown ol').evaluateAll(numbers)).toEqual([1, 2, 3])
  await picture(page, 'markdown')

  await page.follow('All sessions')
  await page.push('Settings')
  await page.locator('dialog').waitFor()
  await page.evaluate(() => history.back())
  await page.locator('dialog').waitFor({ state: 'detached' })
  await page.setViewportSize(DESK.viewport)
  await page.push('Settings')
  await page.setViewportSize(SMALL.viewport)
  await page.push('Close')
  await page.draft.click()
})

test('Changes lists 40 files and follows the turn, a comment follows its line, and a double tap is one', async () => {
  const source = (...names) => names.map((name) => `function ${name}() {\n  return '${name}'\n}\n`).join('')
  const lines = (...changed) =>
    Array.from({ length: 20 }, (_, n) => `${changed.includes(n) ? 'new' : 'old'} ${n}\n`).join('')
  const gates = [withResolvers(), withResolvers()]
  const box = await sandbox(
    call('read', { path: 'b.txt' }),
    {
      calls: [
        write('a.js', source('first', 'second')),
        write('b.txt', lines(1, 18)),
        ...Array.from({ length: 38 }, (_, n) => write(`src/part${n}.txt`, 'x\n')),
      ],
    },
    ...gates.map((gate) => () => gate.promise),
    () => never,
  )
  box.write({ 'b.txt': lines() })
  box.commit()
  const { page } = await openSession(box, SMALL)
  await page.send('go')
  await page.follow('Changes')
  await page.shows('40 files')
  await page.follow('Uncommitted')
  await expect.poll(() => page.locator('.file:not([open])').count()).toBe(40)
  await picture(page, 'files')
  await page.push('Unfold all')
  await page.push('Comment on added line 3')
  await page.getByLabel('Comment', { exact: true }).fill('Too short')
  await page.push('Done')

  gates[0].resolve({ calls: [write('a.js', source('added', 'first', 'second'))] })
  await page.shows('function added')
  expect(await page.locator('.line:has(+ .comment) .number').textContent()).toBe('6')
  gates[1].resolve({ calls: [write('a.js', source('added', 'second'))] })
  await page.shows('not shown here: Too short')
  expect(await page.locator('.comment').count()).toBe(0)

  await page.push('Fold all')
  await page.locator('summary', { hasText: 'b.txt' }).click()
  const send = await page.button('Send 1 comment').boundingBox()
  await page.getByRole('button', { name: 'Revert hunk' }).last().click()
  await page.shows('b.txt, hunk 2 of 2')
  expect(await page.locator('dialog .added code').allTextContents()).toEqual(['new 18'])
  await picture(page, 'revert')
  await page.button('Revert').click({ trial: true })
  await page.mouse.dblclick(send.x + send.width / 2, send.y + send.height / 2)
  await expect.poll(() => box.read('b.txt')).toBe(lines(1))
  expect(await page.button('Send 1 comment').count()).toBe(1)
})

test("a long command gets the room, the view follows, and a sub-agent's Stop and a preview are in reach", async () => {
  const command = Array.from({ length: 12 }, (_, n) => `./check${n}.sh --all --verbose`).join(' && ')
  const long = Array.from({ length: 40 }, (_, n) => `Line ${n}.`).join('\n\n')
  const gate = withResolvers()
  const box = await sandbox(
    { text: long, calls: Array.from({ length: 11 }, (_, n) => write(`f${n}.txt`, 'x')) },
    () => gate.promise,
    call('task', { prompt: 'Look around' }),
    { text: long, ...call('glob', { pattern: '*' }) },
    () => never,
    'It was stopped.',
  )
  const { page } = await openSession(box, SMALL)
  const gap = () => page.getByRole('log').evaluate((log) => log.scrollHeight - log.scrollTop - log.clientHeight)
  await page.send('go')
  await expect.poll(() => box.model.requests.length).toBe(2)
  await page.shows('f10.txt')
  await expect.poll(gap).toBeLessThan(2)
  // As a question opens, "Working…" goes and then the dock grows. Here no scroll event can come between the two.
  await page.getByRole('log').evaluate((log) => {
    log.querySelector('.working').style.display = 'none'
    log.getBoundingClientRect()
    document.querySelector('.dock').style.minHeight = '15rem'
  })
  await expect.poll(gap).toBeLessThan(2)
  gate.resolve(bash(command))
  await expect.poll(() => page.button('No').isEnabled()).toBe(true)
  await picture(page, 'command')
  expect.soft((await page.locator('.asking-about').boundingBox()).height).toBeGreaterThan(150)
  for (const name of ['Yes, once', 'No', 'Stop']) expect(await isInReach(page.button(name)), name).toBe(true)
  await expect.poll(gap).toBeLessThan(2)
  await page.push('Yes, once')

  const stop = page.getByRole('button', { name: /^Stop \w+ 1$/ })
  await expect.poll(() => isInReach(stop)).toBe(true)
  await page.locator('.agent > summary').click()
  await page.locator('.agent').getByText('Line 39.').scrollIntoViewIfNeeded()
  await picture(page, 'agent')
  expect(await isInReach(stop)).toBe(true)
  await stop.click()
  await page.shows('It was stopped.')

  await page.send('/rewind')
  await page.shows('Going there')
  await page.shows('More below')
  await picture(page, 'rewind')
  expect(await isInReach(page.button('Choose'))).toBe(true)
  await page.locator('.preview .scroller').evaluate((preview) => preview.scrollTo(0, preview.scrollHeight))
  await page.getByText('More below').waitFor({ state: 'detached' })
  expect((await page.locator('.preview').textContent()).match(/f\d+\.txt/g)).toHaveLength(11)
})

test("a job's terminal opens from its row, and has the screen's size while it is open", async () => {
  const box = await sandbox(bash('bash size.sh', { tty: true }), 'Started.')
  box.write({ 'size.sh': `trap 'stty size | tee size' WINCH\nstty size | tee before\nwhile :; do read -t 0.1; done` })
  box.config("agent.set_options { mode = 'auto' }")
  const { page } = await openSession(box, SMALL)
  await page.send('go')
  await page.push('Open its terminal')
  await page
    .locator('.job-screen')
    .getByText(/\d+ 3\d\b/)
    .waitFor()
  await picture(page, 'job')
  const spare = (screen) => [screen.scrollWidth - screen.clientWidth, screen.scrollHeight - screen.clientHeight]
  await expect.poll(() => page.locator('.job-screen').evaluate(spare)).toEqual([0, 0])
  await page.push('Close')
  await expect.poll(() => box.read('size')).toBe(box.read('before'))
})
