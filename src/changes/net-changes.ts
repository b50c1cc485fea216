// What some of a session's changes did to files, all told.
import { resolve } from 'node:path'
import { type Moves, swapped } from '../sandbox/git/moves.ts'
import type { FileChange, Version } from '../store/records.ts'
import type { Logged } from '../store/session-state.ts'
import { blobOf, isFolder, reasonOf } from './checkpoints/version.ts'

/** Changes to one path that followed each other with nothing in between. */
export interface Run {
  before: Version
  after: Version
  /** Nobody knows who made them. */
  isUnknown?: boolean
  /** The first release's store that holds the two. */
  store?: string
}

export interface NetChange {
  runs: Run[]
  /** What the path holds now, if the log tells of all that has happened to it since the first run began. */
  accountedFor?: Version
}

/** All paths are absolute. */
export interface NetChanges {
  roots: Set<string>
  files: Map<string, NetChange>
  heads: Map<string, { before: string; after: string }>
  /** What each repository had stashed before its stashes changed. */
  stashes: Map<string, string[]>
  /** What confined commands and restores did in each repository, in order. */
  git: Map<string, Moves[]>
  /** What commands may have changed unseen. */
  unwatched: Set<string>
  /** The blobs of files that were moved here from a place that was not watched. */
  movedIn: Set<string | undefined>
}

export const noChanges = (): NetChanges => ({
  roots: new Set(),
  files: new Map(),
  heads: new Map(),
  stashes: new Map(),
  git: new Map(),
  unwatched: new Set(),
  movedIn: new Set(),
})

export const isUnknown = (logged: Logged): boolean => logged.type === 'changes' && logged.author === 'unknown'

export const earliest = ({ runs }: NetChange): Version => runs[0]?.before ?? null

export const latest = ({ runs }: NetChange): Version => runs.at(-1)?.after ?? null

function addRun(runs: Run[], run: Run): void {
  const last = runs.at(-1)
  if (last?.after === run.before && last.isUnknown === run.isUnknown && last.store === run.store) last.after = run.after
  else runs.push(run)
}

/** Follows each path through the whole log, from its first change on, for as long as nobody else has a hand in it. */
function account(net: NetChanges, firsts: Set<FileChange>, all: readonly Logged[]): void {
  for (const logged of all) {
    for (const file of logged.files) {
      const change = net.files.get(resolve(logged.root, file.path))
      const follows = firsts.has(file) || change?.accountedFor === file.before
      if (change) change.accountedFor = follows && !isUnknown(logged) ? file.after : undefined
    }
  }
}

/** @param all the whole log's changes, where it matters what became of these */
export function netChanges(chosen: readonly Logged[], all: readonly Logged[] = []): NetChanges {
  const net = noChanges()
  const firsts = new Set<FileChange>()
  const previous = new Map<string, FileChange>()
  for (const logged of chosen) {
    const { root, files } = logged
    const { store, heads = [], stashes = [], unwatched = [] } = logged.type === 'changes' ? logged : {}
    if (files.length > 0) net.roots.add(root)
    for (const file of files) {
      const { before, after, moved_in } = file
      const path = resolve(root, file.path)
      // A large file that an earlier command made, and that is left alone.
      if (net.unwatched.has(path) && reasonOf(before) && !isFolder(before) && !net.files.has(path)) continue
      if (moved_in || (blobOf(before) && net.movedIn.has(blobOf(before)))) net.movedIn.add(blobOf(after))
      const change = net.files.get(path) ?? { runs: [] }
      if (change.runs.length === 0) firsts.add(file)
      // Version 2 of the log has an edit twice if a command or a job was being watched meanwhile.
      const isRepeated = previous.get(path)?.before === before && previous.get(path)?.after === after
      if (!isRepeated) addRun(change.runs, { before, after, isUnknown: isUnknown(logged), store })
      previous.set(path, file)
      net.files.set(path, change)
    }
    for (const { path: name, before, after } of heads) {
      const path = resolve(root, name)
      net.heads.set(path, { before: net.heads.get(path)?.before ?? before, after })
    }
    for (const { path: name, before } of stashes) {
      const path = resolve(root, name)
      if (!net.stashes.has(path)) net.stashes.set(path, before)
    }
    for (const { path: name, ...moves } of logged.git ?? []) {
      const path = resolve(root, name)
      net.git.set(path, [...(net.git.get(path) ?? []), moves])
    }
    for (const path of unwatched.map((name) => resolve(root, name))) {
      net.unwatched.add(path)
      // Removed and installed again.
      if (reasonOf(net.files.get(path)?.runs[0]?.before ?? null) === 'ignored') net.files.delete(path)
    }
  }
  account(net, firsts, all)
  return net
}

/** As if each change had been made the other way round. */
export function opposite({ roots, files }: NetChanges): NetChanges {
  return {
    ...noChanges(),
    roots,
    files: new Map([...files].map(([path, { runs }]) => [path, { runs: runs.toReversed().map(swapped) }])),
  }
}
