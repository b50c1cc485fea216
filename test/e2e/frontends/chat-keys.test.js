import { expect, test } from 'vitest'
import { bash, never } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'
import { editWithVim } from '../../support/vim.js'
import cases from './vim-cases.json'

const { ctrl, enter } = KEYS
const expectDraft = (chat, text) => expect.poll(() => chat.draft).toBe(text)

async function chatWith(lua, ...replies) {
  const box = await sandbox(...replies)
  box.config(lua)
  return [await openChat(box), box]
}

test('rille.vim gives what Vim 9.0 gave', async () => {
  const results = await editWithVim(cases)
  expect(cases.map(([draft, keys], at) => [draft, keys, results[at]])).toEqual(cases)
})

test('in vim, Esc and a letter may come together, a paste survives, Enter sends and k reaches the history', async () => {
  const [chat, box] = await chatWith("require 'rille.vim'")
  const long = 'line\n'.repeat(20)
  chat.type('é ', KEYS.paste(long), '!\x1b0~', enter)
  await expect.poll(() => box.model.last?.said).toEqual([`É ${long}!`])
  chat.type(KEYS.escape, 'k')
  await chat.shows('NORMAL')
  await expect.poll(() => chat.draft).toMatch(/line\n!$/)
})

test('a sequence runs, and an abandoned one loses no text', async () => {
  const [chat] = await chatWith("agent.set_keymap('<C-x><C-e>', string.upper) agent.set_keymap('j k', 'line_start')")
  chat.type('jajk>', ctrl('x'), 'b', ctrl('x'), ctrl('e'))
  await expectDraft(chat, '>BJA')
})

test('a handler that waits has taken its key, sees none from the dialog, and is set aside when it throws', async () => {
  const [chat] = await chatWith(`local seen = ''
    agent.on('key', function(event)
      seen = seen .. event.key
      if event.key == '?' then agent.ui.input 'Secret' agent.editor.set { text = seen } end
      if event.key == '!' then error 'broken' end
    end)`)
  chat.type('?')
  await chat.shows('Secret')
  chat.send('hush')
  await expectDraft(chat, '?')
  chat.type('!?')
  await chat.shows(/key handler at .*config.lua:3 failed/)
  await expectDraft(chat, '?!?')
})

test('a source completes its trigger', async () => {
  const [chat] = await chatWith(`agent.add_completion { trigger = '#', complete = function()
    return { '#7', { value = '#123', hint = 'Login fails' } } end }`)
  chat.type('fix #12')
  await chat.shows('Login fails')
  chat.type(KEYS.tab)
  await expectDraft(chat, 'fix #123')
})

test('a long status keeps its neighbours, and a wrapped line is copied whole', async () => {
  const line = `First ${'word '.repeat(20)}last`
  const [chat] = await chatWith("agent.set_status('a', 'near') agent.set_status('b', ('long '):rep(24))", line)
  await chat.shows(/near · long.*…/)
  chat.send('go')
  await chat.settlesOn('last')
  const [row, column] = chat.find('last')
  chat.type(KEYS.mouse(0, ...chat.find('First')), KEYS.mouse(32, row, column + 3), KEYS.mouse(0, row, column + 3, 'm'))
  await expect.poll(() => chat.raw).toContain(`]52;c;${btoa(line)}\x07`)
})

test("a key's function does not replace a draft that has changed while it waited", async () => {
  const box = await sandbox()
  box.config(
    "agent.set_keymap('f2', function(draft) repeat agent.sleep(10) until agent.fs.exists 'go' return 'NEW ' .. draft end)",
  )
  const chat = await openChat(box)
  chat.type('abc', KEYS.f2, ' typed')
  await chat.shows('abc typed')
  box.write({ go: '' })
  await chat.shows('NEW abc')
  expect(chat.draft).toBe('abc typed')
})

test('what follows a command that rille.vim lacks does not run as commands', async () => {
  const box = await sandbox()
  box.config("require 'rille.vim'")
  const chat = await openChat(box)
  chat.type('abc def', KEYS.escape, '0/de', KEYS.enter, 'maqa"ayw$pa!')
  await chat.until(() => chat.draft === 'abc defabc !', 'had the draft')
})

/** An amount of work, since Rille counts processor time, of which a busy machine gives little in a span of the clock. */
const SPIN = 'for _ = 1, 8000000 do end'

test('a slow key handler is set aside, and no key is lost', async () => {
  const [chat] = await chatWith(`agent.on('key', function() ${SPIN} end)`)
  chat.type('abcdef')
  await chat.shows(/key handler at .* is too\s+slow/s)
  await expectDraft(chat, 'abcdef')
})

test.each([
  ['failed', "error 'no list'"],
  ['slow', SPIN],
])('a completion source is set aside: %s', async (fault, body) => {
  const [chat] = await chatWith(`agent.add_completion { trigger = '#', complete = function(query)
    ${body}
    return { { value = '#' .. query .. '0', hint = 'for ' .. query } }
  end }`)
  chat.type('#')
  for (const digits of ['1', '12', '123']) {
    chat.type(digits.at(-1))
    await chat.shows(new RegExp(`for ${digits}|config\\s+changes`))
  }
  await chat.shows(new RegExp(`${fault},\\s+and\\s+is\\s+off`))
  await expectDraft(chat, '#123')
})

test('vim shapes the cursor and highlights a selection, and the shape is put back at exit', async () => {
  const [chat] = await chatWith("require 'rille.vim'")
  const shape = () => chat.raw.match(/\[\d q/g)?.at(-1)
  await expect.poll(shape).toBe('[6 q')
  chat.type('uno dos', KEYS.escape, '0ve')
  await chat.shows('VISUAL')
  await expect
    .poll(() => ['uno', 'no d', 'dos'].map((text) => !!chat.cellAt(text).isInverse()))
    .toEqual([true, true, false])
  expect(shape()).toBe('[2 q')
  chat.process.kill('SIGTERM')
  await chat.exited
  expect(shape()).toBe('[0 q')
})

test('in vim, the first Esc leaves insert mode and the second stops the turn', async () => {
  const [chat] = await chatWith("require 'rille.vim'", { text: 'Hm', until: never })
  chat.send('go')
  await chat.shows('Hm')
  chat.type(KEYS.escape)
  await chat.shows('NORMAL')
  expect(chat.text).toContain('esc to stop')
  chat.type(KEYS.escape)
  await chat.settlesOn('stopped here')
})

test('a config that requires rille.vim also runs headless', async () => {
  const box = await sandbox()
  box.config("require 'rille.vim'")
  expect(await box.ask('hi')).toMatchObject({ status: 0, stdout: 'Done.\n', stderr: '' })
})

test('Ctrl+C stops the turn at an approval even while a reason is typed, which goes to the draft', async () => {
  const box = await sandbox(bash('touch made'))
  const chat = await openChat(box, ['go'])
  await chat.shows('touch made')
  chat.type('not that')
  await chat.shows('not that')
  chat.type(KEYS.ctrl('c'))
  await chat.settlesOn('Stopped')
  expect([chat.draft, box.model.requests.length, box.exists('made')]).toEqual(['not that', 1, false])
})
