import { isDeepStrictEqual } from 'node:util'
import type { LanguageServer, Settings } from '../settings/settings.ts'
import { isInside } from '../system/paths.ts'
import type { Confining, Server } from './server.ts'

/** A session's language servers. Each starts with the first change to one of its files, once for each project. */
export class LanguageServers {
  private running: Server[] = []
  private readonly endings: Promise<void>[] = []
  private isClosed = false

  /** Nothing once the session has ended, since nobody would end that server. */
  async serverFor(
    config: LanguageServer,
    root: string,
    settings: Settings,
    confining: Confining | undefined,
    project = root,
  ): Promise<Server | undefined> {
    const { Server } = await import('./server.ts')
    if (this.isClosed) return undefined
    const old = this.running.find((server) => server.project === project && isDeepStrictEqual(server.config, config))
    if (old?.fits(confining)) return old
    const server = new Server(config, root, settings, project, confining)
    this.keepOnly([...this.running.filter((other) => other !== old), server])
    return server
  }

  /** Such a one would go on reading, and perhaps running, what confined commands write. */
  endUnconfined(): void {
    this.keepOnly(this.running.filter(({ isConfined }) => isConfined))
  }

  /** Ends the servers that a new config changed or dropped, and gives those that failed another chance. */
  follow(wanted: Settings['languageServers']): void {
    const isKept = ({ config, problem }: Server): boolean =>
      !problem && isDeepStrictEqual(config, wanted.get(config.name))
    this.keepOnly(this.running.filter(isKept))
  }

  /** Ends the servers of a worktree that is done with. */
  endServersIn(root: string): void {
    this.keepOnly(this.running.filter(({ project }) => !isInside(root, project)))
  }

  private keepOnly(kept: Server[]): void {
    for (const server of this.running) if (!kept.includes(server)) this.endings.push(server.close())
    this.running = kept
  }

  async close(): Promise<void> {
    this.isClosed = true
    this.follow(new Map())
    await Promise.all(this.endings)
  }
}
