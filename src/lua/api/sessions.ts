// All of the user's sessions, whichever Rille runs them.
import { UsageError } from '../../core/errors.ts'
import { statOf } from '../../system/files.ts'
import { declare, type Group } from './declare.ts'
import { asChange, change } from './review.ts'
import * as shapes from './shapes.ts'
import * as t from './types.ts'

const peer = () => import('../../store/peer.ts')
const id = t.matching(/^\w[\w-]*$/, "a session's id")
const remote = { when: 'live', waits: true, fallible: true } as const

const question = t.table('OpenQuestion', {
  id: t.string,
  kind: t.oneOf(['approval', 'confirm', 'select', 'input']),
  title: t.string,
  detail: t.optional(t.string),
  diff: t.optional(t.string),
  options: t.optional(t.list(t.table('OpenOption', { value: t.string, label: t.string, hint: t.optional(t.string) }))),
  initial: t.optional(t.string),
  secret: t.optional(t.boolean),
  multi: t.optional(t.boolean),
})

/** An example that runs whether or not any session is live. */
const forEach = (condition: string, body: string): string =>
  `for _, each in ipairs(agent.sessions.list().sessions) do\n  if ${condition} then ${body} end\nend`

export const sessions: Group = {
  title: 'Other sessions',
  functions: [
    declare({
      name: 'sessions.list',
      doc: 'The sessions of every project: those that need the user, then those at work, then the rest.',
      example: forEach('each.needs', 'print(each.title, each.needs)'),
      params: {
        options: t.optional(
          t.table('SessionListOptions', {
            limit: t.optional(t.integer(0), 'At most this many closed ones that need the user, and as many others.'),
            after: t.optional(t.string, "An earlier list's `stamp`. It waits for a change, or for the next minute."),
          }),
        ),
      },
      returns: t.table('SessionList', {
        sessions: t.list(shapes.listedSession),
        total: t.described(t.amount, 'How many there are, whatever the limit.'),
        needing: t.described(t.amount, 'How many of all need the user.'),
        working: t.amount,
        stamp: t.string,
      }),
      when: 'live',
      waits: true,
      async run({ scope }, { options: { limit, after } = {} }) {
        const { rankSessions, whenOtherThan } = await import('../../store/ranked-sessions.ts')
        if (after) await whenOtherThan(after, scope.signal)
        return rankSessions(limit)
      },
    }),
    declare({
      name: 'sessions.send',
      doc: 'Sends a plain message to a live session, as `rille send ID -- TEXT` does.',
      example: forEach('each.detached', "agent.sessions.send(each.id, 'Commit when you are done.')"),
      params: { id, text: t.text },
      returns: t.table('Delivery', {
        delivery: t.oneOf(['started', 'steered', 'queued']),
        waiting_for: t.optional(t.string, 'The question that has to be answered before the message is read.'),
      }),
      ...remote,
      run: async (_, { id, text }) => (await peer()).sendTo(id, { text, literal: true }),
    }),
    declare({
      name: 'sessions.stop',
      doc: 'Stops the work of a session, as `rille stop` does. Returns whether it had any.',
      example: forEach('each.detached', 'agent.sessions.stop(each.id)'),
      params: { id },
      returns: t.boolean,
      ...remote,
      run: async (_, { id }) => (await peer()).stopWorkOf(id),
    }),
    declare({
      name: 'sessions.get_questions',
      doc: 'The questions that a session waits for, oldest first.',
      example: forEach('each.waiting_for', 'print(agent.sessions.get_questions(each.id)[1].detail)'),
      params: { id },
      returns: t.list(question),
      ...remote,
      run: async (_, { id }) => (await peer()).questionsOf(id),
    }),
    declare({
      name: 'sessions.answer',
      doc: "Answers one of those questions with an option's value, a list of them, or the text that it asks for. Nil dismisses it, which refuses an approval.",
      example: forEach(
        'each.waiting_for',
        'agent.sessions.answer(each.id, agent.sessions.get_questions(each.id)[1].id, nil)',
      ),
      params: { id, question: t.text, value: t.optional(t.either(t.string, t.list(t.string), 'a string or a list')) },
      ...remote,
      async run(_, { id, question, value = null }) {
        const answer = Array.isArray(value) ? { value: value[0] ?? null, values: value } : { value }
        await (await peer()).answerIn(id, question, answer)
      },
    }),
    declare({
      name: 'sessions.dismiss',
      doc: 'Notes that the user has seen why a session ended unfinished, so that it no longer needs them.',
      example: forEach('each.needs and not each.open_in', 'agent.sessions.dismiss(each.id)'),
      params: { id },
      ...remote,
      run: async (_, { id }) => void (await (await peer()).dismiss(id)),
    }),
    declare({
      name: 'sessions.get_changes',
      doc: 'The files that a session has changed, as they are now.',
      example: forEach('each.needs', 'print(#agent.sessions.get_changes(each.id))'),
      params: { id },
      returns: t.list(change),
      ...remote,
      async run({ scope }, { id }) {
        const [{ peek }, { inspectCheckout }, { changesIn }] = await Promise.all([
          import('../../store/session-index.ts'),
          import('../../project/checkout.ts'),
          import('../../changes/review/scopes.ts'),
        ])
        const log = peek(id).state
        const { cwd } = log.summary()
        if (!statOf(cwd)?.isDirectory()) throw new UsageError(`${cwd} is gone, so its files cannot be compared.`)
        const checkout = await inspectCheckout(cwd)
        return (await changesIn({ log, checkout, isClosed: true }, 'session', scope.signal)).files.map(asChange)
      },
    }),
  ],
}
