import { join, relative } from 'node:path'
import { textOf } from '../system/files.ts'
import { isInside } from '../system/paths.ts'
import type { Mount } from './mounts.ts'

/** Empty once the process has gone. */
export const mountTable = (pid: number | 'self'): string => textOf(`/proc/${pid}/mountinfo`) ?? ''

/** By mount point, the device and the path on it of the mount that is on top. */
function originsIn(table: string): Map<string, { device: string; path: string }> {
  const plain = (field = ''): string =>
    field.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)))
  const rows = table.split('\n').map((line) => line.split(' '))
  return new Map(rows.map(([, , device = '', path, point]) => [plain(point), { device, path: plain(path) }]))
}

export const mountPoints = (table: string): Set<string> => new Set(originsIn(table).keys())

/**
 * A job can swap a folder for a link while bubblewrap works, and so have something else mounted, or somewhere else.
 * Throws unless each mount in a writable folder is in its place, and shows what lies there outside.
 */
export function checkMounts(table: string, mounts: Mount[], writable: string[]): void {
  const [inside, outside] = [originsIn(table), originsIn(mountTable('self'))]
  for (const mount of new Map(mounts.map((each) => [each.target, each])).values()) {
    const { target } = mount
    const top = writable.find((dir) => dir !== target && isInside(dir, target))
    if (!top || mount.kind === 'symlink') continue
    const [found, base] = [inside.get(target), inside.get(top)]
    const isOwn = mount.kind !== 'empty' && mount.source === target
    const fits = found?.device === base?.device && found?.path === join(base?.path ?? '', relative(top, target))
    const isOtherDisk = (): boolean =>
      [...outside].some(
        ([point, { device }]) =>
          point !== top && isInside(top, point) && isInside(point, target) && device === found?.device,
      )
    if (!found || (isOwn && !fits && !isOtherDisk()))
      throw new Error(`${target} changed while the sandbox was starting`)
  }
}
