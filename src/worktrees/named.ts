// The worktrees of `rille --worktree NAME`, which are the user's to keep.
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { messageOf, UsageError } from '../core/errors.ts'
import { type Checkout, inspectCheckout } from '../project/checkout.ts'
import { runGit } from '../project/git.ts'
import { lock } from '../system/lock.ts'
import { addWorktree, fillIndex } from './add.ts'
import { folderFor } from './places.ts'

const succeeds = (args: string[], cwd: string): Promise<boolean> => runGit(args, { cwd }).then(Boolean, () => false)

async function make(checkout: Checkout, path: string, branch: string): Promise<void> {
  const { root } = checkout
  // Git may still know of one that was deleted by hand or never finished.
  await succeeds(['worktree', 'remove', '--force', path], root)
  rmSync(path, { recursive: true, force: true })
  if (await succeeds(['rev-parse', '--verify', '-q', `refs/heads/${branch}`], root)) {
    await runGit(['worktree', 'add', '--quiet', path, branch], { cwd: root })
    return
  }
  await addWorktree(checkout, path, { branch })
  await fillIndex(path)
}

/** Where a session works that is to run in the worktree of this name, and if that is new, what it is a copy of. */
export async function inWorktree(
  from: string,
  name: string,
): Promise<{ cwd: string; worktree: string; worktreeOf?: string }> {
  const checkout = await inspectCheckout(from)
  const folder = folderFor('sessions', checkout)
  if (!/^\w[\w./-]{0,99}$/.test(name) || !(await succeeds(['check-ref-format', '--branch', name], checkout.root)))
    throw new UsageError(`A worktree needs a name that a branch can have, such as fix-login, not "${name}".`)
  const path = join(folder, name.replaceAll('/', '+'))
  // No branch's name ends in .lock, so these are never another worktree's.
  const unfinished = `${path}@unfinished.lock`
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  const held = lock(`${path}.lock`, (pid) => new UsageError(`Process ${pid} is making the worktree ${name}.`))
  try {
    const isNew = !existsSync(path) || existsSync(unfinished)
    if (isNew) {
      writeFileSync(unfinished, '')
      await make(checkout, path, name)
      rmSync(unfinished)
    }
    const cwd = join(path, relative(checkout.root, checkout.cwd))
    return { cwd: existsSync(cwd) ? cwd : path, worktree: name, worktreeOf: isNew ? checkout.root : undefined }
  } catch (error) {
    throw new UsageError(`Cannot make the worktree ${name}: ${messageOf(error).replace(/^fatal: /, '')}`)
  } finally {
    held.release()
  }
}
