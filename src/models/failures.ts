import { fromJson } from '../core/json.ts'
import { oneLine } from '../core/text.ts'
import { namedWait } from './named-wait.ts'
import type { Key, Model } from './resolve.ts'

/** What in the history a refusal points to. */
export type Blame = 'size' | 'image' | 'reasoning' | 'message' | 'unknown'

interface Details {
  /** Of a refusal of the key, the account or the prompt. */
  status?: number
  retryAfterMs?: number
  /** Where it is the service's or the network's, and not the reply's. `busy` is a rate limit or an overload. */
  cause?: 'busy' | 'plan' | 'fault' | 'unreachable'
  /** The window filled while the reply was being written. */
  isMidReply?: boolean
  blame?: Blame
  /** The context window that an overflow names. */
  window?: number
  /** The most output that the model may be asked for. */
  maxOutput?: number
  /** The tokens that the request asked for, and those that a minute allows. */
  perMinute?: { requested: number; limit: number }
}

/** A failed request, as one sentence for the user and a kind for the caller. */
export class ModelError extends Error {
  constructor(
    message: string,
    readonly kind: 'transient' | 'overflow' | 'final',
    readonly details: Details = {},
  ) {
    super(message)
  }
}

/** Not worth a retry, which would cost as much again. */
export const endlessReply = (limit: string): ModelError =>
  new ModelError(`The model's reply was dropped, because it passed the limit of ${limit}.`, 'final')

interface RawFailure {
  name?: unknown
  type?: unknown
  message?: unknown
  code?: unknown
  statusCode?: number
  responseBody?: string
  responseHeaders?: Record<string, string>
  error?: RawFailure
  cause?: RawFailure
  /** The part of a stream that the SDK could not validate. */
  value?: RawFailure
  /** The body of an error, where the SDK could read it. */
  data?: unknown
}

const OVERFLOW =
  /context[ _](length|window|size)|maximum (prompt|context) length|reduce the length|too many (\w+ )?tokens|tokens.{0,20}must be <=/i
