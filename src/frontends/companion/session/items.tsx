import { Bot, Lightbulb, Repeat, Square, SquareTerminal } from 'lucide-preact'
import type { ComponentChildren, JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import { formatDuration, inert, oneLine, roughly } from '../../../core/text.ts'
import { isToldByAgents, withAgentsFirst } from '../../../view/delegation.ts'
import { type AgentItem, type CallItem, errorOf, type Item } from '../../../view/items.ts'
import { IconButton, Scroller } from '../parts/controls.tsx'
import { Fold } from '../parts/fold.tsx'
import { Markdown } from '../parts/markdown.tsx'
import type { OpenSession } from '../state/session.ts'
import { Call, Outcome, Output } from './call.tsx'
import { sourceOf } from './images.ts'
import { showJobOf } from './job.tsx'

/** A longer message of the user's scrolls in a box of its own. */
const LONG_CHARS = 1500
/** A report with columns scrolls sideways to keep them. Any other is wrapped. */
const COLUMNS = /\S {2,}\S/

/** A step with a button at the end of its row. A summary may not hold one, so it is laid over that. */
const WithAction = ({ action, children }: { action: ComponentChildren; children: ComponentChildren }): JSX.Element => (
  <div class={action ? 'step with-action' : 'step'}>
    {children}
    {action}
  </div>
)

function Agent({ open, agent }: { open: OpenSession; agent: AgentItem }): JSX.Element {
  const { name, task, status, waitsFor, tokens, ms, transcript } = agent
  const isRunning = status === 'running'
  const doing = isRunning ? transcript.items.findLast((item) => item.kind === 'call') : undefined
  const outcome = waitsFor === 'user' ? 'asking' : waitsFor ? 'pending' : status === 'refused' ? 'failed' : status
  const stop = (): Promise<void> => open.call('stop_agent', { id: agent.agentId })
  const summary = (
    <>
      <Bot />
      <b>{name}</b>
      <span class="subject">{doing ? `${doing.name} ${doing.details.subject}` : task}</span>
      <small>{[ms && formatDuration(ms), tokens && `${roughly(tokens)} tokens`].filter(Boolean).join(' · ')}</small>
      <Outcome of={outcome} />
    </>
  )
  return (
    <WithAction action={isRunning && <IconButton icon={Square} label={`Stop ${name}`} onClick={stop} />}>
      <Fold class="step agent" summary={summary} isOpen={outcome === 'failed'}>
        {() => (
          <div class="items">
            <Items open={open} items={transcript.items} />
          </div>
        )}
      </Fold>
    </WithAction>
  )
}

/** A call that starts a job in a terminal. Only the main agent's can be opened, while their session is. */
function TerminalCall({ open, call }: { open: OpenSession; call: CallItem }): JSX.Element {
  const session = open.summary.value
  const mayOpen = session?.open_in && !session.view_only && open.view.peek().items.some((item) => item === call)
  const show = (): Promise<void> => showJobOf(open, call)
  return (
    <WithAction action={mayOpen && <IconButton icon={SquareTerminal} label="Open its terminal" onClick={show} />}>
      <Call call={call} />
    </WithAction>
  )
}

/** Its sub-agents' rows stand for such a call, so it shows only with what they do not say. */
const addsToAgents = (call: CallItem): boolean => Boolean(call.lines || call.result?.diff || errorOf(call))

function aside(icon: JSX.Element, label: string, text: string): JSX.Element {
  const summary = (
    <>
      {icon}
      <b>{label}</b>
      <span class="subject prose">{oneLine(text.slice(0, 1000).replaceAll('**', ''), 200)}</span>
    </>
  )
  return (
    <Fold class="step" summary={summary}>
      {() => <p class="said dim">{text.trim()}</p>}
    </Fold>
  )
}

function draw(open: OpenSession, item: Item): ComponentChildren {
  switch (item.kind) {
    case 'user':
      return (
        <div class="user">
          {item.images?.map((image, index) => (
            <img key={index} src={sourceOf(image)} alt={`Attachment ${index + 1}`} />
          ))}
          {item.text.length > LONG_CHARS ? (
            <Scroller class="said">{item.text}</Scroller>
          ) : (
            <p class="said">{item.text}</p>
          )}
        </div>
      )
    case 'reply':
      return <Markdown text={item.text} />
    case 'call':
      if (item.name === 'bash' && item.args.tty && item.state === 'done')
        return <TerminalCall open={open} call={item} />
      return (!isToldByAgents(item) || addsToAgents(item)) && <Call call={item} />
    case 'agent':
      return <Agent open={open} agent={item} />
    case 'reasoning':
      return aside(<Lightbulb />, 'Thinking', item.text)
    case 'host':
      return aside(<Repeat />, 'Rille', item.text)
    case 'shell':
    case 'report':
      return (
        <section class="report">
          {item.title && <h2>{inert(item.title)}</h2>}
          {item.kind === 'shell' ? (
            <Output text={item.output} isAligned />
          ) : (
            <Output text={item.text} isAligned={COLUMNS.test(item.text)} />
          )}
        </section>
      )
    case 'notice':
      return <p class={`notice remark said style-${item.level}`}>{item.text}</p>
    case 'failure':
      return <p class="notice remark said style-error">{item.text}</p>
  }
}

/** Drawn again only when its item changes, so that a long transcript does not slow a streaming reply. */
const ItemView = ({ open, item }: { open: OpenSession; item: Item }): ComponentChildren =>
  useMemo(() => draw(open, item), [item])

export const Items = ({ open, items }: { open: OpenSession; items: readonly Item[] }): JSX.Element => (
  <>
    {withAgentsFirst(items).map((item) => (
      <ItemView key={item.id} open={open} item={item} />
    ))}
  </>
)
