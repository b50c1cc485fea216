import type { SessionOptions } from '../../config/options.ts'
import type { Stopped } from '../../core/errors.ts'
import type { Mode, Queued, SessionEvent, Summary } from '../../core/types.ts'
import { branchAt } from '../../project/checkout.ts'
import { ChatSession } from '../../session/chat-session.ts'
import type { Session } from '../../session/session.ts'
import { modeLockOf } from '../../store/mode-lock.ts'
import { type Presence, presences } from '../../store/presence.ts'
import { allSessions, lookUpSession, newestFirst, peek } from '../../store/session-index.ts'
import type { SessionState } from '../../store/session-state.ts'
import { statOf } from '../../system/files.ts'
import { realPath, resolvePath } from '../../system/paths.ts'
import { inWorktree } from '../../worktrees/named.ts'
import { Caller } from './caller.ts'
import { needsOf, withHeld } from './needs.ts'
import { Refusal } from './refusal.ts'
import { keepReturned } from './returned.ts'
import { SessionFeed } from './session-feed.ts'
import { applySetup, capsOf, checkTools, choicesOf, type Setup, savedSetup, withTerms } from './setup.ts'

const IDLE_MS = 30 * 60_000
const SWEEP_MS = 60_000
const KEPT_REQUESTS = 1000
/** The events after which a summary may be another. */
const CHANGING = ['session.updated', 'goal.changed', 'message', 'queue', 'transcript.reset']

/** A session that another front end of this process runs. */
interface Guest {
  session: Session
  summary(): Summary
}

interface NewSession extends Setup {
  cwd: string
  worktree?: string
  request_id?: string
}

/** The sessions that a gateway serves. Looking at one leaves it closed: only input takes its lock and runs its Lua. */
export class Hub {
  /** Called with each session that the hub opens. */
  onOpen?: (session: Session) => void
  private readonly feeds = new Map<string, SessionFeed>()
  private readonly callers = new Map<string, Caller>()
  /** Those that the hub opened itself, with the time of their last event. */
  private readonly owned = new Map<Session, number>()
  /** Sessions that are being opened or closed, by id. */
  private readonly changing = new Map<string, Promise<unknown>>()
  /** The id of the session that each request made. */
  private readonly created = new Map<string, Promise<string>>()
  private readonly listeners: ((id: string) => void)[] = []
  private readonly sweeper = setInterval(() => this.closeIdle(), SWEEP_MS).unref()

  constructor(
    private readonly options: Omit<SessionOptions, 'continue' | 'resume' | 'fork'>,
    private readonly guest?: Guest,
  ) {
    if (guest) this.follow(guest.session)
  }

  list(): Summary[] {
    const elsewhere = presences.names().flatMap((id) => this.presenceOf(id)?.summary ?? [])
    const open = [...elsewhere, ...this.open.map((session) => this.describe(session))]
    const closed = allSessions(new Set(open.map(({ id }) => id))).sessions.map(withHeld)
    const branches = new Map(
      [...new Set([...open, ...closed].map(({ cwd }) => cwd))].map((cwd) => [cwd, branchAt(cwd)]),
    )
    return [...open, ...closed].map((summary) => ({ ...summary, branch: branches.get(summary.cwd) })).sort(newestFirst)
  }

  find(id: string): Summary | undefined {
    const open = this.ifOpen(id)
    const live = open ? this.describe(open) : this.presenceOf(id)?.summary
    const saved = live ? undefined : lookUpSession(id)
    const summary = saved ? withHeld(saved) : live
    return summary && { ...summary, branch: branchAt(summary.cwd) }
  }

  summary(id: string): Summary {
    const summary = this.find(id)
    if (!summary) throw new Refusal(404, 'there is no such session', 'id')
    return summary
  }

  /** Set while another Rille has the session open. */
  presenceOf(id: string): Presence | undefined {
    return this.ifOpen(id) ? undefined : presences.read(id)
  }

  /** Calls back with the id of each session whose summary may have changed. */
  onChange(listener: (id: string) => void): void {
    this.listeners.push(listener)
  }

  changed(id: string): void {
    for (const listener of this.listeners) listener(id)
  }

