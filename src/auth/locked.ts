import { readdirSync, rmSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { privateDir } from '../system/data-file.ts'
import { temporaryFor } from '../system/temporary.ts'
import { waitForLock } from '../system/wait-for-lock.ts'
import type { SavedSignIn, SignInFile } from './saved.ts'

/** Longer than the request that its holder may be waiting for. */
const LOCK_TIMEOUT_MS = 45_000

/** A Rille that was killed as it wrote leaves its tokens in a temporary file. */
function removeLeftovers({ path }: SignInFile): void {
  const prefix = basename(temporaryFor(path), `rille-${process.pid}.tmp`)
  for (const name of readdirSync(dirname(path)))
    if (name.startsWith(prefix)) rmSync(join(dirname(path), name), { force: true })
}

/** Runs work while no other Rille, and no other part of this one, may change the file. The signal ends only the wait. */
export async function whileLocked<T>(file: SignInFile, work: () => T | Promise<T>, signal?: AbortSignal): Promise<T> {
  privateDir('sign-ins')
  const busy = (pid: number): string => `Process ${pid} has held ${file.path}.lock for too long; end it, or wait.`
  const held = await waitForLock(`${file.path}.lock`, busy, LOCK_TIMEOUT_MS, signal)
  try {
    removeLeftovers(file)
    return await work()
  } finally {
    held.release()
  }
}

export const save = (file: SignInFile, fields: SavedSignIn): Promise<void> =>
  whileLocked(file, () => file.update((saved) => Object.assign(saved, fields)))
