// Shows a server the files as they were, then as they are, and compares what it finds.
import type { LanguageServer } from '../settings/settings.ts'
import { realPath } from '../system/paths.ts'
import { type Connection, type Diagnostic, FILE_EVENT } from './connection.ts'
import { stampsOf, textOf } from './files.ts'
import { type Findings, introduced } from './introduced.ts'

/** A text is absent where there is no file. */
export interface Change {
  path: string
  before?: string
  after?: string
}

export interface Checked {
  path: string
  errors: Diagnostic[]
  /** The server said nothing of the earlier text, so the errors may be old. */
  mayBeOld: boolean
}

/** So many of the files that were changed last stay open, and are checked with each change. */
const MAX_OPEN = 8

export class Checker {
  private stamps?: Map<string, string>
  /** What the last check found, which is where the next starts from unless something has changed between. */
  private last = new Map<string, Findings>()

  constructor(
    private readonly connection: Connection,
    private readonly config: LanguageServer,
    private readonly root: string,
  ) {}

  /** Leaves out the files that the server said nothing of. `patienceMs` bounds the wait for pushes. */
  async check(changes: Change[], patienceMs: number): Promise<Checked[]> {
    const { connection } = this
    const [halfway, patience] = [AbortSignal.timeout(patienceMs >> 1), AbortSignal.timeout(patienceMs)]
    const paths = changes.map(({ path }) => path)
    const others = [...connection.documents.keys()].filter((path) => !paths.includes(path))

    const events = await this.fileEvents()
    for (const path of paths) events.delete(path)
    connection.noteFileEvents(events)
    const news = [
      // One that has become a link may lead to a file that the server must not see.
      ...others.map((path, index) =>
        connection.setText(
          path,
          index < others.length - MAX_OPEN || realPath(path) !== path ? undefined : textOf(path),
        ),
      ),
      ...changes.map(({ path, before }) => connection.setText(path, before)),
    ]
    if (events.size > 0 || news.includes(true) || paths.some((path) => !this.last.has(path)))
      this.last = await this.findings(paths, halfway)
    const old = this.last

    const typeOf = ({ before, after }: Change): number =>
      FILE_EVENT[after === undefined ? 'deleted' : before === undefined ? 'created' : 'changed']
    for (const { path, after } of changes) connection.setText(path, after)
    connection.noteFileEvents(new Map(changes.map((change) => [change.path, typeOf(change)])))
    this.last = await this.findings(paths, patience)

    return [...this.last].flatMap(([path, now]) => {
      const change = changes.find((each) => each.path === path)
      const then = old.get(path)
      if (!then && !change) return []
      const errors = introduced(then ?? { text: '', diagnostics: [] }, now)
      return { path, errors, mayBeOld: !then && change?.before !== undefined }
    })
  }

  /** A server that pushes need not repeat itself for a file that did not change, so only `awaited` are waited for. */
  private async findings(awaited: string[], patience: AbortSignal): Promise<Map<string, Findings>> {
    const found = new Map<string, Findings>()
    const { documents } = this.connection
    for (const path of new Set([...awaited, ...documents.keys()])) {
      const text = documents.get(path)?.text
      if (text === undefined) continue
      const diagnostics = await this.connection.diagnostics(
        path,
        awaited.includes(path) ? patience : AbortSignal.abort(),
      )
      if (diagnostics) found.set(path, { text, diagnostics })
    }
    return found
  }

  /** Servers leave it to their client to tell them what commands and people have done to the files. */
  private async fileEvents(): Promise<Map<string, number>> {
    const now = await stampsOf(this.config, this.root)
    const then = this.stamps ?? now
    this.stamps = now
    const events = new Map<string, number>()
    for (const path of then.keys()) if (!now.has(path)) events.set(path, FILE_EVENT.deleted)
    for (const [path, stamp] of now)
      if (then.get(path) !== stamp) events.set(path, FILE_EVENT[then.has(path) ? 'changed' : 'created'])
    return events
  }
}
