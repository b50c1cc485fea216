// The read-only commands. Rille never runs one as it was written: it builds a command that can do nothing else.

import { shellQuoted } from '../core/text.ts'
import { findProgram } from '../system/find-program.ts'
import { expandHome, isInside, realPath, resolvePath } from '../system/paths.ts'
import { deniedPathspecs } from './pathspecs.ts'
import { readOnlyGit } from './read-only-git.ts'
import { hasOnlyKnownOptions } from './read-only-options.ts'
import { findRule } from './rules.ts'
import type { ShellPart } from './shell-parts.ts'
import type { Policy } from './verdict.ts'

function staysInside({ project: { cwd, root } }: Policy, word: string): boolean {
  // After a symlink, `..` does not lead where it seems to. `--file=x` and `HEAD:x` name a file too.
  const spellings = [word, word.replace(/^.*?[=:]/, '')]
  return !word.includes('/..') && spellings.every((path) => isInside(root, realPath(resolvePath(cwd, path))))
}

/** Shell text that does what the part does, and can only read the checkout. Undefined when in doubt. */
export async function asReadOnly(
  policy: Policy,
  part: ShellPart,
): Promise<{ text: string; isConfined: boolean } | undefined> {
  const { defaultRules, project } = policy
  const subject = { tools: ['bash'], texts: [part.text] }
  if (!findRule(defaultRules.allow, subject, false) || findRule(defaultRules.ask, subject, true)) return undefined
  const name = part.plain?.words[0]?.value ?? ''
  const args = part.plain?.words.slice(1).map(({ text, value }) => (text.startsWith('~') ? expandHome(value) : value))
  const program = findProgram(name, project.root)
  if (!program || !args?.every((word) => staysInside(policy, word))) return undefined

  // Git answers --help by becoming the manual's viewer, which no ban on new processes would stop.
  if (name === 'git' && args[1] === '--help') return undefined
  const git = name === 'git' ? await readOnlyGit(project, args, deniedPathspecs(policy, 'top,exclude')) : undefined
  if (git?.needsFilter || git?.mayShowDenied) return undefined
  const confined = await policy.readOnlyWrapper(program, git?.files ?? [])
  if (!confined && !(hasOnlyKnownOptions(name, args) && (git?.isPlain ?? true))) return undefined
  const words = [program, ...(git ? git.args(confined !== undefined) : args)]
  return {
    text: [...(confined ? [confined] : []), ...words.map(shellQuoted)].join(' '),
    isConfined: confined !== undefined,
  }
}
