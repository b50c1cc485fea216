// Where a sandbox's git directory lies. It outlasts a killed Rille, so that the next one can carry out what it holds.
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { crc32 } from 'node:zlib'
import { randomId } from '../../core/async.ts'
import { attempt } from '../../system/attempt.ts'
import { listDir, removeTree, statOf } from '../../system/files.ts'
import { isRunningSince } from '../../system/lock.ts'
import { cacheDir, realPath } from '../../system/paths.ts'
import type { State } from './moves.ts'

const UNCLAIMED_MS = 30 * 24 * 3_600_000

export const gitFoldersDir = (): string => realPath(join(cacheDir(), 'sandbox', 'git'))

export class Folder {
  readonly path: string
  /** What commands write. */
  readonly copy: string
  readonly stage: string
  private readonly baseFile: string

  /** Takes over one that was left for the same git directory, if there is one. */
  constructor(gitDir: string) {
    const parent = gitFoldersDir()
    const key = `${crc32(gitDir).toString(16)}-${statOf(gitDir)?.ino}`
    this.path = join(parent, [key, process.pid, Date.now(), hostname(), randomId()].join('@'))
    this.copy = join(this.path, 'copy')
    this.stage = join(this.path, 'stage')
    this.baseFile = join(this.path, 'base.json')
    mkdirSync(parent, { recursive: true, mode: 0o700 })
    for (const name of listDir(parent)) {
      const [path, [owner, pid, since, host]] = [join(parent, name), name.split('@')]
      if (host !== hostname() || isRunningSince(Number(pid), Number(since))) continue
      const usedMs = statOf(join(path, 'base.json'))?.mtimeMs ?? 0
      if (Date.now() - usedMs > UNCLAIMED_MS) removeTree(path)
      // Another Rille may be first.
      else if (owner === key && !statOf(this.path)) attempt(() => renameSync(path, this.path))
    }
    removeTree(this.stage)
    mkdirSync(this.copy, { recursive: true })
  }

  /** What the copy held when it last agreed with the real repository. */
  loadBase(): State | undefined {
    try {
      const { refs, index, files } = JSON.parse(readFileSync(this.baseFile, 'utf8'))
      return { refs: new Map(refs), index: new Map(index), files: new Map(files) }
    } catch {
      return undefined
    }
  }

  saveBase(base: State | undefined): void {
    if (!base) return void rmSync(this.baseFile, { force: true })
    const text = JSON.stringify({ refs: [...base.refs], index: [...base.index], files: [...base.files] })
    writeFileSync(`${this.baseFile}.next`, text)
    renameSync(`${this.baseFile}.next`, this.baseFile)
  }
}
