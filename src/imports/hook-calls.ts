// Which hooks a tool call concerns, and what they are told of it.

import type { Args, ToolOutput } from '../core/types.ts'
import { findRule } from '../policy/rules.ts'
import type { HookedCall } from '../settings/hooks.ts'
import { resolvePath } from '../system/paths.ts'
import type { Hook } from './entry.ts'
import type { HookRun } from './hook-runner.ts'
import { matches } from './read-hooks.ts'
import { theirInput, theirNames } from './tool-names.ts'

type Place = { cwd: string; root: string }

/** Whether a hook's `if` fits. In doubt the hook runs, since it may be a guard. */
async function passesFilter(
  { only }: Hook,
  { name, args }: HookedCall,
  { cwd, root }: Place,
): Promise<boolean | 'maybe'> {
  if (!only) return true
  const { command, path, url } = args
  const fits = (texts: string[], tools = [name], top?: string): boolean =>
    findRule(only, { tools, texts, root: top }, true) !== undefined
  if (name === 'bash' && typeof command === 'string') {
    const parts = (await import('../policy/shell-parts.ts')).shellParts(command)
    const isUnclear = parts.some(({ unparsed }) => unparsed) || /[$`]/.test(command)
    if (fits([command, ...parts.flatMap(({ spellings }) => spellings)])) return true
    return isUnclear && only.some((rule) => rule.startsWith('bash:')) && 'maybe'
  }
  if (typeof path === 'string') return fits([resolvePath(cwd, path)], name === 'edit' ? [name, 'write'] : [name], root)
  if (name === 'task') return fits([String(args.agent ?? 'general-purpose')])
  return typeof url === 'string' && URL.canParse(url) ? fits([new URL(url).hostname]) : fits([])
}

export async function runsFor(hooks: Hook[], call: HookedCall, place: Place, more: Args = {}): Promise<HookRun[]> {
  const runs: HookRun[] = []
  const tool_input = theirInput(call.name, call.args, place.cwd)
  for (const hook of hooks) {
    const tool_name = theirNames(call.name).find((name) => matches(hook.matcher, name))
    const fit = tool_name && (await passesFilter(hook, call, place))
    if (fit)
      runs.push([
        fit === 'maybe' ? { ...hook, isInDoubt: true } : hook,
        { tool_name, tool_input, tool_use_id: call.id, ...more },
      ])
  }
  return runs
}

/** The fields of PostToolUse, or of PostToolUseFailure. */
export function resultFields({ name, args }: HookedCall, { text, is_error }: ToolOutput, cwd: string): Args {
  if (is_error) return { error: text, is_interrupt: false }
  const filePath = resolvePath(cwd, String(args.path))
  if (name === 'bash') return { tool_response: { stdout: text, stderr: '', interrupted: false, isImage: false } }
  if (name === 'write' || name === 'edit') return { tool_response: { filePath, success: true } }
  if (name === 'read') return { tool_response: { type: 'text', file: { filePath, content: text } } }
  return { tool_response: name.includes('__') ? [{ type: 'text', text }] : { content: [{ type: 'text', text }] } }
}
