// What a confined command may see and write. It starts from nothing, and follows the same rules as the policy's verdicts.

import { readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { isAbsolute, join, relative } from 'node:path'
import { twinsOf } from '../policy/origins.ts'
import { FILE_TOOLS } from '../policy/paths.ts'
import { CREDENTIAL_PATH_VARIABLES, CREDENTIALS, isProtectedName } from '../policy/protected-paths.ts'
import { findRule, hidingRules } from '../policy/rules.ts'
import { type Checkout, originsOf } from '../project/checkout.ts'
import { statOf } from '../system/files.ts'
import { splitGlob } from '../system/glob.ts'
import {
  cacheDir,
  configDir,
  dataDir,
  directoriesDown,
  expandHome,
  isInside,
  realPath,
  resolvePath,
  shipped,
} from '../system/paths.ts'
import { linksTo } from './links.ts'
import type { Profile } from './profile.ts'
import { SYSTEM_FOLDERS, SYSTEM_SECRETS } from './system-folders.ts'
import { isTooWide, type Toolchains } from './toolchains.ts'
import { TreeScan } from './tree-scan.ts'

/** Paths that exist, all real but for the readable ones. Of two that overlap, the deeper holds. */
export interface Confinement {
  readable: string[]
  writable: string[]
  /** Inside writable ones. */
  readOnly: string[]
  hidden: string[]
}

/** How far below a folder that the user added its protected paths are looked for. It may be a large heap of data. */
const ADDED_DEPTH = 4

export const isWithin = (dirs: readonly string[], path: string): boolean => dirs.some((dir) => isInside(dir, path))

const existing = (paths: string[]): string[] => [...new Set(paths.filter(statOf).map(realPath))].sort()

const holdsHome = (dir: string): boolean => isInside(dir, realPath(homedir()))

/** Less those whose variable the config lets in. People set some to /dev/null, which has to stay. */
const namedCredentials = ({ env }: Profile): string[] =>
  existing(CREDENTIAL_PATH_VARIABLES.flatMap((name) => (!env.includes(name) && process.env[name]) || [])).filter(
    (path) => !isInside('/dev', path),
  )

/** The sockets that programs outside listen on. A read-only mount does not keep anyone from connecting to one. */
function sockets(): string[] {
  const table = statOf('/proc/net/unix') ? readFileSync('/proc/net/unix', 'utf8') : ''
  const paths = new Set([...table.matchAll(/^(?:\S+ +){7}(\/.*)$/gm)].map(([, path = '']) => path))
  return [...paths].filter((path) => statOf(path)?.isSocket())
}

/** A protected path of one of these folders, or what may make a folder a bare repository. */
export const isObeyed = (tops: readonly string[], path: string): boolean =>
  path.endsWith('/HEAD') ||
  (/\/(\.|settings)[^/]*$/i.test(path) &&
    tops.some((top) => isInside(top, path) && isProtectedName(relative(top, path))))

const neededUnder = ({ env, skillDirs, pluginDirs }: Profile, toolchains: Toolchains): string[] => [
  ...toolchains.readable,
  ...skillDirs,
  ...pluginDirs,
  ...CREDENTIAL_PATH_VARIABLES.flatMap((name) => (env.includes(name) && process.env[name]) || []).filter(
    (path) => !isInside('/dev', path),
  ),
  // The built-in skills, and what they send the model to.
  ...['defaults', 'docs', 'examples'].map((name) => shipped(name)),
]

/** Works out the confinement for one checkout under one profile, each time for the files as they are now. */
export class Confiner {
  /** The folders that commands write, or would if the mode let them. */
  readonly workspace: string[]
  private readonly readable: string[]
  /** The real paths of all that is mounted. */
  readonly shown: string[]
  private readonly places: string
  private readonly scans: TreeScan[]
  /** Denied paths that a rule names outright. */
  private readonly named: string[] = []
  private readonly denials: string[]
  private readonly roots: string[]
  private readonly plugins: string[]
  /** Judging a path by the rules takes far longer than finding it again. */
  private readonly verdicts = new Map<string, boolean>()

  constructor(
    private readonly checkout: Checkout,
    readonly profile: Profile,
    readonly toolchains: Toolchains,
    /** Gives the paths that git obeys because the repository names them. */
    private readonly obeyedByGit: () => string[],
  ) {
    const { root, git } = checkout
    const fromRoot = (path: string): string => resolvePath(root, path)
    this.roots = [root, ...originsOf(checkout)]
    this.plugins = existing(profile.pluginDirs)
    // A command cannot be stopped to ask about one write, so a file that asks is read-only too.
    const asking = profile.ask.filter((rule) => !rule.startsWith('read:'))
    this.denials = [...profile.deny, ...asking, ...hidingRules(profile.hide, root)].filter((rule) =>
      /^(read|write|edit):/.test(rule),
    )
    const isShown = (path: string): boolean => statOf(path) !== undefined && !this.isDenied('read', realPath(path))
    const written = [root, ...profile.write.map(fromRoot)]
    // A command could have made a link in a folder that it writes, and pointed it anywhere.
    const open = existing(written)
    const isSound = (path: string): boolean => isShown(path) && !linksTo(path).some((link) => isWithin(open, link.path))
    const added = [...written, ...profile.read.map(fromRoot)].filter((path) => path === root || isSound(path))
    this.workspace = existing(written.filter((path) => added.includes(path))).filter(
      (dir) => !holdsHome(dir) && !isWithin(this.plugins, dir),
    )
    const needed = neededUnder(profile, toolchains).filter((path) => !isTooWide(path) && isSound(path))
    const own = [...this.roots, git?.commonDir ?? root].filter((dir) => !holdsHome(dir))
    this.readable = [...new Set([...SYSTEM_FOLDERS.filter(isShown), ...needed, ...added, ...own])]
    this.shown = existing(this.readable)
    this.places = this.placesNow()

    const depths = new Map(this.workspace.map((dir) => [dir, ADDED_DEPTH]))
    const searched = existing([...added, ...own.slice(0, this.roots.length)])
    for (const pattern of this.denials.map((rule) => expandHome(rule.replace(/^\w+:\s*/, ''))).filter(isAbsolute)) {
      const { base, glob } = splitGlob(pattern.replace(/^\/+/, '/'))
      const top = realPath(base)
      if (glob === '' || glob === '**') this.named.push(base, ...twinsOf(this.roots, base))
      else if (isWithin(this.shown, top)) depths.set(top, Number.POSITIVE_INFINITY)
      // A toolchain is large, and is searched no deeper than a folder of the user's own scripts would go.
      else
        for (const dir of this.shown.filter((each) => isInside(top, each) && !isWithin(SYSTEM_FOLDERS, each)))
          depths.set(dir, searched.includes(dir) ? Number.POSITIVE_INFINITY : (depths.get(dir) ?? 1))
    }
    for (const dir of this.roots.filter((top) => !holdsHome(top))) depths.set(dir, Number.POSITIVE_INFINITY)
    const isWanted = (path: string): boolean =>
      isObeyed(this.workspace, path) || this.isDenied('read', path) || this.isDenied('write', path)
    this.scans = [...depths].map(([top, depth]) => new TreeScan(top, isWanted, depth))
  }

  /** False once a folder that it shows has gone or leads elsewhere, or one that it would show has appeared. */
  get isCurrent(): boolean {
    return this.places === this.placesNow()
  }

  /** The paths that a rule names, that are protected, or that may belong to a repository. */
  find(): string[] {
    return [...new Set([...this.scans.flatMap((scan) => scan.find()), ...this.named])]
  }

  /** Those that something obeys, with what git does wherever it lies. */
  obeyedAmong(found: string[]): string[] {
    const byGit = this.obeyedByGit().filter((path) => isWithin(this.workspace, path))
    return [...new Set([...found.filter((path) => isObeyed(this.workspace, path)), ...byGit])]
  }

  /** @param mayChange whether commands made this protected path, and may go on working in it */
  confinementOf(found: string[], mayChange: (path: string) => boolean): Confinement {
    const { profile, workspace, plugins, readable, shown } = this
    const { root } = this.checkout
    const configFiles = existing(profile.configFiles)
    const secrets = [
      dataDir(),
      cacheDir(),
      // A config may hold a key. One that is part of the work stays readable.
      ...configFiles.filter((path) => !isWithin(workspace, path) && !(isWithin(plugins, path) && isInside(root, path))),
      ...SYSTEM_SECRETS,
      ...this.toolchains.secret,
      ...CREDENTIALS.map((path) => join(homedir(), path)).filter((path) => !this.isGiven(path)),
      ...namedCredentials(profile).filter((path) => !holdsHome(path) && !isInside(path, root)),
      ...sockets(),
    ]
    const hidden = outermost(
      [...new Set([...existing(secrets), ...this.real(found.filter((path) => this.judged('read', path)))])],
      shown,
      process.platform !== 'linux',
    )
    const guarded = [
      ...this.obeyedAmong(found).filter((path) => !path.endsWith('/HEAD') && !mayChange(path)),
      ...found.filter((path) => this.judged('write', path)),
      ...[configDir(), ...configFiles, ...plugins],
    ]
    const writable = profile.isReadOnly ? [] : workspace
    // Guarding a path in a hidden folder would bring it back into view.
    const masked = new Set(hidden)
    const isInView = (path: string): boolean =>
      writable.some((dir) => isInside(dir, path) && !directoriesDown(dir, path).some((each) => masked.has(each)))
    return { readable, writable, readOnly: existing(guarded).filter(isInView), hidden }
  }

  /** Whether a rule keeps commands from reading a real path. */
  isHidden(path: string): boolean {
    return this.isDenied('read', path)
  }

  /** Whether a rule keeps commands from writing a real path. */
  isLocked(path: string): boolean {
    return this.judged('write', path)
  }

  isMounted(path: string): boolean {
    return isWithin(this.shown, path) || this.toolchains.copies.has(path)
  }

  /** As `existing`, without asking the disk about what a scan has just seen. */
  private real(found: string[]): string[] {
    const isDoubtful = (path: string): boolean =>
      this.named.includes(path) || this.scans.some(({ links }) => links.has(path))
    return found.flatMap((path) => (isDoubtful(path) ? existing([path]) : path))
  }

  private placesNow(): string {
    const { profile, toolchains, checkout } = this
    const paths = [...neededUnder(profile, toolchains), ...profile.read, ...profile.write]
    return existing(paths.map((path) => resolvePath(checkout.root, path))).join('\0')
  }

  /** The user has named it outright, or commands get a copy without its credentials. */
  private isGiven(path: string): boolean {
    return (
      this.toolchains.copies.has(realPath(path)) ||
      this.profile.read.some((each) => resolvePath(this.checkout.root, each) === path)
    )
  }

  private judged(access: 'read' | 'write', path: string): boolean {
    const verdict = this.verdicts.get(access + path) ?? this.isDenied(access, path)
    this.verdicts.set(access + path, verdict)
    return verdict
  }

  private isDenied(access: 'read' | 'write', path: string): boolean {
    const texts = [path, ...twinsOf(this.roots, path)]
    return findRule(this.denials, { tools: FILE_TOOLS[access], texts, root: this.checkout.root }, true) !== undefined
  }
}

/** Those that a command would otherwise see. Without mounts, that is all but the ones in a hidden folder. */
function outermost(hidden: string[], shown: string[], seesAll: boolean): string[] {
  const [masks, mounts] = [new Set(hidden), new Set(shown)]
  return hidden.filter((path) => {
    const nearest = directoriesDown('/', path).findLast((dir) => mounts.has(dir) || (dir !== path && masks.has(dir)))
    return nearest === undefined ? seesAll : nearest === path || !masks.has(nearest)
  })
}
