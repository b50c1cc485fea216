import {
  constants,
  copyFileSync,
  type Dirent,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs'
import { dirname } from 'node:path'
import { statOf } from '../../system/files.ts'

/** The patterns are matched with a path below the top, which starts with a slash. */
export interface MirrorOptions {
  /** How far down folders are linked whole. Without it, only files are linked. */
  depth?: number
  /** Files that the tool rewrites in place, which it could not do through a link. */
  copied?: string
  skipped?: string
}

const MAX_COPY_BYTES = 10_000_000

const entriesOf = (dir: string): Map<string, Dirent> =>
  new Map(
    statOf(dir)?.isDirectory() ? readdirSync(dir, { withFileTypes: true }).map((entry) => [entry.name, entry]) : [],
  )

/** Gives a private folder or file what the user's has. Of two files, the newer holds. */
export function mirror(
  from: string,
  to: string,
  { depth = Number.POSITIVE_INFINITY, ...patterns }: MirrorOptions = {},
): void {
  const [copied, skipped] = [patterns.copied, patterns.skipped].map((each) =>
    each === undefined ? each : new RegExp(each),
  )

  const place = (path: string): void => {
    const [source, target] = [from + path, to + path]
    const present = lstatSync(target, { throwIfNoEntry: false })
    if (present && !present.isFile()) return
    const stats = statSync(source)
    if (present && present.mtimeMs >= stats.mtimeMs) return
    if (present) rmSync(target)
    if (stats.isFile() && stats.size <= MAX_COPY_BYTES && copied?.test(path))
      copyFileSync(source, target, constants.COPYFILE_FICLONE)
    else symlinkSync(source, target)
  }

  /** A tool could not download to a link whose file the user has cleaned away. */
  const unlink = (path: string): void => {
    if (readlinkSync(to + path) === from + path) rmSync(to + path)
  }

  const walk = (dir: string, level: number): void => {
    const [theirs, ours] = [entriesOf(from + dir), entriesOf(to + dir)]
    if (theirs.size > 0) mkdirSync(to + dir, { recursive: true })
    for (const name of new Set([...theirs.keys(), ...ours.keys()])) {
      const [path, source, target] = [`${dir}/${name}`, theirs.get(name), ours.get(name)]
      if (skipped?.test(path)) continue
      try {
        if (target?.isSymbolicLink()) {
          if (!source) unlink(path)
        } else if ((source ?? target)?.isDirectory() && level < depth) walk(path, level + 1)
        // It then leads to the private twin of what it led to.
        else if (source?.isSymbolicLink()) symlinkSync(readlinkSync(from + path), to + path)
        else if (source) place(path)
      } catch {
        // It went away meanwhile, or a command has put something else in its place.
      }
    }
  }

  const stats = statOf(from)
  if (stats?.isFile()) {
    mkdirSync(dirname(to), { recursive: true })
    place('')
  } else if (!stats && lstatSync(to, { throwIfNoEntry: false })?.isSymbolicLink()) unlink('')
  else walk('', 1)
}
