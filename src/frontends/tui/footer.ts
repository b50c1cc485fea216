import { plural } from '../../core/text.ts'
import type { Goal } from '../../core/types.ts'
import { type Line, lineWidth, type Style, span, spread, truncate } from './styled.ts'

interface FooterFacts {
  statuses: ReadonlyMap<string, string>
  /** What a plugin says of the editor, such as its mode. */
  label?: string
  goal: Goal | null
  skills: number
  warnings: number
  jobs: number
}

/** A stretch of the second row that runs a command when clicked. */
export interface Button {
  command: string
  from: number
  to: number
}

const LEFT = ['project', 'model', 'mode']
const RIGHT = ['context', 'cost']
/** What gives way first. The mode stays longest, as it says what the model may do. */
const DISPENSABLE = ['cost', 'project', 'context']

const GOAL_STYLES: Record<Goal['status'], Style> = {
  active: 'accent',
  paused: 'warning',
  blocked: 'warning',
  'budget-limited': 'warning',
  complete: 'success',
  cancelled: 'dim',
}

const joined = (pieces: Line[]): Line =>
  pieces.flatMap((piece, index) => (index > 0 ? [span(' · ', 'dim'), ...piece] : piece))

/** A status is not cut shorter than this while another piece could go instead. */
const LEAST_STATUS = 12

/** Clips the longest pieces until all fit the room, or none is longer than `least`. */
function clipped(pieces: Line[], room: number, least: number): Line[] {
  const widths = pieces.map(lineWidth)
  const total = (cap: number): number => widths.reduce((sum, width) => sum + Math.min(width, cap), 0)
  let cap = Math.max(0, ...widths)
  while (cap > least && total(cap) > room) cap--
  return pieces.map((piece) => truncate(piece, cap))
}

function firstRow(statuses: FooterFacts['statuses'], width: number): Line {
  const pieces = new Map(
    [...statuses].map(([key, text]) => [key, [span(text, key === 'mode' && text === 'auto' ? 'warning' : 'dim')]]),
  )
  const side = (keys: string[]): Line =>
    joined(keys.map((key) => pieces.get(key)).filter((piece) => piece !== undefined))
  const excess = (): number => lineWidth(side(LEFT)) + (side(RIGHT).length > 0 ? lineWidth(side(RIGHT)) + 2 : 0) - width
  const shorten = (key: string, least: number): void => {
    const piece = pieces.get(key)
    if (piece && excess() > 0) pieces.set(key, truncate(piece, Math.max(least, lineWidth(piece) - excess())))
  }
  for (const key of ['mode', ...RIGHT]) shorten(key, 20)
  shorten('model', 24)
  shorten('project', 20)
  for (const key of DISPENSABLE) if (excess() > 0) pieces.delete(key)
  shorten('model', 6)
  if (excess() > 0) pieces.delete('model')
  return spread(side(LEFT), side(RIGHT), width)
}

export function drawFooter(
  { statuses, label, goal, skills, warnings, jobs }: FooterFacts,
  width: number,
): { rows: Line[]; buttons: Button[] } {
  const limits = { command: 'limits', label: span('[Limits]', 'dim') }
  const goalButton = goal && { command: 'goal', label: span(`[Goal: ${goal.status}]`, GOAL_STYLES[goal.status]) }
  const hasRoomForLimits = !goalButton || lineWidth([limits.label, goalButton.label]) < width
  const shown = [...(hasRoomForLimits ? [limits] : []), ...(goalButton ? [goalButton] : [])]
  const left: Line = []
  const buttons = shown.map(({ command, label }) => {
    if (left.length > 0) left.push(span(' '))
    const from = lineWidth(left)
    left.push(label)
    return { command, from, to: lineWidth(left) }
  })
  if (label) left.push(span(` ${label}`, 'accent', 'bold'))

  const right: Line[] = [
    ...(skills > 0 ? [[span(plural(skills, 'skill'), 'dim')]] : []),
    ...(warnings > 0 ? [[span(plural(warnings, 'warning'), 'warning')]] : []),
  ]
  const custom = [...statuses]
    .filter(([key]) => !LEFT.includes(key) && !RIGHT.includes(key))
    .map(([, text]) => [span(text, 'accent')])
  if (jobs > 0) right.unshift([span(plural(jobs, 'job'), 'shell')])
  const room = width - lineWidth(left) - 2 - lineWidth(joined([...custom.map(() => []), ...right]))
  right.unshift(...clipped(custom, room, LEAST_STATUS))
  // The skill count is the first to go.
  while (right.length > 0 && lineWidth(left) + lineWidth(joined(right)) + 2 > width) {
    const skillCount = right.findIndex(([piece]) => piece?.styles[0] === 'dim')
    right.splice(Math.max(0, skillCount), 1)
  }
  return { rows: [firstRow(statuses, width), spread(left, joined(right), width)], buttons }
}
