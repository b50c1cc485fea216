import { afterAll, describe, expect, test } from 'vitest'
import { gateway } from '../support/gateway.js'
import { call, gate, never } from '../support/model.js'
import { closeBrowser, linkTo, ONE_BROWSER, PHONE, visit } from '../support/page.js'
import { PNGS } from '../support/pictures.js'
import { sandbox } from '../support/sandbox.js'
import { openSession } from '../support/session-page.js'

afterAll(closeBrowser)

const touch = (name) => ({ name: 'bash', args: { command: `touch ${name}` } })
const focused = (page) =>
  page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent.trim())

async function tabTo(page, name) {
  for (let presses = 0; presses < 60 && !(await focused(page)).startsWith(name); presses++)
    await page.keyboard.press('Tab')
  expect(await focused(page)).toContain(name)
}

describe('what is shown', () => {
  test('a wait for the provider is counted down, and Stop ends it', ONE_BROWSER, async () => {
    const box = await sandbox({ status: 429, headers: { 'retry-after': '90' } })
    const { page } = await openSession(box)
    await page.send('go')
    await page.shows(/Waiting for lab: next try in 8\ds/)
    await page.getByRole('button', { name: 'Stop' }).click()
    await page.getByText(/Waiting for lab/).waitFor({ state: 'detached' })
    expect(box.model.requests).toHaveLength(1)
  })

  test("a model's text never becomes HTML, a script's link or a request", async () => {
    const markup = '<img src=x onerror="window.ran=1"> <script>window.ran=1</script>'
    const box = await sandbox(
      `${markup}\n\n[a](javascript:window.ran=1) ![b](http://127.0.0.1:1/x) \`<b>&amp;\` R&amp;D END`,
    )
    const { page } = await openSession(box)
    await page.send(markup)
    await page.shows(/END/)
    expect(await page.locator('.markdown').textContent()).toBe(
      `${markup}a (javascript:window.ran=1) b <b>&amp; R&D END`,
    )
    expect(await page.locator('main :is(img, script, a[href^=javascript])').count()).toBe(0)
  })

  test.each([
    ['quotes', `${'>'.repeat(3000)} deep`],
    ['lists', `${'- '.repeat(2000)}deep`],
    ['emphasis', `${'*a '.repeat(900)}deep${' b*'.repeat(900)}`],
  ])('thousands of nested %s show as text', async (_, text) => {
    const { page } = await openSession(await sandbox(`${text}\n\nEND`))
    await page.send('go')
    await page.shows(/END/)
    expect(await page.locator('.markdown').textContent()).toContain('deep')
    expect(await page.locator('.markdown :is(blockquote, li, em)').count()).toBeLessThan(100)
  })

  test('a short text that would make a huge table shows as text', async () => {
    const table = `${'|a'.repeat(110)}|\n${'|-'.repeat(110)}|\n${'|b\n'.repeat(110)}`
    const { page } = await openSession(await sandbox(`${table}\nEND`))
    await page.send('go')
    await page.shows(/END/)
    expect(await page.locator('.markdown td').count()).toBe(0)
    expect(await page.locator('.markdown').textContent()).toContain('|a|a|')
  })

  test('a long session opens at its end, reaches its start, and has a way back', async () => {
    const box = await sandbox()
    const { api, path, page } = await openSession(box, PHONE)
    for (let n = 1; n <= 60; n++) await api.turn(path, `question ${n}.`)
    await page.reload()
    await page.shows('question 60.')
    expect((await page.transcript()).length).toBeLessThan(100)
    const log = page.getByRole('log')
    await expect
      .poll(() => log.evaluate((box) => Object.assign(box, { scrollTop: 0 }).textContent.startsWith('question 1.')))
      .toBe(true)
    await api.turn(path, 'while reading')
    await page.shows('while reading')
    expect(await log.evaluate((box) => box.scrollTop)).toBe(0)
    await page.push('Go to the end')
    await expect.poll(() => log.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight)).toBeLessThan(2)
  })

  test("a sub-agent's edits show in its row, and it can be stopped alone", ONE_BROWSER, async () => {
    const box = await sandbox(
      call('task', { prompt: 'Write the notes' }),
      call('write', { path: 'notes.md', content: 'by the agent' }),
      () => never,
      'It was stopped.',
    )
    const { page } = await openSession(box)
    await page.send('delegate')
    await page.locator('.agent > summary').click()
    await page.locator('.agent .added').getByText('by the agent').waitFor()
    await page.getByRole('button', { name: /^Stop \w+ 1$/ }).click()
    await page.shows('It was stopped.')
  })

  test('what a plugin draws shows as text, and its window takes keys', async () => {
    const box = await sandbox(call('glob', { pattern: '*' }), 'Done.')
    box.config(`agent.ui.set_widget('w', { { { '<b>build</b> ' }, { 'passing', 'success' } } })
      agent.set_renderer('glob', function(call) return call.result and { 'drawn by Lua' } end)
      agent.add_command { name = 'go', run = function()
        local keys = { d = { description = 'Delete', run = function(line, window) window:close(line) end } }
        print('line ' .. agent.ui.open { title = 'Notes', lines = { 'first', 'second', 'third' }, keys = keys }:wait())
      end }`)
    const { page } = await openSession(box)
    await page.send('hi')
    await page.shows('drawn by Lua')
    await page.send('/go')
    await page.card('Notes').waitFor()
    await page.reload()
    await page.shows('<b>build</b> passing')
    await page.getByRole('option', { name: 'third' }).click()
    await page.push('Delete d')
    await page.shows('line 3')
    await page.send('/go')
    await expect.poll(() => focused(page)).toBe('Notes')
    for (const key of ['ArrowDown', 'd']) await page.keyboard.press(key)
    await page.shows('line 2')
  })
})

