// A small type language. Each type checks a value, and knows its spelling for lua-language-server and for OpenAPI.

import { UsageError } from '../../core/errors.ts'
import { isObject } from '../../core/json.ts'
import { didYouMean, oneLine } from '../../core/text.ts'
import { LuaFunction } from '../values.ts'

export interface Type<T> {
  lua: string
  /** Without it, any JSON. A named table refers to the component of its name. */
  schema?: object
  /** That component is one of the gateway's own. */
  isInOpenApi?: boolean
  doc?: string
  isOptional?: boolean
  /** Read as raw bytes, not as text. */
  isBinary?: boolean
  /** Not read at all, so it may be any Lua value. */
  isOpaque?: boolean
  /** Set for a named table type. */
  fields?: Shape
  /** Set for a class with methods. */
  methods?: object[]
  /** The types that this one is made of. */
  parts?: Type<unknown>[]
  /** @param where names the value in an error */
  check(value: unknown, where: string): T
}

export type Shape = Record<string, Type<unknown>>
export type Value<Of> = Of extends Type<infer T> ? T : never
type OptionalKeys<S> = { [Key in keyof S]: undefined extends Value<S[Key]> ? Key : never }[keyof S]
export type Checked<S extends Shape> = { [Key in OptionalKeys<S>]?: Value<S[Key]> } & {
  [Key in Exclude<keyof S, OptionalKeys<S>>]: Value<S[Key]>
}

export const schemaOf = ({ schema, doc }: Type<unknown>): object => ({ ...schema, ...(doc && { description: doc }) })

const isTable = (value: unknown): value is Record<string, unknown> => isObject(value) && !(value instanceof LuaFunction)

function describe(value: unknown): string {
  if (value === undefined || value === null) return 'nil'
  if (value instanceof LuaFunction) return 'a function'
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a table'
  return typeof value === 'string' ? `the string "${oneLine(value, 40)}"` : String(value)
}

function simple<T>(lua: string, expected: string, accepts: (value: unknown) => boolean): Type<T> {
  return {
    lua,
    schema: { type: lua },
    check(value, where) {
      if (accepts(value)) return value as T
      throw new UsageError(`${where} must be ${expected}, not ${describe(value)}.`)
    },
  }
}

export const string = simple<string>('string', 'a string', (value) => typeof value === 'string')
export const boolean = simple<boolean>('boolean', 'true or false', (value) => typeof value === 'boolean')
export const isFalse = simple<false>('false', 'false', (value) => value === false)
export const bytes: Type<Buffer> = { ...simple('string', 'a string', Buffer.isBuffer), isBinary: true }
export const number = simple<number>('number', 'a number', (value) => typeof value === 'number')
export const amount = simple<number>('number', 'a number from 0 up', (value) => typeof value === 'number' && value >= 0)

export const matching = (pattern: RegExp, expected: string): Type<string> =>
  simple('string', expected, (value) => typeof value === 'string' && pattern.test(value))

export const text = matching(/\S/, 'a string that is not empty')

export const webAddress = matching(/^https?:\/\/[^\s/]+\S*$/, 'an address that starts with http:// or https://')

export const integer = (min: number, max = 2 ** 31 - 1): Type<number> =>
  simple(
    'integer',
    `a whole number from ${min} to ${max}`,
    (value) => Number.isInteger(value) && Number(value) >= min && Number(value) <= max,
  )

/** @param parts the named tables in its signature */
export const fn = (signature: string, ...parts: Type<unknown>[]): Type<LuaFunction> => ({
  ...simple(signature, 'a function', (value) => value instanceof LuaFunction),
  parts,
})

/** Anything that JSON can hold. */
export const json: Type<unknown> = {
  lua: 'any',
  check(value, where) {
    if (value instanceof LuaFunction) throw new UsageError(`${where} is a function, which has no JSON form.`)
    for (const [key, item] of Object.entries(typeof value === 'object' ? (value ?? {}) : {}))
      json.check(item, `${where}.${key}`)
    return value
  },
}

export const optional = <T>(type: Type<T>, doc?: string): Type<T | undefined> => ({
  ...type,
  doc,
  isOptional: true,
  check: (value, where) => (value === undefined || value === null ? undefined : type.check(value, where)),
})

