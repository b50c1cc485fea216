import { watch } from 'node:fs'
import { onCleanUp } from './sandbox.js'

/** The ids of the processes that try for the lock of a sign-in from now on. Each try makes a file named after its id. */
export function lockSeekers(box) {
  const pids = new Set()
  const watcher = watch(box.path('~/.local/share/rille/sign-ins'), (_, name) => {
    const [, pid] = /\.lock\.(\d+)$/.exec(name) ?? []
    if (pid) pids.add(Number(pid))
  })
  onCleanUp(() => watcher.close())
  return pids
}