describe('writing', () => {
  test('Send steers the turn, and Queue waits for its end', ONE_BROWSER, async () => {
    const held = gate()
    const box = await sandbox({ ...call('glob', { pattern: '*' }), until: held.until }, 'First.', 'Second.')
    const { page } = await openSession(box)
    await page.send('start')
    await expect.poll(() => box.model.requests.length).toBe(1)
    await page.send('afterwards', 'Queue')
    await page.send('also this')
    await expect
      .poll(() => page.locator('.queue li').allTextContents())
      .toEqual(['Queuedafterwards', 'Steeringalso this'])
    held.open()
    await page.shows('Second.')
    expect(box.model.requests.map(({ said }) => said.at(-1))).toEqual(['start', 'also this', 'afterwards'])
  })

  test('a double tap on Queue stops nothing', async () => {
    const box = await sandbox(() => never)
    const { api, path, page } = await openSession(box, PHONE)
    await page.send('start')
    await page.draft.fill('next')
    await page.button('Queue').dblclick({ delay: 100 })
    await page.shows('Queued')
    expect((await api.get(path)).body.status).toBe('running')
  })

  test("a tab's copy of a draft goes when the draft is sent, and a closed tab's draft stays", async () => {
    const { api, path, page } = await openSession(await sandbox())
    const newTab = () => visit(linkTo(api.url, path), page.context())
    await page.draft.fill('do this once')
    const copy = await newTab()
    expect(await copy.draft.inputValue()).toBe('do this once')
    await page.push('Send')
    await expect.poll(() => copy.draft.inputValue()).toBe('')
    await copy.draft.fill('left behind')
    await page.draft.fill('sent')
    await copy.goto('about:blank')
    await page.push('Send')
    expect(await (await newTab()).draft.inputValue()).toBe('left behind')
  })

  test('commands and files complete, and a long draft makes the box grow', async () => {
    const box = await sandbox()
    box.write({ 'src/importer.ts': 'the source' })
    const { page } = await openSession(box)
    await page.draft.pressSequentially('/rewi')
    await page.getByRole('option', { name: /^\/rewind/ }).click()
    expect(await page.draft.inputValue()).toMatch(/^\/rewind ?$/)
    await page.draft.fill('read @impo')
    await page.getByRole('option', { name: 'src/importer.ts' }).waitFor()
    await page.keyboard.press('Enter')
    expect(await page.draft.inputValue()).toBe('read @src/importer.ts ')
    await page.keyboard.press('Enter')
    await page.shows('Done.')
    expect(box.model.last.said[0]).toContain('the source')
    await page.draft.fill('word '.repeat(200))
    expect((await page.draft.boundingBox()).height).toBeGreaterThan(150)
  })

  test('an image goes with the message, and a file that is none is named', async () => {
    const box = await sandbox()
    const { page } = await openSession(box)
    const attach = (name) => page.locator('input[type=file]').setInputFiles(box.path(name))
    box.write({ 'broken.png': 'not a picture', 'dot.png': PNGS[0] })
    await attach('broken.png')
    await page.shows('broken.png is not an image')
    await attach('dot.png')
    await page.getByAltText('Attachment 1').waitFor()
    await page.send('look')
    await page.shows('Done.')
    expect(box.model.last.raw).toContain(`data:image/png;base64,${PNGS[0].toString('base64')}`)
    expect(await page.getByRole('log').getByAltText('Attachment 1').count()).toBe(1)
  })

  test('the mode and the model are chosen from lists', ONE_BROWSER, async () => {
    const box = await sandbox()
    box.config('', { facts: "}, { id = 'other'" })
    const { api, path, page } = await openSession(box, PHONE)
    await page.getByTitle('Change the mode', { exact: true }).click()
    await page.getByRole('option', { name: /^read-only/ }).click()
    await page.button('read-only').waitFor()
    await page.getByTitle('Change the model').click()
    await page.getByRole('option', { name: /lab\/other/ }).click()
    await page.button('other').waitFor()
    expect((await api.get(path)).body).toMatchObject({ mode: 'read-only', model: 'lab/other' })
  })

  test('the menu has a button for each action that declares one, and a failure is shown', ONE_BROWSER, async () => {
    const box = await sandbox(() => never)
    const { page } = await openSession(box)
    const choose = (name) => page.push('Session details').then(() => page.push(name))
    await choose('Undo the last turn or revert')
    await page.getByRole('alert').getByText('There is nothing to undo.').waitFor()

    await page.send('start')
    await page.button('Stop').waitFor()
    await choose('Plan first')
    await page.getByLabel('Waiting input').getByText('/plan').waitFor()
    await page.push('Take back')
    await page.getByLabel('Waiting input').waitFor({ state: 'detached' })
    await choose('Compact')
    await page.getByLabel('Waiting input').getByText('compact').waitFor()
    await page.push('Session details')
    expect(await page.button('Compact').isDisabled()).toBe(true)
    await page.push('Close')
    await page.push('Stop')
    await page.shows('dropped from the queue')
    expect(await page.draft.inputValue()).toBe('')

    const actions = [{ name: 'fork', doc: 'Copies it.', button: 'Make a copy' }]
    await page.route('**/v1/actions', (route) => route.fulfill({ json: { actions } }))
    await choose('Make a copy')
    await page.shows('Forked as session')
  })

  test("drafts and a dialog's answer are kept for each session, through Back and a reload", async () => {
    const box = await sandbox()
    box.config(
      `agent.add_command { name = 'ask', run = function() print('got ' .. agent.ui.input('Which name?')) end }`,
    )
    const { api, page } = await openSession(box)
    await page.send('/ask')
    await expect.poll(() => focused(page)).toBe('Answer')
    await page.keyboard.type('one')
    await page.keyboard.press('Shift+Enter')
    await page.keyboard.type('two')
    await page.draft.fill('for the first')
    await page.goto(linkTo(api.url, await api.create()))
    await expect.poll(() => page.draft.inputValue()).toBe('')
    await page.draft.fill('for the second')
    await page.reload()
    expect(await page.draft.inputValue()).toBe('for the second')
    await page.evaluate(() => history.back())
    await expect.poll(() => page.draft.inputValue()).toBe('for the first')
    await page.push('OK')
    await page.shows('got one\ntwo')
  })

  test('Stop in one tab hands queued text back to the tab that wrote it, once', ONE_BROWSER, async () => {
    const box = await sandbox(() => never)
    const { api, path, page: first } = await openSession(box)
    const second = await visit(linkTo(api.url, path), first.context())
    await first.send('start')
    await second.send('from the second', 'Queue')
    await first.shows('from the second')
    await first.push('Stop')
    await expect.poll(() => second.draft.inputValue()).toBe('from the second')
    await first.shows('Stopped.')
    for (const page of [first, second]) await page.reload().then(() => page.isLinked('connected'))
    expect([await first.draft.inputValue(), await second.draft.inputValue()]).toEqual(['', 'from the second'])
  })

  test('text that is handed back to a closed tab goes to the next one, even after a restart', async () => {
    const box = await sandbox(() => never)
    const { api, path, page } = await openSession(box)
    await page.send('start')
    await page.send('not lost', 'Queue')
    await page.shows('Queued')
    await page.close()
    await api.post(`${path}/stop`)
    api.child.kill()
    await api.done
    await gateway(box, ['--port', api.port])
    const next = await visit(linkTo(api.url, path), page.context())
    await expect.poll(() => next.draft.inputValue()).toBe('not lost')
  })

  test('after a failure the queue waits, and both outlast a reload', ONE_BROWSER, async () => {
    const held = gate()
    const box = await sandbox(() => held.until.then(() => ({ status: 400 })))
    const { page } = await openSession(box)
    await page.send('start')
    await page.send('next', 'Queue')
    await page.shows('Queued')
    held.open()
    await page.shows('Held')
    await page.reload()
    await page.getByRole('log').getByText('Scripted failure').waitFor()
    await page.card('Needs you').getByText('Scripted failure').waitFor()
    expect(box.model.requests).toHaveLength(1)
    await page.push('Send now')
    await page.shows('Done.')
  })
})