/** Servers word an overflow as they please, but name what was measured and that it was too much. */
const MEASURED = /token|context(?! deadline)|prompt|input|conversation|history|sequence length/i
const TOO_MUCH = /exceed|overflow|too (long|large|big)|(longer|larger|greater|more) than|(not|n't) fit|over the limit/i
const THROTTLED = /rate.?limit|throttl|too many requests|per (sec|min|hour|day)|quota|please wait/i
const WINDOW =
  /(?:"n_ctx":|(?:context|prompt|model|sequence) (?:length|size|window)(?: is| of)?(?: only)?|tokens allowed|limit(?: of| is|:)|must be <=|tokens >) ?\(?(\d[\d,]{3,})/i
const OUTPUT_CAP =
  /max_(?:completion_|output_)?tokens\W+(?:must be less than or equal to|\d+ >|is too large.*supports at most)\W+(\d+)/i
const TOO_HEAVY =
  /request_too_large|(payload|entity|body) (is )?too large|payload size|too many images|many-image|at most \d+ image/i
const IMAGES = /image|\bvision|multimodal|content must be a string/i
const BLAMES: [Blame, RegExp][] = [
  ['image', IMAGES],
  ['reasoning', /signature|thinking|reasoning|encrypted|(tool.?(call|use)|call).id/i],
  ['message', /(messages|input|contents)[.[]\d|content.(filter|policy|management|exists risk)|flagged|inappropriate/i],
]
const ABOUT_THE_KEY = /\bkey\b|api.?key|token|credential|authenticat/i
const OUT_OF_CREDIT =
  /insufficient_quota|credit.balance|insufficient balance|spend_limit_(exceeded|reached)|limit: 0\b/i
const AGAINST_POLICY = /content.(filter|policy)|flagged|invalid_prompt/i
const SERVER_FAULT = /server.?error|internal|api_error|unavailable|time(d.)?out/i
const PLAN_LIMIT = /usage_limit_(exceeded|reached)/i
/** No wait helps a request that alone is over the limit. Groq answers it with 413, OpenAI with 429. */
const OVER_A_MINUTES_TOKENS = /request too large.* on tokens per min/i
const UNREACHABLE =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|EPROTO)$|CERT|SELF_SIGNED|ERR_TLS|UNABLE_TO/

const numberIn = (pattern: RegExp, text: string): number | undefined =>
  Number(pattern.exec(text)?.[1]?.replaceAll(',', '')) || undefined

/** Some local servers answer 500 to an image that they cannot read, and OpenRouter 404 where no endpoint takes one. */
function blameFor(status: number, text: string): Blame | undefined {
  const named = BLAMES.find(([, pattern]) => pattern.test(text))?.[0]
  if (status === 400 || status === 422) return named ?? 'unknown'
  return status < 300 || [403, 404, 415, 500].includes(status) ? named : undefined
}

const networkCode = (failure: RawFailure | undefined): string | undefined =>
  failure &&
  (typeof failure.code === 'string' && /^[A-Z_]+$/.test(failure.code) ? failure.code : networkCode(failure.cause))

export const isUnreachable = (error: unknown): boolean => UNREACHABLE.test(networkCode(Object(error)) ?? '')

/** For an address that has never answered. Servers meet the commonest mistake in one in many ways, none of them telling. */
export function withAddressHint(failure: ModelError, { provider: { api, base_url = '' } }: Model): ModelError {
  const isTelling = failure.kind === 'overflow' || Object.values(failure.details).some((each) => each !== undefined)
  if (isTelling || !api.startsWith('openai') || /\/v\d/.test(base_url)) return failure
  return new ModelError(`${failure.message} Its base_url probably has to end in /v1.`, failure.kind)
}

/** An error that the SDK left as JSON, because a cloud put it in its own form. Google's may come in a list. */
const unparsed = (json: unknown): RawFailure | undefined =>
  typeof json === 'string' ? ([fromJson(json)].flat()[0] as RawFailure | undefined) : undefined

export function explainFailure(error: unknown, model: Model, key: Key): ModelError {
  if (error instanceof ModelError) return error
  const failure: RawFailure = Object(unparsed(error) ?? error)
  const body = failure.data ? undefined : unparsed(failure.responseBody)
  if (failure.cause instanceof ModelError) return failure.cause
  const { id, provider } = model
  const { name } = provider
  const invalid = [failure, failure.cause, body?.value?.error && body].find(
    (each) => each?.name === 'AI_TypeValidationError',
  )
  if (invalid) {
    const { value } = invalid
    // An error in a shape of the server's own still says what went wrong.
    if (value?.error || value?.type === 'error') return explainFailure(value.error ?? value, model, key)
    const advice = provider.api === 'openai-chat' ? 'check its api and base_url' : "try api = 'openai-chat' for it"
    return new ModelError(
      `The reply from ${name} does not follow the ${provider.api} protocol; ${advice} in config.lua.`,
      'final',
    )
  }
  const address = provider.base_url?.replace(/\/\/[^/]*@/, '//').replace(/\?.*/, '') ?? 'its address'
  const status = failure.statusCode ?? (typeof failure.code === 'number' ? failure.code : 200)
  const words = String(
    body?.error?.message || failure.message || failure.error?.message || failure.responseBody || error,
  )
  const withoutKey = key.value && key.value.length > 7 ? words.replaceAll(key.value, '…') : words
  const said = oneLine(withoutKey, 300).replace(/\.$/, '')
  const everything = `${words} ${failure.responseBody ?? ''} ${failure.code ?? ''} ${failure.error?.code ?? ''}`
  const code = networkCode(failure)

  if (code && UNREACHABLE.test(code)) {
    return new ModelError(
      `Cannot reach ${name} at ${address} (${code}); check that the server is running and the address is right.`,
      'transient',
      { cause: 'unreachable' },
    )
  }
  if (code) return new ModelError(`The connection to ${name} broke (${code}).`, 'transient', { cause: 'fault' })
  const blame = blameFor(status, everything)
  if (status === 401 || /API_KEY_INVALID/.test(everything) || (status === 403 && ABOUT_THE_KEY.test(words))) {
    return new ModelError(`${name} refused the request (${status}: ${said}); check ${key.source}.`, 'final', { status })
  }
  if (status === 403) return new ModelError(`${name} refused the request (403: ${said}).`, 'final', { blame })
  if (OVER_A_MINUTES_TOKENS.test(words)) {
    const [requested = 0, limit = 0] = [/requested (\d+)/i, /limit (\d+)/i].map((pattern) => numberIn(pattern, words))
    return new ModelError(
      `The conversation is more than ${name} allows in a minute (${said}); try /compact or /new.`,
      'overflow',
      { perMinute: { requested, limit } },
    )
  }
  const heading = status < 300 ? `${name} failed mid-reply` : `${name} answered ${status}`
  const maxOutput = numberIn(OUTPUT_CAP, words)
  if (maxOutput) return new ModelError(`${heading}: ${said}.`, 'final', { maxOutput })
  const isThrottled = status === 429 || THROTTLED.test(everything)
  const isTooMuch =
    status <= 500 && status !== 402 && MEASURED.test(words) && TOO_MUCH.test(words) && !IMAGES.test(words)
  if (!isThrottled && (OVERFLOW.test(everything) || isTooMuch)) {
    return new ModelError(
      `The conversation does not fit the context window of ${id} (${said}); try /compact or /new.`,
      'overflow',
      // A limit on characters or bytes says nothing of the window.
      { window: /character|byte|string/i.test(words) ? undefined : numberIn(WINDOW, everything) },
    )
  }
  if (!isThrottled && (status === 413 || TOO_HEAVY.test(everything)))
    return new ModelError(`The request is too large for ${name} (${said}).`, 'overflow', { blame: 'size' })
  if ((status === 404 && !blame) || /model_not_found/.test(everything)) {
    return new ModelError(
      `${name} has no model "${id}" at ${address} (${said}); check the model's id and the address.`,
      'final',
    )
  }
  if (OUT_OF_CREDIT.test(everything) || (status < 300 && AGAINST_POLICY.test(everything)))
    return new ModelError(`${heading}: ${said}.`, 'final', { status })
  const wait = namedWait(`${everything} ${JSON.stringify(failure.error ?? '')}`, failure.responseHeaders)
  const named = `${everything} ${failure.type} ${failure.error?.type}`
  if (PLAN_LIMIT.test(named))
    return new ModelError(`${heading}: ${said}.`, 'transient', { retryAfterMs: wait, cause: 'plan' })
  const isBusy = isThrottled || [402, 408, 502, 503, 504, 529].includes(status) || /overloaded/i.test(everything)
  // An error inside a stream may be about the request, and so never pass.
  const cause = isBusy ? 'busy' : status >= 300 || SERVER_FAULT.test(named) ? 'fault' : undefined
  // OpenRouter names a wait when the credit is only held by requests under way.
  const mayPass =
    status === 402 ? wait !== undefined : isThrottled || status < 300 || status >= 500 || [408, 409].includes(status)
  return new ModelError(`${heading}: ${said}.`, mayPass ? 'transient' : 'final', {
    retryAfterMs: wait,
    cause: mayPass ? cause : undefined,
    // A fault that may pass by itself is no reason to give up any of the history but an image.
    blame: isThrottled || (mayPass && blame !== 'image') ? undefined : blame,
  })
}
