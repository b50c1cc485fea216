// The sub-agents that work while their parent goes on. The parent's turn outlasts them, so its budgets, Stop and /undo cover them.
import { abortable, sharedController, withResolvers } from '../../core/async.ts'
import { tagged } from '../../core/text.ts'
import type { Reminder, ToolOutput } from '../../core/types.ts'
import type { Agent } from '../agent.ts'

const TAG = 'background_task'
const LOST =
  'It was stopped, or Rille ended, before you got its report, and none will come. Check the files before you start it again.'

export interface BackgroundTask {
  name: string
  /** Settles when it has ended, or has only its merge left. */
  ready: Promise<unknown>
  /** Settles when it has ended. */
  ended: Promise<unknown>
  /** Lets it merge, and gives its report. */
  finish(): Promise<ToolOutput>
}

const notice = (name: string, state: string, text: string): Reminder => ({
  kind: 'task',
  text: tagged(TAG, { name, state }, text),
})

/** Read from the log, so that it holds after a crash as it does after Stop. */
function lostTasks({ conversation }: Agent): Reminder[] {
  const unreported = new Map<string, string>()
  for (const entry of conversation.entries) {
    if (entry.type === 'spawn' && entry.background && entry.name) unreported.set(entry.name, entry.task ?? '')
    if (entry.type !== 'message' || entry.message.role === 'assistant') continue
    for (const { kind, text } of entry.message.notices ?? [])
      if (kind === 'task') unreported.delete(/ name="(.*?)"/.exec(text)?.[1] ?? '')
  }
  return [...unreported].map(([name, task]) => notice(name, 'lost', `${LOST}\nIts task was: ${task}`))
}

/** Those of one turn of one agent. */
export class BackgroundTasks {
  private readonly lifetime = sharedController()
  private readonly unreported = new Set<BackgroundTask>()
  private readonly ready: BackgroundTask[] = []
  private readonly lost: Reminder[]
  private onReady?: () => void

  constructor(
    readonly agent: Agent,
    /** The turn's. That of the call which starts a task is not followed once the call has returned. */
    readonly turnSignal: AbortSignal,
  ) {
    this.lost = lostTasks(agent)
  }

  /** Fires when the turn ends. */
  get signal(): AbortSignal {
    return this.lifetime.signal
  }

  get names(): string[] {
    return [...this.unreported].map(({ name }) => name)
  }

  add(task: BackgroundTask): void {
    this.unreported.add(task)
    void task.ready.then(() => {
      this.ready.push(task)
      this.onReady?.()
    })
  }

  /** Waits until there is a report to take. */
  async whenReady(signal: AbortSignal): Promise<void> {
    if (this.ready.length > 0) return
    const { promise, resolve } = withResolvers()
    this.onReady = resolve
    await abortable(promise, signal)
  }

  /** To be called only between the parent's steps, since it is now that worktrees are merged into its files. */
  async takeReports(): Promise<Reminder[]> {
    const reports = this.lost.splice(0)
    for (let task = this.ready.shift(); task; task = this.ready.shift()) {
      const { text, is_error } = await task.finish()
      this.unreported.delete(task)
      reports.push(notice(task.name, is_error ? 'failed' : 'done', text))
    }
    return reports
  }

  /** Stops those that are left, as when the turn fails. */
  async end(): Promise<void> {
    this.lifetime.abort(new Error('The turn that started it has ended.'))
    await Promise.all([...this.unreported].map(({ ended }) => ended))
  }
}
