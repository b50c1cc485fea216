import { join } from 'node:path'
import { messageOf } from '../core/errors.ts'
import type { Checkout } from '../project/checkout.ts'
import { listDir } from '../system/files.ts'
import { lockOwner } from '../system/lock.ts'
import { folderFor } from './places.ts'
import { readRecord, Worktree } from './worktree.ts'

export interface Listed {
  id: string
  path: string
  task: string
  at?: string
  /** `used` by a running Rille, with `changes`, or `empty`. */
  state: 'used' | 'changes' | 'empty'
}

async function describe(checkout: Checkout, folder: string, id: string): Promise<Listed> {
  const known = { id, path: join(folder, id, `rille-${id}`) }
  const isUsed = lockOwner(join(folder, `${id}.lock`)) !== undefined
  try {
    const { task = '', at } = readRecord(join(folder, id)) ?? {}
    if (isUsed) return { ...known, task, at, state: 'used' }
    const worktree = new Worktree(checkout, id)
    const hasWork = await worktree.hasWork().finally(() => worktree.release())
    return { ...known, task, at, state: hasWork ? 'changes' : 'empty' }
  } catch (error) {
    return { ...known, task: messageOf(error), state: isUsed ? 'used' : 'changes' }
  }
}

/** Those of the checkout's repository, oldest first. */
export async function listWorktrees(checkout: Checkout): Promise<Listed[]> {
  const folder = folderFor('agents', checkout)
  // A crash may have left no more than a lock.
  const ids = new Set(listDir(folder).flatMap((name) => /^\w+(?=$|\.lock$)/.exec(name) ?? []))
  const all: Listed[] = []
  for (const id of ids) all.push(await describe(checkout, folder, id))
  return all.sort((a, b) => (a.at ?? '').localeCompare(b.at ?? ''))
}

/** Removes those that hold no work, and gives those that do. */
export async function sweep(checkout: Checkout): Promise<Listed[]> {
  const all = await listWorktrees(checkout)
  for (const { id } of all.filter(({ state }) => state === 'empty')) {
    const worktree = new Worktree(checkout, id)
    if (await worktree.hasWork()) worktree.release()
    else worktree.remove()
  }
  return all.filter(({ state }) => state === 'changes')
}
