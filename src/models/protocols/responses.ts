// How the Responses API is asked, wherever it is served.
import { usesPlan } from '../../auth/saved.ts'
import { effortFor } from './levels.ts'
import { PATCH, patchTool, withPatchesAsText } from './patch-grammar.ts'
import type { Connection, Protocol } from './protocol.ts'
import { looseTool, strictTool } from './tools.ts'

const TAKES_STRICT = /(^|\/)(gpt-(4[o.]|[5-9])|o[3-9]|codex)/
const TAKES_GRAMMAR = /(^|\/)gpt-[5-9](?!.*chat)/

/** Any other name on Azure is one that the user gave a deployment, from which the SDK cannot tell whether it reasons. */
const NAMES_A_MODEL = /^(gpt-\d|o\d)/

export function forResponses(sdk: 'openai' | 'azure', model: Protocol['model'], connection: Connection): Protocol {
  const { reasoning, cacheKey, refused } = connection
  const { id, provider } = connection.model
  const strict = TAKES_STRICT.test(id) && !refused.includes('strict')
  // A plan wants its tools in a namespace, where the SDK puts only functions.
  const grammar = TAKES_GRAMMAR.test(id) && !refused.includes('grammar') && !usesPlan(provider)
  const summaries = reasoning !== 'off' && !refused.includes('summaries')
  const options = {
    // With nothing stored at OpenAI, reasoning comes back encrypted and travels with the history.
    store: false,
    promptCacheKey: cacheKey,
    ...(summaries && { reasoningSummary: 'auto' }),
    ...(reasoning !== 'default' && {
      reasoningEffort: effortFor(id, reasoning),
      ...(sdk === 'azure' && !NAMES_A_MODEL.test(id) && { forceReasoning: true }),
    }),
  }
  return {
    model: withPatchesAsText(model),
    options: { [sdk]: options },
    extras: { strict, grammar, summaries },
    takesTextAfterResults: true,
    offer(tool) {
      if (grammar && tool.name === PATCH && tool.synonyms) return patchTool
      // With `strict` left unsaid, every optional parameter would become required.
      return (strict && strictTool(tool, 'null')) || { ...looseTool(tool), strict: false }
    },
  }
}
