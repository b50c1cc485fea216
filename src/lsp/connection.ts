// The Language Server Protocol, as far as diagnostics need it.
import { EventEmitter, once } from 'node:events'
import { basename, extname } from 'node:path'
import { PassThrough, type Writable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { createMessageConnection, type MessageConnection, ResponseError } from 'vscode-jsonrpc/node'
import { abortable } from '../core/async.ts'
import { oneLine } from '../core/text.ts'
import type { LanguageServer } from '../settings/settings.ts'
import { closeStreams, type Group, signalGroup, whenClosed } from '../system/process.ts'

export interface Diagnostic {
  range: { start: { line: number; character: number } }
  message: string
  severity?: number
  code?: string | number
}

interface PullAnswer {
  kind: 'full' | 'unchanged'
  items?: Diagnostic[]
}

interface Document {
  text: string
  version: number
  /** What the server last pushed, and for which version. */
  pushed?: { version: number; diagnostics: Diagnostic[] }
}

export const FILE_EVENT = { created: 1, changed: 2, deleted: 3 }

const STDERR_CHARS = 300
const GRACE_MS = 500
/** A server may push its findings in several goes, syntax first. */
const SETTLE_MS = 100
const RETRY_MS = 20
/** RequestCancelled, ContentModified and ServerCancelled. */
const ASK_AGAIN = [-32800, -32801, -32802]

/** Where the protocol's name for a language is not its extension. */
const LANGUAGES = Object.entries({
  typescript: ['ts', 'mts', 'cts'],
  typescriptreact: ['tsx'],
  javascript: ['js', 'mjs', 'cjs'],
  javascriptreact: ['jsx'],
  python: ['py', 'pyi'],
  rust: ['rs'],
  ruby: ['rb'],
  csharp: ['cs'],
  c: ['h'],
  cpp: ['cc', 'cxx', 'hpp'],
  shellscript: ['sh', 'bash'],
})

function languageOf(path: string): string {
  const extension = extname(path).slice(1)
  return LANGUAGES.find(([, extensions]) => extensions.includes(extension))?.[0] ?? extension
}

const uriOf = (path: string): string => pathToFileURL(path).href

const CAPABILITIES = {
  textDocument: { publishDiagnostics: { versionSupport: true }, diagnostic: { dynamicRegistration: true } },
  workspace: { configuration: true, workspaceFolders: true, didChangeWatchedFiles: { dynamicRegistration: true } },
  experimental: { serverStatusNotification: true },
}

export class Connection {
  /** The files that the server has from Rille and not from the disk. */
  readonly documents = new Map<string, Document>()
  private readonly rpc: MessageConnection
  private readonly news = new EventEmitter().setMaxListeners(0)
  private readonly exited: Promise<unknown>
  private version = 0
  private answersPulls = false
  private isLoading?: boolean

  constructor(
    private readonly group: Group,
    private readonly config: LanguageServer,
    private readonly root: string,
    onFailure: (problem: string) => void,
  ) {
    const { child } = group
    let stderr = ''
    group.stderr.on('data', (chunk) => {
      stderr = (stderr + chunk).slice(-STDERR_CHARS)
    })
    this.exited = once(child, 'exit')
      .catch(() => {})
      .then(() => signalGroup(child, 'SIGKILL'))
    void whenClosed(group).then(() => onFailure(`has ended${stderr.trim() && ` (${oneLine(stderr, STDERR_CHARS)})`}`))

    // A write to a server that has ended is dropped, so that the end is reported with its last words.
    const input = group.stdin?.on('error', () => {}) as Writable
    const sink = new PassThrough()
    sink.pipe(input)
    this.rpc = createMessageConnection(group.stdout, sink)
    this.rpc.onError(([error]) => onFailure(`does not speak the protocol (${oneLine(error.message)})`))
    this.rpc.onRequest((method, params) => this.answer(method, params))
    this.rpc.onNotification('textDocument/publishDiagnostics', ({ uri, version, diagnostics }) => {
      const document = this.documents.get(fileURLToPath(uri))
      if (!document || (version ?? document.version) < (document.pushed?.version ?? 0)) return
      document.pushed = { version: version ?? document.version, diagnostics }
      this.news.emit('news')
    })
    this.rpc.onNotification('experimental/serverStatus', ({ quiescent, health, message }) => {
      if (quiescent && health === 'error') onFailure(`could not load the project (${oneLine(message ?? '', 200)})`)
      this.isLoading = !quiescent
      this.news.emit('news')
    })
    this.rpc.listen()
  }

  /** @param isConfined it cannot see Rille's process then, and would take that for having ended */
  async initialize(isConfined: boolean): Promise<void> {
    const { capabilities, serverInfo } = await this.rpc.sendRequest<{
      capabilities: { diagnosticProvider?: unknown }
      serverInfo?: { name: string }
    }>('initialize', {
      processId: isConfined ? null : process.pid,
      clientInfo: { name: 'rille', version: RILLE_VERSION },
      rootUri: uriOf(this.root),
      workspaceFolders: this.folders(),
      capabilities: CAPABILITIES,
      initializationOptions: this.config.init_options,
    })
    this.answersPulls ||= Boolean(capabilities.diagnosticProvider)
    // It calls every file clean until it has loaded the project, and may be asked before its first status.
    this.isLoading ??= serverInfo?.name === 'rust-analyzer'
    this.notify('initialized', {})
  }

  /** Gives the server a file's text, or without one leaves the file to the disk. Says whether that was news. */
  setText(path: string, text: string | undefined): boolean {
    const old = this.documents.get(path)
    if (old?.text === text) return false
    const textDocument = { uri: uriOf(path), version: ++this.version }
    this.documents.delete(path)
    if (text === undefined) {
      this.notify('textDocument/didClose', { textDocument: { uri: textDocument.uri } })
      return true
    }
    this.documents.set(path, { ...old, text, version: textDocument.version })
    if (old) this.notify('textDocument/didChange', { textDocument, contentChanges: [{ text }] })
    else this.notify('textDocument/didOpen', { textDocument: { ...textDocument, languageId: languageOf(path), text } })
    return true
  }

  noteFileEvents(events: Map<string, number>): void {
    const changes = [...events].map(([path, type]) => ({ uri: uriOf(path), type }))
    if (changes.length > 0) this.notify('workspace/didChangeWatchedFiles', { changes })
  }

  /** What the server finds in a document's present text. Nothing, if it only pushes and has not by `patience`. */
  async diagnostics(path: string, patience: AbortSignal): Promise<Diagnostic[] | undefined> {
    for (;;) {
      while (this.isLoading) await once(this.news, 'news')
      // Asked anew each time, since a server may offer pulls only a while after its start.
      if (this.answersPulls) return this.pull(path)
      const document = this.documents.get(path)
      if (document?.pushed && document.pushed.version === document.version) return document.pushed.diagnostics
      if (patience.aborted) return undefined
      await this.hears(patience)
      while (!patience.aborted && (await this.hears(AbortSignal.timeout(SETTLE_MS))));
    }
  }

  async close(): Promise<void> {
    this.rpc.dispose()
    this.group.stdin?.end()
    signalGroup(this.group.child, 'SIGTERM')
    await abortable(this.exited, AbortSignal.timeout(GRACE_MS)).catch(() => {})
    signalGroup(this.group.child, 'SIGKILL')
    closeStreams(this.group)
  }

  private hears(signal: AbortSignal): Promise<boolean> {
    return once(this.news, 'news', { signal }).then(
      () => true,
      () => false,
    )
  }

  private async pull(path: string): Promise<Diagnostic[] | undefined> {
    for (;;) {
      try {
        const params = { textDocument: { uri: uriOf(path) } }
        const answer = await this.rpc.sendRequest<PullAnswer | null>('textDocument/diagnostic', params)
        // lua-language-server pushes what has changed, if anything has, and then answers so.
        return answer?.kind === 'unchanged' ? (this.documents.get(path)?.pushed?.diagnostics ?? []) : answer?.items
      } catch (error) {
        if (!(error instanceof ResponseError)) throw error
        // A server that refuses one file still serves the others.
        if (!ASK_AGAIN.includes(error.code)) return undefined
        await sleep(RETRY_MS)
      }
    }
  }

  private answer(method: string, params: unknown): unknown {
    const { items = [], registrations = [] } = (params ?? {}) as {
      items?: { section?: string }[]
      registrations?: { method: string }[]
    }
    if (method === 'workspace/workspaceFolders') return this.folders()
    if (method === 'workspace/applyEdit') return { applied: false }
    if (method === 'workspace/configuration') return items.map(({ section }) => this.setting(section))
    if (registrations.some(({ method }) => method === 'textDocument/diagnostic')) {
      this.answersPulls = true
      this.news.emit('news')
    }
    return null
  }

  private setting(section = ''): unknown {
    const keys = section.split('.').filter(Boolean)
    return keys.reduce<unknown>((table, key) => Object(table)[key], this.config.settings) ?? null
  }

  private folders(): { uri: string; name: string }[] {
    return [{ uri: uriOf(this.root), name: basename(this.root) }]
  }

  private notify(method: string, params: object): void {
    // A failed write reaches `onError`.
    this.rpc.sendNotification(method, params).catch(() => {})
  }
}
