// Which files are a server's, and what has become of them on the disk.
import { basename, dirname, join, relative } from 'node:path'
import type { LanguageServer } from '../settings/settings.ts'
import { attempt } from '../system/attempt.ts'
import { readText, stampOf, statOf } from '../system/files.ts'
import { globMatcher } from '../system/glob.ts'
import { directoriesDown, isInside } from '../system/paths.ts'
import { capture } from '../system/process.ts'
import { ripgrepPath } from '../tools/search.ts'

/** Such as tsconfig.json, Cargo.toml and go.mod, which say how the sources are to be read. */
const MANIFEST = /\.(json|toml|mod|sum|work|lock)$/

export function servedBy({ files }: LanguageServer, root: string): (path: string) => boolean {
  const globs = files.map((glob) => ({ fits: globMatcher(glob), isName: !glob.includes('/') }))
  return (path) =>
    isInside(root, path) && globs.some(({ fits, isName }) => fits(isName ? basename(path) : relative(root, path)))
}

/** The nearest folder above a file that holds one of the server's markers, or else the checkout's root. */
export const projectOf = ({ root_markers = [] }: LanguageServer, root: string, path: string): string =>
  directoriesDown(root, dirname(path)).findLast((dir) => root_markers.some((name) => statOf(join(dir, name)))) ?? root

/** Nothing for a file that is missing, unreadable or too large. */
export const textOf = (path: string): string | undefined => attempt(() => readText(path))

/** The stamp of each source and manifest that git does not ignore. */
export async function stampsOf(config: LanguageServer, root: string): Promise<Map<string, string>> {
  const { stdout } = await capture([ripgrepPath(), '--no-config', '--files', '--null'], { cwd: root })
  const isServed = servedBy(config, root)
  const paths = String(stdout)
    .split('\0')
    .map((name) => join(root, name))
  return new Map(
    paths.filter((path) => MANIFEST.test(path) || isServed(path)).map((path) => [path, stampOf(statOf(path))]),
  )
}
