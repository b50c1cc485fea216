import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { bash } from '../support/model.js'
import { closeBrowser, PHONE } from '../support/page.js'
import { sandbox } from '../support/sandbox.js'
import { openSession } from '../support/session-page.js'

afterAll(closeBrowser)

const SCRIPT = `echo '<img src=x> Sign in'
read -p 'Name: ' name
read -s -p 'Password: ' password
printf '%s %s' "$name" "$password" > got
echo; echo Welcome; sleep 600`

test("a phone types into a job's terminal in order, and keeps no password", async () => {
  const box = await sandbox(bash('bash ask.sh', { tty: true }), 'Over to you.')
  box.write({ 'ask.sh': SCRIPT })
  box.config("agent.set_options { mode = 'auto' }")
  const { api, path, page } = await openSession(box, PHONE)
  await page.send('go')
  await page.shows('Over to you.')
  await page.push('Session details')
  await page.push('Terminal of job 1: bash ask.sh')
  const screen = page.locator('.job-screen')
  await screen.getByText('<img src=x> Sign in').waitFor()

  // A read that fails leaves the screen as it was.
  await new Promise((resolve) => page.route('**/get_job_screen', (route) => route.abort().then(resolve), { times: 1 }))

  // The first keys are held up, so that the later ones could overtake them.
  let release
  const held = new Promise((resolve) => (release = resolve))
  await page.route('**/write_job', (route) => held.then(() => route.continue()), { times: 1 })
  const field = page.getByLabel('Input', { exact: true })
  await field.fill('Adx')
  await page.push('Type')
  await page.push('backspace')
  await field.fill('a')
  await page.push('Enter')
  release()

  const secret = page.locator('.job-keys input[type=password]')
  await secret.fill('hunter2')
  const { RILLE_SCREENSHOTS } = process.env
  if (RILLE_SCREENSHOTS) await page.screenshot({ path: join(RILLE_SCREENSHOTS, 'job-phone.png') })
  const stored = () => page.evaluate(() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }]))
  expect(await stored()).not.toContain('hunter2')
  await secret.press('Enter')
  await screen.getByText('Welcome').waitFor()
  expect(readFileSync(box.path('got'), 'utf8')).toBe('Ada hunter2')
  expect(`${await stored()} ${await screen.textContent()}`).not.toContain('hunter2')

  const columns = async () => (await api.post(`${path}/actions/get_job_screen`, { id: '1' })).body.result.columns
  expect(await columns()).toBeLessThan(60)
  await page.reload()
  await expect.poll(columns).toBeGreaterThan(60)
  await page.push('Session details')
  await page.push('Terminal of job 1: bash ask.sh')
  await screen.getByText('Welcome').waitFor()
  await page.push('Ctrl+C')
  await page.shows('The job has ended.')
})
