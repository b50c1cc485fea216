import { expect, test } from 'vitest'
import { bash } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'
import { GIT, treeOf } from '../../support/tree.js'

const lines = (...values) => values.join('\n\n\n\n')

async function turns(...commands) {
  const box = await sandbox()
  box.write({ a: lines('x', 'y', 'z') })
  box.commit()
  for (const [index, command] of commands.entries()) {
    box.model.reply(bash(command), 'Done.')
    await box.ask(`turn ${index + 1}`, '--mode', 'auto', ...(index > 0 ? ['-c'] : []))
  }
  return box
}

test("/undo N keeps the later turns, the user's edit and the conversation, and the model is told", async () => {
  const box = await turns(`sed -i s/x/X/ a; touch made; ${GIT} commit -qam work`, 'sed -i s/y/Y/ a')
  box.write({ a: lines('X', 'Y', 'mine') })
  const head = box.git('rev-parse HEAD')
  expect((await box.ask('/undo 1', '-c')).stderr).toContain('That changed a, made. Later changes are kept in a.')
  expect([box.read('a'), box.exists('made'), box.git('rev-parse HEAD')]).toEqual([lines('x', 'Y', 'mine'), false, head])
  expect((await box.ask('/undo 1', '-c')).stderr).toContain('has no change left')
  for (const text of ['next', 'again']) await box.ask(text, '-c')
  expect(box.model.last.said).toEqual(['turn 1', 'turn 2', 'next', 'again'])
  expect(box.model.last.notices('undo')).toEqual([expect.stringMatching(/has undone .*\n"turn 1"$/)])

  await box.ask('/redo', '-c')
  expect([box.read('a'), box.exists('made')]).toEqual([lines('X', 'Y', 'mine'), true])
  await box.ask('last', '-c')
  expect(box.model.last.notices('undo').at(-1)).toContain('are back')
})

test('on a conflict nothing changes, and the file is named', async () => {
  const box = await turns('sed -i s/x/X/ a; touch made', 'sed -i s/X/XX/ a')
  const tree = treeOf(box.cwd)
  expect(await box.ask('/undo 1', '-c')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Nothing was changed. a has later changes that conflict'),
  })
  expect([(await box.ask('/undo 3', '-c')).status, treeOf(box.cwd)]).toEqual([2, tree])
})

test('the later turns can still be undone and redone around it', async () => {
  const box = await turns('sed -i s/x/X/ a', 'sed -i s/y/Y/ a')
  for (const [text, ...values] of [
    ['/undo 1', 'x', 'Y'],
    ['/undo', 'x', 'y'],
    ['/undo', 'x', 'y'],
    ['/redo', 'x', 'y'],
    ['/redo', 'x', 'Y'],
    ['/redo', 'X', 'Y'],
  ])
    expect([(await box.ask(text, '-c')).status, box.read('a')]).toEqual([0, lines(...values, 'z')])
})

test("it is offered in /rewind's list", async () => {
  const box = await turns('sed -i s/x/X/ a', 'sed -i s/y/Y/ a')
  const chat = await openChat(box, ['-c', '/rewind'], { rows: 40 })
  await chat.shows('Go back to before which turn?')
  chat.type(KEYS.up, KEYS.enter)
  await chat.shows(/4.*Undo only this turn's files/)
  chat.type('4')
  await chat.shows('Took back the files of "turn 1"')
  expect(box.read('a')).toBe(lines('x', 'Y', 'z'))
})

test('a turn that has been undone is not undone again at the cost of a later one', async () => {
  const box = await turns('sed -i s/x/X/ a')
  await box.ask('/undo 1', '-c')
  await box.results([bash('sed -i s/x/X/ a')], '-c', '--mode', 'auto')
  expect((await box.ask('/undo 1', '-c')).stderr).toContain('has no change left')
  expect(box.read('a')).toBe(lines('X', 'y', 'z'))
})

test('a yes to a change of unknown author takes only that one', async () => {
  const box = await turns('sed -i s/x/X/ a; kill -9 $PPID')
  box.model.replies.length = 0
  await box.results([bash('sed -i s/y/Y/ a')], '-c', '--mode', 'auto')
  box.write({ a: lines('X', 'Y', 'mine') })
  const chat = await openChat(box, ['-c', '/undo 1'])
  await chat.shows('These changes may be yours')
  chat.type('2')
  await chat.shows('Took back the files')
  expect(box.read('a')).toBe(lines('x', 'Y', 'mine'))
})
