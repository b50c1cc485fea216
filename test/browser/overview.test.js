import { afterAll, describe, expect, test } from 'vitest'
import { gateway } from '../support/gateway.js'
import { call, never } from '../support/model.js'
import { closeBrowser, linkTo, ONE_BROWSER, PHONE, visit } from '../support/page.js'
import { sandbox } from '../support/sandbox.js'
import { TOKEN } from '../support/serve.js'
import { openSession } from '../support/session-page.js'
import { openChat } from '../support/terminal.js'

afterAll(closeBrowser)

const titles = (page) => page.locator('.entry b').allTextContents()

describe('the list', () => {
  test(
    'one waiting session among 80 comes first, with a count in the title, until it is answered',
    ONE_BROWSER,
    async () => {
      const box = await sandbox(call('bash', { command: 'touch a' }))
      const api = await gateway(box)
      const path = await api.create()
      await api.post(`${path}/turns`, { text: 'the oldest' })
      const { question } = await (await api.subscribe(path, '0')).sees({ type: 'question' })
      for (let n = 1; n < 80; n++) await api.create()
      const page = await visit(linkTo(api.url), PHONE)
      await page.card('Needs you').getByText('Run this command?').waitFor()
      expect((await titles(page))[0]).toBe('the oldest')
      await expect.poll(() => page.title()).toBe('(1) Rille')
      await expect
        .poll(() =>
          page
            .locator('nav > .scroller')
            .evaluate((box) => Object.assign(box, { scrollTop: 1e6 }).querySelectorAll('li').length),
        )
        .toBe(80)
      await api.post(`${path}/answers`, { id: question.id, value: 'no' })
      await expect.poll(() => page.title()).toBe('Rille')
    },
  )

  test('a failed session that has closed needs you, on the board too, until it is removed', ONE_BROWSER, async () => {
    const box = await sandbox({ status: 400 }, { text: ['Hm', '.', '.', '.'], until: never })
    await box.ask('the failed one')
    const api = await gateway(box)
    const [path, other] = [await api.create(), await api.create()]
    await api.post(`${other}/turns`, { text: 'the busy one' })
    const page = await visit(linkTo(api.url, path))
    await page.card('Needs you').getByText('Scripted failure').waitFor()
    await page.send('/board')
    const rows = page.card('Board ·').getByRole('option')
    await rows.filter({ hasText: /working.*the busy one/ }).waitFor()
    await rows.filter({ hasText: 'the failed one' }).click()
    await page.push('Details of the failed one')
    await page.push('Remove from “Needs you”')
    await page.getByRole('region', { name: 'Needs you', exact: true }).waitFor({ state: 'detached' })
    await expect.poll(() => rows.first().textContent()).not.toContain('the failed one')
    expect(await page.card('Board ·').getByRole('option', { selected: true }).textContent()).toContain('the failed one')
  })

  test('a session is found by what was said, renamed and deleted', async () => {
    const box = await sandbox('It is a gearbox.')
    for (const prompt of ['first', 'second']) await box.ask(prompt)
    const page = await visit(linkTo((await gateway(box)).url))
    await page.shows('second')
    await page.getByLabel('Search sessions').fill('GEARBOX')
    await page.locator('.excerpt').getByText('It is a gearbox.').waitFor()
    expect(await titles(page)).toEqual(['first'])
    await page.getByLabel('Search sessions').fill('')
    await page.push('Details of first')
    await page.getByLabel('Title').fill('Gears')
    await page.push('Rename')
    await page.follow('second')
    await page.push('Session details')
    await page.push('Delete…')
    await page.push('Delete for good')
    await expect.poll(() => titles(page)).toEqual(['Gears'])
    await page.shows('Choose a session')
    expect((await box.json('sessions')).map(({ title }) => title)).toEqual(['Gears'])
  })

  test('a double click starts one session, a worktree shows as such, and a wrong directory is named', async () => {
    const box = await sandbox()
    box.commit()
    const api = await gateway(box)
    const page = await visit(linkTo(api.url))
    await page.button('New session').dblclick()
    await page.getByLabel('Directory').fill('/no/such/place')
    await page.push('Start')
    await page.shows('There is no such directory.')
    await page.getByLabel('Directory').fill('')
    await page.button('Start').dblclick()
    await page.isLinked('connected')
    await page.push('New session')
    await page.getByLabel('Work in a fresh worktree').check()
    await page.getByLabel('Name of its branch').fill('try-it')
    await page.push('Start')
    await page.locator('.top').getByText('try-it').first().waitFor()
    await expect
      .poll(() => page.locator('.entry .facts-line').allTextContents())
      .toEqual([expect.stringMatching(/try-it$/), 'widgetsmain'])
    await page.send('/new')
    await expect
      .poll(async () => (await api.get('/v1/sessions')).body.sessions.map(({ branch }) => branch))
      .toEqual(['try-it', 'try-it', 'main'])
  })

  test('an unknown session, and one that is deleted while it is shown, get a plain sentence', ONE_BROWSER, async () => {
    const { api, path, page } = await openSession(await sandbox())
    await page.locator('.entry').waitFor()
    await api.send(path, { method: 'DELETE' })
    await page.shows('There is no such session. It may have been deleted.')
    const other = await visit(linkTo(api.url, 'nonsense'))
    await other.shows('There is no such session.')
  })
})

