import { readFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { formatBytes } from '../core/text.ts'
import type { Project } from '../project/identity.ts'
import type { Settings } from '../settings/settings.ts'
import { statOf } from '../system/files.ts'
import { directoriesDown, isInside, realPath, resolvePath } from '../system/paths.ts'
import { loadText } from './documents.ts'
import { cacheByStamp } from './file-cache.ts'
import { type Finder, type Found, type Place, realPathOf } from './finder.ts'
import { parseDocument } from './front-matter.ts'
import type { Importer, RuleFile } from './imported.ts'
import type { Scanned } from './markdown-links.ts'
import type { Scopes } from './scopes.ts'

export interface Instruction extends Found {
  text: string
  /** Files it links to, when the user wrote it. */
  links: string[]
  importedBy?: string
}

const LARGE_BYTES = 40_000
const MAY_LINK_OR_IMPORT = /\]\(|\]:|(^|[\s(*_])@\S/

const scans = cacheByStamp((): { scanned?: Scanned } => ({}))

async function scan({ path, stats }: Found, text: string): Promise<Scanned> {
  const isMarkdown = /\.(md|mdc|markdown|txt)$|\/\.?[^./]+$/i.test(path)
  if (!isMarkdown || !MAY_LINK_OR_IMPORT.test(text)) return { text, links: [], imports: [] }
  const slot = scans(path, stats)
  slot.scanned ??= (await import('./markdown-links.ts')).scanMarkdown(text, dirname(realPathOf(path, stats)))
  return slot.scanned
}

/** The checkout of the same repository that this worktree sits inside, if any. */
function outerCheckout({ root, git }: Project): string | undefined {
  if (!git || git.dir === git.commonDir) return undefined
  return directoriesDown('/', dirname(root)).find((dir) => {
    const marker = join(dir, '.git')
    if (!statOf(marker)?.isFile()) return realPath(marker) === git.commonDir
    const gitDir = resolve(dir, readFileSync(marker, 'utf8').replace('gitdir:', '').trim())
    return isInside(join(git.commonDir, 'worktrees'), realPath(gitDir))
  })
}

/** Collects instruction files, each real file once. */
export class InstructionLoader {
  constructor(
    private readonly finder: Finder,
    private readonly importer: Importer,
    private readonly seen = new Set<string>(),
  ) {}

  /** The user's rules, the scopes' files, the registered files, the chain from / down to the working directory, then its rules. */
  async atStart(scopes: Scopes, settings: Settings, project: Project): Promise<Instruction[]> {
    const outer = outerCheckout(project)
    const chain = (settings.bare ? [] : directoriesDown('/', project.cwd)).flatMap((path) => {
      const files = this.chooseIn({ path, scope: 'repository' })
      if (!outer || !isInside(outer, path) || isInside(project.root, path)) return files
      for (const file of files) this.finder.skip(file.path, `it belongs to the checkout around this worktree`)
      return []
    })
    const rulesOf = (wanted: Place['scope']): (Instruction | undefined)[] =>
      scopes.rules.filter(({ scope, appliesTo }) => scope === wanted && !appliesTo).map((rule) => this.readRule(rule))
    return this.withImports([
      ...rulesOf('user'),
      ...scopes.instructions.flatMap((dir) => this.chooseIn(dir)),
      ...settings.instructionFiles.map((path) =>
        this.read({ path: resolvePath(project.cwd, path), scope: 'registered' }),
      ),
      ...chain,
      ...rulesOf('repository'),
    ])
  }

  /** The files of these folders, which lie below the working directory, and then these rules. */
  below(folders: string[], rules: RuleFile[]): Promise<Instruction[]> {
    const files = folders.flatMap((path) => this.chooseIn({ path, scope: 'repository' }))
    return this.withImports([...files, ...rules.map((rule) => this.readRule(rule))])
  }

  private chooseIn(dir: Place): Instruction[] {
    const { standIns, additions } = this.importer.instructionsIn(this.finder, dir)
    const own = this.firstOf(this.finder.named(dir, 'AGENTS.md'))
    const others = standIns.map((spellings) => this.firstOf(spellings, own))
    return [...new Set([own, ...others, this.firstOf(additions)])].filter((file) => file !== undefined)
  }

  /** The first that has something to say, unless one has been chosen already. */
  private firstOf(places: Place[], chosen?: Instruction): Instruction | undefined {
    for (const place of places) {
      if (!chosen) chosen = this.read(place)
      else if (statOf(place.path)?.ino !== chosen.stats.ino) this.finder.skip(place.path, `shadowed by ${chosen.path}`)
    }
    return chosen
  }

  private readRule(rule: RuleFile): Instruction | undefined {
    const file = this.read(rule)
    const text = file && this.finder.attempt(file.path, () => parseDocument(file.text).body)
    return file && text?.trim() ? { ...file, text } : undefined
  }

  private read(place: Place, namedBy = place): Instruction | undefined {
    const found = this.finder.open(place, namedBy)
    const text = found && loadText(this.finder, found)
    if (!found || text === undefined) return undefined
    if (text.trim() !== '') return { ...found, text, links: [] }
    this.finder.skip(place.path, 'it is empty')
    return undefined
  }

  private claim(file: Instruction | undefined): file is Instruction {
    if (!file || this.seen.has(file.id)) return false
    this.seen.add(file.id)
    return true
  }

  /** Claims from the end, so a file that is reached twice keeps its place nearest the working directory. */
  private async withImports(files: (Instruction | undefined)[]): Promise<Instruction[]> {
    const unique = files.toReversed().filter((file) => this.claim(file))
    const all: Instruction[] = []
    for (const file of unique.reverse()) await this.expand(file, file, all)
    return all
  }

  /** Imports come before the file that names them. */
  private async expand(file: Instruction, origin: Place, into: Instruction[]): Promise<void> {
    if (file.stats.size > LARGE_BYTES) {
      this.finder.warn(file.path, `it is ${formatBytes(file.stats.size)}, all of it sent with every request`)
    }
    const { text, links, imports } = await scan(file, file.text)
    // Once a repository's file is in the chain of imports, what follows is the repository's choice.
    const asRepositorys: Place = { path: file.path, scope: 'repository' }
    const author = file !== origin && this.finder.isRepositorys(asRepositorys) ? asRepositorys : origin
    for (const written of imports) {
      const path = [written, written.replace(/(?<![.,;:!?)*_'"])[.,;:!?)*_'"]+$/, '')]
        .map((candidate) => resolvePath(dirname(realPathOf(file.path, file.stats)), candidate))
        .find((candidate) => statOf(candidate)?.isFile())
      const imported = path === undefined ? undefined : this.read({ path, scope: file.scope }, author)
      if (this.claim(imported)) await this.expand({ ...imported, importedBy: file.path }, author, into)
    }
    into.push({ ...file, text, links: this.finder.isRepositorys(author) ? [] : links })
  }
}
