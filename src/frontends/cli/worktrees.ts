import type { SessionOptions } from '../../config/options.ts'
import { UsageError } from '../../core/errors.ts'
import { inspectCheckout } from '../../project/checkout.ts'
import { Session } from '../../session/session.ts'
import { listWorktrees } from '../../worktrees/leftovers.ts'
import { EXIT, print, printBytes } from './exit.ts'
import type { CommandLine } from './flags.ts'
import { serveOnce } from './headless.ts'

/** A merge needs the config's rules and a session for /undo, so this is the command, run headless. */
export async function worktrees(options: SessionOptions, { flags, words }: CommandLine): Promise<number> {
  if (flags.json) {
    if (words.some((word) => word !== 'list')) throw new UsageError('--json goes only with rille worktrees list.')
    print(JSON.stringify(await listWorktrees(await inspectCheckout(options.cwd)), null, 2))
    return EXIT.done
  }
  const session = new Session({ ...options, isForWorktrees: true }, { attended: false, printBytes })
  return serveOnce(session, { text: ['/worktrees', ...words, ...(flags.yes ? ['--yes'] : [])].join(' ') }, false)
}
