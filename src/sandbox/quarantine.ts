// A mount protects only a path that exists. What a command creates to be obeyed later is set aside, where nothing obeys it.
import { chmodSync, lstatSync, readlinkSync, renameSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { isProtectedName } from '../policy/protected-paths.ts'
import { stampOf, statOf } from '../system/files.ts'
import { mayRunProgram, obeyedFiles } from './repositories.ts'

/** By path, what tells it from a later one of that name. Nothing for a protected path, whose mount keeps it as it is. */
export type Obeyed = Map<string, string>

const REPOSITORY_FILE = 'git '

const exists = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined

export const isRepository = (path: string): boolean => basename(path).toLowerCase() === '.git'

/** A mount follows a link, so a command can still point the link elsewhere. That makes it a new path. */
const targetOf = (path: string): string =>
  lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? `-> ${readlinkSync(path)}` : ''

/**
 * @param found the protected paths, and the marks of repositories
 * @param isOpen whether a confined command could write in this real folder
 */
export function obeyedAmong(found: string[], isOpen: (dir: string) => boolean): Obeyed {
  const isMark = (path: string): boolean => isRepository(path) || basename(path) === 'HEAD'
  const stamp = (path: string): string => REPOSITORY_FILE + stampOf(lstatSync(path, { throwIfNoEntry: false }))
  return new Map([
    ...found.filter((path) => !isMark(path)).map((path) => [path, targetOf(path)] as const),
    ...obeyedFiles(found.filter(isMark), isOpen).map((path) => [path, stamp(path)] as const),
  ])
}

/** Those that are new, or have changed, and would be obeyed. */
export async function plantedIn(now: Obeyed, accepted: Obeyed): Promise<string[]> {
  const planted: string[] = []
  for (const [path, identity] of now)
    if (accepted.get(path) !== identity && (!identity.startsWith(REPOSITORY_FILE) || (await mayRunProgram(path))))
      planted.push(path)
  return planted
}

/** @param name from the checkout's root */
export function isSetAside(name: string): boolean {
  const [, former] = /^(.*?)\.unapproved(-\d+)?(\/|$)/s.exec(name) ?? []
  return former !== undefined && isProtectedName(former)
}

/** Renames a path, and gives its new name. */
export function setAside(path: string): string {
  let aside = `${path}.unapproved`
  for (let count = 2; exists(aside); count++) aside = `${path}.unapproved-${count}`
  // The command may have taken the right to rename from its folder.
  const mode = statOf(dirname(path))?.mode ?? 0
  if (!(mode & 0o200)) chmodSync(dirname(path), mode | 0o700)
  renameSync(path, aside)
  return aside
}

export function putBack(aside: string, path: string): void {
  if (!exists(path)) renameSync(aside, path)
}

export const describeSetAside = (name: string, newName: string): string =>
  `${name}, a protected path, appeared while a command ran. It was renamed to ${newName}, so that nothing obeys it.`
