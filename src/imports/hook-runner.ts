// Runs hooks: side by side, with Claude Code's JSON on their input, and confined in sandbox mode.
import { join } from 'node:path'
import type { Agent } from '../agent/agent.ts'
import { asBashOutput } from '../agent/calls/result-handlers.ts'
import { isTurn, type Turn } from '../agent/turn.ts'
import { messageOf } from '../core/errors.ts'
import { formatDuration, oneLine } from '../core/text.ts'
import type { Args, Mode, Scope } from '../core/types.ts'
import { mayBeRefusal } from '../sandbox/hints.ts'
import { dataDir } from '../system/paths.ts'
import { type OnOutput, runProcess } from '../system/process.ts'
import type { Shell } from '../tools/tool.ts'
import type { Hook } from './entry.ts'
import { splitOutput, withEnvFile } from './env-file.ts'
import { combined, type HookResult, readOutput, unreadKeys } from './hook-output.ts'
import { makeDataFolder } from './variables.ts'

/** What hooks need of the session. */
export interface HookHost {
  main(): Agent
  /** For an event outside a turn, since only a turn can ask what a confined command wants to know. */
  beginTurn(scope: Scope): Promise<Turn>
  stop(): void
  /** Keeps a headless run open for work that nothing waits for. */
  track(work: Promise<unknown>): void
}

/** A hook, and the fields that its event adds to the JSON. */
export type HookRun = [Hook, Args]

const MAX_OUTPUT_BYTES = 8_000_000

/** From here up, a status is the shell's: the program could not be started, or a signal ended it. */
const CANNOT_RUN = 126

/** A failure that the hook itself chose to end with, which Claude Code's hooks use for "no objection". */
class OwnStatus extends Error {}

const MODES: Record<Mode, string> = {
  'read-only': 'plan',
  ask: 'default',
  edit: 'acceptEdits',
  sandbox: 'acceptEdits',
  auto: 'bypassPermissions',
}

export class HookRunner {
  /** What SessionStart hooks have set for the session's commands. */
  readonly exported: NodeJS.ProcessEnv = {}
  private readonly reported = new Set<string>()

  constructor(private readonly host: HookHost) {}

  agentOf(scope: Scope): Agent {
    return isTurn(scope) ? scope.agent : this.host.main()
  }

  async run(runs: HookRun[], env: Record<string, string>, given: Scope): Promise<HookResult> {
    const distinct = new Map(runs.map((each) => [JSON.stringify([each[0].command, each[0].args, each[0].env]), each]))
    if (distinct.size === 0) return {}
    const agent = this.agentOf(given)
    const scope = agent.host.mode() === 'sandbox' && !isTurn(given) ? await this.host.beginTurn(given) : given
    const waitedFor: Promise<HookResult>[] = []
    const passOn = ({ block, context, message }: HookResult): void => {
      agent.pendingContext.push(...[block, context].flatMap((text) => text ?? []))
      if (message) agent.main.notify('info', message)
    }
    for (const [hook, fields] of distinct.values()) {
      const running = this.runOne(hook, fields, env, hook.isAsync ? { ...scope, signal: agent.signal } : scope)
      if (!hook.isAsync) waitedFor.push(running)
      else this.host.track(running.then(passOn))
    }
    const said = combined(await Promise.all(waitedFor))
    given.signal.throwIfAborted()
    if (said.message) agent.main.notify('info', said.message)
    return said
  }

  private async runOne(hook: Hook, fields: Args, env: Record<string, string>, scope: Scope): Promise<HookResult> {
    const name = `the ${hook.event} hook \`${oneLine(hook.command, 60)}\``
    try {
      const said = await this.resultOf(hook, name, fields, env, scope)
      // What a hook prints reaches the model as a command's output would, past any handler that redacts.
      for (const key of ['block', 'context', 'result'] as const)
        if (said[key] && isTurn(scope)) said[key] = (await asBashOutput(scope, hook.command, said[key])) || name
      return hook.isInDoubt ? { ...said, allow: false } : said
    } catch (error) {
      return this.afterFailure(hook, name, error, scope)
    }
  }

