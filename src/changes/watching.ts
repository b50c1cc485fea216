// What it takes to watch files, as one piece to load on first use.
export { beginActivity, endActivity } from './activity.ts'
export { changesBetween } from './authors.ts'
export { BlobStore } from './checkpoints/blob-store.ts'
export { compare } from './checkpoints/compare.ts'
export { TooManyFiles } from './checkpoints/scan.ts'
export { snapshotAgain, snapshotCheckout, snapshotFiles } from './checkpoints/snapshot.ts'
export { Watcher } from './checkpoints/watcher.ts'
