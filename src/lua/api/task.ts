import { abortable, eitherSignal } from '../../core/async.ts'
import { messageOf } from '../../core/errors.ts'
import { declare, declareHandle, Values } from './declare.ts'
import * as t from './types.ts'

interface Task {
  results: Promise<unknown[]>
  stopper: AbortController
  /** How many are waiting for it. A failure that none of them gets is shown instead. */
  waiters: number
}

const taskType = declareHandle<Task>('Task', (method) => [
  method({
    name: 'task:wait',
    doc: 'Waits for the function to end, and returns a copy of its results. It fails if the function raised an error or was stopped.',
    example: "local task = agent.spawn(function() return agent.exec { 'git', 'status' } end)\nprint(task:wait().code)",
    params: {},
    returns: t.json,
    when: 'live',
    waits: true,
    fallible: true,
    async run({ scope }, _, task) {
      task.waiters++
      return new Values(await abortable(task.results, scope.signal).finally(() => task.waiters--))
    },
  }),
  method({
    name: 'task:stop',
    doc: 'Ends the function and whatever it is waiting for. The tasks that it spawned go on.',
    example: 'local task = agent.spawn(function() agent.sleep(60000) end)\ntask:stop()',
    params: {},
    // Outside Lua's time limit, which could cut the listeners short.
    run: (_, __, { stopper }) => queueMicrotask(() => stopper.abort(new Error('The task was stopped.'))),
  }),
])

export const spawn = declare({
  name: 'spawn',
  doc: 'Runs a function concurrently with the caller. A reload ends the task. Stopping the turn also ends it, unless it is detached or was spawned while loading or in `session_start`. A task that is spawned while loading starts once the config is in use.',
  example: "agent.spawn(function() agent.exec { 'git', 'gc', '--auto' } end)",
  params: {
    task: t.fn('fun(): any'),
    options: t.optional(
      t.table('SpawnOptions', {
        detach: t.optional(t.boolean, 'The task keeps running when the work that spawned it is stopped.'),
      }),
    ),
  },
  returns: taskType,
  run({ runtime, host, scope, loading, onceLive, handle }, { task: body, options }) {
    const parent = loading || options?.detach ? runtime.scope : scope
    const taskSignal = parent.taskSignal ?? parent.signal
    const stopper = new AbortController()
    const results = new Promise<void>((start) => void (loading ? onceLive.push(start) : setImmediate(start))).then(() =>
      eitherSignal(taskSignal, stopper.signal, (signal) =>
        runtime.call(body, [], { ...parent, signal, taskSignal, mayQueue: true }),
      ),
    )
    const task: Task = { results, stopper, waiters: 0 }
    const ended = results.catch((error) => {
      const wasStopped = [taskSignal, stopper.signal, runtime.scope.signal].some(({ aborted }) => aborted)
      if (!wasStopped && task.waiters === 0) host.notify('error', messageOf(error))
    })
    if (taskSignal !== runtime.scope.signal) host.trackTask(ended)
    return handle(taskType, task)
  },
})
