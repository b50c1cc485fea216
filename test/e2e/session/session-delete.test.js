import { createHash } from 'node:crypto'
import { cpSync, readdirSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { call } from '../../support/model.js'
import { ROOT, sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'

const DATA = '~/.local/share/rille'
const ids = async (box) => (await box.json('sessions')).map(({ id }) => id)
const files = (box, dir) => readdirSync(box.path(`${DATA}/${dir}`), { recursive: true })
const blobOf = (box, content) =>
  files(box, 'checkpoints').find((name) => name.endsWith(createHash('sha256').update(content).digest('hex')))

/** A session whose model runs one command. Gives its id. */
async function running(box, command) {
  await box.results([call('bash', { command })], '--mode', 'auto')
  return (await ids(box))[0]
}

function age(box, id) {
  box.write({
    [box.logPath(id)]: box
      .read(box.logPath(id))
      .replace(/"at":"\d{4}/g, '"at":"2001')
      .concat('\n'),
  })
}

test("a session goes with its output and checkpoints, and another's undo still works", async () => {
  const box = await sandbox()
  box.write({ 'shared.txt': 'shared', 'secret.txt': 'secret' })
  const first = await running(box, 'rm secret.txt; seq 100000')
  const second = await running(box, 'rm shared.txt')
  expect([blobOf(box, 'secret'), files(box, `output/${first}`)[0]]).not.toContain(undefined)

  expect((await box.run(['sessions', 'delete', first])).stdout).toMatch(/^Deleted 1 session and .* of checkpoints/)
  expect(files(box, '.').filter((name) => name.includes(first))).toEqual([])
  expect(blobOf(box, 'secret')).toBeUndefined()
  await box.ask('/undo', '--resume', second)
  expect(box.read('shared.txt')).toBe('shared')

  await box.run(['sessions', 'delete', second])
  expect(files(box, 'checkpoints').filter((name) => /[\da-f]{64}/.test(name))).toEqual([])
})

test('a fork keeps the checkpoints that it inherited, even if a sweep was cut short', async () => {
  const box = await sandbox()
  box.write({ 'a.txt': 'kept' })
  const original = await running(box, 'rm a.txt')
  await box.ask('/name copy', '-c', '--fork')
  const blob = box.path(`${DATA}/checkpoints/${blobOf(box, 'kept')}`)
  renameSync(blob, `${blob}.unused`)
  await box.run(['sessions', 'delete', original])
  await box.ask('/undo', '--resume', 'copy')
  expect(box.read('a.txt')).toBe('kept')
})

test("what only a running Rille's latest snapshot holds is kept", async () => {
  const box = await sandbox()
  await box.ask('old')
  const [old] = await ids(box)
  const served = await gateway(box, ['--mode', 'auto'])
  const path = await served.create()
  // The pause lets the files' times settle, so that the next snapshot does not read them again.
  box.model.reply(call('bash', { command: 'mkdir sub; printf made > sub/a.txt; sleep 0.1' }), 'Made.')
  await served.turn(path, 'make')
  const before = files(box, 'checkpoints')
  expect((await box.run(['sessions', 'delete', old])).status).toBe(0)
  expect(files(box, 'checkpoints')).toEqual(before)

  // A gateway that has no session open needs none of them.
  await served.post(`${path}/close`)
  await box.run(['sessions', 'delete', (await ids(box))[0]])
  expect(blobOf(box, 'made')).toBeUndefined()
})

test('a title that two sessions share deletes neither, and a log of a newer version keeps its blobs', async () => {
  const box = await sandbox()
  box.write({ 'a.txt': 'kept' })
  const [newer, other] = [await running(box, 'rm a.txt'), await running(box, 'true')]
  expect((await box.run(['sessions', 'delete', 'go'])).stderr).toContain('More than one session is called "go"')
  box.write({ [box.logPath(newer)]: box.read(box.logPath(newer)).replace('"version":2', '"version":99') })
  await box.run(['sessions', 'delete', other])
  expect([box.exists(box.logPath(other)), blobOf(box, 'kept')]).toEqual([false, expect.any(String)])
  await box.run(['sessions', 'delete', newer])
  expect(blobOf(box, 'kept')).toBeUndefined()
})

test("the first release's git store goes with the last session that names it", async () => {
  const box = await sandbox()
  cpSync(join(ROOT, 'test/released/1/data'), box.path(DATA), { recursive: true })
  const all = files(box, 'sessions').flatMap((name) => (name.endsWith('.jsonl') ? name.slice(0, -6) : []))
  const last = all.find((id) => box.read(box.logPath(id)).includes('"store"'))
  await box.run(['sessions', 'delete', '--yes', ...all.filter((id) => id !== last)])
  expect(files(box, 'checkpoints')).toContain('2026-12/HEAD')
  await box.run(['sessions', 'delete', last])
  expect([files(box, 'sessions'), files(box, 'checkpoints')]).toEqual([[], []])
})

test('an open session is never touched', async () => {
  const box = await sandbox()
  const served = await gateway(box)
  const path = await served.create()
  await served.turn(path, 'hi')
  const [id] = await ids(box)
  const named = await box.run(['sessions', 'delete', id])
  expect([named.status, named.stderr]).toEqual([2, expect.stringContaining('is open in another Rille')])
  const byAge = await box.run(['sessions', 'delete', '--older-than', '0h', '--json'])
  expect([byAge.status, JSON.parse(byAge.stdout)]).toEqual([0, { deleted: [], open: [id] }])
  await served.turn(path, 'again')
  expect(box.model.last.said).toEqual(['hi', 'again'])
})

test('more than one needs a yes, and --older-than spares the newer ones and other projects', async () => {
  const box = await sandbox()
  box.repository('~/other', 'git@github.com:acme/other.git')
  await box.run(['-p', 'elsewhere'], { cwd: '~/other' })
  for (const text of ['a', 'b', 'new']) await box.ask(text)
  const [newest, ...older] = await ids(box)
  const [{ id: elsewhere }] = await box.json('sessions', { cwd: '~/other' })
  for (const id of [...older, elsewhere]) age(box, id)
  const deletion = ['sessions', 'delete', '--older-than', '30d']

  const unasked = await box.run(deletion, { input: 'y\n' })
  expect([unasked.status, unasked.stderr]).toEqual([2, expect.stringContaining('covers 2 sessions')])
  const refusing = await openChat(box, deletion, { ready: 'Delete these 2 sessions for good?' })
  refusing.type('\r')
  await refusing.shows('Nothing was deleted.')
  expect(await ids(box)).toHaveLength(3)

  await box.run([...deletion, '--yes'])
  expect([await ids(box), box.exists(box.logPath(elsewhere))]).toEqual([[newest], true])
  await box.run([...deletion, '--all'])
  expect(box.exists(box.logPath(elsewhere))).toBe(false)
})

test.each([
  [[], 'Usage:'],
  [[''], 'Usage:'],
  [['--all'], 'Usage:'],
  [['absent'], 'No session matches'],
  [['../settings'], 'No session matches'],
  [['--older-than', '30'], 'such as 12h'],
])('delete %j deletes nothing', async (words, cause) => {
  const box = await sandbox()
  await box.ask('hi')
  const { status, stderr } = await box.run(['sessions', 'delete', '--yes', ...words])
  expect([status, stderr, (await ids(box)).length]).toEqual([2, expect.stringContaining(cause), 1])
})
