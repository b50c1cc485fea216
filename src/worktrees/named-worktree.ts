// A named worktree as git has it, and the work that it holds.
import { copyFileSync, existsSync, statSync, utimesSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { DIFF_FLAGS, type FileDiff, parseDiff } from '../changes/review/diff.ts'
import { type Filters, filtersOf } from '../changes/review/filters.ts'
import { withRealContent } from '../changes/review/real-content.ts'
import { UsageError } from '../core/errors.ts'
import { branchAt, type Checkout } from '../project/checkout.ts'
import { askGit, runGit } from '../project/git.ts'
import { isSetAside } from '../sandbox/quarantine.ts'
import { joinNames, splitNames } from '../system/file-names.ts'
import { listDir, textOf } from '../system/files.ts'
import { inScratchDir } from '../system/scratch-dir.ts'
import { gitlinksIn } from './check-out.ts'
import { gitOf, nameOfWorktree } from './places.ts'

/** Files in git's folder for a worktree, which no confined command can write. */
export const MARKS = { setUp: 'rille-set-up', ownBranch: 'rille-branch' }

/** A checkout whose git runs the filters that may run. */
export class Side {
  constructor(
    readonly path: string,
    readonly gitDir: string,
    readonly filters: Filters,
  ) {}

  /** The folders are named outright, since a command may have changed what `.git` points to. */
  readonly git = (args: string[], input?: Buffer, more: { env?: object; mayExitWith?: number } = {}): Promise<Buffer> =>
    runGit(args, {
      ...{ cwd: this.path, input, filters: this.filters.settings, mayExitWith: more.mayExitWith },
      env: { GIT_DIR: this.gitDir, GIT_WORK_TREE: this.path, ...more.env },
    })

  /** Empty where git's answer is no. */
  async ask(...args: string[]): Promise<string> {
    return String(await this.git(args, undefined, { mayExitWith: 1 })).trim()
  }

  resolve(name: string): Promise<string> {
    return this.ask('rev-parse', '--verify', '-q', name)
  }

  async changed(from: string, to: string, ...flags: string[]): Promise<string[]> {
    return splitNames(await this.git(['diff-tree', '-r', '-z', '--name-only', '--no-textconv', ...flags, from, to]))
  }

  async unmerged(): Promise<string[]> {
    const lines = splitNames(await this.git(['ls-files', '--unmerged', '-z']))
    return [...new Set(lines.map((line) => line.slice(line.indexOf('\t') + 1)))]
  }
}

export interface Work {
  /** The worktree's commit, and the one that is being merged into it, if any. */
  parents: [string, ...string[]]
  /** Its files as they are, committed or not. */
  tree: string
  /** The main checkout's commit. Empty before the first. */
  target: string
  /** What its changes are measured from. */
  base: string
  ahead: number
  files: string[]
  uncommitted: string[]
  /** Repositories inside it with work that the main checkout lacks, which no landing carries. */
  stranded: string[]
}

export class NamedWorktree extends Side {
  constructor(
    readonly name: string,
    path: string,
    gitDir: string,
    readonly main: Side,
  ) {
    super(path, gitDir, main.filters)
  }

  get branch(): string | undefined {
    return branchAt(this.path)
  }

  async work(): Promise<Work> {
    const [tip, merging, target] = await Promise.all([
      this.resolve('HEAD'),
      this.resolve('MERGE_HEAD'),
      this.main.resolve('HEAD'),
    ])
    const parents: Work['parents'] = merging ? [tip, merging] : [tip]
    const { tree, stranded } = await this.snapshot()
    const base =
      (target && (await this.ask('merge-base', target, ...parents))) ||
      (await this.ask('hash-object', '-t', 'tree', '/dev/null'))
    const [ahead, files, uncommitted] = await Promise.all([
      this.ask('rev-list', '--count', tip, ...(target ? [`^${target}`] : [])).then(Number),
      this.changed(base, tree),
      this.changed(tip, tree),
    ])
    return { parents, tree, target, base, ahead, files, uncommitted, stranded }
  }

  async patches({ base, tree }: Work): Promise<FileDiff[]> {
    const output = await this.git(['diff', ...DIFF_FLAGS, '--ignore-submodules=dirty', '--submodule=short', base, tree])
    return withRealContent(this.git, this.path, this.filters, parseDiff(output))
  }

  /** In a copy of the index. `git add` would run git in each repository inside, with that one's config. */
  private snapshot(): Promise<Pick<Work, 'tree' | 'stranded'>> {
    return inScratchDir(async (scratch) => {
      const [index, copy] = [join(this.gitDir, 'index'), join(scratch, 'index')]
      copyFileSync(index, copy)
      // Git looks again at any file that is no older than the index.
      utimesSync(copy, statSync(index).atime, statSync(index).mtime)
      const git = (args: string[], input?: Buffer) => this.git(args, input, { env: { GIT_INDEX_FILE: copy } })
      const setUp = new Set(textOf(join(this.gitDir, MARKS.setUp))?.split('\0'))
      const others = splitNames(await git(['ls-files', '-z', '--others', '--exclude-standard'])).filter(
        (name) => !setUp.has(name) && !isSetAside(name),
      )
      const known = [...splitNames(await git(['ls-files', '-z', '--modified'])), ...(await this.unmerged())]
      // A name that ends in a slash is a repository of its own.
      const stranded = others.filter((name) => name.endsWith('/'))
      const names = [...new Set(known), ...others.filter((name) => !name.endsWith('/'))]
      if (names.length > 0)
        await git(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], joinNames(names))
      const links = gitlinksIn(await git(['ls-files', '--stage', '-z']))
      for (const [name] of links)
        if (await hasOwnWork(join(this.path, name), join(this.main.path, name))) stranded.push(name)
      return { tree: String(await git(['write-tree'])).trim(), stranded }
    })
  }
}

