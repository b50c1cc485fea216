// While confined commands run, a file says what was there before them. After a crash, the next start inspects for them.
import { lstatSync, mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { randomId } from '../core/async.ts'
import { listDir, statOf } from '../system/files.ts'
import { isRunningSince } from '../system/lock.ts'
import { shortPath, uninspectedDir } from '../system/paths.ts'
import { isObeyed, isWithin } from './confinement.ts'
import { describeSetAside, type Obeyed, obeyedAmong, plantedIn, setAside } from './quarantine.ts'
import { TreeScan } from './tree-scan.ts'

/** The file's time tells to within this when its Rille ended, and so which paths are too new to be a command's. */
const RENEW_MS = 1000

interface Noted {
  workspace: string[]
  /** The folders in it that no command could write. */
  closed: string[]
  accepted: [string, string][]
}

export class InspectionNote {
  private readonly path = join(uninspectedDir(), `${process.pid}@${hostname()}@${randomId()}`)
  private noted?: Omit<Noted, 'accepted'>
  private renewal?: NodeJS.Timeout

  write(workspace: string[], closed: string[], accepted: Obeyed): void {
    this.noted = { workspace, closed }
    mkdirSync(uninspectedDir(), { recursive: true, mode: 0o700 })
    writeFileSync(this.path, JSON.stringify({ workspace, closed, accepted: [...accepted] } satisfies Noted))
    this.renewal ??= setInterval(
      () => statOf(this.path) && utimesSync(this.path, new Date(), new Date()),
      RENEW_MS,
    ).unref()
  }

  /** Nothing once it has been removed. */
  update(accepted: Obeyed): void {
    if (this.noted) this.write(this.noted.workspace, this.noted.closed, accepted)
  }

  remove(): void {
    this.noted = undefined
    clearInterval(this.renewal)
    this.renewal = undefined
    rmSync(this.path, { force: true })
  }
}

async function inspect({ workspace, closed, accepted }: Noted, endedMs: number): Promise<string[]> {
  const found = workspace.flatMap((top) => new TreeScan(top, (path) => isObeyed(workspace, path)).find())
  const now = obeyedAmong(found, (dir) => isWithin(workspace, dir) && !isWithin(closed, dir))
  const before = new Map(accepted)
  const isOldEnough = (path: string): boolean => {
    const { birthtimeMs, ctimeMs } = lstatSync(path)
    return (before.has(path) || !birthtimeMs ? ctimeMs : birthtimeMs) < endedMs + 3 * RENEW_MS
  }
  const planted = (await plantedIn(now, before)).filter(isOldEnough)
  return planted.map((path) => describeSetAside(shortPath(path), shortPath(setAside(path))))
}

/** Sets aside what the commands of any killed Rille have planted. Gives what to tell the user. */
export async function inspectAfterCrash(): Promise<string[]> {
  const said: string[] = []
  for (const name of listDir(uninspectedDir())) {
    const [path, [pid, host]] = [join(uninspectedDir(), name), name.split('@')]
    const endedMs = statOf(path)?.mtimeMs
    if (!endedMs || host !== hostname() || isRunningSince(Number(pid), endedMs)) continue
    try {
      said.push(...(await inspect(JSON.parse(readFileSync(path, 'utf8')), endedMs)))
    } catch {
      // It was killed as it wrote this, and so before the command began, or another Rille has seen to it.
    }
    rmSync(path, { force: true })
  }
  return said
}