export const described = <T>(type: Type<T>, doc: string): Type<T> => ({ ...type, doc })

export function oneOf<const Name extends string>(names: readonly Name[]): Type<Name> {
  return {
    lua: names.map((name) => `'${name}'`).join('|'),
    schema: { type: 'string', enum: names },
    check(value, where) {
      if (names.includes(value as Name)) return value as Name
      const hint = typeof value === 'string' ? didYouMean(value, names) : ''
      if (hint && names.length > 6) throw new UsageError(`${where} cannot be ${describe(value)}.${hint}`)
      throw new UsageError(`${where} must be one of ${names.join(', ')}, not ${describe(value)}.${hint}`)
    },
  }
}

export function either<A, B>(a: Type<A>, b: Type<B>, expected: string): Type<A | B> {
  return {
    lua: [a, b].map(({ lua }) => (lua.startsWith('fun') ? `(${lua})` : lua)).join('|'),
    schema: { anyOf: [a, b].map(schemaOf) },
    parts: [a, b],
    check(value, where) {
      for (const type of [a, b]) {
        try {
          return type.check(value, where)
        } catch {
          // The message below names both forms.
        }
      }
      throw new UsageError(`${where} must be ${expected}, not ${describe(value)}.`)
    },
  }
}

export function list<T>(item: Type<T>): Type<T[]> {
  return {
    lua: `${item.lua}[]`,
    schema: { type: 'array', items: schemaOf(item) },
    parts: [item],
    check(value, where) {
      if (isTable(value) && Object.keys(value).length === 0) return []
      if (!Array.isArray(value))
        throw new UsageError(`${where} must be a list, as in { 'a', 'b' }, not ${describe(value)}.`)
      return value.map((each, index) => item.check(each, `${where}[${index + 1}]`))
    },
  }
}

function asTable(value: unknown, where: string): Record<string, unknown> {
  if (isTable(value)) return value
  if (Array.isArray(value) && value.length === 0) return {}
  throw new UsageError(`${where} must be a table with named keys, not ${describe(value)}.`)
}

export function map<T>(item: Type<T>): Type<Record<string, T>> {
  return {
    lua: `table<string, ${item.lua}>`,
    schema: { type: 'object', additionalProperties: schemaOf(item) },
    parts: [item],
    check: (value, where) =>
      Object.fromEntries(
        Object.entries(asTable(value, where)).map(([key, each]) => [key, item.check(each, `${where}.${key}`)]),
      ),
  }
}

/** A table with known keys. Absent ones stay absent in the result, so that it can be spread over defaults. */
export function table<S extends Shape>(name: string, fields: S): Type<Checked<S>> {
  const names = Object.keys(fields)
  return {
    lua: `rille.${name}`,
    schema: { $ref: `#/components/schemas/${name}` },
    fields,
    parts: Object.values(fields),
    check(value, where) {
      const given = asTable(value, where)
      const unknown = Object.keys(given).find((key) => !names.includes(key))
      if (unknown !== undefined) {
        throw new UsageError(
          `${where} has an unknown key "${unknown}".${didYouMean(unknown, names) || ` The keys are: ${names.join(', ')}.`}`,
        )
      }
      const checked = Object.entries(fields).map(([key, type]) => [key, type.check(given[key], `${where}.${key}`)])
      return Object.fromEntries(checked.filter(([, each]) => each !== undefined)) as Checked<S>
    },
  }
}

/** A table of the host's that the gateway's document describes already, under this name. */
export const inOpenApi = <T>(type: Type<unknown>, name: string): Type<T> =>
  ({ ...type, schema: { $ref: `#/components/schemas/${name}` }, isInOpenApi: true }) as Type<T>

/** The one argument of an action. It may be left out if all of its fields may. */
export function argsOf(action: string, params: Shape): Type<Checked<Shape> | undefined> {
  const args = table(`${pascalCase(action)}Args`, params)
  return Object.values(params).every(({ isOptional }) => isOptional) ? optional(args) : args
}

export const pascalCase = (name: string): string =>
  name.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase())
