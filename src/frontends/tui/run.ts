// Runs a session as a chat, in this terminal or in none.
import type { FrontEnd, SessionOptions } from '../../config/options.ts'
import { whenAborted, withResolvers } from '../../core/async.ts'
import type { Stopped } from '../../core/errors.ts'
import type { Input } from '../../core/types.ts'
import { noModelOffer } from '../../models/resolve.ts'
import { ChatSession } from '../../session/chat-session.ts'
import type { Session } from '../../session/session.ts'
import { shortPath } from '../../system/paths.ts'
import { Chats, type Leaving } from './chats.ts'
import type { Tty } from './tty.ts'
import { Unattended } from './unattended.ts'

export type Features = (session: () => Session) => Pick<FrontEnd, 'commands' | 'openElsewhere'>

export class ChatRun {
  readonly session: ChatSession
  private readonly chats: Chats
  private readonly unattended: Unattended
  private readonly ending = withResolvers<Leaving | undefined>()
  /** Why Rille itself has ended the work. */
  private cause?: Stopped

  constructor(options: SessionOptions, features: Features, tty?: Tty) {
    this.chats = new Chats({
      session: () => this.session,
      onAttach: () => this.unattended.cancel(),
      onLastLeave: (how) => {
        const goesOn = how !== 'quit' && this.unattended.begin(how === 'detach')
        if (!goesOn) this.ending.resolve(how)
        return goesOn
      },
    })
    this.session = new ChatSession(options, {
      ...{ attended: true, interactive: true, draws: true, screen: this.chats.screen, inBackground: !tty },
      ...features(() => this.session),
    })
    this.unattended = new Unattended(this.session, (cause) => this.end(cause))
    const { signal } = options.caps ?? {}
    if (signal) whenAborted(signal, () => this.end(signal.reason))
    if (tty) this.chats.attach(tty)
    else this.chats.add()
    process.on('exit', () => this.chats.dismiss(''))
  }

  /** Resolves when it is time to close, with how the last terminal left if that is why. */
  get ended(): Promise<Leaving | undefined> {
    return this.ending.promise
  }

  async start(prompt: Input, onStart: (session: Session) => void): Promise<void> {
    const { session } = this
    await session.start()
    onStart(session)
    if (this.chats.screen.isAttached()) await session.mentionUnwatched()
    if (session.options.resume === '') session.submit({ text: '/resume', generated: true })
    if (!session.settings.model && !session.configProblem) session.notify('warning', noModelOffer())
    if (prompt.text) session.submit(prompt)
    await this.chats.begin()
  }

  /** For a session that was started with no terminal. */
  goOnAlone(isChosen: boolean): void {
    if (!this.chats.screen.isAttached() && !this.unattended.begin(isChosen))
      void this.session.finished().then(() => this.end())
  }

  async close(cause = this.cause): Promise<void> {
    const { session, chats } = this
    chats.keepDrafts()
    try {
      await session.close(cause)
    } finally {
      await chats.dismiss(this.farewell())
    }
  }

  private end(cause?: Stopped): void {
    const { session, chats } = this
    this.cause ??= cause
    if (cause && session.isLoaded && session.settings.options.notifications)
      chats.screen.terminal().notify(`${session.summary().project}: stopped · Rille`, cause.message)
    this.ending.resolve(undefined)
  }

  private farewell(): string {
    const { session, cause } = this
    const opened = session.isLoaded ? session.log : undefined
    const { worktree, cwd } = session.options
    const flags = `${worktree ? `--worktree ${worktree} ` : ''}--resume ${opened?.id}`
    return [
      cause?.message,
      worktree && `The work is in ${shortPath(cwd)}. To land it: rille worktrees merge ${worktree}`,
      opened?.isSaved && `To resume this session: rille ${flags}`,
    ]
      .flatMap((line) => (line ? `${line}\n` : []))
      .join('')
  }
}
