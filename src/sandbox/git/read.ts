// Reads a repository's refs and index through git. The answers may come from inside a sandbox, so each is checked.
import { runGit } from '../../project/git.ts'
import { splitNames } from '../../system/file-names.ts'
import { isId, linesOf, STASH, type State } from './moves.ts'

export type Git = (args: string[], input?: string | Buffer, env?: NodeJS.ProcessEnv) => Promise<Buffer>

/** A checkout, with its own git directory and the one that it shares with other worktrees. */
export interface Repository {
  root: string
  dir: string
  commonDir: string
}

export const gitOutside =
  ({ root, dir }: Repository): Git =>
  (args, input, env) =>
    runGit(args, { cwd: root, input, env: { GIT_DIR: dir, GIT_WORK_TREE: root, GIT_NO_LAZY_FETCH: '1', ...env } })

/** These are files in one of git's backends and not in the other, so they are handled as refs. */
const ROOT_REFS = ['HEAD', 'ORIG_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'REBASE_HEAD', 'MERGE_AUTOSTASH']
const EMPTY_BLOB = / (e69de29bb2d1d6434b8b29ae775ad8c2e48c5391|473a0f4c3be8a93681a267e3b1e9a7dcda11\w{28}) 0$/
const INDEX_ENTRY = /^(\S) ((?:100644|100755|120000|160000) (?:[0-9a-f]{40}|[0-9a-f]{64}) [0-3])\t(.+)$/s

const isRefName = (name: string): boolean =>
  /^refs\/[^\p{Cc} ~^:?*[\\]+$/u.test(name) && !/\.\.|@\{|\/[./]|\.lock(\/|$)|[./]$/.test(name)

const recordsIn = (listing: Buffer): string[] => splitNames(listing).flatMap((each) => each.replace(/^\n/, '') || [])

/** For each name, its object's id if there is one. */
export async function resolveNames(git: Git, names: string[]): Promise<(string | undefined)[]> {
  if (names.length === 0) return []
  const lines = linesOf(String(await git(['cat-file', '--batch-check=%(objectname)'], `${names.join('\n')}\n`)))
  return names.map((_, at) => (isId(lines[at] ?? '') ? lines[at] : undefined))
}

/** Newest first. */
export const readLog = async (git: Git, format: string, ...args: string[]): Promise<string[]> =>
  recordsIn(await git(['log', '--walk-reflogs', '--no-show-signature', '-z', `--format=${format}`, ...args, '--']))

/** `symbolic` has, by name, the refs that only point at another. */
export async function readRefs(git: Git): Promise<Record<'refs' | 'symbolic', State['refs']>> {
  const [listing, roots, branch] = await Promise.all([
    git(['for-each-ref', '--format=%(objectname) %(refname) %(symref)%00']),
    resolveNames(git, ROOT_REFS),
    git(['symbolic-ref', '--quiet', 'HEAD']).then(
      (name) => splitNames(name)[0]?.trimEnd(),
      () => undefined,
    ),
  ])
  const refs: State['refs'] = new Map()
  const symbolic: State['refs'] = new Map()
  for (const [id = '', name = '', target] of recordsIn(listing).map((line) => line.split(' '))) {
    if (!isId(id) || !isRefName(name) || /^refs\/(bisect|worktree)\//.test(name)) continue
    if (target) symbolic.set(name, target)
    else refs.set(name, id)
  }
  for (const [at, id] of roots.entries()) if (id) refs.set(ROOT_REFS[at] as string, id)
  if (branch && isRefName(branch) && branch.startsWith('refs/heads/')) refs.set('HEAD', `ref: ${branch}`)
  if (!refs.has('HEAD')) throw new Error('HEAD names neither a branch nor a commit')
  const stashes = refs.delete(STASH) ? await readLog(git, '%H %gs', STASH) : []
  const sound = stashes.filter((line) => /^([0-9a-f]{40}|[0-9a-f]{64}) [^\n]*$/.test(line))
  if (sound.length > 0) refs.set(STASH, sound.join('\n'))
  return { refs, symbolic }
}

export async function readIndex(git: Git): Promise<State['index']> {
  const index: State['index'] = new Map()
  let mayIntend = false
  for (const line of splitNames(await git(['ls-files', '--stage', '-t', '-z']))) {
    const [, tag, entry, path] = INDEX_ENTRY.exec(line) ?? []
    if (!entry || !path || /(^|\/)(\.{0,2}|\.git)(\/|$)/i.test(path)) continue
    const earlier = index.get(path)
    index.set(path, earlier ? `${earlier},${entry}` : tag === 'S' ? `${entry} skip` : entry)
    mayIntend ||= EMPTY_BLOB.test(entry)
  }
  // The listing shows a path from `git add -N` as an empty file.
  const flags = ['--ita-invisible-in-index', '--ignore-submodules', '--diff-filter=A', '--name-only', '-z']
  for (const path of mayIntend ? splitNames(await git(['diff-files', ...flags])) : [])
    if (EMPTY_BLOB.test(index.get(path) ?? '')) index.set(path, `${index.get(path)} intent`)
  return index
}

/** By folder, what each worktree has checked out, in the form of a `HEAD` file. The main one is first. */
export async function readWorktrees(git: Git): Promise<Map<string, string>> {
  const blocks = String(await git(['worktree', 'list', '--porcelain']))
    .split('\n\n')
    .filter(Boolean)
  return new Map(
    blocks.map((block) => {
      const field = (name: string): string | undefined => new RegExp(`^${name} (.*)`, 'm').exec(block)?.[1]
      const head = field('branch') ? `ref: ${field('branch')}` : (field('HEAD') ?? 'ref: refs/heads/.invalid')
      return [field('worktree') ?? '', head]
    }),
  )
}
