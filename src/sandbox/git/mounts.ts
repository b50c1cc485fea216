// Puts a git directory of the sandbox's own in the place of the real one.
import { join, relative } from 'node:path'
import { statOf } from '../../system/files.ts'
import { isInside, realPath } from '../../system/paths.ts'
import { type Confiner, isWithin } from '../confinement.ts'
import type { Plan } from '../instance.ts'
import { linksTo } from '../links.ts'
import { bind } from '../mounts.ts'
import { isTooWide } from '../toolchains.ts'
import type { Repository } from './read.ts'
import type { Real } from './real.ts'
import { STAGE } from './stage.ts'

/**
 * Each is mounted in every instance and lies at the top, so no command can put a link there for bubblewrap to follow.
 * A bare repository may hold its worktrees.
 */
export const mountPointsOf = ({ root, commonDir }: Repository): string[] => [
  ...[STAGE, 'hooks', 'modules'],
  ...(isInside(commonDir, root) ? [relative(commonDir, root)] : []),
]

/** False where the rules name paths in the real directory, which then stays read-only with those guarded. */
export function mayReplace({ confinement }: Plan, confiner: Confiner, repository: Repository): boolean {
  const { root, commonDir } = repository
  const isIn = (path: string): boolean =>
    isInside(commonDir, path) && !(isInside(commonDir, root) && isInside(root, path))
  return (
    confiner.isMounted(commonDir) &&
    !confiner.isHidden(commonDir) &&
    mountPointsOf(repository).every((name) => /^[^/]+$/.test(name)) &&
    !confinement.writable.some(isIn) &&
    confinement.hidden.every((path) => !isIn(path) || statOf(path)?.isSocket())
  )
}

/** Without a `copy` for commands to write, they get the stage. */
export function withGitMounts(
  plan: Plan,
  confiner: Confiner,
  { repository, real, stage, copy }: { repository: Repository; real: Real; stage: string; copy?: string },
): Plan {
  const { root, commonDir } = repository
  const { confinement } = plan
  const at = (...names: string[]): string => join(commonDir, ...names)
  // A command could have pointed a link in a folder that it writes anywhere.
  const isSound = (path: string): boolean =>
    statOf(path)?.isDirectory() === true &&
    !isTooWide(path) &&
    !confiner.isHidden(realPath(path)) &&
    !linksTo(path).some((link) => isWithin(confiner.workspace, link.path) && !isInside(commonDir, link.path))
  const shown = (name: string, target = at(name)) =>
    bind('ro-bind', target, isSound(at(name)) ? realPath(at(name)) : join(stage, 'empty'))
  const outside = [...real.alternates, real.config.hooksPath ?? []]
    .flat()
    .filter((path) => !confiner.isMounted(path) && isSound(path))
  const isOwn = (path: string): boolean => isInside(commonDir, root) && isInside(root, path)
  const isReplaced = (path: string): boolean =>
    path !== commonDir && isInside(commonDir, path) && !isOwn(path) && !isInside(at('modules'), path)
  return {
    ...plan,
    confinement: {
      ...confinement,
      readable: [...confinement.readable, ...outside],
      readOnly: [
        ...confinement.readOnly.filter((path) => !isReplaced(path)),
        ...real.alternates.filter((path) => isWithin(confinement.writable, path)),
      ],
      hidden: confinement.hidden.filter((path) => !isReplaced(path)),
    },
    extra: [
      ...plan.extra,
      copy ? bind('bind', commonDir, copy) : bind('ro-bind', commonDir, join(stage, 'git')),
      bind('ro-bind', at(STAGE), stage),
      shown('hooks'),
      shown('modules'),
      // Git LFS looks for its files beside the objects that a repository borrows.
      ...['objects', 'lfs/objects'].map((name) => shown(name, at(STAGE, name))),
      // Its paths may be relative to where it really is. The copy lists them in full.
      ...(real.alternates.length > 0
        ? [bind('ro-bind', at(STAGE, 'objects/info/alternates'), join(stage, 'nothing'))]
        : []),
    ],
  }
}
