// Loads the bundle's scripts through V8's code cache, which saves parsing them on every start.
import { mkdirSync, openSync, readFileSync, readSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Script } from 'node:vm'
import { crc32 } from 'node:zlib'
import { installationCacheDir } from '../../system/paths.ts'

declare const MAIN_CHUNK: string
/** The file that holds all the scripts, and where each one is in it. */
declare const PACK: { name: string; places: Record<string, [start: number, length: number]> }

type Factory = (module: object, exports: object, require: typeof load, dirname: string, importModule: unknown) => void

/** The main script holds all the chunks that every session needs. */
type JoinedChunks = { exportsOf(chunk: string): object }

/** Later than this, V8 may have discarded the code that only a start runs. */
const YOUNG_MS = 10_000
const CHECKSUM_BYTES = 4

const chunkDir = join(__dirname, 'chunks')
// Kept open, so that an upgrade cannot take away the code that a running Rille has yet to load.
const pack = openSync(join(chunkDir, PACK.name), 'r')
const modules = new Map<string, { exports: object }>()
const young = new Map<string, Script>()
let isCacheStale = false

// V8 checks only the source's length, so the key carries the build's hash, through the main chunk's name.
const cacheDir = join(installationCacheDir(__dirname), `${process.version}-${process.arch}`, MAIN_CHUNK)

function withChecksum(data: Buffer): Buffer {
  const checksum = Buffer.alloc(CHECKSUM_BYTES)
  checksum.writeUInt32LE(crc32(data))
  return Buffer.concat([data, checksum])
}

/** V8 does not check the data, and aborts or runs nonsense if it is damaged. */
function readCache(name: string): Buffer | undefined {
  try {
    const file = readFileSync(cacheDir + name.slice(1))
    const data = file.subarray(0, -CHECKSUM_BYTES)
    return crc32(data) === file.readUInt32LE(data.length) ? data : undefined
  } catch {
    return undefined
  }
}

/** A script that was new to the cache means new paths through the others too, so all are written. */
function writeCache(): void {
  try {
    for (const [name, script] of isCacheStale ? young : []) {
      const path = join(cacheDir, name)
      mkdirSync(cacheDir, { recursive: true })
      writeFileSync(`${path}.${process.pid}`, withChecksum(script.createCachedData()))
      renameSync(`${path}.${process.pid}`, path)
    }
  } catch {
    // Without a cache, starts are only slower.
  }
  young.clear()
  isCacheStale = false
}

function runScript(name: string): Factory {
  const [start = 0, length = 0] = PACK.places[name] ?? []
  const source = Buffer.allocUnsafe(length)
  if (readSync(pack, source, 0, length, start) < length) throw new Error(`${chunkDir} is damaged. Install Rille again.`)
  const cachedData = readCache(name)
  const script = new Script(String(source), { filename: chunkDir + name.slice(1), cachedData })
  isCacheStale ||= !cachedData || Boolean(script.cachedDataRejected)
  young.set(name, script)
  return script.runInThisContext()
}

function load(name: string): unknown {
  if (!name.startsWith('./')) return require(name)
  const known = modules.get(name)
  if (known) return known.exports
  if (!PACK.places[name]) return (load(MAIN_CHUNK) as JoinedChunks).exportsOf(name)
  const module = { exports: {} }
  modules.set(name, module)
  try {
    runScript(name)(module, module.exports, load, chunkDir, (specifier: string) => import(specifier))
  } catch (error) {
    // The next use must fail again, and not find half a module.
    modules.delete(name)
    throw error
  }
  return module.exports
}

// Written late, so that it holds the functions this run compiled.
process.on('exit', writeCache)
setTimeout(writeCache, YOUNG_MS).unref()
load(MAIN_CHUNK)
