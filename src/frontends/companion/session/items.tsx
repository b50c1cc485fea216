import { Bot, Lightbulb, Repeat } from 'lucide-preact'
import type { ComponentChildren, JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import { formatDuration, inert, oneLine, roughly } from '../../../core/text.ts'
import { isToldByAgents, withAgentsFirst } from '../../../view/delegation.ts'
import { type AgentItem, type CallItem, errorOf, type Item } from '../../../view/items.ts'
import { Scroller } from '../parts/controls.tsx'
import { Fold } from '../parts/fold.tsx'
import { Markdown } from '../parts/markdown.tsx'
import type { OpenSession } from '../state/session.ts'
import { Call, Outcome, Output } from './call.tsx'
import { sourceOf } from './images.ts'

/** A longer message of the user's scrolls in a box of its own. */
const LONG_CHARS = 1500

function Agent({ open, agent }: { open: OpenSession; agent: AgentItem }): JSX.Element {
  const { name, task, status, waitsFor, tokens, ms, transcript } = agent
  const isRunning = status === 'running'
  const doing = isRunning ? transcript.items.findLast((item) => item.kind === 'call') : undefined
  const outcome = waitsFor === 'user' ? 'asking' : waitsFor ? 'pending' : status === 'refused' ? 'failed' : status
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
    <Fold class="step agent" summary={summary} isOpen={outcome === 'failed'}>
      {() => (
        <div class="items">
          <Items open={open} items={transcript.items} />
          {isRunning && (
            <button type="button" onClick={() => open.call('stop_agent', { id: agent.agentId })}>
              Stop {name}
            </button>
          )}
        </div>
      )}
    </Fold>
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
          <Output text={item.kind === 'shell' ? item.output : item.text} isAligned />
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
