import {
  accessSync,
  chmodSync,
  closeSync,
  constants,
  type Dirent,
  fchmodSync,
  fchownSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import { causeOf } from '../core/errors.ts'
import { formatBytes } from '../core/text.ts'
import { attempt } from './attempt.ts'
import { realPath } from './paths.ts'
import { withTemporary } from './temporary.ts'

/** The largest config, instruction, skill or template file. */
const MAX_SOURCE_BYTES = 1_000_000

/** A file's status, following links; undefined when there is nothing to be seen there. */
export const statOf = (path: string): Stats | undefined => attempt(() => statSync(path, { throwIfNoEntry: false }))

/** As `statOf`, but of a link itself. */
export const lstatOf = (path: string): Stats | undefined => attempt(() => lstatSync(path, { throwIfNoEntry: false }))

/** What a program wrote in a regular file; undefined when there is none that can be read. */
export const textOf = (path: string, encoding: BufferEncoding = 'utf8'): string | undefined =>
  statOf(path)?.isFile() ? attempt(() => readFileSync(path, encoding)) : undefined

/** What is in a folder, or nothing if it cannot be read. */
export const entriesOf = (dir: string): Dirent[] => attempt(() => readdirSync(dir, { withFileTypes: true })) ?? []

export function readRange(path: string, offset: number, size: number): Buffer {
  const fd = openSync(path, 'r')
  try {
    const bytes = Buffer.allocUnsafe(size)
    return bytes.subarray(0, readSync(fd, bytes, 0, size, offset))
  } finally {
    closeSync(fd)
  }
}

export function isExecutable(path: string): boolean {
  const stats = statOf(path)
  return stats?.isFile() === true && (stats.mode & 0o111) !== 0
}

/** The names in a folder, or none if there is no such folder. */
export const listDir = (dir: string): string[] => (statOf(dir)?.isDirectory() ? readdirSync(dir) : [])

/** Changes whenever the file is written or replaced. */
export const stampOf = (stats: Stats | undefined): string =>
  stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : ''

/** Throws the cause, without the path, unless this is a regular file within the limit. */
export function checkReadable(stats: Stats, maxBytes: number): void {
  if (!stats.isFile()) throw new Error(stats.isDirectory() ? 'it is a directory' : 'it is not a regular file')
  if (stats.size > maxBytes) {
    throw new Error(`it is ${formatBytes(stats.size)}, over the limit of ${formatBytes(maxBytes)}`)
  }
}

/** A file that a person wrote, as text with LF line ends. */
export function readText(path: string, stats: Stats = statSync(path)): string {
  checkReadable(stats, MAX_SOURCE_BYTES)
  return asText(readFileSync(path))
}

const asText = (bytes: Buffer): string => legacyHookDecode(bytes).replace(/\r\n?/g, '\n')

/** As `readText`, for a path that the user named, which may be a pipe such as `<(…)` gives. */
export function readFileOrPipe(path: string): string {
  const stats = statSync(path)
  if (stats.isFile() || stats.isDirectory()) return readText(path, stats)
  const bytes = Buffer.allocUnsafe(MAX_SOURCE_BYTES + 1)
  const fd = openSync(path, 'r')
  try {
    for (let size = 0; size < bytes.length; ) {
      const more = readSync(fd, bytes, size, bytes.length - size, null)
      if (more === 0) return asText(bytes.subarray(0, size))
      size += more
    }
    throw new Error(`it is over the limit of ${formatBytes(MAX_SOURCE_BYTES)}`)
  } finally {
    closeSync(fd)
  }
}

/** The file that a write to `path` would land in, even through a link whose target is not there yet. */
export function writeTarget(path: string, linksLeft = 40): string {
  const real = realPath(path)
  if (statOf(real) || !lstatOf(real)?.isSymbolicLink()) return real
  if (linksLeft === 0) throw new Error(`The symbolic links of ${path} form a cycle.`)
  return writeTarget(resolve(dirname(real), readlinkSync(real)), linksLeft - 1)
}

/**
 * Writes a new file through to the disk.
 * @param like what it takes the place of. Root then gives it that owner, and the umask does not narrow its mode.
 */
export function createFile(path: string | Buffer, data: string | Uint8Array, mode = 0o666, like?: Stats): void {
  const fd = openSync(path, 'wx', like ? 0o600 : mode)
  try {
    writeFileSync(fd, data)
    if (like && process.getuid?.() === 0) fchownSync(fd, like.uid, like.gid)
    if (like) fchmodSync(fd, mode)
    fsyncSync(fd)
  } finally {
    closeSync(fd)
  }
}

/**
 * Replaces a file all at once, keeping its mode, its owner and any symlink to it.
 * write-file-atomic is no help here: it ignores a short write, so a full disk would truncate the file.
 */
export function writeAtomic(path: string, data: string | Uint8Array, mode?: number): void {
  const target = writeTarget(path)
  const old = statOf(target)
  try {
    if (old) checkReadable(old, Number.POSITIVE_INFINITY)
    if (old) accessSync(target, constants.W_OK)
    mkdirSync(dirname(target), { recursive: true })
    withTemporary(target, (temporary) => {
      createFile(temporary, data, mode ?? old?.mode, old)
      renameSync(temporary, target)
    })
  } catch (error) {
    throw new Error(`Cannot write ${path}: ${causeOf(error)}.`, { cause: error })
  }
}

/** Some names hold a space or an accent that nobody would type, as those of macOS's screenshots do. An exact name wins. */
export function asNamedOnDisk(path: string): string {
  const dir = dirname(path)
  if (!/[^!-~]/.test(basename(path)) || statOf(path)) return path
  const typed = (name: string): string => name.normalize().replace(/\s/g, ' ')
  const [only, other] = entriesOf(dir).filter(({ name }) => typed(name) === typed(basename(path)))
  return only && !other ? join(dir, only.name) : path
}

/** Removes what it can of a folder. Go and others leave folders that their own user may not write. */
export function removeTree(path: string): void {
  const unlock = (dir: string): void => {
    chmodSync(dir, 0o700)
    for (const entry of readdirSync(dir, { withFileTypes: true }))
      if (entry.isDirectory()) unlock(join(dir, entry.name))
  }
  try {
    if (lstatSync(path).isDirectory()) unlock(path)
    rmSync(path, { recursive: true, force: true })
  } catch {
    // Nobody needs it, and the next start tries again.
  }
}