describe('questions', () => {
  test('a double tap answers only the first of two approvals', async () => {
    const box = await sandbox({ calls: [touch('a'), touch('b')] })
    const { page } = await openSession(box, PHONE)
    await page.send('go')
    await expect.poll(() => page.button('Yes, once').isEnabled()).toBe(true)
    // The second tap comes as soon as there is a button for it, and by a way that no style can block.
    await page.evaluate(() => {
      const yes = () => document.querySelector('.approval button')
      new MutationObserver((_, observer) => {
        if (!document.querySelector('.asked')?.textContent.includes('touch b')) return
        observer.disconnect()
        yes().click()
      }).observe(document.body, { childList: true, subtree: true })
      yes().click()
    })
    await page.locator('.asked').getByText('touch b').waitFor()
    await page.getByLabel('Or say why not').fill('not b')
    await page.push('Refuse')
    await page.shows('Done.')
    expect([box.exists('a'), box.exists('b')]).toEqual([true, false])
    expect(box.model.last.results[1]).toContain('not b')
  })

  test('a command says that it goes on out of sight, and every rule shows', ONE_BROWSER, async () => {
    const box = await sandbox(call('bash', { command: `touch a${'\n'.repeat(40)}rm -rf docs` }))
    const { page } = await openSession(box, PHONE)
    await page.send('go')
    await page.shows('More below')
    const rules = page.locator('.rules summary')
    expect(await rules.textContent()).toContain('rm -rf docs')
    expect(await rules.evaluate((box) => box.scrollHeight - box.clientHeight + box.scrollWidth - box.clientWidth)).toBe(
      0,
    )
    await page.locator('.asking-about .scroller').evaluate((box) => box.scrollTo(0, 1e6))
    await page.getByText('More below').waitFor({ state: 'hidden' })
  })

  test('a lasting yes adds the rule as it was edited', ONE_BROWSER, async () => {
    const box = await sandbox({ calls: [touch('a')] }, call('bash', { command: 'mkdir b' }))
    const { page } = await openSession(box)
    await page.send('go')
    await page.getByText('A lasting yes allows').click()
    await page.getByLabel('Rule 1').fill('bash:mkdir *')
    await page.push('Yes, for this session')
    await page.shows('Done.')
    expect(box.exists('b')).toBe(true)
  })

  test('a long list starts on its initial choice, is searched, and may take several', async () => {
    const box = await sandbox()
    box.config(`local items = {} for n = 1, 900 do items[n] = 'item ' .. n end
      agent.add_command { name = 'one', run = function() print('chose ' .. agent.ui.select('Which?', items, 'item 700')) end }
      agent.add_command { name = 'many', run = function()
        print('chose ' .. table.concat(agent.ui.pick { title = 'Which ones?', items = { 'x', 'y', 'z' }, multi = true }, '+'))
      end }`)
    const { page } = await openSession(box)
    for (const [typed, chosen] of [
      ['', 'item 700'],
      ['m 345', 'item 345'],
    ]) {
      await page.send('/one')
      await expect.poll(() => focused(page)).toBe('Search the options')
      await page.keyboard.type(typed)
      await page.keyboard.press('Enter')
      await page.shows(`chose ${chosen}`)
    }
    await page.send('/many')
    for (const name of ['z', 'x']) await page.getByRole('option', { name, exact: true }).click()
    await page.push('Choose 2')
    await page.shows('chose x+z')
  })

  test('a plan is accepted, and its turn is rewound', ONE_BROWSER, async () => {
    const box = await sandbox(
      '## Plan\n\n1. Write the notes.',
      call('write', { path: 'notes.md', content: 'n' }),
      'Written.',
    )
    box.model.mayRewrite('undo')
    const { page } = await openSession(box, PHONE)
    await page.send('/plan the notes')
    await page.getByRole('button', { name: /^Accept it/ }).click()
    await page.shows('Written.')
    expect(box.exists('notes.md')).toBe(true)
    await page.send('/rewind')
    await page.locator('.preview').getByText('notes.md').waitFor()
    await page.push('Choose')
    await page.push('The conversation and the files')
    await page.shows('/redo reverses this')
    expect(box.exists('notes.md')).toBe(false)
    expect(await page.transcript()).not.toContain('Written.')
    await expect.poll(() => page.draft.inputValue()).not.toBe('')
  })

  test(
    "an earlier turn's files are undone from the list of turns, and the conversation stays",
    ONE_BROWSER,
    async () => {
      const box = await sandbox(
        ...['one', 'two'].flatMap((path) => [call('write', { path, content: '' }), `Wrote ${path}.`]),
      )
      const { page } = await openSession(box, PHONE)
      for (const name of ['one', 'two']) {
        await page.send(`write ${name}`)
        await page.shows(`Wrote ${name}.`)
      }
      await page.send('/rewind')
      await page.getByRole('option', { name: /write one/ }).click()
      await page.push('Choose')
      await page.push("Undo only this turn's files, and keep the later turns")
      await page.shows('Took back the files of "write one"')
      expect([box.exists('one'), box.exists('two')]).toEqual([false, true])
      expect(await page.transcript()).toContain('Wrote one.')
    },
  )

  test(
    'a goal is paused, resumed and cancelled from its details, which then drop the blocker',
    ONE_BROWSER,
    async () => {
      const held = gate()
      const box = await sandbox({ ...call('glob', { pattern: '*' }), until: held.until })
      box.model.otherwise = call('update_goal', { status: 'blocked', blocker: 'No database.' })
      const { page } = await openSession(box, PHONE)
      await page.send('/goal Migrate it')
      await page.push('Goal: active')
      await page.push('Pause the goal')
      await page.shows('/goal --pause')
      held.open()
      await page.push('Goal: paused')
      await page.push('Resume the goal')
      await page.push('Goal: blocked')
      await page.getByRole('dialog').getByText('No database.').waitFor()
      await page.push('Cancel the goal')
      await page.push('Goal: cancelled')
      expect(await page.getByRole('dialog').textContent()).not.toContain('No database.')
    },
  )
})

