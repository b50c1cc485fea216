// The worktrees of `rille --worktree NAME`, which are the user's to keep.
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { messageOf, UsageError } from '../core/errors.ts'
import { type Checkout, gitDirOf, inspectCheckout } from '../project/checkout.ts'
import { runGit } from '../project/git.ts'
import { lock } from '../system/lock.ts'
import { gitInTurn, startingPoint } from './add.ts'
import { checkOut } from './check-out.ts'
import { MARKS } from './named-worktree.ts'
import { folderFor } from './places.ts'

const succeeds = (args: string[], cwd: string): Promise<boolean> => runGit(args, { cwd }).then(Boolean, () => false)

/** Gives a warning for each thing that it lacks. */
async function make({ root }: Checkout, path: string, branch: string, isTrusted?: boolean): Promise<string[]> {
  // Git may still know of one that was deleted by hand or never finished.
  rmSync(path, { recursive: true, force: true })
  await succeeds(['worktree', 'remove', '--force', path], root)
  const isNew = !(await succeeds(['rev-parse', '--verify', '-q', `refs/heads/${branch}`], root))
  const where = isNew ? ['-b', branch, path, await startingPoint(root)] : [path, branch]
  await gitInTurn(['worktree', 'add', '--quiet', '--no-checkout', ...where], { cwd: root })
  if (isNew) writeFileSync(join(gitDirOf(path), MARKS.ownBranch), branch)
  return checkOut(root, path, isTrusted)
}

/** Where a session works that is to run in the worktree of this name, and if that is new, what it is a copy of. */
export async function inWorktree(
  from: string,
  name: string,
  isTrusted?: boolean,
): Promise<{ cwd: string; worktree: string; worktreeOf?: { root: string; warnings: string[] } }> {
  const checkout = await inspectCheckout(from)
  const folder = folderFor('sessions', checkout)
  if (!/^\w[\w./-]{0,99}$/.test(name) || !(await succeeds(['check-ref-format', '--branch', name], checkout.root)))
    throw new UsageError(`A worktree needs a name that a branch can have, such as fix-login, not "${name}".`)
  const path = join(folder, name.replaceAll('/', '+'))
  // No branch's name ends in .lock, so these are never another worktree's.
  const unfinished = `${path}@unfinished.lock`
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  const held = lock(
    `${path}.lock`,
    (pid) => new UsageError(`Process ${pid} is making or landing the worktree ${name}.`),
  )
  try {
    let worktreeOf: { root: string; warnings: string[] } | undefined
    if (!existsSync(path) || existsSync(unfinished)) {
      writeFileSync(unfinished, '')
      worktreeOf = { root: checkout.root, warnings: await make(checkout, path, name, isTrusted) }
      rmSync(unfinished)
    }
    const cwd = join(path, relative(checkout.root, checkout.cwd))
    return { cwd: existsSync(cwd) ? cwd : path, worktree: name, worktreeOf }
  } catch (error) {
    throw new UsageError(`Cannot make the worktree ${name}: ${messageOf(error).replace(/^fatal: /, '')}`)
  } finally {
    held.release()
  }
}
