// Fills a new named worktree from its commit, as git would, without running a hook or reaching a submodule's remote.
import { existsSync, mkdirSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { filteredAmong, filtersOf } from '../changes/review/filters.ts'
import { messageOf } from '../core/errors.ts'
import { oneLine } from '../core/text.ts'
import { gitDirOf, inspectCheckout } from '../project/checkout.ts'
import { runGit } from '../project/git.ts'
import { printable, splitNames } from '../system/file-names.ts'
import { realPath } from '../system/paths.ts'

export const named = (paths: string[]): string => oneLine(paths.map(printable).join(', '), 500)

export const UNFILTERED_HINT =
  "A filter in the repository's own git config needs /trust or --trust, and one that runs a file of the checkout never runs."

/** By path, the commits that a listing of `ls-files --stage -z` links to. */
export const gitlinksIn = (listing: Buffer): [path: string, commit: string][] =>
  splitNames(listing).flatMap((line) => {
    const [, commit, path] = /^160000 (\w+) 0\t(.+)$/s.exec(line) ?? []
    return commit && path ? [[path, commit]] : []
  })

/** A clone on the same disk shares the objects. It lies where `git submodule` would put it. */
async function cloneSubmodule(source: string, path: string, modules: string, name: string): Promise<void> {
  const gitDir = join(modules, /^.*\/modules\/(.+)$/.exec(realPath(gitDirOf(source)))?.[1] ?? name)
  mkdirSync(dirname(gitDir), { recursive: true })
  await runGit(['clone', '--quiet', '--no-checkout', `--separate-git-dir=${gitDir}`, '--', source, path], { cwd: path })
  const url = String(await runGit(['config', 'remote.origin.url'], { cwd: source, mayExitWith: 1 })).trim()
  if (url) await runGit(['remote', 'set-url', '--', 'origin', url], { cwd: path })
}

/** Gives a warning for each thing that it lacks. @param from the checkout whose submodules and keys it takes */
export async function checkOut(from: string, path: string, isTrusted?: boolean): Promise<string[]> {
  const gitDir = gitDirOf(path)
  // git-crypt looks for its keys in each worktree's own folder.
  const keys = join(gitDirOf(from), 'git-crypt')
  if (existsSync(keys)) symlinkSync(realPath(keys), join(gitDir, 'git-crypt'))
  const filters = await filtersOf(await inspectCheckout(from), isTrusted)
  const git = (args: string[], input?: Buffer): Promise<Buffer> =>
    runGit(args, { cwd: path, input, filters: filters.settings })
  await git(['reset', '--quiet', '--hard', '--no-recurse-submodules'])

  const listing = await git(['ls-files', '--stage', '-z'])
  const names = splitNames(listing).map((line) => line.slice(line.indexOf('\t') + 1))
  const raw = [...(await filteredAmong(git, filters, names))].flatMap(([name, mayRun]) => (mayRun ? [] : name))
  const warnings = raw.length > 0 ? [`The worktree has ${named(raw)} as git stores them. ${UNFILTERED_HINT}`] : []
  for (const [name, commit] of gitlinksIn(listing)) {
    const [source, target] = [join(from, name), join(path, name)]
    try {
      if (!existsSync(join(source, '.git'))) throw new Error('the checkout does not have it either')
      await runGit(['rev-parse', '--verify', `${commit}^{commit}`], { cwd: source })
      await cloneSubmodule(source, target, join(gitDir, 'modules'), name)
      await runGit(['update-ref', '--no-deref', 'HEAD', commit], { cwd: target })
      warnings.push(...(await checkOut(source, target, isTrusted)))
    } catch (error) {
      const cause = oneLine(messageOf(error), 200)
      warnings.push(`The submodule ${printable(name)} is empty (${cause}). To fetch it: git submodule update --init`)
    }
  }
  return warnings
}
