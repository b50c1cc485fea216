// The actions as an OpenAPI document describes them.
import type { Shape, Type } from '../../lua/api/types.ts'
import { argsOf, schemaOf } from '../../lua/api/types.ts'
import { ACTIONS, type ActionName } from './index.ts'

interface Operation {
  name: ActionName
  doc: string
  button?: string
  args: object
  result?: object
  /** Gives the arguments, or throws what is wrong with them. */
  check(args: unknown): object
}

const objectSchema = (fields: Shape): object => ({
  type: 'object',
  properties: Object.fromEntries(Object.entries(fields).map(([name, type]) => [name, schemaOf(type)])),
  required: Object.keys(fields).filter((name) => !fields[name]?.isOptional),
})

export const OPERATIONS = Object.entries(ACTIONS).map(
  ([name, { doc, button, params, returns }]): Operation => ({
    ...{ name: name as ActionName, doc, button },
    args: { ...objectSchema(params), additionalProperties: false },
    result: objectSchema(returns ? { result: returns } : {}),
    check: (args) => argsOf(name, params).check(args, 'body') ?? {},
  }),
)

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