  /** Tells whoever follows a closed session that its log has changed, as it does in a short run of another Rille. */
  noteWrittenElsewhere(session: Summary): void {
    this.feeds.get(session.id)?.add({ type: 'transcript.reset' })
    this.feeds.get(session.id)?.add({ type: 'session.updated', session })
  }

  state(id: string): SessionState {
    return this.ifOpen(id)?.log ?? peek(id).state
  }

  /** What a closed session would open with, as far as that is settled without running its config. */
  opensWith(state: SessionState): { model?: string; mode?: Mode; hold?: string } {
    const [chosen, hold] = [savedSetup(state), modeLockOf(state)?.label]
    const mode = hold ? 'read-only' : (chosen.mode ?? this.options.mode ?? state.choices.options?.mode)
    return { model: chosen.model ?? this.options.model ?? state.model, mode, hold }
  }

  /** What a closed session has waiting is held. */
  queue(id: string): { items: Queued[]; held: boolean } {
    const open = this.ifOpen(id)
    if (open) return { items: open.waiting.items, held: open.waiting.held > 0 }
    const items = lookUpSession(id)?.queue ?? []
    return { items, held: items.length > 0 }
  }

  feed(id: string): SessionFeed {
    const feed = this.feeds.get(id) ?? new SessionFeed()
    this.feeds.set(id, feed)
    return feed
  }

  caller(id: string): Caller {
    const caller = this.callers.get(id) ?? new Caller()
    this.callers.set(id, caller)
    return caller
  }

  ifOpen(id: string): Session | undefined {
    return this.open.find((session) => session.log.id === id)
  }

  /** Gives the new session's id. */
  create({ request_id, ...wanted }: NewSession): Promise<string> {
    if (!request_id) return this.createOne(wanted)
    const creating = this.created.get(request_id) ?? this.createOne(wanted)
    this.created.set(request_id, creating)
    creating.catch(() => this.created.delete(request_id))
    const [oldest = ''] = this.created.keys()
    if (this.created.size > KEPT_REQUESTS) this.created.delete(oldest)
    return creating
  }

  /**
   * The session, opened in the directory where it was last used if it is not open yet.
   * @param forPerson the model may then ask questions, wherever the session began
   */
  async wake(id: string, { forPerson = false } = {}): Promise<Session> {
    while (this.changing.has(id)) await this.changing.get(id)
    const open = this.ifOpen(id)
    if (open) return open
    const { cwd } = this.summary(id)
    if (!statOf(cwd)?.isDirectory())
      throw new Refusal(409, `${cwd} is gone. Where the project is now, run: rille --resume ${id}`)
    const setup = savedSetup(this.state(id))
    setup.interactive ||= forPerson
    return this.whileChanging(id, this.start({ cwd, resume: id }, setup))
  }

  /** Input that came first, and is waiting for its session to open, is stopped too. */
  async stop(id: string): Promise<void> {
    if (this.changing.has(id)) await this.changing.get(id)?.then(() => new Promise(setImmediate))
    this.ifOpen(id)?.stop()
  }

  /** Resolves once its processes have ended and its lock is free. */
  async closeSession(id: string): Promise<void> {
    while (this.changing.has(id)) await this.changing.get(id)
    const session = this.ifOpen(id)
    if (session && session === this.guest?.session)
      throw new Refusal(409, 'That session belongs to the chat. Close it there.')
    // Stopped first, so that whoever waits for a queued turn sees it end.
    session?.stop()
    if (session) await this.release(session)
    this.callers.get(id)?.dismiss()
  }

  async close(cause: Stopped): Promise<void> {
    clearInterval(this.sweeper)
    await Promise.all(this.changing.values())
    await Promise.all([...this.owned.keys()].map((session) => session.close(cause)))
  }

  private get open(): Session[] {
    return [...this.owned.keys(), ...(this.guest ? [this.guest.session] : [])]
  }

  private describe(session: Session): Summary {
    if (session === this.guest?.session) return this.guest.summary()
    return { ...session.summary(), ...needsOf(session), open_in: 'gateway' }
  }

