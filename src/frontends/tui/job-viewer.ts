import { messageOf } from '../../core/errors.ts'
import { oneLine } from '../../core/text.ts'
import { type JobScreen, keySequence, pasteSequence, TerminalLink } from '../../view/terminal-link.ts'
import { styledLine } from './drawn.ts'
import type { Panel } from './editing.ts'
import type { InputEvent } from './input.ts'
import { drawHints, type Overlay } from './overlay.ts'
import type { ChatState } from './state.ts'
import { padRows, span, spread, truncate } from './styled.ts'

/** Terminals send the same byte for both, and some layouts have no key for `]`. */
const LEAVE = ['ctrl+]', 'ctrl+5']
/** The heading and the hints. */
const FRAME_ROWS = 2

/** A job's terminal. It stays open when the job ends, so that keys still on their way reach nothing else. */
class JobViewer implements Overlay {
  readonly content = { id: 'job', kind: 'window' } as const
  readonly isExclusive = true
  private readonly terminal: TerminalLink

  constructor(
    private readonly state: ChatState,
    private readonly id: string,
    private readonly command: string,
    private screen: JobScreen,
  ) {
    const showError = (error: unknown): void => {
      state.showFlash(messageOf(error))
      state.redraw()
    }
    this.terminal = new TerminalLink({
      read: () => state.session.call('get_job_screen', { id }),
      write: (input) => state.session.call('write_job', { id, input }),
      resize: (size) => state.session.call('resize_job', { id, ...size }),
      onScreen: (latest) => {
        this.screen = latest
        state.redraw()
      },
      onReadError: showError,
      onWriteError: showError,
    })
  }

  close(): void {
    this.terminal.close()
    this.state.overlays.remove(this)
  }

  handle(event: InputEvent): void {
    if (event.type === 'key' && LEAVE.includes(event.name)) this.close()
    else if (!this.screen.running || event.type === 'mouse') return
    else if (event.type !== 'key') this.terminal.type(pasteSequence(event.text))
    else this.terminal.type(event.afterEscape ? `\x1b${event.afterEscape}` : keySequence(event.name))
  }

  draw(width: number, height: number): Panel {
    const { lines, cursor, running, hidden_input } = this.screen
    const room = Math.max(1, height - FRAME_ROWS)
    this.terminal.fit({ columns: width, rows: room }, this.screen)
    const first = Math.max(0, cursor.row + 1 - room)
    const body = lines.slice(first, first + room).map((line) => truncate(styledLine(line), width))
    const title = span(`Job ${this.id}: ${oneLine(this.command, 300)}`, 'heading')
    const status = !running ? span('ended', 'warning') : span(hidden_input ? 'typing is hidden' : 'running', 'dim')
    const hints = [span('ctrl+] leave', 'accent'), ...(running ? ['every other key goes to the program'] : [])]
    return {
      rows: [
        spread(truncate([title], width - status.text.length - 2), [status], width),
        ...padRows(body, room),
        ...drawHints(hints, width).slice(0, 1),
      ],
      cursor: running ? { row: 1 + cursor.row - first, column: Math.min(cursor.column, width - 1) } : undefined,
    }
  }
}

export async function openJobViewer(state: ChatState, id: string): Promise<void> {
  state.overlays.find('job')?.close({ value: null })
  const screen = await state.session.call('get_job_screen', { id })
  const job = (await state.session.call('list_jobs', {})).find((each) => each.id === id)
  state.overlays.add(new JobViewer(state, id, job?.command ?? '', screen))
  state.redraw()
}
