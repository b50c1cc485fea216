// A running Rille relies on blobs that no log names yet. It lists them in a file, so that a sweep leaves them alone.
import { closeSync, openSync, readdirSync, rmSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { randomId } from '../../core/async.ts'
import { PRIVATE_FILE, privateDir } from '../../system/data-file.ts'
import { isKeeping } from '../../system/keeping.ts'
import { type Lock, lock, lockOwner } from '../../system/lock.ts'

let own: { path: string; fd: number; held: Lock } | undefined
let holders = 0

function open(): NonNullable<typeof own> {
  const path = join(privateDir('claims'), randomId())
  const held = lock(`${path}.lock`, (pid) => new Error(`Process ${pid} has ${path}.`))
  const fd = openSync(path, 'a', PRIVATE_FILE)
  process.once('exit', releaseClaims)
  return { path, fd, held }
}

/** Call it before looking whether the blob is there. Claiming a snapshot or a pack claims all that it holds. */
export function claim(kind: 'blob' | 'snapshot', hash: string): void {
  if (!isKeeping()) return
  try {
    own ??= open()
    writeSync(own.fd, `{"${kind}":"${hash}"}\n`)
  } catch {
    // The store is on the same disk, and says what is wrong with it.
  }
}

function releaseClaims(): void {
  if (!own) return
  process.off('exit', releaseClaims)
  closeSync(own.fd)
  rmSync(own.path, { force: true })
  own.held.release()
  own = undefined
}

/** Each open session holds this process's claims. Call the result when it has closed. */
export function holdClaims(): () => Promise<void> {
  holders++
  return async () => {
    if (--holders === 0) releaseClaims()
  }
}

/** The claim files of the Rilles that are running. Those that a crash left are removed. */
export function liveClaims(): string[] {
  const dir = privateDir('claims')
  const paths = readdirSync(dir).flatMap((name) => (name.includes('.') ? [] : join(dir, name)))
  const live = paths.filter((path) => lockOwner(`${path}.lock`))
  for (const path of paths.filter((each) => !live.includes(each)))
    for (const file of [path, `${path}.lock`]) rmSync(file, { force: true })
  return live
}
