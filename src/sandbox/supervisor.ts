import type { Moves } from './git/moves.ts'

/** Whom a confined command's requests and news go to. Each request resolves for yes, and throws why not. */
export interface Supervisor {
  mayReach(host: string, signal: AbortSignal): Promise<void>
  /** `aside` is where the path is until then. */
  mayKeep(path: string, aside: string): Promise<void>
  /** What a port of the machine is kept for, if anything. */
  reservationOf(port: number): string | undefined
  warn(text: string): void
  /** Told of what was changed in the real repository. */
  moved(root: string, moves: Moves): void
}
