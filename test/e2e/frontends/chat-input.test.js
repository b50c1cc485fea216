import { describe, expect, test } from 'vitest'
import { call, gate, never } from '../../support/model.js'
import { sandbox, skill } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'
import { trace, typeApart } from '../../support/trace.js'

const { ctrl, enter } = KEYS
const expectDraft = (chat, text) => expect.poll(() => chat.draft).toBe(text)
const expectSaid = (box, ...said) => expect.poll(() => box.model.last?.said).toEqual(said)

describe('the editor', () => {
  test('has lines, readline keys and undo, and moves by grapheme', async () => {
    const box = await sandbox()
    const chat = await openChat(box)
    chat.type(
      'one two 👩‍🔬!',
      KEYS.left,
      KEYS.backspace,
      ctrl('w'),
      ctrl('a'),
      ctrl('y'),
      ctrl('e'),
      KEYS.shiftEnter,
      'next',
    )
    await expectDraft(chat, 'two one !\nnext')
    chat.type(ctrl('u'), ctrl('_'), KEYS.up, ctrl('a'), '\x1bf', ctrl('k'), enter)
    await expectSaid(box, 'two\nnext')
  })

  test('takes a paste split across reads as one draft, and folds a long one', async () => {
    const box = await sandbox()
    trace(box)
    const chat = await openChat(box)
    await typeApart(box, chat, ['\x1b[2', '00~a\r', 'b\x1b[20', '1~'])
    await expectDraft(chat, 'a\nb')
    const long = 'a line of the paste\n'.repeat(50_000)
    chat.type(KEYS.paste(long), '.')
    await expectDraft(chat, 'a\nb[paste 1: 50,001 lines].')
    expect(box.model.requests).toEqual([])
    chat.type(enter)
    await expect.poll(() => box.model.last?.said[0] === `a\nb${long}.`).toBe(true)
  })

  test('keeps a searchable history across runs', async () => {
    const box = await sandbox()
    const first = await openChat(box)
    first.type('apples', enter, 'pears', enter)
    await expectSaid(box, 'apples', 'pears')
    const chat = await openChat(box)
    chat.type(KEYS.up)
    await expectDraft(chat, 'pears')
    chat.type(ctrl('r'), 'apl', enter)
    await expectDraft(chat, 'apples')
  })

  test('hands the draft, and /memory its file, to $EDITOR', async () => {
    const box = await sandbox()
    const chat = await openChat(box, [], { env: { EDITOR: `sh -c 'echo " edited" >> "$0"'` } })
    chat.type('draft', ctrl('g'))
    await expectDraft(chat, 'draft edited')
    chat.type(ctrl('c'), '/memory project', enter)
    await chat.shows('What you save')
    expect(box.read('~/.config/rille/prompts/acme/widgets/AGENTS.md')).toBe(' edited\n')
  })

  test('gets back text that was not sent, and tints a shell command', async () => {
    const box = await sandbox()
    const chat = await openChat(box)
    chat.send('/reveiw this')
    await chat.shows('Did you mean /review?')
    await expectDraft(chat, '/reveiw this')
    chat.type(ctrl('c'), '!ls')
    await expectDraft(chat, '!ls')
    expect(chat.cellAt('!ls').isFgDefault()).toBe(false)
  })

  test('Ctrl+C clears the draft, then stops, then quits', async () => {
    const chat = await openChat(await sandbox({ text: 'Half', until: never }), ['go'])
    await chat.shows('Half')
    chat.type('draft', ctrl('c'), 'x')
    await expectDraft(chat, 'x')
    expect(chat.text).toContain('esc to stop')
    chat.type(ctrl('c'), ctrl('c'))
    await chat.settlesOn('stopped here')
    chat.type(ctrl('c'))
    expect(await chat.exited).toBe(0)
  })
})