describe("a terminal's session", () => {
  test(
    'waits in the list, is watched, is driven after /companion, and offers the next after /new',
    ONE_BROWSER,
    async () => {
      const box = await sandbox(call('bash', { command: 'touch a' }), 'Touched.', () => never)
      const api = await gateway(box)
      const page = await visit(linkTo(api.url))
      await page.shows('No sessions yet.')
      const chat = await openChat(box)
      chat.send('from the desk')
      await page.card('Needs you').getByText('terminal').click()
      await page.shows('You can only watch this session')
      await page.locator('.asked').getByText('touch a').waitFor()
      expect(await page.button('Yes, once').count()).toBe(0)
      chat.choose(1)
      await page.shows('Touched.')
      await chat.settlesOn('Touched.')

      chat.send('/companion')
      await chat.shows('The Companion is at')
      await page.send('from the phone')
      await chat.shows('from the phone')
      await page.send('and then this', 'Queue')
      await chat.shows('and then this')
      chat.type('\x1b')
      await expect.poll(() => page.draft.inputValue()).toBe('and then this')
      expect(chat.draft).not.toContain('and then this')

      chat.send('/new')
      await page.follow('Follow it')
      await page.shows('Ask for something')
      await page.send('in the new one')
      await chat.settlesOn('Done.')
      expect(box.model.last.said).toEqual(['in the new one'])

      const original = page.url()
      await page.send('/fork')
      await expect.poll(() => page.url()).not.toBe(original)
      await page.shows('in the new one')
    },
  )
})

describe('signing in', () => {
  test('a wrong token gets a reason, the whole link is taken, and an old link signs nobody out', async () => {
    const api = await gateway(await sandbox())
    const page = await visit(`${api.url}/#token=wrong`)
    await page.shows('That token was refused.')
    for (const [text, reason] of [
      ['it’s', 'That is not a token'],
      ['wrong', 'was refused'],
      ['жук', 'That is not a token'],
    ]) {
      await page.getByLabel('Link or token').fill(text)
      await page.push('Connect')
      await page.shows(reason)
    }
    await page.getByLabel('Link or token').fill(` ${linkTo(api.url)} `)
    await page.push('Connect')
    await page.shows('No sessions yet.')
    const old = await visit(`${api.url}/#token=old`, page.context())
    await old.shows('That link is out of date.')
    await old.shows('No sessions yet.')
    expect(old.url()).not.toContain('token')
  })

  test("the first release's stored token still signs in", async () => {
    const page = await visit((await gateway(await sandbox())).url)
    await page.evaluate((token) => localStorage.setItem('rille-token', token), TOKEN)
    await page.reload()
    await page.shows('No sessions yet.')
  })

  test('signing out leaves no token and no draft, in any tab', async () => {
    const { api, path, page } = await openSession(await sandbox())
    const other = await visit(linkTo(api.url, path), page.context())
    await other.draft.fill('private words')
    await page.push('Settings')
    await page.push('Sign out')
    for (const tab of [page, other]) {
      await tab.getByLabel('Link or token').waitFor()
      expect(await tab.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toMatch(/private|token/)
    }
  })
})
