import { setImmediate } from 'node:timers/promises'
import type { Suggestion } from '../../core/types.ts'
import { statOf } from '../../system/files.ts'
import { resolvePath } from '../../system/paths.ts'
import { resourceMentions } from '../mcp/offered.ts'
import type { Parts } from '../parts.ts'
import {
  argumentsLike,
  askSource,
  commandsLike,
  listPaths,
  narrowed,
  pathsLike,
  type Target,
  targetAt,
} from './completion.ts'

interface Listener {
  /** @param isLate a list for the same draft has been shown already */
  show(items: Suggestion[], isLate?: boolean): void
  /** More is known now, so the same draft would give a better list. */
  onNews(): void
}

/** Completes a draft as it is typed, keeping what is slow to find from one key to the next. */
export class Completer {
  target?: Target
  private files?: Promise<string[]>
  /** What a source last gave. */
  private offered: Suggestion[] = []
  private asking?: AbortController

  constructor(private readonly parts: Parts) {}

  /** Whether the path that is being completed names a file or a resource as it stands. */
  get isWholePath(): boolean {
    const { options, mcp } = this.parts
    const path = this.target?.query ?? ''
    return (
      statOf(resolvePath(options.cwd, path))?.isFile() || resourceMentions(mcp).some(({ mention }) => mention === path)
    )
  }

  close(): void {
    this.asking?.abort()
    this.target = undefined
    this.files = undefined
  }

  update(draft: string, cursor: number, listener: Listener): void {
    const { parts } = this
    const target = targetAt(parts, draft.slice(0, cursor))
    if (!target) {
      this.close()
      return listener.show([])
    }
    this.asking?.abort()
    this.asking = new AbortController()
    const { signal: stale } = this.asking
    const show: Listener['show'] = (...args) => void (stale.aborted || listener.show(...args))
    const { kind, start, query } = target
    const isNew = this.target?.kind !== kind || this.target.start !== start
    this.target = target
    if (isNew) this.awaitNews(kind, listener)
    if (kind === 'command') return show(commandsLike(parts, query))
    if (kind === 'source') {
      if (isNew) this.offered = []
      // The last answer is narrowed while the next is awaited.
      show(narrowed(this.offered, query))
      return void this.askSource(target, stale, show)
    }
    if (isNew) show([])
    const finding = kind === 'path' ? pathsLike(parts, query, () => this.listed()) : argumentsLike(parts, draft, query)
    void finding.then(show, () => show([]))
  }

  /** What each MCP server offers joins the list when it comes, and so does a template that was saved since the last turn. */
  private awaitNews(kind: Target['kind'], { onNews }: Listener): void {
    const { mcp, workspace, queue } = this.parts
    if (kind !== 'command' && kind !== 'path') return
    const offers = kind === 'path' ? 'resources' : 'prompts'
    const news: Promise<unknown>[] = mcp.all.map((server) => server.started.then(() => server.offers?.[offers].load()))
    if (kind === 'command') news.push(workspace.discover(queue.scope))
    for (const each of news) each.then(() => this.target?.kind === kind && onNews()).catch(() => {})
  }

  private async askSource(target: Target, stale: AbortSignal, show: Listener['show']): Promise<void> {
    // The key is drawn first, and of keys that came together only the last is asked about.
    await setImmediate()
    const items = await askSource(this.parts, target, stale)
    if (!items || stale.aborted) return
    this.offered = items
    show(narrowed(items, target.query), true)
  }

  private listed(): Promise<string[]> {
    this.files ??= listPaths(this.parts)
    return this.files
  }
}
