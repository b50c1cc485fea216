import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { parseGoalCommand } from '../../src/goals/command.ts'
import { newGoal, transition } from '../../src/goals/machine.ts'
import { holds } from '../support/property.js'

describe('transitions', () => {
  const EVENTS = [
    { type: 'pause', reason: 'r' },
    { type: 'resume' },
    { type: 'cancel' },
    { type: 'complete', evidence: 'e', verified: false },
    { type: 'block', blocker: 'b' },
    { type: 'charge', usage: { input: 90, output: 10, cached: 50 }, ms: 7 },
  ]

  test.each([
    ['active', 'paused - cancelled complete blocked budget-limited'],
    ['paused', '- active cancelled - - budget-limited'],
    ['blocked', '- active cancelled - - budget-limited'],
    ['budget-limited', '- - cancelled - - budget-limited'],
    ['complete', '- - - - - complete'],
    ['cancelled', '- - - - - cancelled'],
  ])('from %s', (status, wanted) => {
    const after = (event) => {
      try {
        return transition(Object.freeze({ ...newGoal('x', 100, null), status }), event).status
      } catch (error) {
        return error.message.startsWith('Cannot') ? '-' : error
      }
    }
    expect(EVENTS.map(after).join(' ')).toBe(wanted)
  })

  test('a charge under the budget only counts', () => {
    expect(transition(newGoal('x', 101, null), EVENTS[5])).toMatchObject({
      status: 'active',
      tokens_used: 100,
      tokens_cached: 50,
      provider_ms: 7,
    })
  })
})

describe('the command', () => {
  test.each([
    ['100k', 100_000],
    ['1.5m', 1_500_000],
    ['100,000', 100_000],
    ['1.1K', 1100],
    ['7', 7],
  ])('%s is a budget', (text, budget) => {
    expect(parseGoalCommand(`--budget ${text} x`).budget).toBe(budget)
  })

  test.each(['0', '-5', '1.5', '1,5', 'ten', '1e3', '0.0001k', '9'.repeat(20)])('%s is not', (text) => {
    expect(() => parseGoalCommand(`--budget ${text} x`)).toThrow('Usage: /goal')
  })

  test.each(['--budget 5', '--', '--bugdet 5 x', '--pause now', "--verify 'open x", '--verify -- x'])(
    '%j is refused',
    (text) => {
      expect(() => parseGoalCommand(text)).toThrow('Usage: /goal')
    },
  )

  test('any objective after --, and any quoted check, arrive unchanged', () => {
    const text = fc.string({ unit: fc.constantFrom(...'a -\'"\\\n$é') }).filter((each) => each.trim() !== '')
    holds(
      fc.property(text, text, (objective, verify) => {
        const quoted = `'${verify.replaceAll("'", "'\\''")}'`
        expect(parseGoalCommand(`--verify ${quoted} -- ${objective}`)).toEqual({
          action: 'start',
          objective,
          verify,
          budget: null,
        })
      }),
    )
  })
})
