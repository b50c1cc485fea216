import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { call, never, withoutNotices } from '../../support/model.js'
import { jsonLines, sandbox } from '../../support/sandbox.js'
import { differences, treeOf } from '../../support/tree.js'

// The long form: RILLE_KILLS=1000 npm test -- faults
const KILLS = Number(process.env.RILLE_KILLS ?? 6)
const points = fc.sample(fc.record({ events: fc.integer({ min: 1, max: 18 }), ms: fc.nat(12) }), {
  seed: 5,
  numRuns: KILLS,
  unbiased: true,
})

test.each(points)(
  'kill -9 after $events events and $ms ms loses nothing that was shown, and can be undone',
  async ({ events, ms }) => {
    const [old, next] = ['old\n', 'new\n'].map((line) => line.repeat(20_000))
    const box = await sandbox(
      'Noted.',
      {
        text: ['Reading ', 'both'],
        gapMs: 2,
        calls: [
          { name: 'read', args: { path: 'a' } },
          { name: 'glob', args: { pattern: '*' } },
        ],
      },
      call('write', { path: 'a', content: next }),
      call('bash', { command: 'mv .env .env.bak; sleep 0.01; mkdir d; echo ran > d/c; rm b' }),
      // It never ends, so no kill can come too late.
      { text: ['All ', 'done'], gapMs: 2, until: never },
    )
    box.model.mayRewrite('undo')
    box.write({ a: old, b: 'b', '.env': 'secret', '.gitignore': '.env' })
    const before = treeOf(box.cwd)
    await box.ask('first')
    const { child, output, done } = box.start(['-p', '-c', '--json', '--mode', 'auto', 'second'])
    const eventsOfTurn = () => (output.stdout.split('"turn.start"')[1] ?? '').split('\n').length - 1
    const kill = () => child.kill('SIGKILL')
    child.stdout.on('data', () => eventsOfTurn() >= events && (ms ? sleep(ms).then(kill) : kill()))
    const { stdout } = await done
    expect([child.signalCode, stdout.includes('"turn.start"'), stdout.includes('"turn.end"')]).toEqual([
      'SIGKILL',
      true,
      false,
    ])
    box.model.replies.length = 0
    const shown = jsonLines(stdout.slice(0, stdout.lastIndexOf('\n') + 1)).flatMap(({ message }) => message ?? [])
    expect([old, next]).toContain(box.read('a'))

    const { status, stderr } = await box.ask('third', '-c', '--mode', 'read-only')
    expect(status, stderr).toBe(0)
    const resumed = box.model.requests.find(({ said }) => said.includes('third'))
    expect(resumed.isValid).toBe(true)
    const sent = resumed.body.messages.slice(3).map(({ role, content }) => [role, withoutNotices(content ?? '')])
    expect(sent.slice(0, shown.length)).toEqual(shown.map(({ role, text }) => [role, text]))

    await box.ask('/undo', '-c')
    const killed = treeOf(box.cwd)
    const undone = await box.ask('/undo', '-c')
    expect(undone.status, undone.stderr).toBe(0)
    // What changed in the call that it was killed in is left as it is, and named.
    const [now, named] = [treeOf(box.cwd), (undone.stderr.split('Not put back:')[1] ?? '').split(/[ ,]+/)]
    expect(differences(before, now).filter((path) => !named.includes(path) || now[path] !== killed[path])).toEqual([])
  },
)

/** A limit on file size fails a write part-way, as a full disk does. */
const withFileLimit = (kilobytes) => ({ wrapper: ['bash', '-c', `ulimit -f ${kilobytes}; exec "$@"`, 'bash'] })

test('a write that does not fit leaves the source file whole', async () => {
  const box = await sandbox(call('edit', { path: 'a', old_text: 'START', new_text: 'x'.repeat(20_000) }))
  const source = `START${'.'.repeat(90_000)}`
  box.write({ a: source })
  await box.run(['-p', 'go'], withFileLimit(100))
  expect(box.model.last.results[0]).toMatch(/^Cannot write .*\/a: /)
  expect(box.read('a')).toBe(source)
  expect(box.git('status --porcelain')).toBe('?? a\n')
})

test('a log that cannot grow gives a clear error, and opens afterwards', async () => {
  const box = await sandbox('Noted.', 'x'.repeat(50_000))
  await box.ask('first')
  const { status, stderr } = await box.run(['-p', '-c', 'second'], withFileLimit(20))
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^rille: Cannot save the session to .*jsonl: /)])
  expect((await box.ask('third', '-c')).stderr).toBe('')
  expect(box.model.last.said).toEqual(['first', 'second', 'third'])
})

test('a data folder that cannot be made stops the turn before any request', async () => {
  const box = await sandbox()
  box.write({ '~/.local/share': 'a file' })
  expect(await box.ask('hi')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^rille: Cannot create .*sessions: /),
  })
  expect(box.model.requests).toEqual([])
})
