// The actions as an OpenAPI document describes them.
import { didYouMean } from '../../core/text.ts'
import { json, map, pascalCase, type Shape, schemaOf, type Type } from '../../lua/api/types.ts'
import { ACTIONS, type ActionName } from './index.ts'

const objectSchema = (fields: Shape) => ({
  type: 'object' as const,
  properties: Object.fromEntries(Object.entries(fields).map(([name, type]) => [name, schemaOf(type)])),
  required: Object.keys(fields).filter((name) => !fields[name]?.isOptional),
})

export const OPERATIONS = Object.entries(ACTIONS).map(([name, { doc, button, params, returns }]) => ({
  ...{ name: name as ActionName, doc, button },
  operationId: `call${pascalCase(name)}`,
  args: { ...objectSchema(params), additionalProperties: false },
  answer: objectSchema(returns ? { result: returns } : {}),
}))

/** The arguments in a request's body. @param checking runs a check whose failure is the fault of one field */
export function argsIn(body: string, action: ActionName, checking: <T>(field: string, check: () => T) => T): object {
  const { params } = ACTIONS[action]
  const given = checking('body', () => map(json).check(JSON.parse(body || '{}'), 'it'))
  const check = (name: string): unknown => {
    const type = Object.hasOwn(params, name) ? params[name] : undefined
    if (!type) throw new Error(`${action} has no such argument.${didYouMean(name, Object.keys(params))}`)
    return type.check(given[name], type.parts ? name : 'it')
  }
  const names = Object.keys({ ...given, ...params })
  return Object.fromEntries(names.map((name) => [name, checking(name, () => check(name))]))
}

/** By name, the tables that the operations refer to. */
export function components(): Map<string, object> {
  const found = new Map<string, object>()
  const visit = (type: Type<unknown> | undefined): void => {
    if (!type || type.isInOpenApi) return
    if (type.fields) found.set(type.lua.replace('rille.', ''), objectSchema(type.fields))
    type.parts?.forEach(visit)
  }
  for (const { params, returns } of Object.values(ACTIONS)) [...Object.values(params), returns].forEach(visit)
  return found
}
