import { mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { causeOf, jsonCauseOf, UsageError } from '../core/errors.ts'
import { statOf, writeAtomic } from './files.ts'
import { type Lock, lock } from './lock.ts'
import { dataDir } from './paths.ts'

export const PRIVATE_FILE = 0o600
const PATIENCE_MS = 3000

/** A folder in the data directory that only the user can enter. */
export function privateDir(...parts: string[]): string {
  const path = join(dataDir(), ...parts)
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 })
  } catch (error) {
    throw new Error(`Cannot create ${path}: ${causeOf(error)}.`)
  }
  return path
}

export function checkVersion(path: string, found: unknown, known: number): asserts found is number {
  if (typeof found === 'number' && found <= known) return
  const problem =
    typeof found === 'number'
      ? `has format version ${found}, newer than this Rille's ${known}; upgrade Rille`
      : 'has no format version'
  throw new UsageError(`${path} ${problem}. It was left untouched.`)
}

/** A JSON file that Rille wrote, if it is there. @param advice what to say if it is damaged */
export function readVersioned<T>(path: string, version: number, advice: string): T | undefined {
  if (!statOf(path)) return undefined
  let stored: T & { version?: unknown }
  try {
    stored = Object(JSON.parse(readFileSync(path, 'utf8')))
  } catch (error) {
    throw new UsageError(`Cannot read ${path}: ${jsonCauseOf(error)}. ${advice}`)
  }
  checkVersion(path, stored.version, version)
  return stored
}

/** A small versioned JSON file in the data directory. It is read afresh each time, as other Rilles write it too. */
export class DataFile<T extends object> {
  constructor(
    private readonly name: string,
    private readonly version: number,
    private readonly empty: () => T,
  ) {}

  get path(): string {
    return `${dataDir()}/${this.name}`
  }

  read(): T {
    return { ...this.empty(), ...readVersioned<T>(this.path, this.version, 'Mend or delete it.') }
  }

  update(change: (data: T) => void): void {
    privateDir()
    const held = this.takeTurn()
    try {
      const data = this.read()
      change(data)
      writeAtomic(this.path, `${JSON.stringify({ version: this.version, ...data }, null, 2)}\n`, PRIVATE_FILE)
    } finally {
      held?.release()
    }
  }

  /** Of two Rilles that read and then write at once, one would lose its change. A turn lasts a few milliseconds. */
  private takeTurn(): Lock | undefined {
    for (const deadline = Date.now() + PATIENCE_MS; ; Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5)) {
      try {
        return lock(`${this.path}.turn`, (pid) => new UsageError(`Process ${pid} is writing ${this.path}. Try again.`))
      } catch (error) {
        // The write itself says best what is wrong with the disk.
        if (!(error instanceof UsageError)) return undefined
        if (Date.now() > deadline) throw error
      }
    }
  }
}
