// What was typed and not sent when its terminal went away.
import { isSecret } from '../../core/messages.ts'
import type { SessionLog } from '../../store/session-log.ts'
import { attempt } from '../../system/attempt.ts'
import { History } from './history.ts'
import type { ChatState } from './state.ts'

const KEY = 'rille.draft'

/** @param isEnding they then go to the input history, if the log cannot keep them */
export function keepDrafts(log: SessionLog | undefined, chats: { state: ChatState }[], isEnding: boolean): void {
  const drafts = chats.map(({ state }) => state.unsent).filter((text) => text.trim() && !isSecret({ text }))
  const value = drafts.join('\n\n') || undefined
  // A full disk must not keep a terminal from leaving.
  attempt(() => value !== log?.values.get(KEY) && log?.record({ type: 'state', key: KEY, value }))
  const isKept = log?.isSaved && log.values.get(KEY) === value
  if (value && isEnding && !isKept) attempt(() => new History().add(value))
}

export function takeDrafts(log: SessionLog, state: ChatState): void {
  const kept = log.values.get(KEY)
  if (typeof kept !== 'string') return
  state.giveBack(kept)
  keepDrafts(log, [], false)
}
