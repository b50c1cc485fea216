// Drives a session of this user's from outside, over the socket of the Rille that runs it.
import { once } from 'node:events'
import { type IncomingMessage, request } from 'node:http'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { UsageError } from '../core/errors.ts'
import type { Answer, Question, Summary } from '../core/types.ts'
import { lockOwner } from '../system/lock.ts'
import { isSessionId, sessionFile } from './log-file.ts'
import { DISMISSAL } from './needs.ts'
import { OWNER_HEADER, type Presence, presences, whySuspended } from './presence.ts'
import { NoSuchSession } from './project-sessions.ts'
import { afterCrash, lookUpSession } from './session-index.ts'
import { SessionLog } from './session-log.ts'

const PATIENCE_MS = 10_000
/** A session is announced a moment after it has taken its lock. */
const STARTING_MS = 3000
const POLL_MS = 50

export interface Delivery {
  delivery: 'started' | 'steered' | 'queued'
  waiting_for?: string
}

/** Undefined for a session that is closed. */
async function reach(id: string): Promise<Presence | undefined> {
  if (!isSessionId(id)) throw new NoSuchSession(id)
  for (let waited = 0; ; waited += POLL_MS) {
    const presence = presences.read(id, { orOwn: true })
    if (presence || !lockOwner(sessionFile(id, 'lock'))) return presence
    if (waited >= STARTING_MS) throw new Error(`Session ${id} is open in a Rille that cannot be reached from here.`)
    await sleep(POLL_MS)
  }
}

/** A POST if there is a body. */
async function ask<T>(presence: Presence, route: string, body?: object): Promise<T> {
  const {
    socket,
    token,
    summary: { id },
  } = presence
  const suspended = whySuspended(presence)
  if (suspended) throw new Error(`Session ${id} cannot answer. ${suspended}`)
  const sent = request({
    socketPath: socket,
    agent: false,
    method: body ? 'POST' : 'GET',
    path: `/v1/sessions/${id}${route}`,
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', [OWNER_HEADER]: 'true' },
    signal: AbortSignal.timeout(PATIENCE_MS),
  })
  sent.on('error', () => {}).end(body && JSON.stringify(body))
  const [response] = (await once(sent, 'response').catch(() => {
    throw new Error(`The Rille that runs session ${id} does not answer. It may be suspended, or have just closed.`)
  })) as [IncomingMessage]
  const answer = Object(await json(response).catch(() => undefined))
  if ((response.statusCode ?? 500) < 300) return answer
  throw new UsageError(answer.error?.message ?? `The Rille that runs session ${id} is of another release.`)
}

/** Steers the running turn where that can be done, and otherwise queues. */
export async function sendTo(id: string, input: { text: string; literal?: boolean }): Promise<Delivery> {
  const presence = await reach(id)
  if (!presence)
    throw new UsageError(
      `Session ${id} is closed, so nothing was sent. To go on with it: rille --background --resume ${id} TEXT`,
    )
  const { status, waiting_for } = await ask<Summary>(presence, '')
  // An editor shows only the turns that it began.
  if (status === 'idle' && !presence.attach)
    throw new UsageError(`Session ${id} is idle in an editor or a script, so nothing was sent. Go on with it there.`)
  const { steered } = await ask<{ steered: boolean }>(presence, '/turns', { ...input, steer: true })
  return { delivery: steered ? 'steered' : status === 'idle' ? 'started' : 'queued', waiting_for }
}

/** Gives whether it had any work. */
export async function stopWorkOf(id: string): Promise<boolean> {
  const presence = await reach(id)
  if (!presence || (await ask<Summary>(presence, '')).status === 'idle') return false
  await ask(presence, '/stop', {})
  return true
}

export async function questionsOf(id: string): Promise<Question[]> {
  const presence = await reach(id)
  return presence ? ask(presence, '/questions') : []
}

export async function answerIn(id: string, question: string, answer: Answer): Promise<void> {
  const presence = await reach(id)
  if (!presence) throw new UsageError(`Session ${id} has closed, and its question with it.`)
  await ask(presence, '/answers', { id: question, ...answer })
}

/** Takes a session off the list of those that need the user. A closed one runs no Lua for that. */
export async function dismiss(id: string): Promise<void> {
  const presence = await reach(id)
  if (presence) return ask(presence, '/actions/dismiss', {})
  const location = lookUpSession(id)?.locations.at(-1)
  if (!location) throw new NoSuchSession(id)
  const log = SessionLog.open(id, location)
  try {
    if (log.goal?.status === 'active') log.record({ type: 'goal', goal: afterCrash(log.goal) })
    log.record(DISMISSAL)
  } finally {
    log.close()
  }
}
