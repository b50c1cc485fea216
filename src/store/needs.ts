// Why a session needs its user. Every list of sessions takes that from here.
import { oneLine, plural } from '../core/text.ts'
import type { Goal, Question, Summary } from '../core/types.ts'
import { MAIN_AGENT, type SessionRecord, type Stamped } from './records.ts'

export const KILLED = 'Rille ended in the middle of this turn.'

const KEY = 'rille.unfinished'
const MAX_CHARS = 200
/** The reasons for a pause or a stop that are the user's own doing. */
const CHOSEN = /^(you |its work was undone|its session was closed|Rille got SIGINT)/

export const wasChosen = (why?: string | null): boolean => !why || CHOSEN.test(why)

export const cutShort = (why: string): SessionRecord => ({ type: 'state', key: KEY, value: why })
export const DISMISSAL: SessionRecord = { type: 'state', key: KEY }

export function whyStuck({ status, blocker, reason }: Goal): string | undefined {
  if (status === 'blocked') return oneLine(`The goal is blocked: ${blocker}`, MAX_CHARS)
  if (status === 'budget-limited') return 'The goal has spent its budget.'
  if (status !== 'paused' || wasChosen(reason)) return undefined
  return oneLine(`The goal is paused, because ${reason}`, MAX_CHARS)
}

/** What an open session adds to what its log says. */
export interface Activity {
  isBusy: boolean
  questions: readonly Question[]
  held: number
}

/** Follows a log's records, and keeps what nobody has seen to yet. */
export class Needs {
  private unfinished?: { why: string; isFailure?: boolean }
  private isDismissed = false
  private goalStatus?: Goal['status']

  apply(record: Stamped): void {
    if ('agent' in record && record.agent !== MAIN_AGENT) return
    switch (record.type) {
      case 'turn':
      case 'undo':
      case 'rewind':
        return this.note()
      case 'queued':
        this.isDismissed = false
        return
      case 'event': {
        const { event } = record
        if (event.type === 'turn.end' && event.error) this.note(event.error, true)
        if (event.type === 'notice' && event.text === KILLED) this.note(KILLED)
        return
      }
      case 'goal':
        // Most records of a goal only charge it.
        if (record.goal.status !== this.goalStatus) this.note(whyStuck(record.goal))
        this.goalStatus = record.goal.status
        return
      case 'state':
        if (record.key !== KEY) return
        this.note(typeof record.value === 'string' ? record.value : undefined)
        this.isDismissed = record.value === undefined
        return
    }
  }

  /** @param held how many inputs wait for /queue send */
  atRest(held: number): string | undefined {
    return this.unfinished?.why ?? (held > 0 && !this.isDismissed ? `${plural(held, 'message')} held` : undefined)
  }

  whileOpen({ isBusy, questions, held }: Activity): Pick<Summary, 'needs' | 'waiting_for' | 'failure' | 'held'> {
    const waiting_for = questions[0]?.title
    return {
      needs: waiting_for ?? (isBusy ? undefined : this.atRest(held)),
      waiting_for,
      failure: !isBusy && this.unfinished?.isFailure ? this.unfinished.why : undefined,
      held: held || undefined,
    }
  }

  private note(why?: string, isFailure?: boolean): void {
    this.unfinished = why ? { why: oneLine(why, MAX_CHARS), isFailure } : undefined
  }
}
