import { isTurn, type Turn } from '../agent/turn.ts'
import { eitherSignal } from '../core/async.ts'
import { Stopped } from '../core/errors.ts'
import type { Scope } from '../core/types.ts'
import type { Host } from '../lua/host.ts'
import { resolveModel } from '../models/resolve.ts'
import { modeLockOf, setModeLock } from '../store/mode-lock.ts'
import { ACTIONS, type ActionName, runAction } from './actions/index.ts'
import { nativeCommands } from './commands/index.ts'
import { submit } from './input/dispatch.ts'
import { stop } from './lifecycle.ts'
import type { Parts } from './parts.ts'
import { announceUpdate, infoOf } from './status.ts'

/** What Lua may ask of a session. The parts are looked up at each call, since Lua is made before most of them. */
export function luaHost(parts: Parts, isClosing: () => boolean): Host {
  const untilReload = <T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> =>
    eitherSignal(signal, parts.config.current.runtime.scope.signal, work)
  /** Work from inside a turn shares that turn. From anywhere else it gets its own. It ends with its agent and with the Lua state. */
  const within = async <T>(scope: Scope, what: string, work: (turn: Turn) => Promise<T>): Promise<T> => {
    const turn = isTurn(scope) ? scope : await parts.agents.beginTurn(scope)
    const run = (): Promise<T> =>
      untilReload(scope.signal, (either) =>
        eitherSignal(either, turn.agent.signal, (signal) => work({ ...turn, signal, taskSignal: undefined })),
      )
    return isTurn(scope) ? run() : turn.agent.tracker.onItsOwn(scope, what, run)
  }
  const openLog = () => parts.agents.current?.host.log
  return {
    cwd: parts.options.cwd,
    get screen() {
      return parts.frontEnd.screen
    },
    isInteractive: parts.frontEnd.interactive ?? false,
    hasWindows: parts.frontEnd.draws ?? false,
    canAsk: parts.frontEnd.attended,
    commands: [...nativeCommands(parts), ...(parts.frontEnd.commands ?? [])],
    actions: ACTIONS,
    call: (name, args, scope) =>
      untilReload(scope.signal, (signal) => runAction(parts, name as ActionName, args, { ...scope, signal })),
    checkout: () => parts.workspace.checkout(),
    notify: (level, text) => parts.events.notify(level, text),
    turnOff: (name, cause) => parts.watchdog.noteFailure(name, cause),
    isOff: (name) => parts.watchdog.isOff(name),
    ask: (question, signal) => untilReload(signal, (either) => parts.questions.ask(question, either)),
    report: (title, text) => parts.events.report(title, text),
    // A `turn_end` handler that always sends more would keep a closing session at work.
    send: (input, steer) => void (isClosing() || submit(parts, input, steer)),
    stop: () => stop(parts, new Stopped('Lua called agent.stop()')),
    within,
    async askModel(question, scope) {
      const turn = isTurn(scope) ? scope : await parts.agents.beginTurn(scope)
      const { askAside, authorizeSearch } = await import('../agent/side-request.ts')
      if (question.web_search) await authorizeSearch(turn, question)
      // As part of that turn, since it changes no file and so is no work of its own for /undo.
      return within(turn, question.prompt, (turn) => askAside(turn, question))
    },
    trackTask: (work) => parts.tasks.track(work),
    info: () => infoOf(parts),
    messages: () => parts.agents.main.conversation.history,
    rebuilds: () => parts.agents.log.rebuilds,
    getState: (key) => openLog()?.values.get(key),
    setState(key, value) {
      parts.agents.log.record({ type: 'state', key, value })
      parts.drawing.widgets.refresh()
    },
    inForce(loading) {
      const { config } = parts
      return loading
        ? config.preferences.settings(loading, config.current.handlers, openLog()?.choices)
        : config.settings
    },
    choose(choices) {
      if (choices.model) resolveModel(choices.model, parts.config.settings.providers)
      parts.config.choose(choices)
    },
    getModeLock() {
      const { current, preferences } = parts.config
      const lock = modeLockOf(openLog())
      return (
        lock && {
          ...lock,
          mode: preferences.settings(current.draft, current.handlers, openLog()?.choices).options.mode,
        }
      )
    },
    setModeLock(lock) {
      setModeLock(parts.agents.log, lock)
      parts.config.refresh()
    },
    setWidget: (key, widget) => parts.drawing.widgets.set(key, widget),
    openWindow: (request) => parts.drawing.windows.open(request),
    changes: async (scope, signal) =>
      (await (await import('./actions/review.ts')).currentChanges(parts, scope, signal)).files,
    setStatus(key, text) {
      parts.statuses.set(key, text ?? '')
      announceUpdate(parts)
    },
  }
}