/** Whether a submodule has changes, or a commit that neither a remote nor its twin in the main checkout has. */
async function hasOwnWork(path: string, twin: string): Promise<boolean> {
  if (!existsSync(join(path, '.git'))) return listDir(path).length > 0
  const { settings } = await filtersOf({ ...(await askGit(path)), cwd: path })
  const git = (...args: string[]): Promise<Buffer> => runGit(args, { cwd: path, filters: settings })
  if ((await git('--no-optional-locks', 'status', '--porcelain', '--ignore-submodules=dirty')).length > 0) return true
  const unpushed = String(await git('rev-list', '-1', 'HEAD', '--not', '--remotes')).trim()
  if (unpushed && !(await runGit(['cat-file', '-e', unpushed], { cwd: twin }).then(Boolean, () => false))) return true
  for (const [name] of gitlinksIn(await git('ls-files', '--stage', '-z')))
    if (await hasOwnWork(join(path, name), join(twin, name))) return true
  return false
}

/** A bare repository has no main checkout, so there it is the one that the user is in. */
async function mainOf(checkout: Checkout, isTrusted?: boolean): Promise<Side> {
  const facts = checkout.root === checkout.mainRoot ? checkout : await askGit(checkout.mainRoot).catch(() => checkout)
  if (nameOfWorktree(facts.root))
    throw new UsageError('This repository has no main checkout. Run this in the checkout that the work should land in.')
  const main = { ...facts, cwd: facts.root }
  return new Side(main.root, gitOf(main).dir, await filtersOf(main, isTrusted))
}

/** Those of the checkout's repository, by name. */
export async function namedWorktrees(checkout: Checkout, isTrusted?: boolean): Promise<NamedWorktree[]> {
  const folder = join(gitOf(checkout).commonDir, 'worktrees')
  const found = listDir(folder).flatMap((entry) => {
    const gitDir = join(folder, entry)
    const path = dirname(resolve(gitDir, textOf(join(gitDir, 'gitdir'))?.trim() ?? '.git'))
    const name = nameOfWorktree(path)
    return name && existsSync(path) && !existsSync(`${path}@unfinished.lock`) ? { name, path, gitDir } : []
  })
  if (found.length === 0) return []
  const main = await mainOf(checkout, isTrusted)
  return found
    .map(({ name, path, gitDir }) => new NamedWorktree(name, path, gitDir, main))
    .sort((a, b) => a.name.localeCompare(b.name))
}

/** What is untracked in a new worktree was made by `worktree_start` handlers, and is no part of its work. */
export async function noteSetUp(checkout: Checkout): Promise<void> {
  const names = await runGit(['ls-files', '-z', '--others', '--exclude-standard'], { cwd: checkout.root })
  writeFileSync(join(gitOf(checkout).dir, MARKS.setUp), names)
}
