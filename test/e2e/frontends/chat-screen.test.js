import { describe, expect, test } from 'vitest'
import { call, gate, never } from '../../support/model.js'
import { RILLE, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat, Terminal } from '../../support/terminal.js'
import { chatChunk } from '../../support/wire.js'

const numbered = (count) => Array.from({ length: count }, (_, n) => `Line ${n}\n\n`)
const steady = (chat) => chat.text.replace(/ \d+\.\ds/g, '').replace(/Rille \d\S*/, 'Rille 0.0.0.')

test('a turn, folded and unfolded', async () => {
  const box = await sandbox(
    { reasoning: 'The check is too wide.\nLook first.', ...call('read', { path: 'a.ts' }) },
    call('edit', { path: 'a.ts', old_text: '!row', new_text: 'row === undefined' }),
    call('bash', { command: 'echo 3 passed' }),
    '## Fixed\n\n- **one** thing\n- `two`\n\n| a | 語 |\n|---|--:|\n| x | 1 |\n\n```js\nconst a = 1\n```',
  )
  box.config('', { facts: 'context_window = 1000, cost = { input = 100, output = 0 }' })
  box.write({ 'a.ts': 'for (const row of rows) {\n  if (!row) continue\n}\n' })
  const chat = await openChat(box, ['--mode', 'auto', 'why are rows dropped?'], { rows: 42 })
  await chat.settlesOn('const a = 1')
  await chat.until(() => !chat.cellAt('const a').isFgDefault(), 'highlighted the code')
  await chat.shows('11% of 1k · $0.04')
  expect(steady(chat)).toMatchSnapshot()
  chat.type(KEYS.ctrl('o'))
  await chat.shows('│ Look first.')
  expect(steady(chat)).toMatchSnapshot()
})

test('escape sequences and blessed tags in any text are shown or dropped, never obeyed', async () => {
  const hostile = '{red-fg}tagged{/} \x1b]0;title\x07\x1b]52;c;eA==\x07\x1b[31mplain\x1b[2J \x9b31m end'
  const box = await sandbox(call('read', { path: 'a' }), hostile)
  box.write({ a: hostile })
  const chat = await openChat(box, ['go'])
  chat.type(KEYS.ctrl('o'))
  await chat.settlesOn(/end.*end/s)
  expect(chat.text).toContain('{red-fg}tagged{/} plain')
  expect(chat.cellAt('plain').isFgDefault()).toBe(true)
  expect(chat.raw).not.toMatch(/\]0;|\]52;|\x9b/)
})

test('scrolling holds its place while text streams', async () => {
  const { until, open } = gate()
  const box = await sandbox({ text: [...numbered(60), 'THE END'], usage: null, until })
  const chat = await openChat(box, ['go'])
  await chat.shows('Line 59')
  chat.type(KEYS.pageUp, KEYS.mouse(64, 3, 3))
  await chat.shows('more below')
  const held = chat.lines.slice(0, 17)
  open()
  await chat.hides('esc to stop')
  expect(chat.lines.slice(0, 17)).toEqual(held)
  chat.type(KEYS.pageDown, KEYS.pageDown)
  await chat.shows('THE END')
})

test('wide text survives the edge, seven columns and a resize in mid-stream', async () => {
  const box = await sandbox({ text: Array(40).fill('a語😀'), gapMs: 10 })
  const chat = await openChat(box, ['go'], { cols: 41 })
  await chat.shows('語')
  chat.resize(7, 5)
  await chat.shows(/^───────$/m)
  chat.resize(41, 24)
  await chat.settlesOn('110 tokens')
  const rows = chat.lines.filter((line) => line.includes('語'))
  expect(rows.join('').replaceAll(' ', '')).toBe('a語😀'.repeat(40))
})

test('a drag and /copy put text on the clipboard', async () => {
  const box = await sandbox('Take **this** text')
  const chat = await openChat(box, ['go'])
  await chat.settlesOn('Take this')
  const [row, column] = chat.find('this')
  const copied = (text) => chat.until(() => chat.raw.includes(`]52;c;${btoa(text)}\x07`), `copied ${text}`)
  chat.type(KEYS.mouse(0, row, column), KEYS.mouse(32, row, column + 3), KEYS.mouse(0, row, column + 3, 'm'))
  await copied('this')
  chat.send('/copy')
  await copied('Take **this** text')
})