describe('the changes', () => {
  const lines = (...changed) =>
    Array.from({ length: 30 }, (_, n) => (changed.includes(n + 1) ? `new ${n + 1}\n` : `old ${n + 1}\n`)).join('')

  async function withChanges(where) {
    const box = await sandbox(
      call('read', { path: 'a.txt' }),
      call('write', { path: 'a.txt', content: lines(2, 28) }),
      'Changed.',
    )
    box.write({ 'a.txt': lines() })
    box.commit()
    const { page } = await openSession(box, where)
    await page.send('change it')
    await page.shows('Changed.')
    return { box, page }
  }

  test('/diff opens them; a hunk is reverted, and comments outlast a reload and go to the model', async () => {
    const { box, page } = await withChanges(PHONE)
    await page.send('/diff')
    await page.push('Comment on added line 28')
    await page.getByLabel('Comment', { exact: true }).fill('/why this?')
    await page.reload()
    await page.push('Revert hunk')
    await page.push('Revert')
    await expect.poll(() => box.read('a.txt')).toBe(lines(28))
    await page.button('/why this?').waitFor()
    await page.push('Send 1 comment')
    await page.shows('Done.')
    expect(box.model.last.said.at(-1)).toBe('My comments on the changes:\n\na.txt:28\n> new 28\n/why this?')
  })

  test('a comment on a change that is gone can still be read and removed', async () => {
    const { page } = await withChanges()
    await page.follow('Changes')
    await page.push('Comment on added line 2')
    await page.getByLabel('Comment', { exact: true }).fill('orphan')
    await page.push('Revert file')
    await page.push('Revert')
    await page.shows('not shown here: orphan')
    await page.push('Remove this comment')
    await page.button('Send 1 comment').waitFor({ state: 'hidden' })
  })

  test('a revert of a file that has changed since is refused', ONE_BROWSER, async () => {
    const { box, page } = await withChanges()
    await page.follow('Changes')
    await page.follow('Uncommitted')
    await page.push('Revert file')
    box.write({ 'a.txt': lines(2, 15, 28) })
    await page.push('Revert')
    await page.shows('has changed since it was shown')
    await page.shows('new 15')
    expect(box.read('a.txt')).toBe(lines(2, 15, 28))
  })

  test('an approval and a comment need only the keyboard', async () => {
    const { box, page } = await withChanges()
    box.model.reply({ calls: [touch('b')] }, 'Touched.')
    await page.reload()
    await tabTo(page, 'Message')
    await page.keyboard.type('touch it\n')
    await expect.poll(() => page.button('Yes, once').isEnabled()).toBe(true)
    for (let presses = 0; presses < 9 && (await focused(page)) !== 'Yes, once'; presses++)
      await page.keyboard.press('Shift+Tab')
    await page.keyboard.press('Enter')
    await page.shows('Touched.')
    await expect.poll(() => focused(page)).toBe('Message')
    await page.keyboard.type('/diff\n')
    await page.shows('Hunk 1')
    await tabTo(page, 'Comment on context line 1')
    for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key)
    await expect.poll(() => focused(page)).toBe('Comment')
    await page.keyboard.type('why?\n')
    await expect.poll(() => focused(page)).toBe('Comment on added line 2')
    await tabTo(page, 'Send 1 comment')
    await page.keyboard.press('Enter')
    await expect.poll(() => box.model.last.said.at(-1)).toContain('a.txt:2\n> new 2\nwhy?')
  })
})

test('a command that is refused is back in the message box', ONE_BROWSER, async () => {
  const { page } = await openSession(await sandbox())
  const text = '/goal --budget 10kk -- a long objective'
  await page.send(text)
  await page.locator('.notice.style-error').waitFor()
  await expect.poll(() => page.locator('textarea').inputValue()).toBe(text)
})
