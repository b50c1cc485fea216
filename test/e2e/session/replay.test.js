import { expect, test } from 'vitest'
import { EMPTY_VIEW, reduce, replay } from '../../../src/view/view.ts'
import { gateway } from '../../support/gateway.js'
import { call, never } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'

const frozen = (value) => {
  if (typeof value === 'object' && value && !Object.isFrozen(value)) Object.values(Object.freeze(value)).forEach(frozen)
  return value
}

test('a stored log gives the same items, with the same ids, as the live run did', async () => {
  const box = await sandbox(
    { status: 500, headers: { 'retry-after': '0' } },
    {
      reasoning: 'Let me see. '.repeat(9),
      text: 'I will look. '.repeat(9),
      calls: [
        { name: 'task', args: { prompt: 'help' } },
        { name: 'read', args: { path: 'missing' } },
        { name: 'write', args: { path: 'a', content: 'A' } },
      ],
    },
    call('bash', { command: 'echo live; until [ -e ../go ]; do sleep 0.02; done' }),
    { status: 400 },
    { text: 'Cut', finish: 'length' },
    { status: 401 },
    'THE SUMMARY',
    call('update_goal', { status: 'blocked', blocker: 'no key' }),
    { text: 'Half a reply', until: never },
    () => never,
  )
  box.model.mayRewrite('compaction', 'goal')
  const served = await gateway(box, ['--mode', 'auto'])
  const path = await served.create()
  const { events, sees } = await served.subscribe(path)
  const first = served.turn(path, 'one')
  await expect.poll(() => JSON.stringify(events)).toContain('"text":"live\\n"')
  box.write({ '../go': '' })
  await first
  for (const text of ['!echo two; false', 'three', '/compact', '/goal Four']) await served.turn(path, text)
  for (const [text, isUnderWay] of [
    ['five', () => sees({ type: 'text.delta', text: 'Half a reply' })],
    ['six', () => expect.poll(() => box.model.requests).toHaveLength(10)],
  ]) {
    const ended = served.turn(path, text)
    await isUnderWay()
    await served.post(`${path}/stop`)
    await sees({ type: 'turn.end', turn: (await ended).turn })
  }
  served.child.kill('SIGKILL')
  await served.done

  // Frozen, so that a reducer which changed what it was given would throw.
  const live = events.slice(1).reduce((view, event) => frozen(reduce(view, [frozen(event)])), EMPTY_VIEW)
  const stored = replay(EMPTY_VIEW, (await (await gateway(box)).get(`${path}/history`)).body.events)
  expect(stored.items).toEqual(live.items)
  expect(stored.items.map(({ kind }) => kind).join(' ')).toBe(
    'user notice reasoning reply call agent call call reply failure shell user failure notice user call notice user reply notice user notice',
  )
  expect(new Set(stored.items.map(({ id }) => id)).size).toBe(stored.items.length)
})

test('a resumed chat shows why a turn failed', async () => {
  const box = await sandbox({ status: 400, error: { message: 'A scripted refusal' } })
  await box.ask('one')
  await (await openChat(box, ['-c'])).shows(/┃ one\s+✗ lab answered 400: A scripted refusal/)
})
