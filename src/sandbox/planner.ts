import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { messageOf } from '../core/errors.ts'
import { forwardedPorts } from '../policy/hosts.ts'
import type { Checkout } from '../project/checkout.ts'
import { statOf } from '../system/files.ts'
import { isInside, realPath } from '../system/paths.ts'
import { Confiner } from './confinement.ts'
import type { PrivateGit } from './git/private-git.ts'
import type { Inspector } from './inspector.ts'
import { type Plan, Unavailable } from './instance.ts'
import { bind } from './mounts.ts'
import type { Profile } from './profile.ts'
import type { Scratch } from './scratch.ts'
import { devicePaths } from './system-folders.ts'
import { type Toolchains, toolchainFinder } from './toolchains.ts'

/** Works out what a sandbox's commands see under a given profile. */
export class Planner {
  /** Under the profile that was last asked about. */
  confiner?: Confiner
  private readonly findToolchains: (profile: Profile) => Toolchains

  constructor(
    private readonly checkout: Checkout,
    private readonly scratch: Scratch,
    private readonly inspector: Inspector,
    private readonly git?: PrivateGit,
  ) {
    this.findToolchains = toolchainFinder(checkout, scratch.caches)
  }

  /** Where a path under /tmp lies outside, unless it means a file of the real /tmp, which commands cannot see. */
  locate(path: string, profile: Profile): string | undefined {
    const confiner = this.confinerFor(profile)
    const top = join('/tmp', path.split('/')[2] ?? '')
    const isReal = [realPath(homedir()), ...confiner.shown].some((dir) => isInside(top, dir))
    if (process.platform !== 'linux' || (path !== '/tmp' && isReal)) return undefined
    const outside = join(this.scratch.tmp, path.slice('/tmp'.length))
    return statOf(outside) || (!statOf(path) && (statOf(dirname(outside)) || !statOf(dirname(path))))
      ? outside
      : undefined
  }

  private confinerFor(profile: Profile): Confiner {
    const toolchains = this.findToolchains(profile)
    const last = this.confiner
    if (last?.isCurrent && isDeepStrictEqual([last.profile, last.toolchains], [profile, toolchains])) return last
    this.confiner = new Confiner(this.checkout, profile, toolchains, () => this.git?.obeyed() ?? [])
    return this.confiner
  }

  planFor(profile: Profile): { plan: Plan; confiner: Confiner; found: string[] } {
    try {
      const confiner = this.confinerFor(profile)
      const { toolchains } = confiner
      const found = confiner.find()
      this.inspector.noteRepositories(confiner.obeyedAmong(found))
      const standIns = [
        ...[...toolchains.copies].map(([path, text]) => bind('ro-bind', path, this.scratch.fileWith(text))),
        ...[...toolchains.private].map(([path, name]) => bind('bind', path, this.scratch.cacheFolder(name))),
        ...[...toolchains.moved].map(([path, source]) => bind('ro-bind', path, source)),
      ]
      const devices = devicePaths(profile.devices).filter(statOf)
      const forwarded = new Map(forwardedPorts(profile.hosts, profile.deny).map((each) => [each.port, each]))
      const plan: Plan = {
        confinement: confiner.confinementOf(found, this.inspector.isCommands),
        extra: [
          ...standIns.filter(
            ({ source, target }) => !confiner.isHidden(toolchains.moved.has(target) ? source : target),
          ),
          ...devices.map((path) => bind('dev-bind', path)),
        ],
        env: toolchains.env,
        seeds: toolchains.seeds,
        secrets: { env: profile.env, keyNames: profile.keyNames },
        forwarded: profile.isReadOnly ? undefined : [...forwarded.values()],
      }
      return { plan, confiner, found }
    } catch (error) {
      throw new Unavailable(`${messageOf(error)}.`)
    }
  }
}
