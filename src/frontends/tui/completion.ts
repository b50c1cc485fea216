import { setImmediate } from 'node:timers/promises'
import { inert } from '../../core/text.ts'
import type { Suggestion } from '../../core/types.ts'
import {
  argumentsLike,
  askSource,
  commandsLike,
  listPaths,
  narrowed,
  pathsLike,
  type Target,
  targetAt,
} from '../../session/input/completion.ts'
import { resourceMentions } from '../../session/mcp/offered.ts'
import type { Session } from '../../session/session.ts'
import { statOf } from '../../system/files.ts'
import { resolvePath } from '../../system/paths.ts'
import type { Editor } from './editor.ts'
import { List } from './list.ts'

/** The list above the editor. */
export class Completion {
  list?: List
  /** The user has moved in the list, so Enter means its choice. */
  hasMoved = false
  private target?: Target
  private files?: Promise<string[]>
  private version = 0
  /** What a source last gave, and the way to stop the call that is under way. */
  private offered: Suggestion[] = []
  private asking?: AbortController

  constructor(
    private readonly session: Session,
    private readonly editor: Editor,
    private readonly redraw: () => void,
  ) {}

  close(): void {
    this.version++
    this.asking?.abort()
    this.list = undefined
    this.target = undefined
    this.files = undefined
  }

  /** After the draft or the cursor has changed. */
  update(): void {
    const { session, editor } = this
    const target = targetAt(session, editor.text.slice(0, editor.cursor))
    if (!target) return this.close()
    const version = ++this.version
    this.asking?.abort()
    const show = (items: Suggestion[]): void => {
      if (version !== this.version) return
      this.list = items.length > 0 ? new List(items) : undefined
      this.hasMoved = false
      this.redraw()
    }
    const isNew = this.target?.kind !== target.kind || this.target.start !== target.start
    this.target = target
    if (isNew && (target.kind === 'command' || target.kind === 'path')) this.awaitServers(target.kind)
    if (target.kind === 'command') {
      show(commandsLike(session, target.query))
      // A template or skill may have been saved since the last turn.
      if (isNew) this.updateAfter(session.workspace.discover(session.queue.scope), 'command')
    } else if (target.kind === 'source') {
      if (isNew) this.offered = []
      const matches = (): Suggestion[] => narrowed(this.offered, target.query)
      // The last answer is narrowed while the next is awaited.
      show(matches())
      void this.askSource(target).then((items) => {
        if (!items || version !== this.version) return
        this.offered = items
        if (!this.hasMoved) show(matches())
      })
    } else {
      if (isNew) this.list = undefined
      const finding =
        target.kind === 'path'
          ? pathsLike(session, target.query, () => this.listed())
          : argumentsLike(session, editor.text, target.query)
      void finding.then(show, () => show([]))
    }
  }

  accept(): void {
    const { target, editor } = this
    const chosen = this.list?.chosen
    if (!target || !chosen) return
    editor.replace(target.start, editor.cursor, inert(chosen.value))
    if (target.kind === 'source') this.close()
    else this.update()
  }

  /** Deals with Enter. True when the draft should now be sent. */
  enter(): boolean {
    const { target, editor, list, hasMoved } = this
    const chosen = list?.chosen
    if (!target || !chosen) return true
    const typed = editor.text.slice(target.start, editor.cursor)
    const isWhole =
      target.kind === 'path'
        ? statOf(resolvePath(this.session.options.cwd, target.query))?.isFile() ||
          resourceMentions(this.session.mcp).some(({ mention }) => mention === target.query)
        : list.items.some(({ value }) => value.trim() === typed)
    if (!hasMoved && (isWhole || target.kind === 'argument' || target.kind === 'source')) return true
    this.accept()
    if (target.kind === 'source') return false
    // A loose match is only filled in, so a slip of the finger runs nothing.
    return target.kind !== 'path' && (hasMoved || chosen.value.startsWith(typed)) && !/^\/\S+ [^[]/.test(chosen.label)
  }

  private updateAfter(work: Promise<unknown>, kind: Target['kind']): void {
    work.then(
      () => this.target?.kind === kind && !this.hasMoved && this.update(),
      () => {},
    )
  }

  /** What each MCP server offers joins the list when it comes, so a slow one holds nothing up. */
  private awaitServers(kind: 'command' | 'path'): void {
    for (const server of this.session.mcp.all)
      this.updateAfter(
        server.started.then(() => server.offers?.[kind === 'path' ? 'resources' : 'prompts'].load()),
        kind,
      )
  }

  private async askSource(target: Target): Promise<Suggestion[] | undefined> {
    this.asking = new AbortController()
    const { signal: stale } = this.asking
    // The key is drawn first, and of keys that came together only the last is asked about.
    await setImmediate()
    return askSource(this.session, target, stale)
  }

  private listed(): Promise<string[]> {
    this.files ??= listPaths(this.session)
    return this.files
  }
}
