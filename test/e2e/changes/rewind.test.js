import fc from 'fast-check'
import { expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

/** A session that each call of `say` continues. A turn runs one command, and replies with its own name. */
async function session() {
  const box = await sandbox()
  box.model.mayRewrite('undo')
  box.write({ a: '0\n' })
  let flags = []
  const say = async (text) => {
    const result = await box.ask(text, '--mode', 'auto', ...flags)
    flags = ['--continue']
    return result
  }
  const turn = (name, command) => {
    box.model.reply(call('bash', { command }), `Did ${name}.`)
    return say(name)
  }
  const files = () =>
    Object.fromEntries(['a', 'b', 'c'].filter((name) => box.exists(name)).map((name) => [name, box.read(name).trim()]))
  /** The turns that the model is sent now. */
  const chat = async () =>
    (
      await say(
        `/lua (function() local all = '' for _, m in ipairs(agent.get_session().messages) do all = all .. (m.text:match '^Did (%w+)' or '') end return all .. '.' end)()`,
      )
    ).stdout.trim()
  return { box, say, turn, files, chat }
}

async function threeTurns() {
  const made = await session()
  await made.turn('A', 'echo 1 > a')
  await made.turn('B', 'echo 2 > a; echo 2 > b')
  await made.turn('C', 'rm b; echo 3 > c')
  return made
}

test.each([
  ['2', 'A.', { a: '1' }],
  ['2 chat', 'A.', { a: '2', c: '3' }],
  ['3 files', 'ABC.', { a: '2', b: '2' }],
  ['1', '.', { a: '0' }],
])('/rewind %s, and /redo reverses it', async (words, turns, expected) => {
  const { say, files, chat } = await threeTurns()
  expect((await say(`/rewind ${words}`)).status).toBe(0)
  expect([await chat(), files()]).toEqual([turns, expected])
  await say('/redo')
  expect([await chat(), files()]).toEqual(['ABC.', { a: '2', c: '3' }])
})

test('an abandoned branch is listed, and can be gone back to, whole or in part', async () => {
  const { say, turn, files, chat } = await threeTurns()
  await say('/rewind 2')
  await turn('D', 'echo 4 > b')
  expect((await say('/rewind')).stdout.replace(/ +/g, ' ').split('\n').slice(0, 5)).toEqual([
    ...['1 A just now · a', '2 D just now · b', '3 B abandoned · just now · a, b', '4 C abandoned · just now · b, c'],
    '5 ↳ the end of that branch abandoned',
  ])
  await say('/rewind 5')
  expect([await chat(), files()]).toEqual(['ABC.', { a: '2', c: '3' }])
  await say('/undo')
  expect([await chat(), files()]).toEqual(['AB.', { a: '2', b: '2' }])
})

test("a change of the user's stops it, until they say to leave that file", async () => {
  const { box, say, files, chat } = await threeTurns()
  box.write({ a: 'mine' })
  expect((await say('/rewind 1')).stderr).toMatch(
    /Nothing was changed. a may have later changes of yours.*\/rewind 1 rest/,
  )
  expect([await chat(), files()]).toEqual(['ABC.', { a: 'mine', c: '3' }])
  await say('/rewind 1 rest')
  expect([await chat(), files()]).toEqual(['.', { a: 'mine' }])
})

test.each(['0', '9', 'two', '1 both ways'])('/rewind %s is refused', async (words) => {
  const { say, turn, files } = await session()
  await turn('A', 'echo 1 > a')
  expect([(await say(`/rewind ${words}`)).status, files()]).toEqual([2, { a: '1' }])
})

test('after any run of turns, undos and rewinds, the files are those of the conversation', async () => {
  const steps = fc.sample(fc.tuple(fc.nat(4), fc.nat(99)), { seed: 17, numRuns: 22 })
  const { say, turn, files, chat } = await session()
  const filesAfter = new Map([['.', files()]])
  for (const [index, [kind, number]] of steps.entries()) {
    const name = String.fromCharCode(65 + index)
    if (kind > 1 || index < 2) {
      await turn(name, `echo ${name} > ${'abc'[number % 3]}; rm -f ${'abcde'[number % 5]}`)
      filesAfter.set(await chat(), files())
      continue
    }
    const count = (await say('/rewind')).stdout.match(/^\d+ /gm).length
    await say(kind === 0 ? `/rewind ${(number % count) + 1}` : '/undo')
    expect(files()).toEqual(filesAfter.get(await chat()))
  }
})

test('in the chat it previews, lets a file be left out, and puts the message in the editor', async () => {
  const { box, files } = await threeTurns()
  const chat = await openChat(box, ['--continue'], { rows: 40 })
  chat.type(KEYS.escape, KEYS.escape)
  await chat.shows(/› 3 {2}C.*there would\n.*bring back b\n.*remove {5}c/s)
  chat.type(KEYS.up)
  await chat.shows(/there would\n.*restore {4}a/)
  chat.type(KEYS.enter)
  await chat.shows(/Go to before "B"\?.*restore a.*- 2.*\+ 1.*remove c/s)
  chat.type('4')
  await chat.shows('Which files should stay')
  chat.type(KEYS.down, KEYS.enter)
  await chat.shows('Only the files')
  chat.type(KEYS.enter)
  await chat.shows('Went to before "B". That changed a.')
  expect([files(), chat.draft, chat.text.includes('Did B')]).toEqual([{ a: '1', c: '3' }, 'B', false])
})
