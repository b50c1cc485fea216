// Starts a chat in a process of its own, with no terminal.
import { once } from 'node:events'
import type { SessionOptions } from '../../config/options.ts'
import { UsageError } from '../../core/errors.ts'
import type { Input } from '../../core/types.ts'
import { shipped } from '../../system/paths.ts'
import { childProcess } from '../../system/process.ts'
import type { Limits } from './demands.ts'
import { EXIT, print, printError } from './exit.ts'
import { BACKGROUND_PROCESS } from './flags.ts'
import { withPipedInput } from './piped-input.ts'

export interface Order {
  options: SessionOptions
  limits?: Limits
  /** Without it, the session waits for a terminal. */
  input?: Input
}

export interface Report {
  id?: string
  warnings: string[]
  error?: { message: string; isUsage: boolean }
}

/** Gives the session's id once its work has begun, so that a mistake in the config or a missing key is thrown here. */
export async function startProcess(order: Order, warn?: (text: string) => void): Promise<string> {
  const { cwd } = order.options
  const how = { cwd, env: { ...process.env, PWD: cwd }, detached: true, stdio: 'ignore' } as const
  const child = childProcess().fork(shipped('dist', 'rille.cjs'), [BACKGROUND_PROCESS], how)
  child.send(order)
  const died = once(child, 'exit').then(([code, signal]) => {
    throw new Error(`The session's process ended as it started, with ${signal ?? `status ${code}`}.`)
  })
  const [{ id = '', warnings, error }] = (await Promise.race([once(child, 'message'), died])) as [Report]
  for (const warning of warnings) warn?.(warning)
  if (!error) return id
  await died.catch(() => {})
  throw new (error.isUsage ? UsageError : Error)(error.message)
}

/** `rille --background` */
export async function startInBackground(options: SessionOptions, prompt: Input, limits: Limits): Promise<number> {
  const input = await withPipedInput(prompt, '--background')
  const id = await startProcess({ options: { ...options, background: true }, limits, input }, printError)
  print(id)
  if (process.stderr.isTTY) printError(`To follow it: rille attach ${id}`)
  return EXIT.done
}
