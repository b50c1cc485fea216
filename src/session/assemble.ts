// Makes a session's parts, and connects them.
import { LiveConfig } from '../config/live-config.ts'
import type { FrontEnd, SessionOptions } from '../config/options.ts'
import { Watchdog } from '../config/watchdog.ts'
import { messageOf, Stopped } from '../core/errors.ts'
import { Events } from '../events/events.ts'
import { Questions } from '../events/questions.ts'
import { Goals } from '../goals/goals.ts'
import { GoalSchedule } from '../goals/schedule.ts'
import { LanguageServers } from '../lsp/servers.ts'
import { McpServers } from '../tools/mcp/servers.ts'
import { Agents } from './agents.ts'
import { Drawing } from './drawing/drawing.ts'
import { dispatch } from './input/dispatch.ts'
import { orHandBack } from './input/hand-back.ts'
import { continueGoal } from './input/messages.ts'
import { Queue } from './input/queue.ts'
import { observe, stop } from './lifecycle.ts'
import { luaHost } from './lua-host.ts'
import { shadowedPrompts } from './mcp/offered.ts'
import type { Parts } from './parts.ts'
import { requireSandbox } from './sandbox-check.ts'
import { announceUpdate, infoOf, statusChanges } from './status.ts'
import { Tasks } from './tasks.ts'
import { OpenTurns } from './turn-stats.ts'
import { Workspace } from './workspace.ts'

export function assemble(options: SessionOptions, frontEnd: FrontEnd, isClosing: () => boolean): Parts {
  const { cwd } = options
  // Filled in at the end. Until then, the parts only keep it for later.
  const parts = { options, frontEnd } as Parts
  const onChange = (): void => announceUpdate(parts)
  const events = new Events(cwd)
  const questions = new Questions(events.emit, frontEnd.attended)
  const mcp = new McpServers(
    cwd,
    events.emit,
    () => void (isClosing() || onChange()),
    async (...asked) => (await import('./mcp/elicitation.ts')).elicit(parts, ...asked),
  )
  const lsp = new LanguageServers()
  const tasks = new Tasks()
  const config: LiveConfig = new LiveConfig({
    ...{ options, frontEnd, events, questions, mcp, lsp, onChange },
    luaHost: luaHost(parts, isClosing),
    log: () => agents.current?.host.log,
    between: (chore) => queue.between(chore),
    onSwap: () => drawing.startOver(),
    checkout: async () => workspace.knownCheckout ?? workspace.checkout(),
    hookHost: {
      main: () => agents.main,
      beginTurn: (scope) => agents.beginTurn(scope),
      stop: () => stop(parts, new Stopped('a hook ended the turn')),
      track: (work) => tasks.track(work),
    },
  })
  const settings = () => config.settings
  const workspace = new Workspace({
    ...{ cwd, events, settings },
    isTrusted: () => config.trust.isTrusted,
    imports: config.imports,
  })
  const goals: Goals = new Goals({
    log: () => agents.log,
    emit: events.emit,
    notify: (level, text) => agents.main.notify(level, text),
    onStatusChange: (goal) => tasks.track(observe(parts, 'goal_change', { goal }, queue.scope)),
    waiting: () => queue.backlog.ready,
  })
  const watchdog = new Watchdog(config, events)
  const drawing = new Drawing({
    ...{ events, watchdog, settings },
    draws: frontEnd.draws ?? false,
    info: () => agents.current && infoOf(parts),
    messages: () => agents.current?.conversation.messages ?? [],
  })
  const openTurns = new OpenTurns(() => agents.log)
  const agents: Agents = new Agents({
    ...{ cwd, events, questions, config, workspace, goals, mcp, lsp, onChange },
    interactive: frontEnd.interactive ?? false,
    freshScope: () => queue.scope,
    caps: options.caps,
    keepJobs: options.keepJobs,
    openTurns,
    requireSandbox: () => requireSandbox(parts),
  })
  const queue: Queue = new Queue(
    {
      serve: (input, scope) => orHandBack(events, input, scope, () => dispatch(parts, input, scope)),
      continue: (scope) => continueGoal(parts, scope),
      showEnd: (event) => agents.main.show(event),
      settle() {
        try {
          if (agents.log.isSaved && !isClosing()) agents.log.save()
        } catch (error) {
          events.notify('error', messageOf(error))
        }
        config.rebuildIfDamaged()
        onChange()
      },
    },
    new GoalSchedule(() => goals.active),
    events,
    openTurns,
    frontEnd.screen !== undefined,
  )
  Object.assign(parts, {
    ...{ events, questions, workspace, config, mcp, lsp, goals, agents, queue, tasks, watchdog, drawing },
    statuses: new Map(),
  } satisfies Omit<Parts, 'options' | 'frontEnd'>)
  events.subscribe(({ type }) => void ((type === 'turn.start' || type.startsWith('question')) && onChange()))
  events.subscribe(statusChanges(parts))
  events.subscribe(({ type }) => void (type === 'session.updated' && events.warn(shadowedPrompts(parts))))
  return parts
}
