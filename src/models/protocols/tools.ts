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

/**
 * Bounds are left out, since Anthropic refuses them and Rille checks them itself.
 * @param optionals OpenAI wants every parameter required, so there null stands for one that is left out
 */
function closed(schema: JSONSchema7, optionals: 'omitted' | 'null'): JSONSchema7 {
  const { type, description, enum: values, items, properties = {}, required = [] } = schema
  if (type !== 'object')
    return { type, description, enum: values, items: items && closed(items as JSONSchema7, optionals) }
  const fields = Object.entries(properties as Record<string, JSONSchema7>).map(([name, field]) => {
    const strict = closed(field, optionals)
    const isNullable = optionals === 'null' && !required.includes(name)
    return [
      name,
      isNullable ? { ...strict, type: [strict.type, 'null'], enum: strict.enum && [...strict.enum, null] } : strict,
    ]
  })
  return {
    type,
    properties: Object.fromEntries(fields),
    required: optionals === 'null' ? Object.keys(properties) : required,
    additionalProperties: false,
  }
}

/** Undefined for a tool that has to stay loose. */
export const strictTool = (tool: OfferedTool, optionals: 'omitted' | 'null'): LanguageModelV3FunctionTool | undefined =>
  tool.synonyms && { ...looseTool(tool), inputSchema: closed(tool.parameters, optionals), strict: true }
