import { dirname } from 'node:path'
import { type FSWatcher, watch } from 'chokidar'
import { stampOf, statOf } from '../system/files.ts'

/** Calls back when one of a config's files differs from how it was when it was read. */
export class ConfigWatcher {
  private watcher?: FSWatcher
  private watched = ''
  private files: ReadonlyMap<string, string> = new Map()

  constructor(private readonly onChange: () => void) {}

  /** @param files each path with its stamp */
  follow(files: ReadonlyMap<string, string>): void {
    this.files = files
    const paths = [...files.keys()].sort()
    // With a file's inode, since a dotfiles manager may point the same path at another file.
    const watched = paths.map((path) => `${path} ${statOf(path)?.ino}`).join('\n')
    if (watched !== this.watched) {
      this.close()
      this.watched = watched
      // chokidar waits for a missing file only in a folder that exists, so the topmost missing folder is watched for instead.
      const reachable = (path: string): string => (statOf(dirname(path)) ? path : reachable(dirname(path)))
      const options = { ignoreInitial: true, depth: 2, awaitWriteFinish: { stabilityThreshold: 80, pollInterval: 20 } }
      const check = (): void => this.check()
      this.watcher = watch([...new Set(paths.map(reachable))], options)
        .on('all', check)
        .on('ready', check)
        .on('error', check)
    }
    this.check()
  }

  close(): void {
    void this.watcher?.close()
    this.watched = ''
  }

  private check(): void {
    if ([...this.files].some(([path, stamp]) => stampOf(statOf(path)) !== stamp)) this.onChange()
  }
}
