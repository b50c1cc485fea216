// Input that the gateway has not confirmed. It is sent again under the same request id, so it runs only once.
import { signal } from '@preact/signals'
import type { SendOptions } from '../../client/browser.ts'
import { isRefusal, pause } from '../../client/connection.ts'
import { sessionOf } from './account.ts'
import { type Attachment, imageOf } from './attachments.ts'
import { handBack } from './draft.ts'
import { problemOf, sentenceFor } from './problems.ts'
import { newId, read, readAll, write } from './storage.ts'
import { tabId } from './tabs.ts'

interface Outgoing extends Pick<SendOptions, 'steer' | 'literal'> {
  requestId: string
  session: string
  text: string
  images?: Attachment[]
  /** The id of a question that it replies to, which would otherwise keep it waiting. */
  dismisses?: string
  at: number
  /** It is too old to be sent unasked. */
  isParked?: boolean
}

const RETRY_MS = 1000
const ANSWER_MS = 30_000
/** What was meant for a moment long past should not run by surprise. */
const FRESH_MS = 5 * 60_000
const MAY_HAVE_RUN = 'That message may have arrived all the same. Look at the transcript before you send it again.'
const IMAGE_LOST = 'This browser has lost an image of that message, so it was not sent. Attach the image again.'

export const outbox = signal(readAll<Outgoing>('outbox.').sort((a, b) => a.at - b.at))
const sending = new Set<string>()

/** Each has a key of its own, so that tabs do not overwrite each other's. */
function update({ requestId }: Outgoing, next?: Outgoing): void {
  write(`outbox.${requestId}`, next)
  outbox.value = outbox.value.flatMap((each) => (each.requestId === requestId ? (next ?? []) : each))
}

export function withdraw(outgoing: Outgoing, why = MAY_HAVE_RUN): void {
  if (!outbox.value.includes(outgoing)) return
  problemOf(outgoing.session).value = why
  update(outgoing)
  handBack(outgoing.session, outgoing)
}

async function attempt(outgoing: Outgoing): Promise<void> {
  const { session, text, at, images: attachments = [], dismisses, isParked: _, ...options } = outgoing
  if (Date.now() - at > FRESH_MS) return update(outgoing, { ...outgoing, isParked: true })
  const found = (await Promise.all(attachments.map(imageOf))).filter((image) => image !== undefined)
  if (found.length < attachments.length) return withdraw(outgoing, IMAGE_LOST)
  const images = found.length > 0 ? found : undefined
  try {
    await sessionOf(session).send(text, { ...options, images, client: tabId, signal: AbortSignal.timeout(ANSWER_MS) })
    // It is refused if the question has closed in the meantime.
    if (dismisses)
      await sessionOf(session)
        .answer(dismisses, null)
        .catch((error) => isRefusal(error) || Promise.reject(error))
    update(outgoing)
  } catch (error) {
    if (!isRefusal(error)) return pause(RETRY_MS)
    withdraw(outgoing, sentenceFor(error))
  }
}

/** One at a time, so that they arrive in the order they were written. */
async function drain(session: string): Promise<void> {
  if (sending.has(session)) return
  sending.add(session)
  for (;;) {
    const next = outbox.value.find((each) => each.session === session && !each.isParked)
    if (!next) break
    await attempt(next)
  }
  sending.delete(session)
}

export function send(
  session: string,
  text: string,
  options: Pick<Outgoing, 'images' | 'steer' | 'literal' | 'dismisses'> = {},
): void {
  const outgoing = { ...options, session, text, requestId: newId(), at: Date.now() }
  problemOf(session).value = ''
  outbox.value = [...outbox.value, outgoing]
  update(outgoing, outgoing)
  void drain(session)
}

export function sendAgain(outgoing: Outgoing): void {
  update(outgoing, { ...outgoing, at: Date.now(), isParked: false })
  void drain(outgoing.session)
}

export function resumeSending(): void {
  for (const { session } of outbox.value) void drain(session)
}

// Another tab has seen it arrive, or has taken it back.
addEventListener('storage', ({ key }) => {
  const gone = outbox.value.find(({ requestId }) => key?.endsWith(requestId) && !read(`outbox.${requestId}`))
  if (gone) outbox.value = outbox.value.filter((each) => each !== gone)
})
