// Text in spans, as Lua draws it. Theme roles become classes; a terminal's own colours show only in a job's screen.
import type { JSX } from 'preact'
import { inert } from '../../../core/text.ts'
import type { Lines } from '../../../core/types.ts'

export type Line = Lines[number]

export const Spans = ({ line }: { line: Line }): JSX.Element => (
  <>
    {line.map(({ text, style }, index) =>
      style ? (
        <span key={index} class={style.replace(/\S+/g, 'style-$&')}>
          {inert(text)}
        </span>
      ) : (
        inert(text)
      ),
    )}
  </>
)

export const Drawn = ({ lines }: { lines: Lines }): JSX.Element => (
  <pre class="drawn">
    <Spans line={lines.flatMap((line) => [...line, { text: '\n' }])} />
  </pre>
)
