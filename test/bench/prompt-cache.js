// Anthropic's prompt cache and prices, simulated.
import { createHash } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'

const CHARS_PER_TOKEN = 4
const MAX_MARKS = 4
/** The marked block is the first of these. */
const LOOKBACK_BLOCKS = 20
const MIN_CACHED_TOKENS = 1024
/** An entry lives this long after its last use. */
export const LIFETIME_MS = 5 * 60_000
/** US dollars per million tokens. */
export const PRICES = { uncached: 3, written: 3.75, read: 0.3, output: 15 }

export const tokensIn = (text) => Math.ceil(text.length / CHARS_PER_TOKEN)

export const dollars = (tokens) =>
  Object.entries(PRICES).reduce((sum, [kind, price]) => sum + ((tokens[kind] ?? 0) * price) / 1e6, 0)

export const blocksOf = (content = []) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content)

/**
 * For each block, in the order that the cache reads them: the hash and the size of the request up to its end.
 * Those that it shares with an `earlier` request are not hashed again.
 */
function prefixesOf({ model, tools = [], system, messages, tool_choice, thinking }, earlier) {
  const blocks = [
    ...tools.map((block) => [block, 'tool']),
    ...blocksOf(system).map((block) => [block, 'system']),
    // A change to these settings voids the messages, but not what comes before them.
    ...messages.flatMap(({ role, content }) => blocksOf(content).map((block) => [block, role, tool_choice, thinking])),
  ]
  let last = { key: model, tokens: 0 }
  return blocks.map(([{ cache_control, ...block }, ...context], index) => {
    if (cache_control?.ttl && cache_control.ttl !== '5m') throw new Error('Only entries of five minutes are simulated.')
    const source = [last.key, context, block]
    if (isDeepStrictEqual(source, earlier[index]?.source)) last = earlier[index]
    else {
      const key = createHash('sha1').update(JSON.stringify(source)).digest('base64')
      last = { source, key, tokens: last.tokens + tokensIn(JSON.stringify(block)) }
    }
    return { ...last, isMarked: Boolean(cache_control) }
  })
}

export class PromptCache {
  /** When each entry was last used. */
  #usedAt = new Map()
  #prefixes = []

  /** Takes a request's body and time. Gives how many of its tokens were read from the cache, written to it, and neither. */
  serve(body, now = 0) {
    const prefixes = prefixesOf(body, this.#prefixes)
    this.#prefixes = prefixes
    // A mark on the request itself stands for one on its last block.
    if (body.cache_control) prefixes.at(-1).isMarked = true
    const marks = prefixes.flatMap(({ isMarked }, index) => (isMarked ? [index] : []))
    if (marks.length > MAX_MARKS)
      throw new Error(`A request has ${marks.length} cache marks. The most is ${MAX_MARKS}.`)
    const longest = (list) => Math.max(0, ...list.map(({ tokens }) => tokens))
    const inReach = marks.flatMap((index) => prefixes.slice(Math.max(0, index + 1 - LOOKBACK_BLOCKS), index + 1))
    const alive = inReach.filter(({ key }) => now - this.#usedAt.get(key) < LIFETIME_MS)
    const read = longest(alive)
    const stored = marks.map((index) => prefixes[index]).filter(({ tokens }) => tokens >= MIN_CACHED_TOKENS)
    for (const { key } of [...stored, ...alive.filter(({ tokens }) => tokens === read)]) this.#usedAt.set(key, now)
    const written = longest(stored) - read
    return { read, written, uncached: prefixes.at(-1).tokens - read - written }
  }
}
