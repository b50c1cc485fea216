import { expect, test } from 'vitest'
import { call, gate, never } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const ANSWER = 'It is **quite** simple.'

/** A chat in mid-turn, with an answer on the side in its window. */
async function askedInTurn(reply) {
  const held = gate()
  const box = await sandbox({ ...reply, until: held.until }, ANSWER, 'Finished.')
  const chat = await openChat(box)
  chat.send('go')
  await chat.until(() => box.model.requests.length === 1, 'asked')
  chat.send('/btw how?')
  await chat.shows('It is quite simple.')
  return { box, chat, goOn: held.open }
}

test.each([
  ['Esc', KEYS.escape, ''],
  ['typing', 'quiet', 'quiet'],
])('it answers during a turn, adds nothing, and %s closes it without stopping the turn', async (_, keys, draft) => {
  const { box, chat, goOn } = await askedInTurn(call('glob', { pattern: '*' }))
  expect([box.model.last.said, Boolean(chat.cellAt('quite').isBold())]).toEqual([['go', 'how?'], true])
  chat.type(keys)
  await chat.hides('By the way')
  goOn()
  await chat.settlesOn('Finished.')
  expect(chat.draft).toContain(draft)
  expect(box.model.last.raw).not.toMatch(/how\?|quite/)
})

test('an approval goes in front of the answer, which is still there afterwards', async () => {
  const { chat, goOn } = await askedInTurn(call('bash', { command: 'touch made' }))
  goOn()
  await chat.shows('type to refuse')
  chat.choose(1)
  await chat.shows(/Finished\..*It is quite simple/s)
})

test('Stop ends a question that is under way, and clears the footer', async () => {
  const chat = await openChat(await sandbox({ text: 'Hm', until: never }))
  chat.send('/btw how?')
  await chat.shows('btw: asking')
  chat.type(KEYS.escape)
  await chat.hides('btw: asking')
})

test('headless it prints the answer, and a failure is said once', async () => {
  const box = await sandbox('Hello.', ANSWER, { status: 400 })
  await box.ask('hi')
  expect(await box.ask('/btw how?', '-c')).toMatchObject({ status: 0, stdout: `${ANSWER}\n` })
  const failed = await box.ask('/btw how?', '-c')
  expect([failed.status, failed.stderr.match(/Scripted failure/g).length]).toEqual([1, 1])
  expect((await box.ask('/btw')).stderr).toContain('Usage: /btw QUESTION')
})
