// Fills a worktree with a checkout's files as they once were.
import { chmodSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import type { PastFiles } from '../changes/after-turn.ts'
import { BlobStore } from '../changes/checkpoints/blob-store.ts'
import { committedContents } from '../changes/checkpoints/committed-contents.ts'
import { blobOf, isFolder, isLink, modeOf, reasonOf, unkept, whyMissing } from '../changes/checkpoints/version.ts'
import { onDisk, printable } from '../system/file-names.ts'
import { fillIndex } from './add.ts'
import { BATCH, copyFiles, foldersOf, listFiles, listIgnored, statsUnder } from './files.ts'

interface Places {
  from: string
  to: string
  /** That of the worktree. */
  gitDir: string
}

/** A file with no content is left empty. */
function write(path: string, version: string, content?: Buffer): void {
  mkdirSync(onDisk(isFolder(version) ? path : dirname(path)), { recursive: true })
  if (content && isLink(version)) symlinkSync(content, onDisk(path))
  else {
    if (!isFolder(version)) writeFileSync(onDisk(path), content ?? '', { flag: 'wx' })
    chmodSync(onDisk(path), (modeOf(version) & 0o777) | (isFolder(version) ? 0o700 : 0))
  }
}

/**
 * Gives the names of the files. As in any worktree, what git ignores and what lies in other repositories is left out.
 * @param names those of the checkout now
 */
export async function writePast(
  { from, to, gitDir }: Places,
  names: string[],
  { versions, isComplete }: PastFiles,
  signal: AbortSignal,
): Promise<string[]> {
  const statsOf = statsUnder(from)
  const gits = [...versions].flatMap(([name, version]) => (version && basename(name) === '.git' ? name : []))
  const repositories = new Set([...gits.map(dirname), ...names.filter((name) => statsOf(`${name}/.git`))])
  const holdsFiles = (folder: string): boolean =>
    !repositories.has(folder) && (!versions.has(folder) || isFolder(versions.get(folder) ?? null))
  const isWanted = (name: string): boolean => basename(name) !== '.git' && foldersOf(name).every(holdsFiles)
  /** A file that was too large to keep can still be copied, if it has not been touched since. */
  const isAsNow = (name: string, version: string): boolean => {
    const reason = reasonOf(version)
    const stats = reason && statsOf(name)
    return Boolean(stats && !isFolder(version) && unkept(stats, reason) === version)
  }

  const past = [...versions].flatMap(([name, version]) =>
    version && isWanted(name) && reasonOf(version) !== 'special' ? { name, version } : [],
  )
  const folders = new Set(past.flatMap(({ name }) => foldersOf(name)))
  const unlisted = isComplete ? [] : names.filter((name) => !versions.has(name) && !folders.has(name) && isWanted(name))
  const listed = new Set(names)
  const copied = new Set(past.flatMap(({ name, version }) => (listed.has(name) && isAsNow(name, version) ? name : [])))
  await copyFiles(from, to, [...unlisted, ...copied], signal)
  /** The names that have each version whose content is not in the store. */
  const lacking = new Map<string, string[]>()
  for (const [index, { name, version }] of past.entries()) {
    if (index % BATCH === 0) await setImmediate()
    signal.throwIfAborted()
    // A folder that was too large to look into is one that git ignores.
    if (copied.has(name) || (isFolder(version) && reasonOf(version) === 'ignored')) continue
    const blob = blobOf(version)
    const content = blob ? BlobStore.read(blob) : undefined
    if (content || isFolder(version)) write(`${to}/${name}`, version, content)
    else if (!lacking.get(version)?.push(name)) lacking.set(version, [name])
  }
  for await (const [version, content] of committedContents(from, lacking.keys())) {
    signal.throwIfAborted()
    for (const name of lacking.get(version) ?? []) write(`${to}/${name}`, version, content)
    lacking.delete(version)
  }
  for (const [version, names] of lacking) for (const name of names) write(`${to}/${name}`, version)

  // Only now can git say what the rules of that time ignore.
  await fillIndex(to)
  const kept = new Set([...names, ...names.flatMap(foldersOf)])
  for (const name of await listIgnored(to, gitDir))
    if (!kept.has(name)) rmSync(onDisk(`${to}/${name}`), { recursive: true, force: true })
  const isThere = statsUnder(to)
  for (const [version, names] of lacking) {
    const name = names.find(isThere)
    if (name) throw new Error(`Cannot bring back ${printable(name)}: ${whyMissing(version)}.`)
  }
  return [...new Set([...names, ...(await listFiles(to, gitDir, signal))])]
}
