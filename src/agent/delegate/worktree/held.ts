import { filesAfterTurn, type PastFiles } from '../../../changes/after-turn.ts'
import type { FileDiff } from '../../../changes/review/diff.ts'
import { whenAborted } from '../../../core/async.ts'
import type { Args, ToolMessage } from '../../../core/types.ts'
import { isInside, realPath } from '../../../system/paths.ts'
import type { ShellResult } from '../../../tools/shell.ts'
import type { Worktree } from '../../../worktrees/worktree.ts'
import type { Agent } from '../../agent.ts'
import { callTool } from '../../calls/tool-call.ts'
import { runVerify } from '../../calls/verify.ts'
import type { Turn } from '../../turn.ts'
import { createWorktree, inWorktree, keepIfChanged, removeWorktree, visit } from './enter.ts'
import { merge } from './merge.ts'

/** As `agent.add_worktree` describes them. */
type Options = { label?: string; turn?: number; before?: boolean; scratch?: boolean }

const all = new Set<HeldWorktree>()

/** A worktree that Lua holds. It is let go when its agent ends or a signal fires, and then stays only if it has changes. */
export class HeldWorktree {
  readonly path: string
  private readonly uses = new Set<Promise<unknown>>()
  private readonly listeners: (() => void)[]
  private readonly agent: Agent
  private leaving?: Promise<unknown>

  private constructor(
    private readonly made: Turn,
    private readonly worktree: Worktree,
    signals: AbortSignal[],
    private readonly isScratch = false,
  ) {
    this.path = worktree.path
    this.agent = made.agent
    all.add(this)
    this.agent.endings.add(this.letGo)
    this.listeners = signals.map((signal) => whenAborted(signal, () => queueMicrotask(this.letGo)))
  }

  static async create(turn: Turn, signals: AbortSignal[], options: Options = {}): Promise<HeldWorktree> {
    const { label = '', turn: afterTurn, before, scratch } = options
    const { agent, context, worktree } = turn
    let past: PastFiles | undefined
    if (afterTurn !== undefined) {
      if (worktree)
        throw new Error("A turn's files can be had only from the checkout, and this code runs in a worktree.")
      await agent.tracker.settle()
      past = filesAfterTurn(agent.host.log, realPath(context.project.root), afterTurn, before)
    }
    return new HeldWorktree(turn, await createWorktree(turn, label, past), signals, scratch)
  }

  /** The one of this session's that a real path lies in. */
  static around({ main }: Agent, path: string): HeldWorktree | undefined {
    return [...all].find((held) => held.agent.main === main && isInside(held.path, path))
  }

  /** Runs work with this as the turn's root. */
  enter<T>(turn: Turn, work: (turn: Turn) => Promise<T>): Promise<T> {
    return this.use(() => work(inWorktree(this.atOrigin(turn), this.worktree)))
  }

  callTool(turn: Turn, name: string, args: Args): Promise<ToolMessage> {
    const call = async (there: Turn): Promise<ToolMessage> => (await callTool(there, name, args)).message
    return this.use(() => visit(this.atOrigin(turn), this.worktree, call))
  }

  verify(turn: Turn, command: string): Promise<ShellResult> {
    return this.use(() => visit(this.atOrigin(turn), this.worktree, (there) => runVerify(there, command)))
  }

  patches(): Promise<FileDiff[]> {
    return this.use(() => this.worktree.patches())
  }

  /** Removes it too, unless that fails. */
  async merge(turn: Turn): Promise<void> {
    this.checkIdle()
    await this.use(() => merge(this.atOrigin(turn), this.worktree))
    this.remove()
  }

  remove(): void {
    if (!all.has(this)) return
    this.checkIdle()
    this.forget()
    removeWorktree(this.agent, this.worktree)
  }

  readonly letGo = (): Promise<unknown> => {
    this.leaving ??= Promise.allSettled(this.uses)
      .then(
        (): unknown => all.has(this) && (this.isScratch ? removeWorktree : keepIfChanged)(this.agent, this.worktree),
      )
      .catch((error) => this.agent.main.notify('error', `Cannot remove the worktree ${this.path}: ${error.message}`))
      .finally(() => this.forget())
    return this.leaving
  }

  private atOrigin(turn: Turn): Turn {
    const { context, worktree } = this.made
    return { ...turn, worktree, context: { ...turn.context, project: context.project } }
  }

  private checkIdle(): void {
    if (this.uses.size > 0 || this.leaving) throw new Error(`The worktree ${this.path} is in use, or was let go.`)
  }

  private async use<T>(work: () => Promise<T>): Promise<T> {
    if (!all.has(this) || this.leaving) throw new Error('This worktree has been merged, removed or let go.')
    const running = work()
    this.uses.add(running)
    return running.finally(() => this.uses.delete(running))
  }

  private forget(): void {
    all.delete(this)
    this.agent.endings.delete(this.letGo)
    for (const stopListening of this.listeners) stopListening()
  }
}
