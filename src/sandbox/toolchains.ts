// What commands need from the user's own folders.
import { homedir } from 'node:os'
import { join } from 'node:path'
import { type Checkout, originsOf } from '../project/checkout.ts'
import { isInside, realPath, resolvePath } from '../system/paths.ts'
import { type Caches, findCaches } from './home/caches.ts'
import { findInstallations } from './home/installations.ts'
import { findSettings } from './home/settings.ts'
import { findStandIns } from './home/stand-ins.ts'
import { Survey } from './home/survey.ts'
import type { Profile } from './profile.ts'

export interface Toolchains extends Omit<Caches, 'store'> {
  /** As they are spelt. Links on the way to them are made inside too. */
  readable: string[]
  /** Credentials that lie in those. */
  secret: string[]
  /** By real path, the settings that commands get in place of the user's own. */
  copies: Map<string, string>
}

type Grants = Pick<Profile, 'read' | 'write' | 'env'>

/** Folders that hold far more than one toolchain. */
export const isTooWide = (dir: string): boolean =>
  ['.local/share', '.config', '.cache'].some((name) => isInside(realPath(dir), realPath(join(homedir(), name)))) ||
  ['/tmp', '/var/tmp', '/run'].some((shared) => isInside(realPath(dir), realPath(shared)))

function surveyToolchains(
  checkout: Checkout,
  caches: string,
  grants: Grants,
): { survey: Survey; toolchains: Toolchains } {
  const { root } = checkout
  const realPaths = (paths: string[]): string[] => paths.map((path) => realPath(resolvePath(root, path)))
  const writable = realPaths([root, ...originsOf(checkout), ...grants.write]).filter(
    (dir) => !isInside(dir, realPath(homedir())),
  )
  const given = realPaths(grants.read)
  const survey = new Survey([...writable, caches])
  const installations = findInstallations(survey)
  const settings = findSettings(survey, installations.prefixes, grants.env)
  const { readable: cached, store, ...rest } = findCaches(survey, root, caches)
  const readable = [...installations.readable, ...settings.readable, ...cached].filter(
    (path) => !survey.isTainted(path),
  )

  // pnpm would otherwise start a store in the checkout. A file can be made up only in a folder that is not the user's own.
  const rc = survey.locate('$XDG_CONFIG_HOME/pnpm/rc') ?? ''
  const isInView = [...given, ...writable, ...realPaths(readable)].some((dir) => isInside(dir, realPath(rc)))
  if (settings.copies.has(rc) || (!isInView && !survey.has(rc) && isInside(homedir(), rc)))
    settings.copies.set(rc, `${settings.copies.get(rc) ?? ''}store-dir=${store}\n`)

  // Only mounts can put one file in the place of another.
  const copies = (
    process.platform === 'linux' ? [...settings.copies, ...findStandIns(survey, installations.prefixes)] : []
  ).filter(([path]) => !survey.isTainted(path))
  const toolchains: Toolchains = {
    ...rest,
    readable: [...new Set([...readable, ...copies.map(([path]) => path)])],
    secret: settings.secret.filter((path) => !given.includes(realPath(path))),
    copies: new Map(
      copies.map(([path, text]) => [realPath(path), text] as const).filter(([path]) => !given.includes(path)),
    ),
    env: { ...rest.env, pnpm_config_store_dir: store },
  }
  return { survey, toolchains }
}

/** Finds the toolchains for one checkout, and looks again only when something that it went by has changed. */
export function toolchainFinder(checkout: Checkout, caches: string): (grants: Grants) => Toolchains {
  let last: (ReturnType<typeof surveyToolchains> & { key: string }) | undefined
  return ({ read, write, env }) => {
    const key = JSON.stringify([read, write, env])
    if (last?.key !== key || !last.survey.isCurrent)
      last = { key, ...surveyToolchains(checkout, caches, { read, write, env }) }
    return last.toolchains
  }
}
