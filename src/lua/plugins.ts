import { dirname, join, relative } from 'node:path'
import { PLUGIN_PARTS } from '../imports/places.ts'
import { commitDir, type Pins, pinOf, readPins, shortCommit, versionDrift } from '../plugins/pins.ts'
import {
  type GitSpec,
  type GivenSpec,
  identityOf,
  parseSpec,
  type Spec,
  sourceOf,
  versionLabel,
} from '../plugins/spec.ts'
import { withoutCredentials } from '../project/remote.ts'
import type { LoadedPlugin } from '../settings/settings.ts'
import { statOf } from '../system/files.ts'
import { configDir, isInside, pluginLockPath, realPath, shortPath } from '../system/paths.ts'
import type { Chunk, Sources } from './sources.ts'

/** The folders of a plugin that Rille reads. */
const PARTS = ['lua', 'plugin', 'skills', 'prompts', 'subagents']

/** The plugins of one Lua state. It finds them on disk, and neither fetches nor runs git. */
export class Plugins {
  /** The folder of the user's config file. */
  base = configDir()
  /** The lock file's, unless the manager is trying others. */
  pins?: Pins
  /** All that were asked for, by identity. */
  wanted: ReadonlyMap<string, Spec> = new Map()
  /** The names of the git plugins that are not installed. */
  readonly missing = new Set<string>()
  private lastAdded: LoadedPlugin[] = []
  private readonly started = new Set<LoadedPlugin>()

  constructor(
    private readonly loaded: Map<string, LoadedPlugin>,
    private readonly sources: Sources,
    private readonly warn: (text: string) => void,
  ) {}

  /** Puts plugins on the `require` path. Throws if one is missing, since the next line may well need it. */
  add(given: GivenSpec[], byRepository: boolean): void {
    // The manager learns of the whole list at once, or of none of it if it has a mistake.
    const wanted = new Map(this.wanted)
    const specs = given
      .map((each) => (byRepository ? this.repositorySpec(each) : parseSpec(each, this.base)))
      .map((spec) => this.want(spec, wanted))
    this.wanted = wanted
    this.lastAdded = specs.flatMap((spec) => this.loaded.get(spec.name) ?? this.load(spec, byRepository) ?? [])
    this.throwIfMissing()
  }

  throwIfMissing(): void {
    if (this.missing.size === 0) return
    const names = [...this.missing].join(', ')
    const subject = this.missing.size === 1 ? `The plugin ${names} is` : `The plugins ${names} are`
    throw new Error(`${subject} not installed. Run: rille plugins install`)
  }

  /** The `plugin/*.lua` files of the last `add`, but for those of a plugin that has been started by then. */
  *scripts(plugins = this.lastAdded): Generator<Chunk> {
    for (const plugin of plugins) {
      if (this.started.has(plugin)) continue
      this.started.add(plugin)
      yield* this.sources.scriptsOf(plugin)
    }
  }

  /** The trust hash covers the Lua below `.rille`, but not through a linked folder or in `node_modules`. */
  private repositorySpec(given: GivenSpec): Spec {
    const top = this.sources.repository?.dir ?? ''
    const spec = parseSpec(given, /^(\.\/)?\.rille\//.test(given.src) ? dirname(top) : top)
    const isCovered = (dir: string): boolean =>
      isInside(top, dir) &&
      !relative(top, dir).split('/').includes('node_modules') &&
      realPath(dir) === join(realPath(top), relative(top, dir))
    const isAllowed = spec.kind === 'folder' && ['lua', 'plugin'].every((part) => isCovered(join(spec.dir, part)))
    if (isAllowed || this.wanted.has(identityOf(spec))) return spec
    throw new Error(
      `a repository's config may add only plugin folders inside its .rille folder, which its trust covers, and not ${sourceOf(spec)}.`,
    )
  }

  /** Gives the spec that holds for this plugin, which is the first to name it. */
  private want(spec: Spec, wanted: Map<string, Spec>): Spec {
    const identity = identityOf(spec)
    const first = wanted.get(identity)
    if (first?.kind === 'git' && spec.kind === 'git' && spec.version && spec.version !== first.version) {
      this.warn(
        `The plugin ${first.name} was added at ${versionLabel(first.version)}, so a later call for ${spec.version} has no effect.`,
      )
    }
    if (first) return first
    // Without case, as some file systems compare the folders that names become.
    const namesake = [...wanted.values()].find(({ name }) => name.toLowerCase() === spec.name.toLowerCase())
    if (namesake) {
      throw new Error(
        `two plugins are named ${spec.name}: ${sourceOf(namesake)} and ${sourceOf(spec)}. Give one of them another name.`,
      )
    }
    wanted.set(identity, spec)
    return spec
  }

  private load(spec: Spec, byRepository: boolean): LoadedPlugin | undefined {
    const { name } = spec
    const place = spec.kind === 'git' ? this.installed(spec) : { dir: spec.dir }
    if (!place) return undefined
    const found = statOf(place.dir)
    if (!found?.isDirectory()) {
      this.sources.watch(place.dir)
      throw new Error(
        found
          ? `${shortPath(place.dir)} is a file, and a plugin is a folder. Give the folder that holds its plugin/ or lua/.`
          : `the plugin ${name} needs a folder at ${shortPath(place.dir)}, and there is none. A git address starts with https:// or the like.`,
      )
    }
    if (![...PARTS, ...PLUGIN_PARTS].some((part) => statOf(join(place.dir, part))))
      this.warn(`The plugin ${name} does nothing: ${sourceOf(spec)} holds none of ${PARTS.join('/, ')}/.`)
    const plugin = { name, ...place, byRepository, loadMs: 0 }
    this.loaded.set(name, plugin)
    return plugin
  }

  private installed(spec: GitSpec): { dir: string; commit: string; src: string } | undefined {
    const { name, src, subdir } = spec
    if (!this.pins) this.sources.watch(pluginLockPath())
    this.pins ??= readPins()
    const commit = pinOf(this.pins, spec)?.commit
    const root = commit && commitDir(name, commit)
    if (!root || !statOf(root)) {
      if (root) this.sources.watch(root)
      this.missing.add(name)
      return undefined
    }
    const drift = versionDrift(spec, this.pins)
    const dir = join(root, subdir)
    if (!statOf(dir)?.isDirectory())
      throw new Error(
        `the plugin ${name} has no subdir "${subdir}" at ${shortCommit(commit)} of ${src}. ${drift ?? ''}`.trim(),
      )
    if (drift) this.warn(drift)
    return { dir, commit, src: withoutCredentials(src) }
  }
}
