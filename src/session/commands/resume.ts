import { UsageError } from '../../core/errors.ts'
import type { Choice, Summary } from '../../core/types.ts'
import { NoSuchSession } from '../../store/project-sessions.ts'
import { searchSessions } from '../../store/session-search.ts'
import type { Invocation } from './command.ts'
import { sessionDetails, switchTo } from './sessions.ts'

const choiceOf = ({ id, title }: Summary, hint: string): Choice => ({ value: id, label: title || id, hint })

/** Offers the project's other sessions. Typing searches what was said in them too. */
async function pick({ agents, events, logs, options, questions, scope, text }: Invocation): Promise<string | null> {
  const others = (await logs.list()).map(({ summary }) => summary).filter(({ id }) => id !== agents.log.id)
  const search = async (wanted: string, signal: AbortSignal): Promise<Choice[]> => {
    const said = await searchSessions(wanted, signal)
    return others.filter(({ id }) => said.has(id)).map((summary) => choiceOf(summary, said.get(summary.id) ?? ''))
  }
  const choices = text
    ? await search(text, scope.signal)
    : others.map((summary) => choiceOf(summary, sessionDetails(summary, options.cwd)))
  if (choices.length > 0) {
    const title = text ? `Resume a session in which "${text}" was said` : 'Resume a session'
    const question = { kind: 'select' as const, title, options: choices, search: text ? undefined : search }
    return (await questions.ask(question, scope.signal)).value
  }
  if (text) throw new NoSuchSession(text)
  events.notify('info', 'This project has no other session.')
  return null
}

export async function resume(invocation: Invocation): Promise<void> {
  const { logs, questions, text } = invocation
  if (!text && !questions.attended) throw new UsageError('Name the session to resume. See: rille sessions')
  const orPick = (error: unknown): Promise<string | null> =>
    error instanceof NoSuchSession && questions.attended ? pick(invocation) : Promise.reject(error)
  const id = await (text ? logs.find(text).catch(orPick) : pick(invocation))
  if (id) await switchTo(invocation, { reason: 'resume', id })
}
