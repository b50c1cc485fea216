// A tool as a provider is told of it. In strict form, the provider holds the model's arguments to the schema.
import type { JSONSchema7, LanguageModelV3FunctionTool } from '@ai-sdk/provider'
import type { ToolSpec } from '../../settings/settings.ts'

/** Only Rille's own tools have `synonyms`. They refuse unknown arguments, so closing their schemas takes nothing away. */
export type OfferedTool = ToolSpec & { synonyms?: object }

export const looseTool = ({ name, description, parameters }: OfferedTool): LanguageModelV3FunctionTool => ({
  type: 'function',
  name,
  description,
  inputSchema: parameters as JSONSchema7,
})

const SCALARS: unknown[] = ['string', 'integer', 'number', 'boolean']

/**
 * Undefined for a tool that has to stay loose. Bounds are left out, since Anthropic refuses them and Rille checks them itself.
 * @param optionals OpenAI wants every parameter required, so there null stands for one that is left out
 */
export function strictTool(tool: OfferedTool, optionals: 'omitted' | 'null'): LanguageModelV3FunctionTool | undefined {
  const { properties = {}, required = [] } = tool.parameters as JSONSchema7
  const given = Object.entries(properties as Record<string, JSONSchema7>)
  if (!tool.synonyms || !given.every(([, { type }]) => SCALARS.includes(type))) return undefined
  const closed = given.map(([name, { type, description, enum: values }]) =>
    optionals === 'null' && !required.includes(name)
      ? [name, { type: [type, 'null'], description, enum: values && [...values, null] }]
      : [name, { type, description, enum: values }],
  )
  const inputSchema: JSONSchema7 = {
    type: 'object',
    properties: Object.fromEntries(closed),
    required: optionals === 'null' ? Object.keys(properties) : required,
    additionalProperties: false,
  }
  return { ...looseTool(tool), inputSchema, strict: true }
}
