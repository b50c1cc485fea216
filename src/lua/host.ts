import type { SideQuestion } from '../agent/side-request.ts'
import type { Turn } from '../agent/turn.ts'
import type { DiffScope, FileDiff } from '../changes/review/diff.ts'
import type { Args, Ask, Input, Message, NoticeLevel, PluginWindow, Scope } from '../core/types.ts'
import type { Checkout } from '../project/checkout.ts'
import type { Callback } from '../settings/callback.ts'
import type { EditorAccess } from '../settings/editor.ts'
import type { Command, Draft, Options, SessionInfo, StatusText, Widget } from '../settings/settings.ts'
import type { TerminalAccess } from '../settings/terminal.ts'
import type { ModeLock } from '../store/mode-lock.ts'
import type { Rebuild } from '../store/session-state.ts'
import type { HandOver } from '../system/process.ts'
import type { Shape, Type } from './api/types.ts'

/** How an action or a query of the session is called. */
export interface Signature {
  doc: string
  params: Shape
  returns?: Type<unknown>
  /** It waits in the queue, and runs between turns. */
  isQueued?: boolean
}

export interface WindowRequest extends Pick<PluginWindow, 'title' | 'lines' | 'line' | 'ids' | 'markdown' | 'passive'> {
  /** Each function gets the line that the cursor is on. */
  keys: Map<string, { description?: string; run: Callback<{ line?: number; id?: string; terminal: boolean }> }>
}

export interface OpenWindow {
  /** False once it has closed. */
  set(change: Partial<Omit<WindowRequest, 'keys'>>): boolean
  close(value?: unknown): void
  /** Gives the value that it was closed with. */
  closed: Promise<unknown>
}

/** What Lua may ask of the session that runs it. */
export interface Host {
  readonly cwd: string
  /** Only the chat has one. */
  readonly screen?: {
    editor(): EditorAccess
    terminal(): TerminalAccess
    handOver: HandOver
    isAttached(): boolean
    attachTo(id: string): Promise<void>
  }
  /** Whether a person is there, and not only a program that can answer questions. */
  readonly isInteractive: boolean
  readonly hasWindows: boolean
  /** Whether anyone can answer a question. */
  readonly canAsk: boolean
  /** Those that are not written in Lua. */
  readonly commands: readonly Command[]
  readonly actions: Record<string, Signature>
  call(action: string, args: Args, scope: Scope): Promise<unknown>
  checkout(): Promise<Checkout>
  notify(level: NoticeLevel, text: string): void
  /** Names a function that passed a limit, and keeps it off until the config changes. */
  turnOff(name: string, cause: string): void
  isOff(name: string): boolean
  ask: Ask
  report(title: string, text: string): void
  send(input: Input, steer: boolean): void
  stop(): void
  /** Runs work in the turn that the scope belongs to, or in one of its own, which /undo knows as `what`. */
  within<T>(scope: Scope, what: string, work: (turn: Turn) => Promise<T>): Promise<T>
  askModel(question: SideQuestion, scope: Scope): Promise<string>
  /** Keeps a headless run from ending just before this work does. */
  trackTask(work: Promise<unknown>): void
  info(): SessionInfo
  messages(): readonly Message[]
  rebuilds(): readonly Rebuild[]
  getState(key: string): unknown
  setState(key: string, value: unknown): void
  /** The model and options in force, given those of the config that is loading, if one is. */
  inForce(loading?: Draft): { model?: string; options: Options }
  choose(choices: { model?: string; options?: Partial<Options> }): void
  /** With the mode that lifting it would bring back. */
  getModeLock(): (ModeLock & Pick<Options, 'mode'>) | undefined
  setModeLock(lock: ModeLock | undefined): void
  setStatus(key: string, text: StatusText | undefined): void
  setWidget(key: string, widget: Widget | undefined): void
  openWindow(request: WindowRequest): OpenWindow
  changes(scope: DiffScope, signal: AbortSignal): Promise<FileDiff[]>
}
