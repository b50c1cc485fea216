// What was typed and not sent when its terminal went away.
import { isSecret } from '../../core/messages.ts'
import type { Image } from '../../core/types.ts'
import type { SessionLog } from '../../store/session-log.ts'
import { attempt } from '../../system/attempt.ts'
import { History } from './history.ts'
import type { ChatState } from './state.ts'

const KEY = 'rille.draft'
const IMAGES_KEY = 'rille.draft.images'

const imagesOf = (log: SessionLog): Record<string, Image> => (log.values.get(IMAGES_KEY) ?? {}) as Record<string, Image>

/** They have a key of their own, so that a change to the text does not write them again. */
function keepImages(log: SessionLog, images: Record<string, Image>): void {
  const labels = Object.keys(images)
  if (String(labels) === String(Object.keys(imagesOf(log)))) return
  log.record({ type: 'state', key: IMAGES_KEY, value: labels.length > 0 ? images : undefined })
}

/** @param isEnding they then go to the input history, if the log cannot keep them */
export function keepDrafts(log: SessionLog | undefined, chats: { state: ChatState }[], isEnding: boolean): void {
  const drafts = chats.map(({ state }) => state.unsent).filter((text) => text.trim() && !isSecret({ text }))
  const value = drafts.join('\n\n') || undefined
  // A full disk must not keep a terminal from leaving.
  attempt(() => value !== log?.values.get(KEY) && log?.record({ type: 'state', key: KEY, value }))
  attempt(() => log && keepImages(log, chats[0]?.state.images.namedIn(value ?? '') ?? {}))
  const isKept = log?.isSaved && log.values.get(KEY) === value
  if (value && isEnding && !isKept) attempt(() => new History().add(value))
}

export function takeDrafts(log: SessionLog, state: ChatState): void {
  const kept = log.values.get(KEY)
  if (typeof kept !== 'string') return
  state.images.restore(imagesOf(log))
  state.giveBack(kept)
  keepDrafts(log, [], false)
}
