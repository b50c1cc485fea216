// What Rille and the runner inside a sandbox say to each other.
import type { Exit, RunOptions } from '../system/process.ts'
import type { Seed } from './home/seeding.ts'

/** Things outside that the runner must fail to reach. */
export interface Targets {
  file: string
  port: number
  socket: string
}

/** To the runner, over Node's IPC channel. */
export type RunnerRequest =
  /** The caches to keep seeded for the commands that follow. */
  | { type: 'seed'; id: number; root: string; seeds: Seed[] }
  | { type: 'prove'; id: number; targets: Targets }
  /** The listening socket comes back over the same channel, with this id. */
  | { type: 'listen'; id: number; host: string; port: number }
  /** So does the connected one. */
  | { type: 'connect'; id: number; host: string; port: number }
  | {
      type: 'run'
      id: number
      argv: readonly string[]
      options: Pick<RunOptions, 'cwd' | 'env' | 'isJob' | 'input'>
      hasStdin: boolean
    }
  | { type: 'input'; id: number; base64: string }
  | { type: 'stop'; id: number }

/** From the runner, one a line on its stdout. A pipe makes a flood of output wait, which the IPC channel would not. */
export type RunnerResponse =
  | { type: 'output'; id: number; base64: string; stream: 'stdout' | 'stderr' }
  | { type: 'done'; id: number; exit?: Exit; reached?: (keyof Targets)[] }
  | { type: 'failed'; id: number; message: string }
