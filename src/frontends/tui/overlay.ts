import type { Answer, Question } from '../../core/types.ts'
import type { Panel } from './editing.ts'
import type { InputEvent } from './input.ts'
import { type Line, lineWidth, type Span, span, truncate } from './styled.ts'

/** What takes the editor's place, and its keys, until it is closed. */
export interface Overlay {
  readonly content: Pick<Question, 'id' | 'detail' | 'deliberate'> & { kind: Question['kind'] | 'report' | 'window' }
  /** What was typed here, for the draft to take if it is not part of the answer. */
  readonly typed?: string
  /** A function that one of its keys called is still running, so a question that comes now is that function's. */
  readonly isActing?: boolean
  /** A command was just typed at it, so what comes now and is not another question of its kind is that command's. */
  readonly hasRunCommand?: boolean
  /** It is only read: a question goes in front of it, and typing closes it. */
  readonly isPassive?: boolean
  /** Every key is its own, so it opens on top and nothing goes in front of it. */
  readonly isExclusive?: boolean
  /** @param action what the keymap makes of the key */
  handle(event: InputEvent, action: unknown): void
  draw(width: number, maxHeight: number): Panel
  close(answer: Answer): void
}

/** The names of the keys in an event. A run of text is a key for each character, and a paste is none. */
export function keysIn(event: InputEvent): string[] {
  if (event.type === 'mouse') return [event.action]
  if (event.type === 'key') return [event.name]
  return event.type === 'text' ? [...event.text].map((key) => (key === ' ' ? 'space' : key)) : []
}

/** The keys that work here, each with what it does. A row never ends in the middle of one. */
export function drawHints(hints: (string | Span)[], width: number): Line[] {
  const rows: Line[] = []
  for (const hint of hints.map((each) => (typeof each === 'string' ? span(each, 'dim') : each))) {
    const longer = [...(rows.at(-1) ?? []), span(' · ', 'dim'), hint]
    if (rows.length > 0 && lineWidth(longer) <= width) rows[rows.length - 1] = longer
    else rows.push(truncate([hint], width))
  }
  return rows
}
