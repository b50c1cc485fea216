import { UsageError } from '../../core/errors.ts'
import { columns, oneLine, roughly } from '../../core/text.ts'
import { eventsOf } from '../../store/replay.ts'
import { type AgentItem, errorOf, type Item } from '../../view/items.ts'
import { EMPTY_VIEW, replay } from '../../view/view.ts'
import type { Invocation } from './command.ts'

function asText(item: Item): string {
  if (item.kind === 'call')
    return `→ ${item.name} ${item.details.subject}${errorOf(item) ? `\n  ✗ ${oneLine(errorOf(item) ?? '', 400)}` : ''}`
  if (item.kind === 'user') return item.text.replace(/^/gm, '> ')
  return 'text' in item && item.kind !== 'reasoning' ? item.text : ''
}

const optionFor = ({
  agentId,
  name,
  task,
  status,
  tokens,
}: AgentItem): { value: string; label: string; hint: string } => ({
  value: agentId,
  label: `${name}  ${oneLine(task, 100)}`,
  hint: `${status} · ${roughly(tokens)} tokens`,
})

export async function agents({ agents, events, frontEnd, questions, scope, text }: Invocation): Promise<void> {
  const [matched, verb, number] = /^(?:(?:(stop) +)?(?:\S+ )?(\d+))?$/.exec(text) ?? []
  if (matched === undefined) throw new UsageError('Use /agents, /agents N or /agents stop N.')
  const all = replay(EMPTY_VIEW, eventsOf(agents.log)).items.filter((item) => item.kind === 'agent')
  if (all.length === 0)
    return events.notify('info', 'No sub-agent has run in this conversation. /context lists the kinds.')
  const options = all.map(optionFor)
  if (!number && !questions.attended)
    return events.report('Sub-agents', columns(options.map(({ label, hint }) => [label, hint])))

  const initial = (all.find(({ status }) => status === 'running') ?? all.at(-1))?.agentId
  const id = number
    ? all.find(({ name }) => name.endsWith(` ${number}`))?.agentId
    : (await questions.ask({ kind: 'select', title: 'Sub-agents', options, initial }, scope.signal)).value
  if (id === null) return
  const agent = all.find(({ agentId }) => agentId === id)
  if (!agent) throw new UsageError(`There is no sub-agent ${number}.`)
  if (verb)
    return events.notify(
      'info',
      agents.stopOne(agent.agentId) ? `Stopped ${agent.name}.` : `${agent.name} has already ended.`,
    )
  if (frontEnd.screen) return frontEnd.screen.showAgent(agent.agentId)
  events.report(agent.name, agent.transcript.items.map(asText).filter(Boolean).join('\n\n'))
}
