import { closeSync, constants, lstatSync, openSync, readFileSync, readlinkSync, readSync, type Stats } from 'node:fs'
import { basename, dirname } from 'node:path'
import { codeOf } from '../../core/errors.ts'
import type { Version } from '../../store/records.ts'
import { onDisk } from '../../system/file-names.ts'
import { directoriesDown } from '../../system/paths.ts'
import type { BlobStore } from './blob-store.ts'

export const MAX_FILE_BYTES = 10_000_000
/** What one snapshot may add to the store. */
export const MAX_NEW_BYTES = 500_000_000

/** How far a file's times may lag behind the clock. Some file systems count only whole seconds. */
export const lagOf = (timeMs: number): number => (timeMs % 1000 === 0 ? 2000 : 20)

/** Why a version has no content in the store. */
export const UNKEPT = {
  large: 'it is over 10 MB',
  surplus: 'the checkout has over 500 MB to keep',
  committed: 'it was committed, and could not be copied from git',
  special: 'it is not a regular file',
  ignored: 'it is a large ignored folder',
  git: "it is a repository's history",
  failed: 'it could not be read or stored',
}

type Reason = keyof typeof UNKEPT

/** As much of a path's status as it takes to keep it. */
type Status = Pick<Stats, 'mode' | 'ino' | 'size' | 'mtimeMs' | 'ctimeMs'>

const isOfType = ({ mode }: Status, type: number): boolean => (mode & constants.S_IFMT) === type

export const modeOf = (version: string): number => Number.parseInt(version, 8)

const typeOf = (version: Version): number => (version ? modeOf(version) & constants.S_IFMT : 0)

export const isFolder = (version: Version): boolean => typeOf(version) === constants.S_IFDIR

/** A folder counts as no file. */
export const asFile = (version: Version): Version => (isFolder(version) ? null : version)

export const isLink = (version: Version): boolean => typeOf(version) === constants.S_IFLNK

export const blobOf = (version: Version): string | undefined => / ([\da-f]+)$/.exec(version ?? '')?.[1]

export const reasonOf = (version: Version): Reason | undefined => / (\w+):/.exec(version ?? '')?.[1] as Reason

/** Why a version's content is not to be had. */
export function whyMissing(version: Version): string {
  const reason = reasonOf(version)
  return reason ? UNKEPT[reason] : 'its checkpoint is damaged or gone'
}

/** Git knows only whether a file may be run. The rest of the mode is taken from the file that is there now. */
export function fromGitMode(version: string, now: Version): string {
  if (isLink(version)) return (now && isLink(now) ? modeOf(now) : 0o120777).toString(8)
  const mode = now && blobOf(now) && !isLink(now) ? modeOf(now) : 0o100644
  if ((mode & 0o100) === (modeOf(version) & 0o100)) return mode.toString(8)
  return (modeOf(version) & 0o100 ? mode | ((mode & 0o444) >> 2) : mode & ~0o111).toString(8)
}

/** The stamp tells whether it is still the same. A folder's times change with all that is done in it. */
export function unkept(stats: Status, reason: Reason): string {
  const stamp = isOfType(stats, constants.S_IFDIR) ? [stats.ino] : [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs]
  return `${stats.mode.toString(8)} ${reason}:${stamp.join(':')}`
}

/** The version of a file whose content is left to git. */
export const asCommitted = (mode: number, object: string, size: number): string =>
  `${mode.toString(8)} committed:${object}:${size}`

export function committedOf(version: Version): { object: string; size: number } | undefined {
  const [, object, size] = / committed:(\w+):(\d+)$/.exec(version ?? '') ?? []
  return object ? { object, size: Number(size) } : undefined
}

/** For a path of which nothing at all is known. */
export const UNKNOWN = '0 failed:'

export const isGone = (error: unknown): boolean => codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR'

function contentOf(path: string, stats: Status): Buffer {
  if (isOfType(stats, constants.S_IFLNK)) return readlinkSync(onDisk(path), 'buffer')
  // It may have become a link or a pipe since it was looked at.
  const fd = openSync(onDisk(path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK)
  try {
    // One call is enough, unless its size has changed.
    const bytes = Buffer.allocUnsafe(stats.size + 1)
    return readSync(fd, bytes, 0, bytes.length, 0) === stats.size ? bytes.subarray(0, stats.size) : readFileSync(fd)
  } finally {
    closeSync(fd)
  }
}

/** Stores a file's content or a link's target. Of a folder it gives only the mode. */
export function keep(store: BlobStore, path: string, stats: Status): Version {
  if (isOfType(stats, constants.S_IFDIR))
    return basename(path) === '.git' ? unkept(stats, 'git') : stats.mode.toString(8)
  if (!isOfType(stats, constants.S_IFREG) && !isOfType(stats, constants.S_IFLNK)) return unkept(stats, 'special')
  if (stats.size > MAX_FILE_BYTES) return unkept(stats, 'large')
  let content: Buffer
  try {
    content = contentOf(path, stats)
  } catch (error) {
    return isGone(error) ? null : unkept(stats, 'failed')
  }
  const blob = store.put(content)
  return blob ? `${stats.mode.toString(8)} ${blob}` : unkept(stats, 'failed')
}

/** What is at a path, through no link: below anything but a real folder there is nothing. */
export function statsAt(path: string): Stats | undefined {
  const lstat = (at: string): Stats | undefined => lstatSync(onDisk(at), { throwIfNoEntry: false })
  return directoriesDown('/', dirname(path)).every((dir) => lstat(dir)?.isDirectory()) ? lstat(path) : undefined
}

/** Stores what is at a path now. */
export function versionAt(store: BlobStore, path: string): Version {
  try {
    const stats = statsAt(path)
    return stats ? keep(store, path, stats) : null
  } catch {
    return UNKNOWN
  }
}
