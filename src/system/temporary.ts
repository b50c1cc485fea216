// A file is replaced through a temporary one beside it, which a crash would leave among the user's own.
import { mkdirSync, readlinkSync, rmSync, symlinkSync, unlinkSync } from 'node:fs'
import { hostname } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { attempt } from './attempt.ts'
import { onDisk } from './file-names.ts'
import { isKeeping } from './keeping.ts'
import { cacheDir, dataDir, isInside } from './paths.ts'

/** Holds a link to each temporary file that is being written, named after the process that writes it. */
export const temporariesDir = (): string => join(dataDir(), 'temporaries')

export const temporaryFor = (target: string): string =>
  join(dirname(target), `.${basename(target).slice(0, 60)}.rille-${process.pid}.tmp`)

export const isTemporary = (name: string): boolean => name.endsWith('.tmp') && /\.rille-\d+\.tmp$/.test(name)

function note(temporary: string): string | undefined {
  if (!isKeeping() || [dataDir(), cacheDir()].some((dir) => isInside(dir, temporary))) return undefined
  const link = join(temporariesDir(), `${process.pid}@${hostname()}`)
  try {
    mkdirSync(temporariesDir(), { recursive: true, mode: 0o700 })
    removeNoted(link)
    symlinkSync(onDisk(temporary), link)
    return link
  } catch {
    // A full or read-only data folder is no reason to refuse the write.
    return undefined
  }
}

/** Removes such a link, and the file that it leads to. */
export function removeNoted(link: string): void {
  try {
    const path = readlinkSync(link, 'buffer')
    if (isTemporary(String(path))) rmSync(path, { force: true })
    rmSync(link)
  } catch {
    // There is none, or the next start tries again.
  }
}

/** Runs work that writes a temporary file and renames it to the target. Whatever happens, that file does not stay. */
export function withTemporary(target: string, work: (temporary: string | Buffer) => void): void {
  const temporary = temporaryFor(target)
  const link = note(temporary)
  try {
    work(onDisk(temporary))
  } catch (error) {
    attempt(() => unlinkSync(onDisk(temporary)))
    throw error
  } finally {
    if (link) removeNoted(link)
  }
}
