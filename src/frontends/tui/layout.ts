import { formatDuration, oneLine } from '../../core/text.ts'
import type { Action } from '../../settings/screen.ts'
import type { View } from '../../view/items.ts'
import { spinner } from './blocks.ts'
import type { Frame } from './display.ts'
import { drawWidgets } from './drawn.ts'
import { drawEditor, type Panel } from './editing.ts'
import { type Button, drawFooter } from './footer.ts'
import type { ChatState } from './state.ts'
import { type Line, lineWidth, span, truncate, wrap } from './styled.ts'

const LONG_COMMAND_MS = 3000
const MAX_QUEUED_ROWS = 3
const MAX_COMPLETION_ROWS = 8
const SIDE_FROM_COLUMNS = 100
const MAX_SIDE_COLUMNS = 40
const SIDE_GAP = 3
const ROOMY_FROM_ROWS = 20
/** On a lower screen, a dialog takes the footer's rows too. */
const FOOTER_FROM_ROWS = 14

/** The columns left blank at each side. */
export const marginFor = (width: number): number => (width >= 40 ? 2 : 0)

function keyFor({ session }: ChatState, wanted: Action): string | undefined {
  return [...session.settings.keymaps].find(([, action]) => action === wanted)?.[0].replace('escape', 'esc')
}

function backgroundHint(state: ChatState): string {
  const isLong = state.editor.text === '' && Date.now() - (state.commandSince ?? Date.now()) >= LONG_COMMAND_MS
  const key = isLong && keyFor(state, 'left_or_background')
  return key ? ` · ${key} to make it a job` : ''
}

function activity(state: ChatState, width: number): Line {
  const { busySince, view, flash, viewport, dialog, overlays } = state
  const pieces: Line = []
  if (busySince !== undefined && !dialog) {
    const elapsed = formatDuration(Date.now() - busySince).replace(/\.\d/, '')
    const stopKey = keyFor(state, 'stop')
    pieces.push(
      span(`${spinner()} `, 'accent'),
      span(
        `${view.progress ?? 'Working'} · ${elapsed}${stopKey ? ` · ${stopKey} to stop` : ''}${backgroundHint(state)}  `,
        'dim',
      ),
    )
  } else if (view.progress && !view.session && !dialog) pieces.push(span(`${view.progress} · esc to stop  `, 'dim'))
  if (overlays.hidesQuestion) pieces.push(span('A question is waiting behind this window.  ', 'warning'))
  if (viewport.isScrolled) pieces.push(span('↓ more below  ', 'warning'))
  if (flash) pieces.push(span(flash, 'accent'))
  return truncate(pieces, width)
}

function queued({ view: { queue: items, isHeld: held } }: ChatState, width: number): Line[] {
  const rows = items.slice(-MAX_QUEUED_ROWS).map(({ text, steer }) => {
    const label = steer ? 'pending' : held ? 'held' : 'queued'
    const mark = span(label.padEnd(9), label === 'held' ? 'warning' : 'accent')
    return truncate([mark, span(oneLine(text, 300), 'dim')], width)
  })
  if (items.length > rows.length) rows.unshift([span(`… and ${items.length - rows.length} before these`, 'dim')])
  return held ? [...rows, truncate([span('enter sends them · up takes one back', 'dim')], width)] : rows
}

function banner({ session }: ChatState, width: number): Line[] {
  const problem = session.configProblem
  if (!problem) return []
  const running = problem.isOnDefaults
    ? 'Your config did not load, so only the defaults are running'
    : 'Your config did not load, so the last good one is running'
  return wrap([span(`${running}: ${problem.text}`, 'error')], width).slice(0, 4)
}

function composer(state: ChatState, width: number, height: number): Panel {
  const { editor, dialog } = state
  if (dialog) return dialog.draw(width, Math.max(4, height < FOOTER_FROM_ROWS ? height - 1 : height - 5))
  const style = editor.text.startsWith('!') ? 'shell' : undefined
  return drawEditor(editor, width, Math.max(1, Math.floor(height / 3)), { style })
}

/** The transcript, with any widgets at its side. No line parts them, since terminals differ on how wide an emoji is. */
function transcriptArea({ viewport }: ChatState, widgets: View['widgets'], width: number, height: number): Line[] {
  const sideWidth = Math.min(MAX_SIDE_COLUMNS, Math.floor(width / 3))
  const own = widgets.length > 0 ? width - sideWidth - SIDE_GAP : width
  const transcript = viewport.draw(own, height)
  const side = [[], ...drawWidgets(widgets, sideWidth, height - 1, true)]
  return Array.from({ length: height }, (_, y) => {
    const [left = [], right = []] = [transcript[y], side[y]]
    return right.length > 0
      ? [...left, span(' '.repeat(Math.max(1, own + SIDE_GAP - lineWidth(left)))), ...right]
      : left
  })
}

/** Groups of rows, each below a blank one if there is room. There is always at least one row. */
function apart(groups: Line[][], isRoomy: boolean): Line[] {
  const rows = groups.flatMap((group) => (group.length > 0 && isRoomy ? [[], ...group] : group))
  return rows.length > 0 ? rows : [[]]
}

/** The whole screen: the transcript, what is going on, the editor or a dialog, and the footer. */
export function layOut(state: ChatState, columns: number, height: number): Frame & { buttons: Button[] } {
  const { session } = state
  const margin = marginFor(columns)
  const width = columns - 2 * margin
  const inset = (rows: Line[]): Line[] => rows.map((row) => [span(' '.repeat(margin)), ...row])
  const rule = [span(' '.repeat(margin >> 1) + '─'.repeat(columns - margin), state.dialog ? 'accent' : 'border')]

  const panel = composer(state, width, height)
  const footer = drawFooter(
    {
      statuses: state.statuses.values,
      label: state.luaEditor.appearance.label,
      goal: state.view.session?.goal ?? null,
      skills: session.context?.skills.length ?? 0,
      warnings: session.context?.warnings.length ?? 0,
      jobs: session.runningJobs,
    },
    width,
  )
  const hasFooter = !state.dialog || height >= FOOTER_FROM_ROWS
  const below = [...inset(panel.rows), ...(hasFooter ? [rule, ...inset(footer.rows)] : [])]
  const suggestions = state.dialog ? [] : (state.completion.list?.draw(width, MAX_COMPLETION_ROWS) ?? [])
  const isWide = columns >= SIDE_FROM_COLUMNS
  const atSide = state.view.widgets.filter(({ place }) => isWide && place === 'side')
  const atEditor = state.view.widgets.filter((widget) => !atSide.includes(widget))
  const widgets = state.dialog ? [] : drawWidgets(atEditor, width, Math.floor(height / 3))
  const doing = activity(state, width)
  const above = [
    ...apart([widgets, doing.length > 0 ? [doing] : []], height >= ROOMY_FROM_ROWS),
    ...(state.dialog ? [] : [...banner(state, width), ...queued(state, width)]),
    ...suggestions,
  ]
  const dock = [...inset(above), rule].slice(-Math.max(1, height - below.length)).slice(below.length >= height ? 1 : 0)

  const room = Math.max(0, height - dock.length - below.length)
  return {
    rows: [...inset(transcriptArea(state, atSide, width, room)), ...dock, ...below],
    cursor: panel.cursor && { row: room + dock.length + panel.cursor.row, column: margin + panel.cursor.column },
    selection: state.selection,
    buttons: hasFooter ? footer.buttons : [],
  }
}
