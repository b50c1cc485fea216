import { Agent } from '../agent/agent.ts'
import { runTurn } from '../agent/loop.ts'
import { type Budget, fireForMain, Halted, type Turn } from '../agent/turn.ts'
import type { LiveConfig } from '../config/live-config.ts'
import { BadReply, messageOf, whyStopped } from '../core/errors.ts'
import type { Args, Outcome, Scope, UserMessage } from '../core/types.ts'
import type { Events } from '../events/events.ts'
import type { Questions } from '../events/questions.ts'
import type { Goals } from '../goals/goals.ts'
import type { LanguageServers } from '../lsp/servers.ts'
import { needsNewCatalog } from '../models/facts.ts'
import type { Quota } from '../models/limits.ts'
import { resolveModel } from '../models/resolve.ts'
import type { SessionLog } from '../store/session-log.ts'
import { attempt } from '../system/attempt.ts'
import type { McpServers } from '../tools/mcp/servers.ts'
import { type OpenTurns, outcomeOf } from './turn-stats.ts'
import type { Workspace } from './workspace.ts'

/** A shorter conversation fits any hosted model and costs little, so a script need not hear of the catalog. */
const LONG_CONVERSATION_TOKENS = 50_000

interface Needs {
  cwd: string
  interactive: boolean
  events: Events
  questions: Questions
  config: LiveConfig
  workspace: Workspace
  goals: Goals
  mcp: McpServers
  lsp: LanguageServers
  /** A scope that the latest Stop has not spent. */
  freshScope(): Scope
  caps?: Budget
  keepJobs?: boolean
  openTurns: OpenTurns
  onChange(): void
  requireSandbox(): Promise<void>
}

/** Owns the main agent, and through it all others, and runs its turns. */
export class Agents {
  /** Absent until a session's log is open. */
  current?: Agent
  isInTurn = false
  /** By provider name. */
  readonly quotas = new Map<string, Quota[]>()

  constructor(private readonly needs: Needs) {}

  get main(): Agent {
    if (!this.current) throw new Error('The session has not started.')
    return this.current
  }

  get log(): SessionLog {
    return this.main.host.log
  }

  start(log: SessionLog): void {
    const { cwd, events, questions, config, mcp, onChange } = this.needs
    this.current = new Agent(
      {
        log,
        attended: questions.attended,
        interactive: this.needs.interactive,
        granted: [],
        quotas: this.quotas,
        lsp: this.needs.lsp,
        mode: () => config.settings.options.mode,
        keepsJobs: () => this.needs.keepJobs === true && config.settings.options.mode !== 'sandbox',
        model: () => config.settings.model,
        mcpTools: () => mcp.all.flatMap(({ tools }) => tools),
        portUsers: () => ({
          providers: [...config.settings.providers.values()],
          mcpServers: mcp.all.map((server) => server.config),
          hosts: config.settings.sandbox.hosts,
        }),
        configFiles: () => [...config.current.sources.read.keys()],
        emit: events.emit,
        ask: (question, signal) => questions.ask(question, signal),
        warn: (warnings) => events.warn(warnings),
        onJobChange: ({ id, command, state, isRunning }) => {
          if (!isRunning) this.main.notify('info', `Job ${id} (${command}): ${state}. See /jobs.`)
          onChange()
        },
      },
      cwd,
    )
  }

  /** Takes the settings in force and finds the context afresh. The turn keeps both to its end. */
  async beginTurn(scope: Scope): Promise<Turn> {
    const { config, workspace, goals, events } = this.needs
    // Before the context is read, which must hold nothing that a confined job has planted.
    await this.main.sandbox?.inspect()
    await config.followImports('never', scope)
    await this.needs.requireSandbox()
    const { settings } = config
    if (this.needs.keepJobs && settings.options.mode === 'sandbox')
      events.warnOnce('--keep-jobs has no effect in sandbox mode, since a sandbox ends with its run.')
    const context = await workspace.discover(scope)
    return {
      ...scope,
      command: undefined,
      mayQueue: false,
      agent: this.main,
      settings,
      context,
      systemPrompt: context.systemPrompt,
      goal: goals.forTurn(),
      caps: this.needs.caps,
      stats: this.needs.openTurns.statsFor(scope),
      keys: new Map(),
      onOutput: (text) => events.emit({ type: 'progress', text: text.trim() }),
    }
  }

  /** A turn of the main agent, with what follows from how it ends. */
  async runTurn(turn: Turn, message: UserMessage, schema?: Args): Promise<void> {
    const wasInTurn = this.isInTurn
    this.isInTurn = true
    await this.runToItsEnd(turn, message, schema).finally(() => {
      this.isInTurn = wasInTurn
    })
  }

  private async runToItsEnd(turn: Turn, message: UserMessage, schema?: Args): Promise<void> {
    const { config, workspace, mcp, goals, freshScope, openTurns } = this.needs
    const finish = (outcome: Outcome): Promise<unknown> =>
      // After Stop the turn's own signal is spent, and the handlers must still run.
      fireForMain({ ...turn, ...freshScope() }, 'turn_end', { ...openTurns.soFar(), ...outcome })
    this.log.noteLocation(await workspace.location())
    config.keepModel()
    try {
      await mcp.settle(turn.signal)
      const final = await this.main.tracker
        .during(() => runTurn(turn, message, schema), turn.settings.options.checkpoints)
        .catch((error) => (error instanceof Halted ? undefined : Promise.reject(error)))
      turn.signal.throwIfAborted()
      if (schema && !final) throw new BadReply('schema', 'The goal ended the turn before a reply fitted the schema.')
      if (schema) openTurns.noteOutput(final?.output)
    } catch (error) {
      const isStopped = turn.signal.aborted
      goals.active?.pause(
        isStopped ? (whyStopped(turn.signal) ?? 'you stopped it') : `a turn failed: ${messageOf(error)}`,
      )
      // A turn that has begun was not refused.
      await finish({ ...outcomeOf(error, turn.signal), status: isStopped ? 'stopped' : 'failed' })
      throw error
    }
    await this.offerNewCatalog(turn)
    await finish({ status: 'done' })
  }

  /** It comes after a turn, so that no request waits for the bundled data to load. */
  private async offerNewCatalog({ settings }: Turn): Promise<void> {
    const { events, questions } = this.needs
    if (!questions.attended && this.main.conversation.contextTokens(0) < LONG_CONVERSATION_TOKENS) return
    const model = attempt(() => resolveModel(settings.model, settings.providers))
    if (!model || !(await needsNewCatalog(model))) return
    const command = questions.attended ? '/model update' : 'rille models update'
    events.warnOnce(
      `The context window or price of ${model.ref} is unknown. Run ${command} to fetch the current catalog.`,
    )
  }
}
