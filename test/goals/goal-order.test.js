import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { Session } from '../../src/session/session.ts'
import { call } from '../support/model.js'
import { holds } from '../support/property.js'
import { onCleanUp, sandbox } from '../support/sandbox.js'

const COST = 110
const REPLIES = {
  talk: 'Continuing.',
  work: call('work'),
  delegate: {
    calls: [
      { name: 'task', args: { prompt: 'help' } },
      { name: 'work', args: {} },
    ],
  },
  complete: {
    calls: [
      { name: 'update_goal', args: { status: 'complete', evidence: 'e' } },
      { name: 'work', args: {} },
    ],
  },
  block: call('update_goal', { status: 'blocked', blocker: 'b' }),
  flaky: { status: 500, headers: { 'retry-after': '0' } },
  fail: { status: 400 },
  overflow: { status: 400, error: { message: 'prompt is too long' } },
}
const command = fc.constantFrom(
  '/goal --budget 300 A',
  '/goal --budget 700 B',
  '/goal --pause',
  '/goal --resume',
  '/goal --resume',
  '/goal --cancel',
  'stop',
  'restart',
)
const scenario = fc.record({
  steps: fc.array(fc.record({ command, afterEvents: fc.nat(30) }), { minLength: 2, maxLength: 7 }),
  replies: fc.array(fc.constantFrom(...Object.keys(REPLIES), 'work', 'delegate'), { minLength: 8, maxLength: 20 }),
})

test('in any order of commands, replies, failures and restarts, work starts only while the goal is active and in budget', async () => {
  const box = await sandbox()
  vi.stubEnv('HOME', box.home).stubEnv('XDG_CONFIG_HOME', '').stubEnv('XDG_DATA_HOME', '')
  onCleanUp(() => vi.unstubAllEnvs())
  // Lua reports the moment that each request and tool starts.
  box.config(`agent.set_options { checkpoints = false }
    agent.on('request', function() print 'starts' end)
    agent.add_tool { name = 'work', description = 'x', run = function() print 'starts' return tostring(math.random()) end }`)
  const statuses = new Set()
  box.model.mayRewrite('compaction')

  await holds(
    fc.asyncProperty(scenario, async ({ steps, replies }) => {
      const script = [...replies]
      box.model.otherwise = () => REPLIES[script.shift() ?? 'talk']
      const seenAtStart = []
      let events = 0
      const open = async (resume) => {
        const opened = new Session({ cwd: box.cwd, resume }, { attended: false })
        opened.subscribe((event) => {
          events++
          if (event.text === 'starts') seenAtStart.push(opened.log.goal)
          if (event.type === 'goal.changed') statuses.add(event.goal.status)
        })
        await opened.start()
        return opened
      }
      let session = await open()
      for (const { command, afterEvents } of [{ command: '/goal --budget 500 first', afterEvents: 0 }, ...steps]) {
        for (events = 0; events < afterEvents && session.isBusy; ) await new Promise(setImmediate)
        if (command === 'stop') session.stop()
        else if (command !== 'restart') session.submit({ text: command })
        else {
          await session.close()
          session = await open(session.log.isSaved ? session.log.id : undefined)
          expect(session.log.goal?.status).not.toBe('active')
        }
      }
      await session.finished()
      await session.close()
      expect(seenAtStart.filter((goal) => goal.status !== 'active' || goal.tokens_used >= goal.token_budget)).toEqual(
        [],
      )
      const { tokens_used = 0, token_budget = 1 } = session.log.goal ?? {}
      expect(tokens_used).toBeLessThan(token_budget + COST)
      expect(box.model.requests.splice(0).every((request) => request.isValid)).toBe(true)
    }),
    60,
  )
  expect([...statuses].sort()).toEqual(['active', 'blocked', 'budget-limited', 'cancelled', 'complete', 'paused'])
})
