// Which of git's filters Rille lets run. A filter is a program, and Rille's git is not confined.
import { isAbsolute, resolve } from 'node:path'
import type { Checkout } from '../../project/checkout.ts'
import { runGit } from '../../project/git.ts'
import { trust } from '../../store/user-data.ts'
import { joinNames, splitNames } from '../../system/file-names.ts'
import { statOf } from '../../system/files.ts'
import { expandHome, isInside, realPath } from '../../system/paths.ts'
import type { Git } from './diff.ts'

const COMMAND = /^filter\.(.+)\.(clean|smudge|process)$/
/** As Git LFS and git-crypt set themselves up. */
const WELL_KNOWN =
  /^"?(\/[\w./+-]+\/)?git-(lfs|crypt)"? (clean|smudge|filter-process)( --skip| -- %f| --key-name=[\w-]+)*$/
/** Settings by which Git LFS would start another program. */
const NAMES_PROGRAM =
  /^(lfs\.(extension|customtransfer)\.|core\.(sshcommand|askpass|gitproxy)$|credential\.(.+\.)?helper$|protocol\.|remote\..+\.(uploadpack|vcs)$)/

export interface Filters {
  /** The settings of those that may run, for `runGit`. */
  settings: Record<string, string>
  /** By name, whether each filter that git's config defines may run. */
  mayRun: Map<string, boolean>
}

/** A command in the sandbox could have rewritten such a file. */
function namesFileOf({ root, mainRoot }: Checkout, command: string): boolean {
  const isInCheckout = (word: string): boolean =>
    isAbsolute(word)
      ? [root, mainRoot].some((each) => isInside(each, realPath(word)))
      : statOf(resolve(root, word))?.isFile() === true
  return (
    /\$\(|`|GIT_|PWD/.test(command) || (command.match(/[^\s"'=;&|<>()]+/g) ?? []).map(expandHome).some(isInCheckout)
  )
}

/** A repository that came as an archive brings its config, so a filter from there needs the user's trust. */
export async function filtersOf(checkout: Checkout, isTrusted = false): Promise<Filters> {
  const fields = splitNames(await runGit(['config', '--list', '--show-scope', '-z'], { cwd: checkout.root }))
  const config = new Map<string, { value: string; isOwn: boolean }>()
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const [key = '', ...lines] = String(fields[at + 1]).split('\n')
    config.set(key, { value: lines.join('\n'), isOwn: fields[at] === 'local' || fields[at] === 'worktree' })
  }
  const isVouchedFor = (): boolean => isTrusted || (trust.read().checkouts[checkout.mainRoot] ?? 'never') !== 'never'
  const isArmed = [...config].some(([key, { isOwn }]) => isOwn && NAMES_PROGRAM.test(key))
  const mayRun = new Map<string, boolean>()
  for (const [key, { value, isOwn }] of config) {
    const name = COMMAND.exec(key)?.[1]
    if (name === undefined || !value) continue
    const isInstalled = WELL_KNOWN.test(value) && !value.includes('/')
    const needsTrust = (isOwn && !isInstalled) || (isArmed && /git.lfs/.test(value))
    mayRun.set(name, mayRun.get(name) !== false && !namesFileOf(checkout, value) && (!needsTrust || isVouchedFor()))
  }
  const settings: Filters['settings'] = {}
  for (const [name, runs] of mayRun) {
    if (!runs) continue
    // Git would otherwise go on without a filter that fails, and store a secret in the clear.
    settings[`filter.${name}.required`] = 'true'
    for (const way of ['clean', 'smudge', 'process']) {
      const key = `filter.${name}.${way}`
      const command = config.get(key)?.value || (way === 'process' ? undefined : 'cat')
      // Many programs load code from the folder that they start in, as `python -m` does.
      if (command) settings[key] = WELL_KNOWN.test(command) ? command : `cd / && ${command}`
    }
  }
  return { settings, mayRun }
}

/** For each of these files that git stores through a filter, whether that may run. */
export async function filteredAmong(git: Git, { mayRun }: Filters, names: string[]): Promise<Map<string, boolean>> {
  const found = new Map<string, boolean>()
  if (mayRun.size === 0 || names.length === 0) return found
  const fields = splitNames(await git(['check-attr', '-z', '--stdin', 'filter'], joinNames(names)))
  for (let at = 0; at + 2 < fields.length; at += 3) {
    const runs = mayRun.get(String(fields[at + 2]))
    if (runs !== undefined) found.set(String(fields[at]), runs)
  }
  return found
}
