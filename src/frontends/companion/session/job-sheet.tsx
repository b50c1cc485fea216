import { useSignal } from '@preact/signals'
import type { JSX, TargetedKeyboardEvent } from 'preact'
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks'
import { oneLine } from '../../../core/text.ts'
import { type JobScreen, keySequence, pasteSequence, TerminalLink } from '../../../view/terminal-link.ts'
import { pathOf } from '../../client/client.ts'
import { isTouchOnly, onSubmit, Problem, Scroller } from '../parts/controls.tsx'
import { Drawn } from '../parts/drawn.tsx'
import { Sheet } from '../parts/sheet.tsx'
import { connection, sessionOf } from '../state/account.ts'
import { sentenceFor } from '../state/problems.ts'
import type { OpenSession } from '../state/session.ts'

export interface ShownJob {
  id: string
  command: string
}

const KEYS = { escape: 'Esc', tab: 'Tab', 'ctrl+c': 'Ctrl+C', 'ctrl+d': 'Ctrl+D', backspace: '⌫' }
const ARROWS = { left: '←', up: '↑', down: '↓', right: '→' }

/** The key that the field has no use for. Tab is left to move the focus. */
function programKey({ key, ctrlKey, currentTarget }: TargetedKeyboardEvent<HTMLInputElement>): string | undefined {
  const name = `${ctrlKey ? 'ctrl+' : ''}${key.toLowerCase().replace('arrow', '')}`
  const whenEmpty = currentTarget.value === '' ? ['left', 'right', 'backspace', 'ctrl+c'] : []
  return ['escape', 'up', 'down', 'ctrl+d', ...whenEmpty].find((each) => each === name)
}

function Screen({ screen, terminal }: { screen: JobScreen; terminal: TerminalLink | null }): JSX.Element {
  const { lines, cursor, running } = screen
  const mark = useRef<HTMLSpanElement>(null)
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([box]) => {
      // The cursor is the size of one character.
      const cell = mark.current?.getBoundingClientRect()
      if (!box || !cell?.width) return
      const { width, height } = box.contentRect
      terminal?.fit({ columns: Math.floor(width / cell.width), rows: Math.floor(height / cell.height) }, screen)
    })
    const box = mark.current?.closest('.job-screen')
    if (box) observer.observe(box)
    return () => observer.disconnect()
  }, [running])
  useLayoutEffect(
    () => void mark.current?.scrollIntoView({ block: 'nearest', inline: 'nearest' }),
    [cursor.row, cursor.column],
  )
  return (
    <Scroller class="job-screen">
      <div>
        <Drawn lines={lines} />
        {running && <span ref={mark} class="cursor" style={{ top: `${cursor.row}lh`, left: `${cursor.column}ch` }} />}
      </div>
    </Scroller>
  )
}

/** A job's terminal. What is typed lives only in the field, until it is sent. */
export function JobSheet({ open, job, onClose }: { open: OpenSession; job: ShownJob; onClose(): void }): JSX.Element {
  const { id } = job
  const screen = useSignal<JobScreen>()
  const [readProblem, writeProblem] = [useSignal(''), useSignal('')]
  const isSecret = useSignal(false)
  const field = useRef<HTMLInputElement>(null)
  const terminal = useRef<TerminalLink>(null)

  useEffect(() => {
    const session = sessionOf(open.id)
    terminal.current = new TerminalLink({
      read: () => session.call('get_job_screen', { id }),
      write: (input) => session.call('write_job', { id, input }),
      resize: (size) => session.call('resize_job', { id, ...size }),
      onScreen(latest) {
        screen.value = latest
        readProblem.value = ''
        // A prompt that gives up must not bare what was typed for it.
        isSecret.value = latest.hidden_input || (isSecret.value && Boolean(field.current?.value))
      },
      onReadError: (error) => (readProblem.value = sentenceFor(error)),
      onWriteError: (error) => (writeProblem.value = `Your last keys may not have arrived. ${sentenceFor(error)}`),
    })
    if (!isTouchOnly()) field.current?.focus()
    // A page that is reloaded or closed unmounts nothing.
    function giveSizeBack(): void {
      const size = terminal.current?.sizeBefore
      if (size) connection.value.beacon(`${pathOf(open.id)}/actions/resize_job`, { id, ...size })
    }
    addEventListener('pagehide', giveSizeBack)
    return () => {
      removeEventListener('pagehide', giveSizeBack)
      terminal.current?.close()
    }
  }, [open, id])

  /** Sends what is in the field, and then the key. Ctrl+C drops it, as it drops a line. */
  function send(key?: string): void {
    if (!field.current) return
    const text = key === 'ctrl+c' ? '' : field.current.value
    field.current.value = ''
    writeProblem.value = ''
    isSecret.value = screen.value?.hidden_input === true
    terminal.current?.type(pasteSequence(text) + (key ? keySequence(key) : ''))
  }

  function press(event: TargetedKeyboardEvent<HTMLInputElement>): void {
    const key = event.isComposing ? undefined : programKey(event)
    if (!key) return
    event.preventDefault()
    send(key)
  }

  // The field keeps the focus, or a phone's keyboard would close at each press.
  const button = (label: string, key?: string): JSX.Element => (
    <button
      key={label}
      type="button"
      aria-label={label.length === 1 ? key : undefined}
      onMouseDown={(event) => event.preventDefault()}
      onClick={() => send(key)}
    >
      {label}
    </button>
  )

  const controls = (
    <form class="job-keys" onSubmit={onSubmit(() => send('enter'))}>
      <div>
        <input
          ref={field}
          {...(isSecret.value ? { type: 'password' } : { type: 'text' })}
          aria-label={isSecret.value ? 'Hidden input' : 'Input'}
          placeholder={isSecret.value ? 'Hidden input' : 'Input'}
          autocomplete="off"
          autocapitalize="off"
          autocorrect="off"
          spellcheck={false}
          onKeyDown={press}
        />
        {button('Type')}
        <button type="submit" class="primary" onMouseDown={(event) => event.preventDefault()}>
          Enter
        </button>
      </div>
      {[KEYS, ARROWS].map((keys, row) => (
        <div key={row}>{Object.entries(keys).map(([key, label]) => button(label, key))}</div>
      ))}
    </form>
  )
  const hasEnded = screen.value?.running === false
  return (
    <Sheet title={`Job ${id}: ${oneLine(job.command, 60)}`} actions={!hasEnded && controls} onClose={onClose}>
      {open.view.value.questions.length > 0 && (
        <p class="banner warning" role="status">
          A question is waiting. Close this terminal to answer it.
        </p>
      )}
      {screen.value && <Screen screen={screen.value} terminal={terminal.current} />}
      {hasEnded && <p role="status">The job has ended.</p>}
      <Problem text={writeProblem.value || readProblem.value} />
    </Sheet>
  )
}
