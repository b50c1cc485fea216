import { cwdOf } from '../../agent/turn.ts'
import { abortable, eitherSignal } from '../../core/async.ts'
import { resolvePath } from '../../system/paths.ts'
import type { Program } from '../../system/program.ts'
import { requireScreen } from '../whereabouts.ts'
import { declare, declareHandle, type Group } from './declare.ts'
import * as t from './types.ts'

const argv: t.Type<string[]> = {
  lua: 'string[]',
  check(value, where) {
    const words = t.list(t.string).check(value, where)
    if (words.length === 0) throw new Error('argv names no program')
    return words
  },
}

const common = { cwd: t.optional(t.text), env: t.optional(t.map(t.string), "Added to Rille's own environment.") }
const result = t.table('ExecResult', { code: t.amount, stdout: t.string, stderr: t.string, timed_out: t.boolean })

const processHandle = declareHandle<Program>('Process', (method) => [
  method({
    name: 'process:write',
    doc: 'Writes to the standard input of the program, or closes it if you pass nil.',
    example: "local process = agent.start { 'cat' }\nprocess:write 'hello\\n'",
    params: { data: t.optional(t.bytes) },
    fallible: true,
    run: (_, { data }, program) => program.write(data),
  }),
  method({
    name: 'process:read_line',
    doc: 'The next line of its standard output, without the line end. Returns nil once there is no more.',
    example:
      "local process = agent.start { 'ls' }\nfor line in function() return process:read_line() end do print(line) end",
    params: {},
    returns: t.optional(t.string),
    waits: true,
    fallible: true,
    run: ({ scope }, _, program) => program.readLine(scope.signal),
  }),
  method({
    name: 'process:wait',
    doc: 'Waits for the program to end. `stdout` has the output that you have not read yet.',
    example:
      "local process = agent.start { 'sort' }\nprocess:write 'b\\na\\n'\nprocess:write(nil)\nprint(process:wait().stdout)",
    params: {},
    returns: result,
    waits: true,
    fallible: true,
    run: async ({ scope }, _, program) => ({ ...(await abortable(program.wait(), scope.signal)), timed_out: false }),
  }),
  method({
    name: 'process:stop',
    doc: 'Ends the program, and every process that it started.',
    example: "local process = agent.start { 'sleep', '60' }\nprocess:stop()",
    params: {},
    run: (_, __, program) => program.stop(),
  }),
])

export const programs: Group = {
  title: 'Programs',
  functions: [
    declare({
      name: 'exec',
      doc: 'Runs a program, with no shell. One that is not found gives code 127. Whatever it leaves running is ended.',
      example: "local changed = agent.exec({ 'git', 'status', '--short' }).stdout",
      params: {
        argv,
        options: t.optional(
          t.table('ExecOptions', {
            ...common,
            stdin: t.optional(t.string),
            timeout_ms: t.optional(t.integer(1)),
            terminal: t.optional(
              t.boolean,
              'Hands the terminal to the program until it ends. It fails unless the user is at the terminal.',
            ),
            capture: t.optional(t.boolean, 'With `terminal`: returns its standard output, as `fzf` needs.'),
          }),
        ),
      },
      returns: result,
      waits: true,
      fallible: true,
      async run({ host, scope, runtime }, { argv, options }) {
        const settings = {
          cwd: resolvePath(cwdOf(scope) ?? host.cwd, options?.cwd ?? '.'),
          env: options?.env,
          input: options?.stdin,
          timeoutMs: options?.timeout_ms,
        }
        const { capture } = await import('../../system/process.ts')
        const run = options?.terminal
          ? requireScreen(host, scope, 'There is no terminal to hand over outside the chat.').handOver
          : capture
        const { code, stdout, stderr, timedOut } = await eitherSignal(scope.signal, runtime.scope.signal, (signal) =>
          run(argv, { ...settings, signal, capture: options?.capture }),
        )
        return { code, stdout, stderr, timed_out: timedOut }
      },
    }),
    declare({
      name: 'start',
      doc: 'Starts a program, with no shell, and returns at once. It runs until it ends, is stopped, or the config is reloaded. One that is not found ends with code 127.',
      example: "local process = agent.start { 'git', 'log', '--oneline' }\nprint(process:read_line())\nprocess:stop()",
      params: {
        argv,
        options: t.optional(
          t.table('StartOptions', {
            ...common,
            merge_stderr: t.optional(t.boolean, 'Its standard error is read together with its output.'),
          }),
        ),
      },
      returns: processHandle,
      when: 'live',
      waits: true,
      fallible: true,
      async run({ host, scope, runtime, handle }, { argv, options }) {
        const { Program } = await import('../../system/program.ts')
        const cwd = resolvePath(cwdOf(scope) ?? host.cwd, options?.cwd ?? '.')
        const settings = { cwd, env: options?.env, signal: runtime.scope.signal, mergeStderr: options?.merge_stderr }
        return handle(processHandle, new Program(argv, settings))
      },
    }),
  ],
}
