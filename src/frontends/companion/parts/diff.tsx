import { useSignal } from '@preact/signals'
import { type ComponentChildren, Fragment, type JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import { inert, plural } from '../../../core/text.ts'
import { changedWords } from '../../../view/changed-words.ts'
import { countChanges, type DiffLine, parseHunks } from '../../../view/diff.ts'
import { coloured } from './code.tsx'
import { type Line, Spans } from './drawn.tsx'

interface Props {
  text: string
  /** Its ending names the language. */
  path?: string
  /** How many lines show before the user asks for more. */
  first?: number
  /** In place of a line's number. */
  gutter?(line: DiffLine, index: number): ComponentChildren
  above?(hunk: number): ComponentChildren
  below?(line: DiffLine): ComponentChildren
}

const MORE_LINES = 500
/** A longer line scrolls in a box of its own. */
const LONG_LINE_CHARS = 2000
/** Lines are coloured in runs of this many, which keeps most strings and comments whole. */
const COLOURED_RUN = 60
const SIGNS: Partial<Record<DiffLine['kind'], string>> = { added: '+', removed: '−' }

/** Removed lines get no syntax colours, so that what is left reads as the new file. */
function colourLines(lines: DiffLine[], language: string): Map<DiffLine, Line> {
  const colours = new Map<DiffLine, Line>()
  const wanted = lines.filter(({ kind }) => kind === 'added' || kind === 'context')
  for (let start = 0; start < wanted.length; ) {
    const run = wanted.slice(start, start + COLOURED_RUN).filter(({ hunk }) => hunk === wanted[start]?.hunk)
    const rows: Line[] = [[]]
    for (const { text, style } of coloured(run.map(({ text }) => text).join('\n'), language))
      for (const [index, piece] of text.split('\n').entries()) {
        if (index > 0) rows.push([])
        rows.at(-1)?.push({ text: piece, style })
      }
    for (const [index, line] of run.entries()) colours.set(line, rows[index] ?? [])
    start += run.length
  }
  return colours
}

/** The spans, cut where the changed words begin and end. */
function withMarks(spans: Line, { text, partner }: DiffLine): Line {
  if (partner === undefined) return spans
  const edges = changedWords(text, partner).flat()
  const marked: Line = []
  let [offset, passed] = [0, 0]
  for (const { text, style = '' } of spans)
    for (let at = 0; at < text.length; ) {
      while (offset >= (edges[passed] ?? Number.POSITIVE_INFINITY)) passed++
      const piece = text.slice(at, at + (edges[passed] ?? Number.POSITIVE_INFINITY) - offset)
      marked.push({ text: piece, style: passed % 2 ? `${style} changed` : style })
      at += piece.length
      offset += piece.length
    }
  // Otherwise a change of line ends alone would look like none.
  return text.endsWith('\r') && !partner.endsWith('\r') ? [...marked, { text: '␍', style: 'changed' }] : marked
}

/** Unified hunks, with line numbers, syntax colours and the changed words marked. */
export function Diff({ text, path = '', first = 200, gutter, above, below }: Props): JSX.Element {
  const all = useMemo(() => parseHunks(text), [text])
  const count = useSignal(first)
  const lines = all.slice(0, all.length > count.value + 3 ? count.value : undefined)
  const colours = colourLines(lines, /\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? '')
  const left = all.length - lines.length

  const draw = (line: DiffLine, index: number): ComponentChildren =>
    line.number === undefined ? (
      !(above && line.kind === 'gap') && <div class={`between ${line.kind}`}>{inert(line.text) || '⋯'}</div>
    ) : (
      <div class={`line ${line.kind}`}>
        {gutter?.(line, index) ?? <span class="number">{line.number}</span>}
        <span class="sign">{SIGNS[line.kind]}</span>
        <code
          class={line.text.length > LONG_LINE_CHARS ? 'said long' : 'said'}
          tabIndex={line.text.length > LONG_LINE_CHARS ? 0 : undefined}
        >
          <Spans line={withMarks(colours.get(line) ?? [{ text: line.text }], line)} />
        </code>
      </div>
    )

  return (
    <div class="diff">
      {lines.map((line, index) => (
        <Fragment key={index}>
          {line.hunk >= 0 && line.hunk !== lines[index - 1]?.hunk && above?.(line.hunk)}
          {draw(line, index)}
          {below?.(line)}
        </Fragment>
      ))}
      {left > 0 && (
        <button type="button" class="more" onClick={() => (count.value += MORE_LINES)}>
          Show {left > MORE_LINES ? `${MORE_LINES} of ` : ''}
          {plural(left, 'more line')}
        </button>
      )}
    </div>
  )
}

export function DiffStats({ text }: { text: string }): JSX.Element {
  const { added, removed } = useMemo(() => countChanges(text), [text])
  return (
    <span class="stats">
      <span class="style-added">+{added}</span> <span class="style-removed">−{removed}</span>
    </span>
  )
}
