import { mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { dirname, join } from 'node:path'
import { crc32 } from 'node:zlib'
import { randomId } from '../core/async.ts'
import { removeTree, statOf, textOf } from '../system/files.ts'
import { isKeeping } from '../system/keeping.ts'
import { isAlive } from '../system/lock.ts'
import { cacheDir, realPath } from '../system/paths.ts'

const UNUSED_MS = 30 * 24 * 3_600_000

function folder(...parts: string[]): string {
  const path = join(...parts)
  mkdirSync(path, { recursive: true, mode: 0o700 })
  return realPath(path)
}

/** A checkout's own folder. Those of checkouts that are gone, or have long been unused, are removed. */
function lastingFolder(root: string): string {
  // With a dash for the dot, it is one that commands of an older Rille could write, and plant links in.
  const name = `${root.replace(/\W+/g, '-').slice(-80)}.${crc32(root).toString(16)}`
  const own = folder(cacheDir(), 'sandbox', 'caches', name)
  writeFileSync(join(own, 'checkout'), root)
  for (const dir of readdirSync(dirname(own)).map((name) => join(dirname(own), name))) {
    const mark = statOf(join(dir, 'checkout'))
    const isStale = Date.now() - ((mark ?? statOf(dir))?.mtimeMs ?? 0) > UNUSED_MS
    const checkout = textOf(join(dir, 'checkout'))
    if (isStale || (checkout && !statOf(checkout))) removeTree(dir)
  }
  return own
}

/** One sandbox's own files, in the cache folder. */
export class Scratch {
  readonly dir: string
  /** Its /tmp and its /var/tmp. */
  readonly tmp: string
  readonly varTmp: string
  /** They last if the session does. Each checkout has its own, so that one project cannot poison another's. */
  readonly caches: string
  /** What is mounted over a hidden file or folder. Nobody may read either. */
  readonly blanks: { file: string; folder: string }

  /** Holds the caches. No command can write in it, so each folder there is what it seems to be. */
  private readonly store: string

  constructor(root: string) {
    const parent = folder(cacheDir(), 'sandbox', 'running', hostname())
    // What a killed Rille left behind.
    for (const name of readdirSync(parent)) if (!isAlive(Number.parseInt(name, 10))) removeTree(join(parent, name))
    this.dir = folder(parent, `${process.pid}-${randomId()}`)
    this.tmp = folder(this.dir, 'tmp')
    this.varTmp = folder(this.dir, 'var-tmp')
    this.store = isKeeping() ? lastingFolder(root) : folder(this.dir, 'store')
    this.caches = this.cacheFolder('caches')
    this.blanks = { file: join(this.dir, 'file'), folder: join(this.dir, 'folder') }
    writeFileSync(this.blanks.file, '', { mode: 0 })
    mkdirSync(this.blanks.folder, { mode: 0 })
  }

  cacheFolder(name: string): string {
    const path = join(this.store, name)
    mkdirSync(path, { recursive: true })
    return path
  }

  /** A file that holds this text. */
  fileWith(text: string): string {
    const path = join(this.dir, `copy-${text.length}-${crc32(text)}`)
    if (!statOf(path)) writeFileSync(path, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 })
    return path
  }

  remove(): void {
    removeTree(this.dir)
  }
}
