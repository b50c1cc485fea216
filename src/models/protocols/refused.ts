// The settings that a provider has refused for a model. Requests do without them until Rille exits.
import type { Model } from '../resolve.ts'
import type { Protocol, Setting } from './protocol.ts'

/** How providers word the refusal of each. */
const EXTRAS: [Setting, RegExp][] = [
  ['summaries', /reasoning.summar|include_?thoughts/i],
  ['grammar', /custom.tool|\Wcustom\W.*(support|tool)|(tool|invalid value).*\Wcustom\W|\blark\b/i],
  ['strict', /\bstrict\b|compiled grammar|schemas? (is too complex|contains too many)|schema_enforcement_failed/i],
]
const LEVEL = /(?<!best.)effort|thinking.?level|(reasoning|think) (is mandatory|value)|thinking\.type\.disabled/i

const byRef = new Map<string, Setting[]>()

export const refusedFor = ({ ref }: Model): Setting[] => byRef.get(ref) ?? []

/** Gives the setting that the failure blames, if any. The next attempt will do without it. */
export function dropRefused(
  model: Model,
  { extras, level = 'default' }: Protocol,
  failure: string,
): Setting | undefined {
  const extra = EXTRAS.find(([setting, words]) => extras?.[setting] && words.test(failure))?.[0]
  const blamed = extra ?? (level !== 'default' && LEVEL.test(failure) ? level : undefined)
  if (blamed) byRef.set(model.ref, [...refusedFor(model), blamed])
  return blamed
}