  /** Throws if the hook fails and its JSON does not make up for that. */
  private async resultOf(
    hook: Hook,
    name: string,
    fields: Args,
    env: Record<string, string>,
    scope: Scope,
  ): Promise<HookResult> {
    if (hook.unfit) throw new Error(hook.unfit)
    const ended = await this.execute(hook, fields, env, scope)
    const { code, timedOut, isCut, stderr } = ended
    const said = readOutput(hook, timedOut ? { ...ended, code: CANNOT_RUN } : ended, name)
    const unread = unreadKeys(ended.stdout).join(', ')
    if (unread) this.reportOnce(scope, `Rille does not use ${oneLine(unread, 200)} in the output of ${name}.`)
    if (said.block || said.stop) return said
    if (timedOut) throw new Error(`it did not end within ${formatDuration(hook.timeoutMs)}`)
    if (isCut) throw new Error(`it printed more than ${MAX_OUTPUT_BYTES / 1e6} MB`)
    if (code === 0 || said.allow || said.ask) return said
    if (hook.onFailure !== 'block' && Object.values(said).some(Boolean)) return said
    const cause = `status ${code}${stderr.trim() && `, ${oneLine(stderr, 300)}`}`
    throw code < CANNOT_RUN ? new OwnStatus(cause) : new Error(cause)
  }

  private afterFailure(hook: Hook, name: string, error: unknown, scope: Scope): HookResult {
    const cause = messageOf(error)
    if (hook.onFailure === 'block' && !hook.isAsync) return { block: `${name} failed: ${cause}` }
    const agent = this.agentOf(scope)
    const isConfined = agent.host.mode() === 'sandbox'
    // A guard that was kept from answering might have said no, so its silence is not taken for a yes.
    if (hook.event === 'PreToolUse' && !hook.isAsync) {
      if (isConfined && mayBeRefusal(cause))
        return { ask: `${name} failed in the sandbox, which agent.add_sandbox can widen: ${cause}` }
      if (!(error instanceof OwnStatus) && hook.onFailure !== 'continue') return { ask: `${name} failed: ${cause}` }
    }
    const text = `Went on without ${name}, which failed${isConfined ? ' in the sandbox' : ''}: ${cause}`
    // One that is unfit was reported when it was read.
    if (!hook.unfit) this.reportOnce(scope, text)
    return {}
  }

  private reportOnce(scope: Scope, text: string): void {
    if (!scope.signal.aborted && !this.reported.has(text)) this.agentOf(scope).main.notify('warning', text)
    this.reported.add(text)
  }

  private async execute(hook: Hook, fields: Args, env: Record<string, string>, scope: Scope) {
    const agent = this.agentOf(scope)
    const { id } = agent.host.log
    const mode = agent.host.mode()
    const input = JSON.stringify({
      session_id: id,
      transcript_path: join(dataDir(), 'sessions', `${id}.jsonl`),
      cwd: agent.cwd,
      permission_mode: MODES[mode],
      hook_event_name: hook.event,
      ...(!agent.isMain && { agent_id: agent.id, agent_type: agent.options.kind ?? 'general-purpose' }),
      ...fields,
    })
    const dataFolder = hook.env.CLAUDE_PLUGIN_DATA
    if (dataFolder) makeDataFolder(dataFolder)
    let shell: Shell = { env }
    if (mode === 'sandbox') {
      const turn = isTurn(scope) ? scope : await this.host.beginTurn(scope)
      shell = (await import('../agent/calls/confine.ts')).confinedShell(turn, hook.command, {
        env,
        ownFolder: dataFolder,
      })
    }
    const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] }
    const sizes = { stdout: 0, stderr: 0 }
    const collect: OnOutput = (chunk, stream) => {
      sizes[stream] += chunk.length
      if (sizes[stream] <= MAX_OUTPUT_BYTES) output[stream].push(chunk)
    }
    const argv = hook.args ? [hook.command, ...hook.args] : ['bash', '-c', hook.command]
    const options = {
      cwd: hook.cwd ?? agent.cwd,
      env: { ...shell.env, ...hook.env, RILLE_TOKEN: undefined },
      input: `${input}\n`,
      timeoutMs: hook.timeoutMs,
      signal: scope.signal,
    }
    const setsEnv = hook.event === 'SessionStart'
    const exit = await (shell.launch ?? runProcess)(setsEnv ? withEnvFile(argv) : argv, options, collect)
    const printed = String(Buffer.concat(output.stdout))
    const { stdout, exported } = setsEnv ? splitOutput(printed) : { stdout: printed, exported: {} }
    Object.assign(this.exported, exported)
    return { ...exit, stdout, stderr: String(Buffer.concat(output.stderr)), isCut: sizes.stdout > MAX_OUTPUT_BYTES }
  }
}
