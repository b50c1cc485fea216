import type { ItemOf } from '../../view/items.ts'
import { agentState, type Block } from './blocks.ts'
import type { Panel } from './editing.ts'
import type { InputEvent } from './input.ts'
import { drawHints, keysIn, type Overlay } from './overlay.ts'
import type { ChatState } from './state.ts'
import { padRows, span, spread } from './styled.ts'
import { Transcript } from './transcript.ts'
import { Viewport } from './viewport.ts'

type AgentBlock = Block & { item: ItemOf<'agent'> }

const SCROLLS: Record<string, number> = { up: -1, k: -1, down: 1, j: 1, 'wheel-up': -3, 'wheel-down': 3 }

/** A sub-agent's whole transcript, kept up to date while it works. */
class AgentViewer implements Overlay {
  readonly content = { id: 'agent', kind: 'window' } as const
  private readonly transcript = new Transcript()
  private readonly viewport: Viewport

  constructor(
    private readonly state: ChatState,
    private id: string,
  ) {
    this.viewport = new Viewport(this.transcript, state.redraw)
  }

  close(): void {
    this.state.overlays.remove(this)
  }

  handle(event: InputEvent, action: unknown): void {
    const { viewport, agents } = this
    if (action === 'toggle_details') viewport.unfolded = !viewport.unfolded
    for (const key of keysIn(event)) {
      const at = agents.findIndex(({ item }) => item.agentId === this.id)
      if (['escape', 'ctrl+c', 'q'].includes(key)) this.close()
      else if (key === 'x') void this.state.session.call('stop_agent', { id: this.id })
      else if (key === 'tab' || key === 'right') this.show(agents[(at + 1) % agents.length])
      else if (key === 'shift+tab' || key === 'left') this.show(agents.at(at - 1))
      else if (key === 'g' || key === 'home') viewport.toStart()
      else if (key === 'G' || key === 'end') viewport.toEnd()
      else if (key === 'pageup' || key === 'pagedown') viewport.page(key === 'pageup' ? -1 : 1)
      else if (SCROLLS[key]) viewport.scroll(SCROLLS[key])
    }
  }

  draw(width: number, height: number): Panel {
    const { agents } = this
    const block = agents.find(({ item }) => item.agentId === this.id)
    const gone = [span('This sub-agent is no longer part of the conversation.', 'dim')]
    if (!block) return { rows: [gone, ...drawHints(['esc close'], width)] }
    const { item, startedAt } = block
    this.transcript.show(item.transcript.items)
    const stop = item.status === 'running' ? ['x stop it'] : []
    const next = agents.length > 1 ? ['tab next agent'] : []
    const hints = drawHints([...stop, ...next, 'ctrl+o details', 'esc close'], width)
    const room = Math.max(1, height - 2 - hints.length)
    const body = padRows(this.viewport.draw(width, room), room)
    return { rows: [spread([span(item.name, 'heading')], agentState(item, startedAt), width), ...body, [], ...hints] }
  }

  private get agents(): AgentBlock[] {
    return this.state.transcript.blocks.filter((block): block is AgentBlock => block.item.kind === 'agent')
  }

  private show(block: AgentBlock | undefined): void {
    this.id = block?.item.agentId ?? this.id
    this.viewport.toEnd()
  }
}

export function openAgentViewer(state: ChatState, id: string): void {
  state.overlays.find('agent')?.close({ value: null })
  state.overlays.add(new AgentViewer(state, id))
  state.redraw()
}
