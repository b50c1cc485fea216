import { writeFileSync } from 'node:fs'
import { afterEach, expect, test, vi } from 'vitest'
import { beginActivity, endActivity } from '../../src/changes/activity.ts'
import { changesBetween } from '../../src/changes/authors.ts'
import { BlobStore } from '../../src/changes/checkpoints/blob-store.ts'
import { snapshotCheckout } from '../../src/changes/checkpoints/snapshot.ts'
import { keepNothing } from '../../src/system/keeping.ts'
import { onCleanUp, sandbox } from '../support/sandbox.js'
import { tick } from '../support/shared-checkout.js'

keepNothing()
afterEach(() => vi.restoreAllMocks())

/** A checkout in which a command has just written these files. */
async function afterCommand(written) {
  const box = await sandbox()
  box.write({ short: '1', long: 'one\n' })
  const [root, store] = [box.path('.'), BlobStore.forWatching()]
  await tick()
  const watch = beginActivity({ kind: 'watch' })
  onCleanUp(() => endActivity(watch))
  const before = await snapshotCheckout(store, { root })
  const command = beginActivity({ kind: 'command', session: 'own', root: before.root })
  box.write(written)
  endActivity(command)
  await tick()
  return {
    box,
    store,
    before,
    scan: () => snapshotCheckout(store, { root }, { before, latest: before }),
    async authors(after) {
      const changes = await changesBetween(before, after, 'own')
      return Object.fromEntries(changes.flatMap(({ author, files }) => files.map(({ path }) => [path, author])))
    },
  }
}

test("a save that a scan catches halfway is not the last command's", async () => {
  const { box, before, scan, authors } = await afterCommand({ short: '2' })
  box.write({ long: '' })
  const after = await scan()
  // The kernel empties a file first, and only then gives it a new time.
  after.tree.children.get('long').ctimeMs = before.tree.children.get('long').ctimeMs
  expect(await authors(after)).toEqual({ short: 'command', long: 'unknown' })
})

test("a save between a scan's look at a file and its reading of it is not the last command's", async () => {
  const { box, store, scan, authors } = await afterCommand({ short: '2', long: 'two\n' })
  const put = store.put.bind(store)
  // The shorter file is read first.
  vi.spyOn(store, 'put').mockImplementationOnce((content) => {
    writeFileSync(box.path('long'), 'mine\n')
    return put(content)
  })
  expect(await authors(await scan())).toEqual({ short: 'command', long: 'unknown' })
})
