import { readlinkSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { lstatOf } from '../system/files.ts'
import { directoriesDown } from '../system/paths.ts'

/** The symbolic links that are followed on the way to a path, each with its text. */
export function linksTo(path: string, linksLeft = 40): { path: string; text: string }[] {
  const link = directoriesDown('/', resolve(path)).find((dir) => lstatOf(dir)?.isSymbolicLink())
  if (!link || linksLeft === 0) return []
  const text = readlinkSync(link)
  const rest = join(resolve(dirname(link), text), resolve(path).slice(link.length))
  return [{ path: link, text }, ...linksTo(rest, linksLeft - 1)]
}
