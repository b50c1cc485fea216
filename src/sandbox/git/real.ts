import { dirname, join, relative, resolve } from 'node:path'
import { onDisk } from '../../system/file-names.ts'
import { listDir, statOf, textOf } from '../../system/files.ts'
import { realPath } from '../../system/paths.ts'
import { type Config, configText, readConfig } from './config.ts'
import { firstWord, isOfWorktree, linesOf, STASH, type State } from './moves.ts'
import { gitOutside, type Repository, readIndex, readLog, readRefs, readWorktrees } from './read.ts'
import { INFO_FILES, isSameStamp, type Stamp, Stamper } from './stamps.ts'
import { harmless, readStopped } from './stopped.ts'

/** By path from the common directory, in Latin-1. */
export type Files = Map<string, string>

export interface Real extends State {
  stamp: Stamp
  config: Config
  /** The folders of other repositories' objects that it borrows. */
  alternates: string[]
  /** The branches that other worktrees have checked out. */
  taken: string[]
  /** What a copy is made from: its refs, a stopped operation's files as they are, and all else. */
  layout: Record<'refs' | 'stopped' | 'settings', Files>
}

const LOG_LENGTH = 100

export const asBytes = (text: string): string => Buffer.from(onDisk(text)).toString('latin1')

function alternatesOf(objects: string): string[] {
  const found = new Set([realPath(objects)])
  for (const dir of found)
    for (const line of linesOf(textOf(join(dir, 'info', 'alternates'))))
      if (!line.startsWith('#') && statOf(resolve(dir, line))) found.add(realPath(resolve(dir, line)))
  return [...found].slice(1)
}

/** @param entries newest first, each `ID WHO WHEN\tMESSAGE` */
const logText = (entries: string[]): string =>
  entries
    .map((entry, at) => `${firstWord(entries[at + 1] ?? entry.replace(/\w/g, '0'))} ${entry}\n`)
    .reverse()
    .join('')

/** Written anew from what git says, so that it makes no difference how the repository stores them. */
async function refFiles(repository: Repository, refs: State['refs'], own: (name: string) => string): Promise<Files> {
  const logOf = async (...args: string[]): Promise<string> => {
    // A branch with no commit has no log.
    const entries = await readLog(gitOutside(repository), '%H %gn <%ge> %gd%x09%gs', '--date=raw', ...args).catch(
      () => [],
    )
    return logText(entries.map((entry) => entry.replace(/> \S+@\{(.*?)\}\t/, '> $1\t')))
  }
  const [head, stashes] = await Promise.all([logOf(`-${LOG_LENGTH}`, 'HEAD'), refs.has(STASH) && logOf(STASH)])
  const files: Files = new Map([[own('logs/HEAD'), head]])
  if (stashes) files.set('logs/refs/stash', stashes)
  const packed: string[] = []
  for (const [name, value] of refs)
    if (name === STASH) files.set(name, `${firstWord(value)}\n`)
    else if (isOfWorktree(name)) files.set(own(name), `${value}\n`)
    else packed.push(`${value} ${name}\n`)
  files.set('packed-refs', packed.join(''))
  return new Map([...files].map(([name, text]) => [name, asBytes(text)]))
}

async function readAllButIndex(repository: Repository): Promise<Omit<Real, 'index' | 'stamp'>> {
  const { root, dir, commonDir } = repository
  const git = gitOutside(repository)
  const own = (name: string): string => relative(commonDir, join(dir, name))
  const linked = listDir(join(commonDir, 'worktrees')).map((name) => `worktrees/${name}`)
  const [{ refs, symbolic }, config, heads] = await Promise.all([
    readRefs(git),
    readConfig(git, root),
    linked.length > 0 ? readWorktrees(git) : new Map<string, string>(),
  ])
  const settings: Files = new Map([['config', asBytes(configText(config.settings))]])
  const links = linked.flatMap((folder) => ['gitdir', 'commondir', 'locked'].map((name) => `${folder}/${name}`))
  for (const name of [...INFO_FILES, own('info/sparse-checkout'), ...links]) {
    const text = textOf(join(commonDir, name), 'latin1')
    if (text !== undefined) settings.set(name, text)
  }
  for (const [name, target] of symbolic) settings.set(name, asBytes(`ref: ${target}\n`))
  const taken: string[] = []
  for (const folder of ['', ...linked].filter((each) => join(commonDir, each) !== dir)) {
    const path = dirname(resolve(commonDir, folder, textOf(join(commonDir, folder, 'gitdir'))?.trim() ?? ''))
    const head = folder ? heads.get(path) : [...heads.values()][0]
    if (head) settings.set(join(folder, 'HEAD'), asBytes(`${head}\n`))
    if (head?.startsWith('ref: ')) taken.push(head.slice(5))
  }
  const stopped = readStopped(dir)
  const layout = {
    refs: await refFiles(repository, refs, own),
    stopped: new Map([...stopped].map(([name, text]) => [own(name), text])),
    settings,
  }
  return { refs, files: harmless(stopped), config, alternates: alternatesOf(join(commonDir, 'objects')), taken, layout }
}

export class RealRepository {
  private known?: Real
  private readonly stamper: Stamper

  constructor(private readonly repository: Repository) {
    this.stamper = new Stamper(repository)
  }

  /** Gives the same object for as long as nothing changes. */
  async read(): Promise<Real> {
    const { known, repository } = this
    const stamp = await this.stamper.take(known?.config.includes)
    if (known && isSameStamp(known.stamp, stamp)) return known
    const [index, rest] = await Promise.all([
      known?.stamp.index === stamp.index ? known.index : readIndex(gitOutside(repository)),
      known?.stamp.rest === stamp.rest ? known : readAllButIndex(repository),
    ])
    this.known = { ...rest, index, stamp }
    return this.known
  }
}
