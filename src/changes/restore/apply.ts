import { chmodSync, lchownSync, mkdirSync, renameSync, rmdirSync, type Stats, symlinkSync, unlinkSync } from 'node:fs'
import { dirname } from 'node:path'
import { causeOf } from '../../core/errors.ts'
import { onDisk, printable } from '../../system/file-names.ts'
import { createFile } from '../../system/files.ts'
import { withTemporary } from '../../system/temporary.ts'
import { BlobStore } from '../checkpoints/blob-store.ts'
import { asFile, blobOf, isFolder, isLink, modeOf, statsAt, versionAt } from '../checkpoints/version.ts'
import type { Move } from './plan.ts'

const PERMISSIONS = 0o7777

/** What root restores stays the user's. */
function keepOwner(path: string | Buffer, like: Stats): void {
  if (process.getuid?.() === 0) lchownSync(path, like.uid, like.gid)
}

/** A plan takes time to make and to carry out, and the user may save a file meanwhile. */
function checkUnchanged({ path, from }: Move): void {
  const now = asFile(versionAt(BlobStore.current(), path))
  if (now && now !== from) throw new Error('it has just been changed')
}

/** Unlike `writeAtomic`, it replaces a link instead of following it. */
function place(move: Move, version: string, owner: Stats): void {
  const { path } = move
  const content = BlobStore.read(blobOf(version) ?? '')
  if (!content) throw new Error('its checkpoint is damaged or gone')
  withTemporary(path, (temporary) => {
    if (isLink(version)) {
      symlinkSync(content, temporary)
      keepOwner(temporary, owner)
    } else createFile(temporary, content, modeOf(version) & PERMISSIONS, owner)
    checkUnchanged(move)
    renameSync(temporary, onDisk(path))
  })
}

/** Does one thing in a path's folder, which has to be a real one, even if it is read-only. */
function inFolderOf(path: string, work: (folder: Stats) => void): void {
  const folder = statsAt(dirname(path))
  if (!folder?.isDirectory()) throw new Error('its folder is gone')
  const isLocked = (folder.mode & 0o200) === 0
  if (isLocked) chmodSync(onDisk(dirname(path)), (folder.mode & PERMISSIONS) | 0o200)
  try {
    work(folder)
  } finally {
    if (isLocked) chmodSync(onDisk(dirname(path)), folder.mode & PERMISSIONS)
  }
}

/** Removes what a rename cannot replace. */
function clear(move: Move): void {
  const { path, to } = move
  const stats = statsAt(path)
  if (!stats || (to !== null && stats.isDirectory() === isFolder(to))) return
  checkUnchanged(move)
  inFolderOf(path, () => (stats.isDirectory() ? rmdirSync : unlinkSync)(onDisk(path)))
}

function create(move: Move): void {
  const { path, to } = move
  const stats = statsAt(path)
  if (!to || (isFolder(to) && stats)) return
  inFolderOf(path, (folder) => {
    if (!isFolder(to)) return place(move, to, stats ?? folder)
    mkdirSync(onDisk(path), 0o700)
    keepOwner(onDisk(path), folder)
  })
}

function setFolderMode({ path, to }: Move): void {
  if (to && isFolder(to) && statsAt(path)?.isDirectory()) chmodSync(onDisk(path), modeOf(to) & PERMISSIONS)
}

function run(moves: Move[], attempt: (step: (move: Move) => void, move: Move) => void): void {
  const deepestFirst = moves.toReversed()
  for (const move of deepestFirst) attempt(clear, move)
  for (const move of moves) attempt(create, move)
  for (const move of deepestFirst) attempt(setFolderMode, move)
}

/** Makes all of the moves. If one fails, it takes back those that it made. */
export function applyMoves(moves: Move[]): void {
  const begun = new Set<Move>()
  let current: Move | undefined
  try {
    run(moves, (step, move) => {
      current = move
      step(move)
      if (step !== clear || !statsAt(move.path)) begun.add(move)
    })
  } catch (error) {
    const stuck = new Set<string>()
    const back = moves.filter((move) => begun.has(move)).map(({ path, from, to }) => ({ path, from: to, to: from }))
    run(back, (step, move) => {
      try {
        step(move)
      } catch {
        stuck.add(move.path)
      }
    })
    const outcome = stuck.size > 0 ? `Only these were changed: ${[...stuck].join(', ')}.` : 'Nothing was changed.'
    throw new Error(printable(`Cannot restore ${current?.path}: ${causeOf(error)}. ${outcome}`))
  }
}