  private async createOne({ cwd, worktree, ...setup }: NewSession): Promise<string> {
    const path = resolvePath(this.options.cwd, cwd)
    if (!statOf(path)?.isDirectory()) throw new Refusal(400, 'there is no such directory', 'cwd')
    checkTools(setup.tools ?? [])
    const here = realPath(path)
    const session = await this.start(
      worktree === undefined ? { cwd: here } : await inWorktree(here, worktree, this.options.trust),
      setup,
    )
    // A session_start handler may ask a question, which only a client that has the id can answer.
    await new Promise<void>((resolve) => {
      session.subscribe(({ type }) => (type === 'question' || type === 'turn.start') && resolve())
      void session.idle().then(resolve)
    })
    return session.log.id
  }

  private async start(
    which: Pick<SessionOptions, 'cwd' | 'resume' | 'worktree' | 'worktreeOf'>,
    setup: Setup,
  ): Promise<Session> {
    const caller = which.resume ? this.caller(which.resume) : new Caller()
    const tools = setup.tools?.map((tool) => caller.tool(tool))
    const caps = capsOf(setup)
    const options = withTerms({ ...this.options, ...which, name: undefined, ...(caps && { caps }) }, setup)
    // A terminal may attach to it.
    const session = new ChatSession(
      { ...options, ownTools: tools, chosen: which.resume ? choicesOf(setup) : undefined },
      { attended: true, draws: true, interactive: setup.interactive, keepsId: true },
    )
    if (caps) caps.onRefusal = (cause) => session.stop(cause)
    const early: SessionEvent[] = []
    const stopListening = session.subscribe((event) => early.push(event))
    try {
      await session.load()
      caps?.countPast(session.log.requests)
      if (!which.resume) await applySetup(session, setup)
      await session.prepare()
      // Saved at once, so that the id which a client holds outlasts the gateway.
      session.log.save()
    } catch (error) {
      await session.close()
      throw error
    }
    stopListening()
    this.owned.set(session, Date.now())
    this.callers.set(session.log.id, caller)
    this.follow(session)
    this.onOpen?.(session)
    // In the queue, so that input waits for it.
    session.beginLater(async (begin) => {
      await begin()
      for (const event of early) if (event.type === 'notice') session.notify(event.level, event.text)
    })
    return session
  }

  private follow(session: Session): void {
    let { id } = session.log
    session.subscribe((event) => {
      if (this.owned.has(session)) this.owned.set(session, Date.now())
      if (id !== session.log.id) this.noteLeft(id)
      id = session.log.id
      const listed = event.type === 'session.updated' && this.ifOpen(id) && this.find(id)
      const told = listed ? { ...event, session: { ...listed, ...event.session } } : event
      const frame = this.feed(id).add(told)
      if (event.type === 'input.returned') keepReturned(session.log, event, frame.id)
      if (CHANGING.includes(event.type === 'agent.event' ? event.event.type : event.type)) this.changed(id)
      this.callers.get(id)?.follow(event, session)
    })
  }

  /** The chat has moved to another session, so the turn that moved it will not end in this one. */
  private noteLeft(id: string): void {
    const feed = this.feed(id)
    const session = lookUpSession(id)?.summary
    this.changed(id)
    for (const turn of feed.running)
      feed.add({ type: 'turn.end', turn, status: 'done', reply: '', goal: session?.goal ?? null })
    if (session) feed.add({ type: 'session.updated', session })
  }

  private whileChanging<T>(id: string, change: Promise<T>): Promise<T> {
    const done = (): unknown => this.changing.delete(id)
    this.changing.set(id, change.then(done, done))
    return change
  }

  private release(session: Session): Promise<void> {
    this.owned.delete(session)
    const { id } = session.log
    const closing = session.close().finally(() => this.changed(id))
    return this.whileChanging(id, closing)
  }

  /** Frees their memory, and their locks for the chat. */
  private closeIdle(): void {
    for (const [session, usedAt] of this.owned) {
      const isInUse = session.summary().status !== 'idle' || session.runningJobs > 0 || session.frontEnd.screen
      if (!isInUse && Date.now() - usedAt >= IDLE_MS) void this.release(session)
    }
    const isClosed = (id: string): boolean => !this.ifOpen(id) && !this.changing.has(id)
    for (const [id, feed] of this.feeds) if (feed.listeners.size === 0 && isClosed(id)) this.feeds.delete(id)
    for (const [id, caller] of this.callers) if (!caller.isConnected && isClosed(id)) this.callers.delete(id)
  }
}