test('retries are shown, and a failed attempt leaves no text', async () => {
  const box = await sandbox(
    { status: 529, headers: { 'retry-after': '0' } },
    { events: [chatChunk({ content: 'Lost words' }), 'data: {"error":{"message":"Internal server error"}}\n\n'] },
    'Recovered.',
  )
  const chat = await openChat(box, ['go'])
  await chat.settlesOn(/lab answered 529.*Retry 1\..*Retry 2.*Recovered/s)
  expect(chat.text).not.toContain('Lost words')
})

test('the footer gives way when narrow, a key cycles the mode, and a warning is shown once and counted', async () => {
  const box = await sandbox()
  box.write({ '.rille/skills/x/SKILL.md': 'no front matter' })
  const chat = await openChat(box, ['go'])
  await chat.settlesOn('Done.')
  expect(chat.text.match(/SKILL\.md/g)).toHaveLength(1)
  expect(chat.lines.at(-1)).toMatch(/1 skill · 1 warning$/)
  chat.type(KEYS.shiftTab)
  await chat.shows('The sandbox cannot be used')
  chat.type(KEYS.shiftTab)
  await chat.shows('lab/m · auto')
  chat.resize(20, 24)
  await chat.shows(/\nlab\/m · auto\n\[Limits\] +1 warning$/)
})

describe('colour', () => {
  test.each(['xterm-256color', 'tmux-256color', 'screen', 'xterm-kitty'])(
    'a Lua theme holds under %s',
    async (TERM) => {
      const box = await sandbox()
      box.config(`agent.set_theme { user = 'bold 208' }`)
      const chat = await openChat(box, ['hello'], { env: { TERM } })
      await chat.settlesOn('Done.')
      expect(chat.cellAt('hello').getFgColor()).toBe(208)
      expect(chat.text).toContain('─────')
    },
  )

  test('NO_COLOR leaves none', async () => {
    const chat = await openChat(await sandbox(), ['hello'], { env: { NO_COLOR: '1' } })
    await chat.settlesOn('Done.')
    expect(chat.raw).not.toMatch(/[[;]([349][0-8]|10[0-7])(;[\d;]+)?m/)
  })
})

describe('the terminal is left as it was found', () => {
  const expectRestored = ({ emulator }) => {
    expect(emulator.buffer.active.type).toBe('normal')
    expect(emulator.modes).toMatchObject({ bracketedPasteMode: false, mouseTrackingMode: 'none', wraparoundMode: true })
  }

  test.each([
    ['/quit', (chat) => chat.send('/quit'), 0],
    ['SIGTERM', (chat) => chat.process.kill('SIGTERM'), 143],
    ['a crash', (chat) => chat.process.kill('SIGUSR2'), 1],
  ])('after %s in mid-turn', async (_, end, status) => {
    const box = await sandbox({ text: 'Working', until: never })
    box.write({ '~/fault.cjs': "process.on('SIGUSR2', () => { throw new Error('boom') })" })
    const chat = await openChat(box, ['go'], { env: { NODE_OPTIONS: `--require ${box.path('~/fault.cjs')}` } })
    await chat.shows('esc to stop')
    end(chat)
    expect(await chat.exited).toBe(status)
    expectRestored(chat)
    expect(chat.text).toContain('To resume this session')
  })

  test('while Ctrl+Z has it suspended', async () => {
    const box = await sandbox()
    const shell = new Terminal(['bash', '--norc', '--noediting'], { cwd: box.cwd, env: box.env })
    shell.send(`node ${RILLE}`)
    await shell.shows('[Limits]')
    shell.type('draft', KEYS.ctrl('z'))
    await shell.shows('Stopped')
    expectRestored(shell)
    shell.send('fg')
    await shell.shows('> draft')
    shell.type('!')
    await shell.shows('> draft!')
  })
})

test('the first screen says where you are, what was loaded and what to try, until you have said something', async () => {
  const box = await sandbox()
  box.write({ 'AGENTS.md': 'Be brief.', '.rille/prompts/ship.md': 'Ship it.' })
  const chat = await openChat(box)
  await chat.shows(/Rille \S+ {2}~\/widgets.*commands ask first.*config.lua · AGENTS.md · 1 template.*\/diff +review/s)
  chat.send('hi')
  await chat.settlesOn('Done.')
  expect(chat.text).toMatch(/~\/widgets\n\n {2}┃ hi/)
})
