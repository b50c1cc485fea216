import { UsageError } from '../core/errors.ts'
import { didYouMean } from '../core/text.ts'
import type { Settings } from '../settings/settings.ts'
import { BUILT_IN_TOOLS } from '../tools/built-in.ts'

const addedTools = (tools: Settings['tools']): string[] => [...tools].flatMap(([name, tool]) => (tool ? name : []))

/** An MCP server's tools are not known until it has started. */
const isUnknownAmong = (known: string[], name: string): boolean => !/\*|__/.test(name) && !known.includes(name)

/** Throws if `--tools` names one that there is not. */
export function checkToolNames({ tools }: Pick<Settings, 'tools'>, names: string[] = []): void {
  const builtIn = BUILT_IN_TOOLS.map(({ name }) => name).filter((name) => !tools.has(name))
  const known = [...builtIn, 'find_skills', ...addedTools(tools)]
  const unknown = names.find((name) => isUnknownAmong(known, name))
  if (unknown === undefined) return
  const hint = didYouMean(unknown, known) || ` The tools are: ${known.join(', ')}.`
  throw new UsageError(`--tools names "${unknown}", and there is no such tool.${hint}`)
}

/** Rules and removals that name no tool. Each looks like a guard, and is none. */
export function idleGuards({ rules, tools }: Settings): string[] {
  const known = [
    ...BUILT_IN_TOOLS.map(({ name }) => name),
    'task',
    'find_skills',
    'unconfined',
    'network',
    'argument',
    ...addedTools(tools),
  ]
  const isUnknown = (name: string): boolean => isUnknownAmong(known, name)
  const { allow, ask, deny } = rules.own ?? rules
  const ofRules = [allow, ask, deny].flat().flatMap((rule) => {
    const [name = ''] = rule.split(':')
    return isUnknown(name) && !tools.has(name)
      ? `The rule '${rule}' names no tool, so it does nothing.${didYouMean(name, known)}`
      : []
  })
  // A tool that was added and then removed leaves no trace, so only a near miss is taken for a mistake.
  const ofRemovals = [...tools.keys()].flatMap((name) =>
    isUnknown(name) && didYouMean(name, known)
      ? `agent.del_tool '${name}' removes nothing.${didYouMean(name, known)}`
      : [],
  )
  return [...ofRules, ...ofRemovals]
}
