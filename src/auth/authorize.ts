// The part of a sign-in that happens in a browser. Its answer comes to the callback, or the user pastes it.
import { randomBytes } from 'node:crypto'
import { eitherSignal } from '../core/async.ts'
import { formatDuration } from '../core/text.ts'
import type { BrowserStep } from '../settings/settings.ts'
import { listen } from './callback.ts'
import { asReason, checkAddress } from './service.ts'

/** The person who signs in, through whichever front end they use. */
export interface User {
  signal: AbortSignal
  /** Whether `show` opens a browser that can reach this machine's loopback. */
  hasBrowser: boolean
  show(address: string): void
  warn(text: string): void
  /** Null if they back out. */
  paste(question: { title: string; detail?: string }, signal: AbortSignal): Promise<string | null>
}

interface Flow extends BrowserStep {
  /** What the user can bring back: the address at which the browser ends up, the code alone, or either. */
  takes: 'address' | 'code' | 'either'
  /** Gives the page to open. */
  start(redirectUri: string, state: string): Promise<URL>
  /** Throws if nothing in the answer may be used. */
  check?(answer: URLSearchParams): void
}

export class Cancelled extends Error {}

const DEFAULT_TIMEOUT_MS = 600_000

function problemWith(answer: URLSearchParams, state: string): string | undefined {
  // OpenRouter leaves the state out of a refusal.
  if (answer.has('error') && !answer.has('state')) return undefined
  if (answer.get('state') !== state)
    return 'That answer is not from this sign-in (its state differs), so it was ignored.'
  return answer.get('code') || answer.has('error') ? undefined : 'That answer holds no code, so it was ignored.'
}

/** Asks until the user gives something that can be used. */
async function pasted({ takes }: Flow, state: string, user: User, signal: AbortSignal): Promise<URLSearchParams> {
  const wanted = takes === 'code' ? 'the code that the page shows' : 'the address where the browser ends up'
  const title = user.hasBrowser ? `Waiting for the browser. Or paste ${wanted}` : `Paste ${wanted}`
  const detail = takes === 'code' ? undefined : 'On another machine that page fails to load, which does no harm.'
  for (;;) {
    const text = (await user.paste({ title, detail }, signal))?.replace(/\s/g, '')
    if (text === undefined) throw new Cancelled()
    const query = /\?([^#]*)/.exec(text)?.[1]
    const answer = new URLSearchParams(query ?? { code: text, state })
    const isUsable = query !== undefined || (takes !== 'address' && /^[^:]+$/.test(text))
    const problem = isUsable ? problemWith(answer, state) : `That is not ${wanted}.`
    if (!problem) return answer
    user.warn(problem)
  }
}

/** Gives the service's answer, which has a code and this sign-in's state. */
export async function authorize(flow: Flow, user: User): Promise<URLSearchParams> {
  const { port = 0, timeout_ms = DEFAULT_TIMEOUT_MS } = flow
  const state = randomBytes(32).toString('base64url')
  const waiting = new AbortController()
  let arrived: URLSearchParams | undefined
  const callback = await listen(port, (answer) => {
    const problem = problemWith(answer, state)
    if (problem) user.warn(problem)
    else {
      arrived ??= answer
      waiting.abort()
    }
    return problem
  })
  const late = new Error(`no answer came within ${formatDuration(timeout_ms)}`)
  let timer: NodeJS.Timeout | undefined
  try {
    const page = await flow.start(callback.address, state)
    checkAddress(page)
    if (callback.isBusy)
      user.warn(`Port ${port} is in use, so the browser cannot bring the answer back. Paste it here.`)
    user.show(page.href)
    timer = setTimeout(() => waiting.abort(late), timeout_ms)
    const answer = await eitherSignal(user.signal, waiting.signal, (signal) => pasted(flow, state, user, signal)).catch(
      (error) => arrived ?? Promise.reject(error),
    )
    flow.check?.(answer)
    if (answer.has('error')) throw new Error(`it was refused (${asReason(answer.get('error')) ?? 'no reason given'})`)
    return answer
  } finally {
    clearTimeout(timer)
    callback.close()
  }
}
