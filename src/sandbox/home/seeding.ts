// Fills the private caches with links into the user's own. It runs inside the sandbox, since commands can plant links there.
import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import { entriesOf, listDir, stampOf, statOf } from '../../system/files.ts'
import { LOCKFILES } from './lockfiles.ts'
import { type MirrorOptions, mirror } from './mirror.ts'

export interface Seed extends MirrorOptions {
  from: string
  to: string
  /** A large cache is seeded only for a command that names one of these programs, or where one of these files lies. */
  tools?: string
  marks?: string
  /** Only what the checkout's lockfiles name is seeded, because the whole would take too long. */
  lockfile?: keyof typeof LOCKFILES
}

const MARK_DEPTH = 3
const MAX_FOLDERS = 2000

/** The files near the top of a folder. */
function filesNear(top: string): { name: string; path: string }[] {
  const files: { name: string; path: string }[] = []
  const folders = [{ dir: top, depth: 1 }]
  for (const { dir, depth } of folders)
    for (const entry of entriesOf(dir)) {
      const path = join(dir, entry.name)
      const isSearched = depth < MARK_DEPTH && folders.length < MAX_FOLDERS && !/^(\.|node_modules$)/.test(entry.name)
      if (entry.isFile()) files.push({ name: entry.name, path })
      else if (entry.isDirectory() && isSearched) folders.push({ dir: path, depth: depth + 1 })
    }
  return files
}

/** Changes with most downloads. The others are found when a command next names the tool. */
function stampOfTop(dir: string): string {
  const names = ['.', ...listDir(dir).slice(0, 8)]
  return names.map((name) => stampOf(statOf(join(dir, name)))).join()
}

export class Seeder {
  private readonly stamps = new Map<Seed, string>()

  constructor(
    private readonly root: string,
    private readonly seeds: Seed[],
  ) {}

  /** Brings up to date the caches that a command may need, so that what the user has just fetched is there too. */
  prepare(argv: readonly string[], cwd = this.root): void {
    const words = new Set(argv.join(' ').split(/[^\w-]+/))
    let files: ReturnType<typeof filesNear> | undefined
    for (const seed of this.seeds) {
      const { from, to, tools, marks = '', lockfile } = seed
      try {
        if (!statOf(from) && !lstatSync(to, { throwIfNoEntry: false })) continue
        const isNamed = tools?.split(' ').some((tool) => words.has(tool))
        const stamp = stampOfTop(from)
        if (!isNamed && this.stamps.get(seed) === stamp) continue
        this.stamps.set(seed, stamp)
        if (tools) files ??= [...new Set([this.root, cwd])].flatMap(filesNear)
        const names = marks.split(' ')
        const marked = new Set(files?.filter(({ name }) => names.includes(name)).map(({ path }) => path))
        if (lockfile) LOCKFILES[lockfile]([...marked], from, to, isNamed ? [...words] : [])
        else if (!tools || isNamed || marked.size > 0) mirror(from, to, seed)
      } catch {
        // The tool downloads what its cache lacks, or says that it cannot.
      }
    }
  }
}
