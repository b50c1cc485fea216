import type { SessionOptions } from '../../config/options.ts'
import { UsageError } from '../../core/errors.ts'
import { inspectCheckout } from '../../project/checkout.ts'
import { Session } from '../../session/session.ts'
import { listWorktrees } from '../../worktrees/leftovers.ts'
import { describe, listing, manage, meantBy, parseWords } from '../../worktrees/manage.ts'
import { namedWorktrees } from '../../worktrees/named-worktree.ts'
import { EXIT, print, printBytes, printError } from './exit.ts'
import type { CommandLine } from './flags.ts'
import { serveOnce } from './headless.ts'

export async function worktrees(options: SessionOptions, { flags, words }: CommandLine): Promise<number> {
  const { verb, id } = parseWords(words)
  if (flags.json && verb !== 'list') throw new UsageError('--json goes only with rille worktrees list.')
  const checkout = await inspectCheckout(options.cwd)
  const named = await namedWorktrees(checkout, options.trust)
  if (verb === 'list') {
    const all = [...(await Promise.all(named.map(describe))), ...(await listWorktrees(checkout))]
    print(flags.json ? JSON.stringify(all, null, 2) : listing(all))
    return EXIT.done
  }
  const meant = meantBy(named, checkout, verb, id)
  if (meant) {
    await manage(meant, verb, {
      tell: verb === 'diff' ? printError : print,
      show: printBytes,
      agrees: async () => flags.yes === true,
    })
    return EXIT.done
  }
  // Merging a sub-agent's needs the config's rules and a session for /undo, so this is the command, run headless.
  const session = new Session({ ...options, isForWorktrees: true }, { attended: false, printBytes })
  return serveOnce(session, { text: ['/worktrees', ...words, ...(flags.yes ? ['--yes'] : [])].join(' ') }, false)
}
