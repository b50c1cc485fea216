// Whose change it is, and what a restore that is cut short leaves behind.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { bash, call } from '../../support/model.js'
import { sandbox, turnEnd } from '../../support/sandbox.js'
import { Rille, tick } from '../../support/shared-checkout.js'
import { treeOf } from '../../support/tree.js'

const waitFor = (path) => `until [ -e ${path} ]; do sleep 0.02; done`
const write = (path, content = path) => call('write', { path, content })

test.each(['between turns', 'in a turn with no calls'])(
  'a save %s, while a job runs that then exits, is asked about',
  async (when) => {
    const box = await sandbox(bash(waitFor('~/go'), { background: true }), 'Started.')
    const rille = new Rille(box)
    const served = await rille.up()
    const path = await served.create()
    const stream = await served.subscribe(path)
    await rille.send(path, 'start')
    const save = () => tick().then(() => box.write({ mine: 'mine', '~/go': '' }))
    if (when === 'between turns') await save()
    else {
      box.model.reply(() => save().then(() => 'Noted.'))
      expect((await rille.send(path, 'talk')).changes).toEqual([])
    }
    await stream.sees({ text: expect.stringContaining('exited') })
    const asked = []
    const { status } = await rille.send(path, '/undo', ({ detail }) => asked.push(detail) && 'keep')
    expect([status, asked, box.exists('mine')]).toEqual([
      'done',
      [expect.stringContaining('mine may have changes')],
      true,
    ])
  },
)

test.each([
  ['file tool', write('theirs'), /changes to own\. \/redo/],
  ['command', bash('touch theirs'), /Not put back: theirs may have changes/],
])("what a second Rille's %s writes during a command is not undone", async (_, reply, said) => {
  const box = await sandbox(bash(`touch own ~/begun; ${waitFor('~/go')}`), reply, 'Written.', 'Done.')
  const first = box.run(['-p', '--json', '--mode', 'auto', 'first'])
  await expect.poll(() => box.exists('~/begun')).toBe(true)
  // A fork inherits the open watch, and must leave it to the session that is running.
  await box.ask('/diff', '-c', '--fork')
  await box.ask('second', '--mode', 'auto')
  box.write({ '~/go': '' })
  const { stdout } = await first
  expect(stdout).toContain('"changes":[{"path":"own","status":"added"}]')
  expect((await box.ask('/undo', '--resume', turnEnd({ stdout }).session)).stderr).toMatch(said)
  expect([box.exists('own'), box.exists('theirs')]).toEqual([false, true])
  expect(readdirSync(box.path('~/.local/share/rille/activity'))).toEqual([])
})

/** Has Rille killed as it renames a temporary file to this name. */
function killedAt(box, name) {
  box.write({
    '~/kill.cjs': `const fs = require('fs'), rename = fs.renameSync
      fs.renameSync = (from, to) => String(to).endsWith('/widgets/${name}') ? process.kill(process.pid, 'SIGKILL') : rename(from, to)`,
  })
  return { env: { NODE_OPTIONS: `--require "${join(box.home, 'kill.cjs')}"` } }
}

const temporaries = (box) => readdirSync(box.cwd).filter((name) => name.endsWith('.tmp'))

test('the temporary file of a write that was killed is removed by the next start, and is in the way of nothing', async () => {
  const box = await sandbox(write('a'), write('b'))
  await box.run(['-p', 'go'], killedAt(box, 'b'))
  const [{ id }] = await box.json('sessions')
  expect(temporaries(box)).toHaveLength(1)
  await box.ask('another session')
  expect(temporaries(box)).toEqual([])
  expect([(await box.ask('/undo', '--resume', id)).status, readdirSync(box.cwd)]).toEqual([0, ['.git']])
})

test.each([
  ['/undo', '/undo'],
  ['/undo', '/rewind 1'],
  ['/rewind 1', '/rewind 1'],
  ['/undo 1', '/undo 1'],
])('after %s is killed half-way, %s finishes', async (killed, again) => {
  const box = await sandbox(bash('echo new | tee a b c'))
  box.write({ a: 'a', b: 'b', c: 'c' })
  const before = treeOf(box.cwd)
  await box.ask('go', '--mode', 'auto')
  const after = treeOf(box.cwd)
  await box.run(['-p', '-c', killed], killedAt(box, 'b'))
  expect([box.read('a'), box.read('b')]).toEqual(['a', 'new\n'])
  expect((await box.ask(again, '-c')).stderr).toMatch(/was cut short.* b, c\./s)
  expect(treeOf(box.cwd)).toEqual(before)
  if (killed !== again) return
  await box.ask('/redo', '-c')
  expect(treeOf(box.cwd)).toEqual(after)
})

test('an undo that is killed in a folder which it has brought back finishes, and gives that its mode', async () => {
  const box = await sandbox(bash('rm -r lib'))
  box.write({ 'lib/a': 'a', 'lib/b': 'b' })
  const before = treeOf(box.cwd)
  await box.ask('go', '--mode', 'auto')
  await box.run(['-p', '-c', '/undo'], killedAt(box, 'lib/b'))
  expect([(await box.ask('/undo', '-c')).status, treeOf(box.cwd)]).toEqual([0, before])
})

test('after /undo fails on a full disk, /rewind restores', async () => {
  const box = await sandbox(bash('echo new > a; rm z'))
  box.write({ a: 'old', z: Buffer.alloc(900_000) })
  const before = treeOf(box.cwd)
  await box.ask('go', '--mode', 'auto')
  const wrapper = ['bash', '-c', 'ulimit -f 500; exec "$@"', 'bash']
  expect((await box.run(['-p', '-c', '/undo'], { wrapper })).status).toBe(1)
  await box.ask('/rewind 1', '-c')
  expect(treeOf(box.cwd)).toEqual(before)
})
