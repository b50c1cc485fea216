import * as fs from 'node:fs'
import { dirname, join } from 'node:path'
import fc from 'fast-check'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { BlobStore } from '../../src/changes/checkpoints/blob-store.ts'
import { snapshotCheckout } from '../../src/changes/checkpoints/snapshot.ts'
import { Watcher } from '../../src/changes/checkpoints/watcher.ts'
import { attempt } from '../../src/system/attempt.ts'
import { keepNothing } from '../../src/system/keeping.ts'
import { onCleanUp, sandbox } from '../support/sandbox.js'

keepNothing()
afterEach(() => vi.restoreAllMocks())

const flat = ({ version, children }, path = '.') => [
  `${path} ${version}`,
  ...[...(children ?? [])].flatMap(([name, child]) => flat(child, `${path}/${name}`)),
]
const contentsOf = ({ tree, heads, unwatched, paths }) => ({
  tree: flat(tree).sort(),
  heads: heads.map(String).sort(),
  unwatched: unwatched.toSorted(),
  paths,
})

/** `quick` and `full` each give what the folder holds now. */
function watched(root, watcher = new Watcher()) {
  // A scan reads again whatever changed just before it, which would hide a watcher that reports nothing.
  vi.spyOn(Date, 'now').mockReturnValue(Date.parse('2100'))
  onCleanUp(() => watcher.close())
  const take = (options) => snapshotCheckout(BlobStore.forWatching(), { root }, options)
  let latest
  return {
    watcher,
    full: async () => contentsOf(await take()),
    async quick(isQuick = true) {
      latest = await take({ latest, watcher, isQuick })
      return contentsOf(latest)
    },
  }
}

/** The kernel's clock moves in ticks, and with the date as it is set above, two changes in one tick would look alike. */
function awaitTick(probe) {
  const touch = () => {
    fs.writeFileSync(probe, 'x')
    return fs.statSync(probe).ctimeMs
  }
  for (const first = touch(); touch() === first; );
}

const put = (path, text) => {
  fs.mkdirSync(dirname(path), { recursive: true })
  fs.writeFileSync(path, text)
}
const remove = (path) => fs.rmSync(path, { recursive: true, force: true })

const OPERATIONS = {
  write: (path, _, n) => put(join(path, 'f'), `${n}`),
  append: (path) => fs.appendFileSync(join(path, 'f'), 'more'),
  chmod: (path, _, n) => fs.chmodSync(join(path, n % 2 ? 'f' : '.'), n % 4 < 2 ? 0o700 : 0o755),
  remove,
  move: (path, other) => fs.renameSync(path, other),
  moveFile: (path, other) => fs.renameSync(join(path, 'f'), join(other, 'f')),
  swap(path, other) {
    fs.renameSync(path, `${other}-aside`)
    fs.renameSync(other, path)
    fs.renameSync(`${other}-aside`, other)
  },
  remake(path, _, n) {
    remove(path)
    put(join(path, 'a', 'f'), `${n}`)
  },
  link(path) {
    remove(path)
    fs.symlinkSync('nowhere', path)
  },
  ignore: (path, _, n) => put(join(path, '.gitignore'), ['a\n', 'b/\n', '', '*\n!b\n'][n % 4]),
  repository: (path) => fs.mkdirSync(join(path, '.git')),
}

describe.runIf(process.platform === 'linux')('a scan that a watcher spares', () => {
  test('finds what a full scan finds, whatever was done and however few watches there are', async () => {
    const box = await sandbox()
    const folder = fc.array(fc.constantFrom('a', 'b'), { minLength: 1, maxLength: 3 }).map((names) => names.join('/'))
    const operation = fc.tuple(fc.constantFrom(...Object.keys(OPERATIONS)), folder, folder, fc.nat(99))
    const step = fc.tuple(fc.array(operation, { minLength: 1, maxLength: 3 }), fc.constantFrom(true, true, true, false))
    const steps = fc.array(step, { minLength: 6, maxLength: 12 })
    const property = fc.asyncProperty(steps, fc.constantFrom(1000, 1000, 6), async (all, maxWatches) => {
      const root = fs.mkdtempSync(box.path('~/tree-'))
      for (const path of ['a/a/a', 'a/a/b', 'a/b/a', 'b/a/b', 'b/b/b']) put(join(root, path, 'f'), path)
      const { quick, full, watcher } = watched(root, new Watcher(maxWatches))
      try {
        await quick()
        for (const [operations, isQuick] of all) {
          awaitTick(box.path('~/tick'))
          for (const [name, path, other, n] of operations)
            attempt(() => OPERATIONS[name](join(root, path), join(root, other), n))
          expect(await quick(isQuick)).toEqual(await full())
        }
      } finally {
        watcher.close()
      }
    })
    await fc.assert(property, { seed: 5, numRuns: 40 })
  })

  async function twoFolders() {
    const box = await sandbox()
    box.write({ 'a/deep/f': 'old', 'b/1': '', 'b/2': '' })
    return { box, ...watched(box.cwd) }
  }

  test('skips the folders in which nothing was reported, until the next full scan', async () => {
    const { box, quick, full } = await twoFolders()
    const before = await quick()
    fs.linkSync(box.path('a/deep/f'), box.path('~/link'))
    box.write({ '~/link': 'unreported' })
    expect(await quick()).toEqual(before)
    expect(await quick(false)).toEqual(await full())
    // Now it is known to have another name.
    box.write({ '~/link': 'found at once' })
    expect(await quick()).toEqual(await full())
  })

  test('sees a write to a file that is held open', async () => {
    const { box, quick, full } = await twoFolders()
    const fd = fs.openSync(box.path('a/deep/f'), 'a')
    await quick()
    fs.writeSync(fd, 'more')
    expect(await quick()).toEqual(await full())
    fs.closeSync(fd)
  })

  test('follows a change of the ignore rules into folders that have not changed', async () => {
    const { box, quick, full } = await twoFolders()
    for (let n = 0; n < 1001; n++) box.write({ [`a/deep/out/${n}`]: '' })
    await quick()
    box.write({ '.gitignore': 'out' })
    expect((await quick()).unwatched).toEqual(['a/deep/out'])
    expect(await quick()).toEqual(await full())
  })

  test("sees a change whose event was lost because the kernel's queue was full", async () => {
    const { box, quick, full } = await twoFolders()
    await quick()
    const fds = ['b/1', 'b/2'].map((name) => fs.openSync(box.path(name), 'w'))
    const queued = Number(fs.readFileSync('/proc/sys/fs/inotify/max_queued_events'))
    // In turns, since the kernel merges an event with the same one before it.
    for (let n = 0; n <= queued; n++) fs.writeSync(fds[n % 2], 'x', 0)
    for (const fd of fds) fs.closeSync(fd)
    box.write({ 'a/deep/f': 'changed' })
    expect(await quick()).toEqual(await full())
  })
})
