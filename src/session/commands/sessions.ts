import { join } from 'node:path'
import { UsageError } from '../../core/errors.ts'
import { ago, fenced, oneLine, plural } from '../../core/text.ts'
import type { Message, Summary } from '../../core/types.ts'
import { PRIVATE_FILE, privateDir } from '../../system/data-file.ts'
import { statOf, writeAtomic } from '../../system/files.ts'
import { resolvePath, shortPath } from '../../system/paths.ts'
import { announce, enter, leave } from '../lifecycle.ts'
import type { Target } from '../logs.ts'
import type { Invocation } from './command.ts'

/** What tells one session from the next, besides its title. */
export const sessionDetails = ({ updated_at, message_count, goal, cwd }: Summary, here: string): string =>
  [ago(updated_at), plural(message_count, 'message'), goal && `goal ${goal.status}`, cwd !== here && shortPath(cwd)]
    .filter(Boolean)
    .join(' · ')

/** Leaves this session for a new one, a saved one, or a copy of this one. */
export async function switchTo(invocation: Invocation, target: Target): Promise<void> {
  const { agents, config, events, frontEnd, goals, logs, scope } = invocation
  const { log, main } = agents
  if (target.reason === 'fork' && !log.isSaved) throw new UsageError('There is nothing to fork yet.')
  if (frontEnd.keepsId) {
    if (target.reason !== 'fork')
      throw new UsageError('This client knows its session by its id. Create or open another through the client.')
    const { log: copy } = await logs.open(target, scope)
    copy.close()
    return events.notify('info', `Forked as session ${copy.id}.`)
  }
  if (target.reason === 'resume' && target.id === log.id) return events.notify('info', 'That is this session.')
  goals.active?.pause('you left the session')
  const next = await logs.open(target, scope)
  const running = main.jobs.all.filter((job) => job.isRunning).length
  await leave(invocation)
  if (next.reason === 'new') next.log.record({ type: 'choices', ...config.preferences.current })
  if (target.reason === 'resume' && next.log.model) config.preferences.forgetChosenModel()
  enter(invocation, next)
  // The queue moves out of the old log before that is closed.
  await announce(invocation, next).finally(() => log.close())
  if (next.reason === 'fork' && target.reason !== 'new')
    events.notify('info', `Forked from ${target.id}; you are now in the copy, ${next.log.id}.`)
  if (running > 0) events.notify('info', `Stopped ${plural(running, 'job')} of the session that you left.`)
}

export const startNew = (invocation: Invocation): Promise<void> => switchTo(invocation, { reason: 'new' })

export const fork = (invocation: Invocation): Promise<void> =>
  switchTo(invocation, { reason: 'fork', id: invocation.agents.log.id })

export function name({ agents, events, text }: Invocation): void {
  if (!text) throw new UsageError('Usage: /name NAME')
  agents.log.record({ type: 'name', name: oneLine(text, 200) })
  events.notify('info', `This session is now "${agents.log.name}".`)
}

export async function compactNow({ agents, mcp, text, scope }: Invocation): Promise<void> {
  const { compact } = await import('../../agent/compaction.ts')
  // The request for the summary has to offer the same tools as the one before.
  await mcp.settle(scope.signal)
  await compact(await agents.beginTurn(scope), 'manual', text)
}

function asMarkdown(message: Message): string {
  if (message.role === 'tool') {
    return `${message.is_error ? 'Error from' : 'Result of'} \`${message.name}\`:\n\n${message.diff ? fenced(message.diff, 'diff') : fenced(message.text)}`
  }
  if (message.role === 'user') {
    const text = message.shown ?? message.text
    return message.origin === 'shell'
      ? `## Shell\n\n${fenced(text)}`
      : `## ${message.origin ? 'Rille' : 'User'}\n\n${text}`
  }
  const calls = (message.tool_calls ?? []).map(
    ({ name, args }) => `Call of \`${name}\`:\n\n${fenced(JSON.stringify(args, null, 2), 'json')}`,
  )
  return ['## Assistant', message.text, ...calls].filter(Boolean).join('\n\n')
}

export async function exportTo({ agents, events, questions, text, scope }: Invocation): Promise<void> {
  const { id, title, project, created_at } = agents.log.summary()
  const { messages } = agents.main.conversation
  if (messages.length === 0) throw new UsageError('There is nothing to export yet.')
  const given = text ? resolvePath(agents.main.cwd, text) : privateDir('exports')
  const path = statOf(given)?.isDirectory() ? join(given, `${id}.md`) : given
  if (text && statOf(path)) {
    const options = [
      { value: 'no', label: 'No' },
      { value: 'yes', label: 'Yes, replace it' },
    ]
    const { value } = await questions.ask(
      { kind: 'confirm', title: `Replace ${shortPath(path)}?`, options },
      scope.signal,
    )
    if (value !== 'yes') throw new UsageError(`${shortPath(path)} exists, and was left as it is.`)
  }
  const heading = `# ${title || id}\n\nSession ${id} of ${project}, begun ${created_at}.`
  writeAtomic(path, `${[heading, ...messages.map(asMarkdown)].join('\n\n')}\n`, PRIVATE_FILE)
  events.notify('info', `Exported to ${shortPath(path)}`)
}
