import { readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { splitNames } from '../../system/file-names.ts'
import { lstatOf, statOf } from '../../system/files.ts'
import { isInside, realPath } from '../../system/paths.ts'
import { isRepository } from '../quarantine.ts'
import { TreeScan } from '../tree-scan.ts'
import type { State } from './moves.ts'
import { gitOutside, type Repository } from './read.ts'

/** `git status` enters each repository that the index links to, and those that their indexes link to. */
export class Gitlinks {
  private index?: State['index']
  private readonly scans = new Map<string, TreeScan>()

  constructor(private readonly repository: Repository) {}

  addFromIndex(index: State['index']): void {
    if (index === this.index) return
    this.index = index
    for (const [path, entry] of index) if (/(^|,)160000 /.test(entry)) this.add(path)
  }

  /** A link in a commit is in the index as soon as the user checks that out. */
  async addFromCommits(revisions: string): Promise<void> {
    const flags = ['--format=', '--raw', '-z', '-m', '--root', '--no-renames', '--ignore-submodules=none']
    const fields = splitNames(
      await gitOutside(this.repository)(['log', '--no-show-signature', ...flags, '--stdin'], revisions),
    )
    for (const [at, path] of fields.entries()) if (/^\s*:\d+ 160000 /.test(fields[at - 1] ?? '')) this.add(path)
  }

  /** Each `.git` in those folders. */
  find(): string[] {
    return [...this.scans].flatMap(([dir, scan]) => {
      const mark = join(dir, '.git')
      if (!lstatOf(mark) || !lstatOf(dir)?.isDirectory()) return []
      return this.isSubmodule(dir, mark) ? mark : scan.find()
    })
  }

  private add(path: string): void {
    const dir = join(this.repository.root, path)
    if (!this.scans.has(dir)) this.scans.set(dir, new TreeScan(dir, isRepository, Number.POSITIVE_INFINITY, true))
  }

  /** No command can change a submodule's index, so its packages need not be searched. */
  private isSubmodule(dir: string, mark: string): boolean {
    const stats = statOf(mark)
    const named = stats?.isFile() && stats.size < 4096 && /^gitdir: (.*)/.exec(readFileSync(mark, 'utf8'))?.[1]
    return Boolean(named && isInside(this.repository.commonDir, realPath(resolve(dir, named))))
  }
}
