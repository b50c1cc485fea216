import { type OutputUnit, type Schema, Validator } from '@cfworker/json-schema'
import type { Args } from '../core/types.ts'
import { repairArguments } from './repair.ts'
import type { Tool } from './tool.ts'

const MAX_PROBLEMS = 10

const validators = new WeakMap<Args, Validator>()

function errorsOf(validator: Validator, args: unknown): OutputUnit[] {
  try {
    return validator.validate(args).errors
  } catch (error) {
    // A $ref that leads only to itself can check nothing. The tool's own server still may.
    if (error instanceof RangeError) return []
    throw error
  }
}

export function schemaProblems(parameters: Args, args: unknown): string[] {
  // The validator annotates the schema it is given.
  const validator = validators.get(parameters) ?? new Validator(structuredClone(parameters), '2020-12', false)
  validators.set(parameters, validator)
  const errors = errorsOf(validator, args)
  // An error that only announces the next one, which is deeper, is left out.
  const causes = errors.filter(
    ({ keyword }, index) => index === errors.length - 1 || !/^(properties|additionalProperties|items)$/.test(keyword),
  )
  return causes.flatMap(({ instanceLocation, keyword, error }, index) => {
    const where = instanceLocation.slice(2)
    const isAbout = (other: OutputUnit): boolean => `${other.instanceLocation}/`.startsWith(`${instanceLocation}/`)
    // The validator also counts a known property that is wrong as an unknown one.
    if (keyword === 'false') return causes.slice(0, index).some(isAbout) ? [] : `There is no property "${where}".`
    return `${where && `${where}: `}${error.replace(/^Instance/, 'the value')}`
  })
}

/**
 * The arguments to run with. Throws all that is wrong with them.
 * @param asked the names that the caller itself gave. A handler may add others.
 */
export function checkArguments(tool: Tool, given: Args, asked: string[]): Args {
  const args = repairArguments(tool, given)
  const names = Object.keys(Object((tool.parameters as Schema).properties))
  const unknown = tool.synonyms ? asked.filter((name) => !names.includes(name) && (args[name] ?? null) !== null) : []
  const problems = [
    ...unknown.map((name) => `There is no parameter "${name}".`),
    ...schemaProblems(tool.parameters, args),
  ]
  if (problems.length === 0) return args
  const valid = names.length > 0 ? ` The parameters are: ${names.join(', ')}.` : ''
  throw new Error(`Invalid arguments for ${tool.name}: ${problems.slice(0, MAX_PROBLEMS).join(' ')}${valid}`)
}
