import {
  type PromptResponse,
  RequestError,
  type SessionConfigOption,
  type SessionModeState,
  type SessionUpdate,
} from '@agentclientprotocol/sdk/unstable'
import type { SessionOptions } from '../../config/options.ts'
import { skillCommand } from '../../context/skills.ts'
import { MODES, REASONING_LEVELS } from '../../core/enums.ts'
import type { EventOf, Input, SessionEvent } from '../../core/types.ts'
import { Session } from '../../session/session.ts'
import { eventsOf } from '../../store/replay.ts'
import { EMPTY_VIEW, reduce, replay } from '../../view/view.ts'
import type { Editor } from './editor.ts'
import { QuestionQueue } from './question-queue.ts'
import { stopReasonOf } from './stop-reason.ts'
import { updatesOf } from './updates.ts'

/** These need a terminal, or move to another session, which only the editor can do. */
const UNLISTED = ['quit', 'new', 'resume', 'fork', 'memory']

const SELECTORS = {
  mode: { name: 'Mode', category: 'mode' },
  model: { name: 'Model', category: 'model' },
  reasoning: { name: 'Reasoning', category: 'thought_level' },
}

/** A list to choose from, unless nothing is chosen. */
function select(id: keyof typeof SELECTORS, values: readonly string[], currentValue?: string): SessionConfigOption[] {
  if (!currentValue) return []
  const options = [...new Set([...values, currentValue])].map((value) => ({ value, name: value }))
  return [{ type: 'select', id, ...SELECTORS[id], currentValue, options }]
}

/** One session as an editor sees it: its events go out as updates. */
export class EditorSession {
  readonly session: Session
  private readonly questions: QuestionQueue
  private view = EMPTY_VIEW
  private readonly waiting = new Map<string, (end: EventOf<'turn.end'>) => void>()
  /** Updates from before the editor knew the session's id. */
  private early?: SessionUpdate[] = []
  private announced = { commands: '', choices: '' }
  private announcedUsage = ''
  private models: string[] = []

  constructor(
    private readonly editor: Editor,
    options: SessionOptions,
  ) {
    this.session = new Session(options, { attended: true, interactive: true, keepsId: true })
    this.questions = new QuestionQueue(this.session, { editor, update: (update) => this.update(update) })
    this.session.subscribe((event) => this.follow(event))
  }

  get id(): string {
    return this.session.log.id
  }

  get choices(): { modes: SessionModeState; configOptions: SessionConfigOption[] } {
    const { settings } = this.session
    const { mode, reasoning } = settings.options
    return {
      modes: { currentModeId: mode, availableModes: MODES.map((id) => ({ id, name: id })) },
      configOptions: [
        ...select('mode', MODES, mode),
        ...select('model', this.models, settings.model),
        ...select('reasoning', REASONING_LEVELS, reasoning),
      ],
    }
  }

  /** Loads the session. It begins once the editor has been answered. */
  async open({ replays }: { replays: boolean }): Promise<void> {
    const { session } = this
    await session.load()
    await session.prepare()
    this.models = await session.call('list_models', {})
    if (replays) await this.replay()
    session.beginLater(async (begin) => {
      await new Promise(setImmediate)
      const early = this.early ?? []
      this.early = undefined
      for (const update of early) this.update(update)
      await begin()
      // Finds the templates and skills, for the editor's list.
      await session.call('list_commands', {})
    })
  }

  async replay(): Promise<void> {
    const { changes } = replay(EMPTY_VIEW, eventsOf(this.session.log))
    for (const update of changes.flatMap((change) => updatesOf(change, true))) await this.notify(update)
  }

  async prompt(input: Input): Promise<PromptResponse> {
    // Some editors drop a request that comes between prompts, and this prompt would wait for its answer for ever.
    if (this.waiting.size === 0) void this.questions.askAfresh()
    const end = await new Promise<EventOf<'turn.end'>>((resolve) => {
      this.waiting.set(this.session.submit(input).turn, resolve)
    })
    await this.announceUsage()
    const stopReason = stopReasonOf(end)
    if (!stopReason) throw new RequestError(-32603, end.error ?? '')
    // What a command sent on, as /queue send does, is part of the answer to it.
    if (this.waiting.size === 0 && end.status === 'done') await this.session.idle()
    return { stopReason }
  }

  private follow(event: SessionEvent): void {
    this.view = reduce(this.view, [event])
    const isFailure = event.type === 'turn.end' && !stopReasonOf(event)
    for (const change of this.view.changes) {
      // The editor gets the failure of its own prompt as that request's error.
      if (isFailure && change.after?.kind === 'failure' && this.waiting.has(change.after.turn)) continue
      for (const update of updatesOf(change, false)) this.update(update)
    }
    if (event.type === 'question' || event.type === 'question.closed') this.questions.advance()
    if (event.type === 'message' || event.type === 'session.updated') void this.announceUsage()
    if (event.type === 'session.updated') this.announceChanges()
    if (event.type !== 'turn.end') return
    this.waiting.get(event.turn)?.(event)
    this.waiting.delete(event.turn)
  }

  private announceChanges(): void {
    const { session, announced } = this
    if (this.early || !session.context) return
    const skills = session.context.skills.map(({ name, description }) => ({
      name: skillCommand(name),
      description,
      hint: '[task]',
    }))
    const availableCommands = [...session.commands.filter(({ name }) => !UNLISTED.includes(name)), ...skills].map(
      ({ name, description, hint }) => ({ name, description, ...(hint && { input: { hint } }) }),
    )
    const { configOptions } = this.choices
    this.announced = { commands: JSON.stringify(availableCommands), choices: JSON.stringify(configOptions) }
    if (this.announced.commands !== announced.commands)
      this.update({ sessionUpdate: 'available_commands_update', availableCommands })
    if (this.announced.choices === announced.choices) return
    this.update({ sessionUpdate: 'current_mode_update', currentModeId: session.settings.options.mode })
    this.update({ sessionUpdate: 'config_option_update', configOptions })
  }

  private async announceUsage(): Promise<void> {
    if (this.early) return
    await this.session.lookUpWindow()
    if (this.session.isClosing) return
    const { context_tokens: used, context_window: size, usage } = this.session.info()
    // The protocol has no way to say that the window is unknown.
    if (!size) return
    const cost = usage.cost === null ? undefined : { amount: usage.cost, currency: 'USD' }
    const update: SessionUpdate = { sessionUpdate: 'usage_update', used, size, cost }
    if (JSON.stringify(update) !== this.announcedUsage) this.update(update)
    this.announcedUsage = JSON.stringify(update)
  }

  private update(update: SessionUpdate): void {
    if (this.early) this.early.push(update)
    // An editor that has gone ends the session by closing the connection.
    else this.notify(update).catch(() => {})
  }

  private notify(update: SessionUpdate): Promise<void> {
    return this.editor.client.notify('session/update', { sessionId: this.id, update })
  }
}
