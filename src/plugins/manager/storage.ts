// Every write but a commit's own folder. Any number of Rilles may be at it, and any may be killed.
import { mkdirSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { randomId } from '../../core/async.ts'
import { privateDir } from '../../system/data-file.ts'
import { removeTree, writeAtomic } from '../../system/files.ts'
import { lock, lockOwner } from '../../system/lock.ts'
import { pluginLockPath } from '../../system/paths.ts'
import { waitForLock } from '../../system/wait-for-lock.ts'
import { LOCK_FORMAT, type Pins, readPins } from '../pins.ts'

const PATIENCE_MS = 30_000

const busy = (pid: number): string =>
  `Another Rille (process ${pid}) is changing the plugins. Try again once it is done.`

/** Runs work in an empty folder beside the plugins, after sweeping away those of Rilles that were killed. */
export async function inScratch<T>(work: (dir: string) => Promise<T>): Promise<T> {
  const parent = privateDir('plugins', '.scratch')
  for (const name of readdirSync(parent).filter((name) => /^\w+(\.lock)?$/.test(name)))
    if (!lockOwner(join(parent, name.replace(/(\.lock)?$/, '.lock')))) removeTree(join(parent, name))
  const dir = join(parent, randomId())
  const claim = lock(`${dir}.lock`, (pid) => new Error(busy(pid)))
  try {
    mkdirSync(dir)
    return await work(dir)
  } finally {
    removeTree(dir)
    claim.release()
  }
}

function serialized(pins: Pins): string {
  const plugins = Object.fromEntries([...pins].sort(([a], [b]) => (a < b ? -1 : 1)))
  return `${JSON.stringify({ version: LOCK_FORMAT, plugins }, null, 2)}\n`
}

/** Changes the lock file as it is now, so that what another Rille pinned meanwhile is kept. */
export async function changePins(signal: AbortSignal, change: (pins: Pins) => void): Promise<void> {
  const turn = await waitForLock(join(privateDir('plugins'), '.lock'), busy, PATIENCE_MS, signal)
  try {
    const pins = readPins()
    const before = serialized(pins)
    change(pins)
    if (serialized(pins) !== before) writeAtomic(pluginLockPath(), serialized(pins))
  } finally {
    turn.release()
  }
}
