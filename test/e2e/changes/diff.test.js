import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { RILLE, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const numbered = (count, change = {}, end = '\n') =>
  Array.from({ length: count }, (_, at) => (change[at + 1] ?? `const line${at + 1} = 'old'`) + end).join('')
const CHANGES = { 2: "const line2 = 'new'", 30: 'const thirty = 30' }

/** A chat in which a command has run on these files, with the viewer open. */
async function reviewing(files, command, { scope = '', ...size } = {}) {
  const box = await sandbox(call('bash', { command }), 'Changed.')
  box.write(files)
  box.commit()
  const chat = await openChat(box, ['--mode', 'auto', 'go'], { rows: 40, ...size })
  await chat.settlesOn('Changed.')
  chat.send(`/diff ${scope}`)
  await chat.shows('esc close')
  return { box, chat }
}

test('the viewer shows context and syntax colours, marks changed words, and sends comments as one message', async () => {
  const { box, chat } = await reviewing({ 'a.js': numbered(40), '~/new': numbered(40, CHANGES) }, 'cp ~/new a.js')
  expect(chat.text).toMatch(
    /Changes in this session {2}1 file \+2 −2.*1 {3}const line1.*2 - const line2.*2 \+ const line2.*⋮/s,
  )
  const looks = ["new'", "line2 = 'new", 'const line1'].map((text) => chat.cellAt(text))
  expect(looks.map((cell) => [cell.isInverse() > 0, cell.getFgColor()])).toEqual([
    [true, 2],
    [false, 2],
    [false, 5],
  ])

  chat.type('nj', 'cWhy /this?', KEYS.enter, 'n')
  await chat.shows(/'new'\n +┃ Why \/this\?.*› +30 - /s)
  chat.type('c')
  chat.send('Keep it.')
  await chat.shows('s send 2 comments')
  chat.type('s')
  await chat.settlesOn('Done.')
  expect(box.model.last.raw).toContain(
    JSON.stringify(
      "My comments on the changes:\n\na.js:2\n> const line2 = 'new'\nWhy /this?\n\na.js:30, a line that was removed\n> const line30 = 'old'\nKeep it.",
    ).slice(1, -1),
  )
})

test('comments that were not sent go to the draft', async () => {
  const { chat } = await reviewing({ a: 'a\n' }, 'echo b > a')
  chat.type('cNo.', KEYS.enter, KEYS.escape)
  await chat.until(() => chat.draft === 'My comments on the changes:\n\na\nNo.', 'had the draft')
})

test('so do they when the terminal closes, with one that is half written', async () => {
  const { box, chat } = await reviewing({ a: 'a\n' }, 'echo b > a')
  chat.type('cNo.', KEYS.enter, 'cNor th')
  await chat.shows('Nor th')
  chat.hangUp()
  await chat.exited
  const again = await openChat(box, ['-c'], { ready: 'Nor th' })
  expect(again.draft).toMatch(/^My comments on the changes:.*No\..*Nor th$/s)
})

test.each(['session', 'git'])(
  'in the scope %s a hunk of a renamed CRLF file is reverted alone, and /undo brings it back',
  async (scope) => {
    const changed = numbered(40, CHANGES, '\r\n')
    const { box, chat } = await reviewing(
      { 'a.js': numbered(40, {}, '\r\n'), '~/new': changed },
      'rm a.js; cp ~/new b.js',
      { scope },
    )
    expect(chat.text).toContain('Renamed from a.js.')
    chat.type('nrn')
    await chat.shows('› ')
    chat.type('nr')
    await chat.shows('Revert this hunk of b.js?')
    chat.type('y')
    await chat.shows('1 file +1 −1')
    expect([box.read('b.js'), box.exists('a.js')]).toEqual([numbered(40, { 2: CHANGES[2] }, '\r\n'), false])
    chat.type(KEYS.escape)
    chat.send('/undo')
    await chat.shows('Took back "Revert a hunk of b.js"')
    expect(box.read('b.js')).toBe(changed)
  },
)

test('binary, large, empty and executable files and a change of line ends all say what they are, and files revert whole', async () => {
  const { box, chat } = await reviewing(
    { 'bin.png': Buffer.of(0, 1), 'crlf.txt': 'one\n', 'run.sh': 'true\n' },
    "printf '\\0\\2' > bin.png; printf 'one\\r\\n' > crlf.txt; touch empty; chmod +x run.sh; head -c 11000000 /dev/zero > zeros",
    { cols: 140 },
  )
  expect(chat.text).toMatch(/It is a binary file.*one␍.*It is empty.*made executable.*because it is over 10 MB/s)
  chat.type('Ry')
  await chat.shows('4 files')
  expect(readFileSync(box.path('bin.png'))).toEqual(Buffer.of(0, 1))
  chat.type(KEYS.shiftTab, 'Ry')
  await chat.shows('zeros cannot be reverted')
})

test('a file that changed after it was shown is not reverted', async () => {
  const { box, chat } = await reviewing({ a: 'a\n' }, 'echo b > a')
  box.write({ a: 'mine\n' })
  chat.type('Ry')
  await chat.shows(/nothing was reverted.*\+ mine/s)
  expect(box.read('a')).toBe('mine\n')
})

test('headless it prints the exact patch, and names what that leaves out', async () => {
  const box = await sandbox()
  box.write({ '.gitignore': 'out\n' })
  await box.results(
    [
      call('bash', { command: "printf 'caf\\351\\r\\n' > a; touch out" }),
      call('write', { path: box.path('~/far'), content: 'x' }),
    ],
    '--mode',
    'auto',
  )
  const script = `mkdir ../copy; "${process.execPath}" "${RILLE}" -c -p /diff | (cd ../copy && git apply --whitespace=nowarn)`
  const { stderr } = await box.spawn(['sh', '-c', script]).done
  expect(stderr).toMatch(
    /far has changed too, and is left out because it is outside the checkout.*1 file that git ignores/s,
  )
  expect(box.read('~/copy/a', 'latin1')).toBe('café\r\n')
  expect(await box.ask('/diff')).toMatchObject({
    status: 0,
    stdout: '',
    stderr: expect.stringContaining('has changed no file'),
  })
  expect(await box.ask('/diff all')).toMatchObject({ status: 2 })
})

test('an edit in the transcript has context lines, and its changed words are marked', async () => {
  const box = await sandbox(
    call('read', { path: 'a' }),
    call('edit', { path: 'a', old_text: 'brown', new_text: 'green' }),
    'Edited.',
  )
  box.write({ a: 'before\nthe quick brown fox\nafter\n' })
  const chat = await openChat(box, ['go'])
  await chat.settlesOn(/1 {3}before.*3 {3}after.*Edited/s)
  expect(['green', 'brown', 'quick'].map((word) => chat.cellAt(word).isInverse() > 0)).toEqual([true, true, false])
})

test('printing the diff of a fork leaves no session behind', async () => {
  const box = await sandbox(call('write', { path: 'a', content: 'a' }))
  await box.ask('go')
  expect((await box.ask('/diff', '-c', '--fork')).stdout).toContain('+a')
  expect(await box.json('sessions')).toHaveLength(1)
})
