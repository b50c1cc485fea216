import type { SessionOptions } from '../../config/options.ts'
import { inWorktree } from '../../worktrees/named.ts'

/** Moves a session that has not started into the worktree of that name. */
export async function enterWorktree(options: SessionOptions, name: string): Promise<SessionOptions> {
  const place = await inWorktree(options.cwd, name)
  process.chdir(place.cwd)
  process.env.PWD = place.cwd
  return { ...options, ...place }
}