describe('completion', () => {
  test('/ lists commands and templates, and skills only when searched for', async () => {
    const box = await sandbox()
    box.write({
      '.rille/skills/aardvark/SKILL.md': skill('Digs'),
      '.rille/prompts/zap.md': '---\ndescription: Zaps\nargument-hint: [file]\n---\nZap',
    })
    const chat = await openChat(box)
    chat.type('/')
    const selected = () => /› \/\S+/.exec(chat.text)?.[0]
    await chat.until(selected, 'listed the commands')
    while (selected() !== '› /zap') {
      const before = selected()
      chat.type(KEYS.down)
      await chat.until(() => ![before, undefined].includes(selected()), `left ${before}`)
      expect(chat.text).not.toContain('aardvark')
    }
    expect(chat.text).toMatch(/\/zap +\[file\] +Zaps/)
    chat.type('aard')
    await chat.shows(/\/skill:aardvark +Digs/)
    chat.type(KEYS.tab)
    await expectDraft(chat, '/skill:aardvark')
  })

  test('@ completes a path and attaches the file', async () => {
    const box = await sandbox()
    box.write({ 'src/my importer.ts': 'the code' })
    const chat = await openChat(box)
    chat.type('see @impor')
    await chat.shows('› src/my importer.ts')
    chat.type(KEYS.tab, enter)
    await expectSaid(box, 'see @"src/my importer.ts"\n\n<file path="src/my importer.ts">\nthe code\n</file>')
  })

  test("Lua's commands, dialogs and keys work by keyboard, and the draft survives them", async () => {
    const box = await sandbox()
    box.config(`agent.add_command { name = 'deploy', complete = function() return { 'staging', 'production' } end, run = print }
      agent.set_keymap('<C-t>', function(draft)
        local pick, name, sure = agent.ui.select('Pick', { 'red', 'green' }), agent.ui.input 'Name', agent.ui.confirm 'Sure?'
        return table.concat({ draft, pick, name, tostring(sure) }, ' ')
      end)`)
    const chat = await openChat(box)
    chat.type('/deploy pr')
    await chat.shows('› production')
    chat.type(KEYS.tab, ctrl('t'))
    for (const [title, keys] of [
      ['Pick', `gr${enter}`],
      ['Name', `x${enter}`],
      ['Sure?', 'y'],
    ]) {
      await chat.shows(title)
      chat.type(keys)
    }
    await expectDraft(chat, '/deploy production green x true')
    chat.type(ctrl('c'), '/help', enter)
    await chat.shows('Commands')
    chat.type(...Array(20).fill(KEYS.pageDown))
    await chat.shows(/ctrl\+t +A Lua function/)
  })
})

describe('the queue', () => {
  test('runs in order, and Up takes one back', async () => {
    const { until, open } = gate()
    const box = await sandbox({ text: 'Busy', until })
    const chat = await openChat(box, ['one'])
    await chat.shows('Busy')
    chat.type('two', KEYS.ctrl('q'), '/later three', enter, 'four', KEYS.ctrl('q'))
    await chat.shows(/queued +two.*queued +three.*queued +four/s)
    chat.type(KEYS.up)
    await expectDraft(chat, 'four')
    open()
    await expectSaid(box, 'one', 'two', 'three')
  })

  test('Esc stops and returns it to the editor', async () => {
    const box = await sandbox({ text: 'Busy', until: never })
    const chat = await openChat(box, ['one'])
    await chat.shows('Busy')
    chat.type('two', enter, 'thr', KEYS.escape)
    await expectDraft(chat, 'two\n\nthr')
    await chat.settlesOn('stopped here')
    expect(box.model.requests).toHaveLength(1)
  })

  test('a failed turn holds it until Enter', async () => {
    const { until, open } = gate()
    const box = await sandbox(() => until.then(() => ({ status: 400 })))
    const chat = await openChat(box, ['one'])
    chat.send('two')
    await chat.shows(/pending +two/)
    open()
    await chat.settlesOn(/held +two/)
    expect(box.model.requests).toHaveLength(1)
    chat.type(enter)
    await expectSaid(box, 'one', 'two')
  })
})

test('/model switches the model, and /context draws the window', async () => {
  const box = await sandbox()
  box.config('', { facts: "context_window = 9000 }, { id = 'other'" })
  const chat = await openChat(box, ['/context'])
  await chat.shows(/█░+ \d+% of 9,000 tokens/)
  chat.send('/model')
  await chat.shows('lab/other')
  chat.send('other')
  await chat.shows('· lab/other ·')
  chat.send('hi')
  await expect.poll(() => box.model.last?.body.model).toBe('other')
})

test('Esc at an approval stops the turn, and the command never runs', async () => {
  const box = await sandbox(call('bash', { command: 'touch made' }))
  const chat = await openChat(box, ['go'])
  await chat.shows('Run this command?')
  chat.type(KEYS.escape)
  await chat.settlesOn('Stopped by the user.')
  expect([box.exists('made'), box.model.requests.length]).toEqual([false, 1])
})
