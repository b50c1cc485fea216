import { expect, test } from 'vitest'
import { dollars, PromptCache } from './prompt-cache.js'

/** A block of 1,000 tokens, its JSON included. */
const block = (name) => ({ type: 'text', text: String(name).padEnd(3975) })

/** A request of `count` blocks, with a mark on the blocks that `marks` number from 1. */
function request(count, marks, fields) {
  const content = Array.from({ length: count }, (_, n) => ({
    ...block(n),
    ...(marks.includes(n + 1) && { cache_control: { type: 'ephemeral' } }),
  }))
  return { model: 'm', messages: [{ role: 'user', content }], ...fields }
}

function lastOf(...requests) {
  const cache = new PromptCache()
  return requests.map((body) => cache.serve(body)).at(-1)
}

test('a request reads what an earlier one marked, writes up to its last mark, and pays plainly for the rest', () => {
  expect(lastOf(request(3, [2]))).toEqual({ read: 0, written: 2000, uncached: 1000 })
  expect(lastOf(request(3, [2]), request(6, [5]))).toEqual({ read: 2000, written: 3000, uncached: 1000 })
  expect(lastOf(request(3, [3]), request(3, []))).toEqual({ read: 0, written: 0, uncached: 3000 })
  expect(lastOf(request(3, [], { cache_control: {} })).written).toBe(3000)
})

test('only a marked prefix of 1,024 tokens or more is stored', () => {
  expect(lastOf(request(5, [5]), request(4, [4])).read).toBe(0)
  expect(lastOf(request(1, [1]), request(1, [1]))).toEqual({ read: 0, written: 0, uncached: 1000 })
})

test('each mark looks at 20 blocks, its own among them', () => {
  expect(lastOf(request(15, [15]), request(34, [34])).read).toBe(15_000)
  expect(lastOf(request(15, [15]), request(35, [35])).read).toBe(0)
  expect(lastOf(request(15, [15]), request(35, [16, 35])).read).toBe(15_000)
})

test('a change voids what follows it, in the order of tools, system prompt and messages', () => {
  const marked = (name) => [block('first'), { ...block(name), cache_control: { type: 'ephemeral' } }]
  const fields = { tools: marked('tool'), system: marked('system') }
  const readAfter = (change) => lastOf(request(2, [2], fields), request(2, [2], { ...fields, ...change })).read
  expect(readAfter({})).toBe(6000)
  expect(readAfter({ tool_choice: { type: 'none' } })).toBe(4000)
  expect(readAfter({ system: marked('other') })).toBe(2000)
  expect(readAfter({ tools: marked('other') })).toBe(0)
  expect(readAfter({ model: 'other' })).toBe(0)
})

test('an entry expires five minutes after it was last written or read', () => {
  const readsAt = (...requests) => {
    const cache = new PromptCache()
    return requests.map(([seconds, count]) => cache.serve(request(count, [count]), seconds * 1000).read)
  }
  expect(readsAt([0, 3], [299, 3], [598, 3], [898, 3], [899, 3])).toEqual([0, 3000, 3000, 0, 3000])
  expect(readsAt([0, 3], [200, 5], [400, 4])).toEqual([0, 3000, 3000])
  expect(readsAt([0, 3], [1, 5], [200, 6], [400, 4])).toEqual([0, 3000, 5000, 0])
})

test('an entry of an hour is refused, since it has another price', () => {
  const system = [{ ...block('system'), cache_control: { type: 'ephemeral', ttl: '1h' } }]
  expect(() => lastOf(request(1, [], { system }))).toThrow('five minutes')
})

test('a fifth mark is refused', () => {
  expect(() => lastOf(request(5, [1, 2, 3, 4, 5]))).toThrow('5 cache marks')
})

test('each kind of token has its price', () => {
  const prices = ['uncached', 'written', 'read', 'output'].map((kind) => dollars({ [kind]: 1e6 }).toFixed(2))
  expect(prices).toEqual(['3.00', '3.75', '0.30', '15.00'])
})
