// Git has most of a large checkout already. A snapshot names git's object for such a file, and its content is copied
// to the store only once the file has changed. Git never prunes what HEAD holds, so nothing else is left to it.
import { join } from 'node:path'
import { splitNames } from '../../system/file-names.ts'
import { statOf } from '../../system/files.ts'
import { headStampOf, localGit } from './git-state.ts'
import type { Node } from './tree.ts'
import { committedOf, lagOf } from './version.ts'

/** These may change a file on its way into git without changing its size, as line ends cannot. */
const UNCONVERTED = ':(attr:!filter !ident !working-tree-encoding)'
/** It may have done so under attributes that are gone by now. A pointer of LFS is told by its size. */
const UNKNOWN_FILTER = /^filter\.(?!lfs\.)/m
/** As `ls-files --stage --debug` prints it. Should that change, nothing matches, and every file is copied. */
const INDEX_ENTRY =
  /\d+ (\w+) 0\t([^\0]+)\0 {2}ctime: (\d+):(\d+)\n {2}mtime: (\d+):(\d+)\n.*ino: (\d+)\n.*\n {2}size: (\d+).*\n/g

/** As Node works it out, so that the two are equal. */
const msOf = (seconds?: string, nanoseconds?: string): number => Number(seconds) * 1000 + Number(nanoseconds) / 1e6

function markStale(node: Node | undefined): void {
  if (node && committedOf(node.version)) node.isStale = true
  for (const child of node?.children?.values() ?? []) markStale(child)
}

/** The commit that has all the files which a snapshot leaves to git. */
export interface Base {
  commit: string
  /** Changes when HEAD moves on from it. */
  stamp: string
}

/** Serves one snapshot. */
export class Committed {
  /** @param base that of the snapshot which this one builds on */
  constructor(
    private readonly root: string,
    private readonly gitDir: string | undefined,
    public base: Base | undefined,
    private readonly signal?: AbortSignal,
  ) {}

  /** Has the scan read those files of the last tree that HEAD no longer holds. False if HEAD has not moved. */
  async followHead(tree: Node | undefined): Promise<boolean> {
    const old = this.base
    if (!old || old.stamp === headStampOf(this.root)) return false
    try {
      this.base = await this.head()
      const changed = await this.git('diff-tree', '-z', '-r', '--name-only', old.commit, this.base.commit)
      for (const name of splitNames(changed))
        markStale(name.split('/').reduce((node, part) => node?.children?.get(part), tree))
    } catch {
      this.signal?.throwIfAborted()
      // The old commit or the whole repository is gone.
      this.base = undefined
      markStale(tree)
    }
    return true
  }

  /**
   * Gives the name of git's object for each file whose very bytes HEAD holds.
   * @param files by their names in the checkout
   */
  async objectsOf(files: Map<string, Node>): Promise<Map<Node, string>> {
    try {
      if (!this.gitDir || UNKNOWN_FILTER.test(String(await this.git('config', '--list', '--name-only'))))
        return new Map()
      const base = this.base ?? (await this.head())
      const found = await this.untouched(this.gitDir, base.commit, files)
      if (found.length === 0) return new Map()
      const options = { lines: found.map(([, object]) => object), signal: this.signal }
      const sizes = String(await localGit(this.root, ['cat-file', '--buffer', '--batch-check=%(objectsize)'], options))
      const lines = sizes.split('\n')
      this.base = base
      return new Map(found.filter(([node], at) => lines[at] === `${node.size}`))
    } catch {
      this.signal?.throwIfAborted()
      // Such as before the first commit. The files are copied then.
      return new Map()
    }
  }

  private async head(): Promise<Base> {
    if (!this.gitDir) throw new Error('There is no repository.')
    const stamp = headStampOf(this.root)
    return { stamp, commit: String(await this.git('rev-parse', '--verify', 'HEAD')).trim() }
  }

  /** The files that are just as they were when git hashed them, and that the commit has too, each with its object. */
  private async untouched(gitDir: string, commit: string, files: Map<string, Node>): Promise<[Node, string][]> {
    const writtenMs = statOf(join(gitDir, 'index'))?.mtimeMs ?? 0
    const [index, staged] = await Promise.all([
      this.git('ls-files', '-z', '--stage', '--debug', '--', UNCONVERTED),
      this.git('diff-index', '-z', '--cached', '--name-only', commit),
    ])
    for (const name of splitNames(staged)) files.delete(name)
    const found: [Node, string][] = []
    for (const [, object = '', name = '', cs, cn, ms, mn, ino, size] of String(index).matchAll(INDEX_ENTRY)) {
      const node = files.get(name)
      if (!node || node.ctimeMs !== msOf(cs, cn) || node.mtimeMs !== msOf(ms, mn) || node.size !== Number(size))
        continue
      // A file that was written in the same moment as the index may have been written again.
      if (node.ino % 2 ** 32 === Number(ino) && node.ctimeMs < writtenMs - lagOf(node.ctimeMs))
        found.push([node, object])
    }
    return found
  }

  private git(...args: string[]): Promise<Buffer> {
    return localGit(this.root, args, { signal: this.signal })
  }
}
