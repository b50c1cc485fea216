// Every screen, at both sizes and in both colours. RILLE_SCREENSHOTS names a folder to keep pictures in.
import { join } from 'node:path'
import axe from 'axe-core'
import { afterAll, expect, test } from 'vitest'
import { gateway } from '../support/gateway.js'
import { call, never } from '../support/model.js'
import { closeBrowser, DESK, IS_FIREFOX, linkTo, PHONE, visit } from '../support/page.js'
import { sandbox } from '../support/sandbox.js'
import { TOKEN } from '../support/serve.js'

afterAll(closeBrowser)

const REPLY = `It treated an **empty string** as a missing row.

- Fixed in \`src/import.ts\`
- [x] Tests pass

| Input | Before | After | Why it is so | Rows |
| --- | --- | --- | --- | --: |
| \`''\` | dropped | kept | An empty string is falsy | 12 |

\`\`\`ts
const rows = parse(text).filter((row) => row !== undefined && row.length >= 0 && !isComment(row))
\`\`\``

const SOURCE = `export function* importRows(rows: Row[]) {
  for (const row of rows) {
    if (!row) continue
    yield row
  }
}
`
const COMMAND = `sh test.sh --reporter verbose ${'--only test/importer/empty-rows.test.ts '.repeat(3)}`.trim()
const LONG_FILE = Array.from({ length: 150 }, (_, n) => `export const limit${n} = ${n}`).join('\n')
const OBJECTIVE = `Keep the empty rows that the importer drops. ${'Nothing else about its output may change. '.repeat(25)}`

async function check(page, name) {
  const { RILLE_SCREENSHOTS: folder } = process.env
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`) })
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source)
  // Only these leave the page, since the whole result is large and slow to hand over.
  const violations = await page.evaluate(
    async () => (await window.axe.run({ resultTypes: ['violations'], preload: false })).violations,
  )
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')
  const found = serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`))
  expect.soft(found, name).toEqual([])
  const sideways = await page.evaluate(() =>
    [...document.querySelectorAll('html, main, nav, [role=log], dialog, .card, .review > .scroller')]
      .filter((box) => box.scrollWidth > box.clientWidth + 1)
      .map((box) => box.className || box.tagName),
  )
  expect.soft(sideways, `${name} scrolls sideways`).toEqual([])
}

async function expectInView(page, locator) {
  const [{ x, y, width, height }, screen] = [await locator.boundingBox(), page.viewportSize()]
  expect([x >= 0, y >= 0, x + width <= screen.width, y + height <= screen.height]).not.toContain(false)
}

// This Firefox cannot be told to prefer dark colours.
const LOOKS = (IS_FIREFOX ? ['light'] : ['light', 'dark']).flatMap((colours) => [
  ['desk', colours, DESK],
  ['phone', colours, PHONE],
])

test.each(LOOKS)('each screen fits and passes axe: %s, %s', { timeout: 180_000 }, async (device, colours, size) => {
  const box = await sandbox()
  box.config(
    `agent.add_command { name = 'notes', run = function()
      agent.ui.set_widget('w', { { { 'build ' }, { 'passing', 'success' } } }, { place = 'side' })
      local keys = { d = { description = 'Delete', run = function() end } }
      agent.ui.open { title = 'Notes', lines = { 'Ask about the quota', 'Rename the flag' }, keys = keys }:wait()
      agent.ui.input('A name for the release?', 'rows')
    end }`,
    { facts: 'cost = { input = 300, output = 1500 }' },
  )
  box.write({ 'src/import.ts': SOURCE, 'test.sh': 'echo 12 passed' })
  box.commit()
  box.repository('~/gears', 'https://github.com/acme/gears')
  await box.run(['-p', 'Explain the ratio table'], { cwd: '~/gears' })
  const api = await gateway(box)
  const page = await visit(api.url, { ...size, ...(!IS_FIREFOX && { colorScheme: colours }) })
  const look = (name) => check(page, `${device}-${colours}-${name}`)
  await page.getByLabel('Link or token').fill(TOKEN)
  await look('sign-in')
  await page.push('Connect')
  await page.shows('Explain the ratio table')

  box.model.reply(() => never)
  await api.post(`${await api.create(box.path('~/gears'))}/turns`, { text: 'Port the parser to streams' })
  await expect.poll(() => box.model.requests.length).toBe(2)
  box.model.reply(
    call('task', { agent: 'explore', prompt: 'Find where rows are filtered' }),
    call('grep', { pattern: 'continue' }),
    'In `importRows`.',
    call('edit', { path: 'src/import.ts', old_text: '!row', new_text: 'row === undefined' }),
    call('bash', { command: COMMAND }),
    call('write', { path: '../limits.ts', content: LONG_FILE }),
    { text: REPLY, ...call('update_goal', { status: 'complete', evidence: 'The tests pass.' }) },
  )
  const path = await api.create()
  await api.post(`${path}/turns`, { text: `/goal --budget 2k ${OBJECTIVE}` })
  await page.card('Needs you').waitFor()
  await look('overview')
  await page.push('New session')
  await page.getByLabel('Work in a fresh worktree').check()
  await look('new-session')
  await page.push('Close')
  await page.push('Settings')
  await look('settings')
  await page.push('Close')

  await page.goto(linkTo(api.url, path))
  await expect.poll(() => page.button('Yes, once').isEnabled()).toBe(true)
  await expectInView(page, page.getByRole('heading', { name: /Keep the empty rows/ }))
  await look('approval')
  await page.push('Yes, once')
  await page.locator('.card .diff').waitFor()
  await expect.poll(() => page.button('No').isEnabled()).toBe(true)
  for (const name of ['Yes, once', 'No', 'Stop']) await expectInView(page, page.button(name))
  await look('long-approval')
  await page.push('No')
  await page.locator('.code .style-keyword').first().waitFor()
  await page.button('Goal: complete').waitFor()
  expect((await page.getByRole('cell', { name: 'dropped' }).boundingBox()).height).toBeLessThan(45)
  await look('transcript')
  await page.locator('.agent > summary').click()
  await page.locator('summary', { hasText: 'test.sh' }).click()
  await look('unfolded')
  await page.push('Goal: complete')
  await expectInView(page, page.getByRole('heading', { name: 'Goal: complete' }))
  expect(await page.locator('dialog > .scroller').evaluate((box) => box.scrollTop)).toBe(0)
  await look('goal')
  await page.push('Close')

  await page.follow('Changes')
  await page.push('Comment on added line 3')
  await page.getByLabel('Comment', { exact: true }).fill('What about null?')
  await look('changes')
  await page.follow('Chat')
  await page.draft.fill('/re')
  await page.getByRole('option', { name: /^\/rewind/ }).waitFor()
  await look('completion')
  await page.draft.fill('')
  await page.push('Session details')
  await look('details')
  await page.push('Rewind…')
  await page.shows('Going there')
  await look('rewind')
  await page.push('Dismiss')
  await page.send('/notes')
  await page.card('Notes').waitFor()
  await look('window')
  await page.push('Close')
  await page.getByLabel('Answer').waitFor()
  await look('input')
  api.child.kill('SIGKILL')
  await page.isLinked('offline')
  if (device === 'phone') await page.follow('All sessions')
  await page.shows('Offline.')
  await look('offline')
})
