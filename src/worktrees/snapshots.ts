import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DIFF_FLAGS, type FileDiff, parseDiff } from '../changes/review/diff.ts'
import { parseBatch } from '../project/cat-file.ts'
import { runGit } from '../project/git.ts'
import { joinNames, splitNames } from '../system/file-names.ts'

/** A file or a link, as git knows one. A link's content is its target. */
export interface Entry {
  kind: 'file' | 'executable' | 'link'
  content: Buffer
}

/** One path between two snapshots. */
export interface Difference {
  name: string
  /** Where a renamed file was. `before` is its content there. */
  from?: string
  before?: Entry
  after?: Entry
}

const KINDS: Record<string, Entry['kind']> = { 100644: 'file', 100755: 'executable', 120000: 'link' }

/**
 * A worktree's files at several moments, byte for byte, in a git directory that no agent can reach.
 * It borrows the repository's objects, and so stores only what was never committed.
 */
export class Snapshots {
  constructor(
    private readonly dir: string,
    private readonly workTree: string,
  ) {}

  async init(commonDir: string): Promise<void> {
    const format = String(await runGit(['rev-parse', '--show-object-format'], { cwd: commonDir })).trim()
    mkdirSync(join(this.dir, 'info'), { recursive: true })
    const args = ['init', '--quiet', '--bare', `--object-format=${format}`]
    await runGit(args, { cwd: this.dir, privateDir: this.dir })
    writeFileSync(join(this.dir, 'objects', 'info', 'alternates'), `${join(commonDir, 'objects')}\n`)
    writeFileSync(join(this.dir, 'info', 'attributes'), '* -text -filter -ident -working-tree-encoding\n')
  }

  /** Those of the last snapshot. */
  async names(): Promise<string[]> {
    return splitNames(await this.git(['ls-files', '-z']))
  }

  /** Gives the id of a tree: the last snapshot, with these names brought up to date and those removed. */
  async take(present: string[], gone: string[] = []): Promise<string> {
    // Only the worktree's holder gets here, so this one is a crash's.
    rmSync(join(this.dir, 'index.lock'), { force: true })
    if (gone.length > 0) await this.git(['update-index', '--force-remove', '-z', '--stdin'], joinNames(gone))
    await this.git(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], joinNames(present))
    return String(await this.git(['write-tree'])).trim()
  }

  async patches(from: string, to: string): Promise<FileDiff[]> {
    return parseDiff(await this.git(['diff', ...DIFF_FLAGS, from, to, '--']))
  }

  async differences(from: string, to: string): Promise<Difference[]> {
    const fields = splitNames(await this.git(['diff-tree', '-r', '-z', '--find-renames', from, to])).reverse()
    const rows: { name: string; from?: string; words: string[] }[] = []
    while (fields.length > 0) {
      const words = (fields.pop() ?? '').slice(1).split(' ')
      const source = words[4]?.startsWith('R') ? fields.pop() : undefined
      rows.push({ name: fields.pop() ?? '', from: source, words })
    }
    const blobs = await this.read(rows.flatMap(({ words }) => words.slice(2, 4)).filter((id) => /[^0]/.test(id)))
    const entryOf = (mode = '', id = ''): Entry | undefined => {
      const [kind, content] = [KINDS[mode], blobs.get(id)]
      return kind && content && { kind, content }
    }
    return rows.map(({ words: [oldMode, newMode, oldId, newId], ...names }) => ({
      ...names,
      before: entryOf(oldMode, oldId),
      after: entryOf(newMode, newId),
    }))
  }

  private async read(ids: string[]): Promise<Map<string, Buffer>> {
    const output = await this.git(['cat-file', '--batch'], Buffer.from(ids.map((id) => `${id}\n`).join('')))
    const blobs = parseBatch(output)
    const lost = ids.find((id) => !blobs.has(id))
    if (lost) throw new Error(`the repository no longer has the object ${lost}`)
    return blobs
  }

  private git(args: string[], input?: Buffer): Promise<Buffer> {
    return runGit(args, { cwd: this.workTree, privateDir: this.dir, env: { GIT_WORK_TREE: this.workTree }, input })
  }
}
