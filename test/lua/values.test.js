import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Runtime } from '../../src/lua/runtime.ts'
import { lazyList } from '../../src/lua/values.ts'
import { holds } from '../support/property.js'

const runtime = new Runtime(() => {})
const run = async (source, ...args) => (await runtime.call(runtime.compile(source, 'test'), args, runtime.scope))[0]

// A null field is nil, and so absent; in a list it keeps its place.
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.boolean(),
    fc.maxSafeInteger(),
    fc.double({ noNaN: true, noDefaultInfinity: true }).filter((n) => !Object.is(n, -0)),
    fc.string({ unit: 'grapheme' }),
    fc.array(fc.option(tie('value'))),
    fc.dictionary(fc.string(), tie('value'), { noNullPrototype: true }),
  ),
}))

test('any JSON value goes in and comes back the same', () =>
  holds(
    fc.asyncProperty(value, async (given) => {
      expect(await run('return ...', given)).toEqual(given)
    }),
  ))

test('any bytes go in whole', () =>
  holds(
    fc.asyncProperty(fc.uint8Array({ minLength: 1 }), async (bytes) => {
      expect(await run('return { (...):byte(1, -1) }', bytes)).toEqual([...bytes])
    }),
  ))

test('a lazy list behaves as a table does', () => {
  const edits = [
    'table.insert(t, "n")',
    'table.insert(t, 1, "f")',
    'table.remove(t)',
    'if #t > 0 then table.remove(t, 1) end',
    'table.sort(t)',
  ]
  return holds(
    fc.asyncProperty(fc.array(fc.string()), fc.array(fc.constantFrom(...edits)), async (items, steps) => {
      const source = `local t = ...; ${steps.join('; ')}; return t`
      expect(await run(source, lazyList(items))).toEqual(await run(source, items))
    }),
  )
})

test('a number is an integer when it fits, and exact when it does not', async () => {
  expect(await run('local a, b = ...; return { tostring(a), math.type(b), b + 1024 }', 5, 2 ** 60)).toEqual([
    '5',
    'float',
    2 ** 60 + 1024,
  ])
})

test('bytes that are not UTF-8 are replaced, and their neighbours kept', async () => {
  expect(await run('return "a\\xffb"')).toBe('a\ufffdb')
})

test.each([
  ['local t = {}; t.t = t; return t', 'contains itself'],
  ['local t = {}; for _ = 1, 200 do t = { t } end; return t', 'nested more than 100'],
  ['return 0/0', 'not a number'],
  ['return { [true] = 1 }', 'boolean as a key'],
  ['return coroutine.create(print)', 'a thread cannot'],
  ['return ("x"):rep(1000):rep(17000)', 'over the limit'],
])('%s is refused', async (source, cause) => {
  await expect(run(source)).rejects.toThrow(cause)
})
