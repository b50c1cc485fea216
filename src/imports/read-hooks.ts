import { homedir } from 'node:os'
import { join } from 'node:path'
import { causeOf } from '../core/errors.ts'
import { oneLine } from '../core/text.ts'
import type { Args } from '../core/types.ts'
import { isInside } from '../system/paths.ts'
import { HOOK_EVENTS, type Hook, type HookEvent } from './entry.ts'
import { filesNamedBy } from './hook-files.ts'
import { type JsonFile, jsonOf, type Node } from './json-file.ts'
import { NO_SUCH_TOOL, translateRule } from './permissions.ts'
import type { Site, Source } from './places.ts'
import { scriptsOf, shellScriptsOf, withVariables, wordsOf } from './scripts.ts'
import { ownName, theirNames } from './tool-names.ts'
import { expectedBy, variablesOf } from './variables.ts'

const PLAIN_NAMES = /^[\w\s|,-]+$/
const COMMENT_OR_OUTPUT = /^\s*#.*|>>?\s*[^\s;&|]+/gm
const KNOWN_FIELDS = ['type', 'command', 'args', 'timeout', 'async', 'onFailure', 'if', 'shell', 'description', 'once']

/** The Lua that comes nearest to an event with no counterpart. */
const NEAREST = new Map([
  ['SubagentStart', "agent.on('tool_call', function(call) if call.name == 'task' then … end end)"],
  ['SubagentStop', "agent.on('tool_result', function(call) if call.name == 'task' then … end end)"],
  ['Notification', "agent.on('approval', function(call) … end)"],
  ['StopFailure', "agent.on('turn_end', function(turn) if turn.status == 'failed' then … end end)"],
])

/** What Rille gives a matcher to test, for the events that are not about tools. */
const SUBJECTS = new Map([
  ['SessionStart', ['startup', 'resume', 'clear', 'compact']],
  ['SessionEnd', ['other']],
  ['PreCompact', ['manual', 'auto']],
])

const isAboutTools = (event: string): boolean => /ToolUse|PermissionRequest/.test(event)
const namesIn = (matcher: string): string[] => matcher.split(/[|,]/).map((name) => name.trim())

export function matches(matcher: string, name: string): boolean {
  if (matcher === '' || matcher === '*') return true
  return PLAIN_NAMES.test(matcher) ? namesIn(matcher).includes(name) : new RegExp(matcher).test(name)
}

/** A name in lower case may be that of a Lua tool. */
function canFit(matcher: string): boolean {
  const isCalled = (name: string): boolean => /^[a-z]/.test(name) || theirNames(ownName(name) ?? '').includes(name)
  return !PLAIN_NAMES.test(matcher) || namesIn(matcher).some(isCalled)
}

/** Throws why it cannot run. */
function hookFrom(event: HookEvent, matcher: string, fields: Args, source: Source, site: Site): Hook {
  const { command, args, timeout = event === 'UserPromptSubmit' ? 30 : 600, onFailure } = fields
  if (typeof command !== 'string' || !command.trim()) throw new Error('it has no command')
  if (args !== undefined && !Array.isArray(args)) throw new Error('its args must be a list')
  if (!(Number(timeout) > 0)) throw new Error('its timeout must be a number of seconds')
  matches(matcher, '')
  const env = variablesOf(source, site)
  // Relative commands are written for a session that starts where the settings are.
  const cwd = source.owner === 'repository' && !source.plugin ? source.dir : undefined
  const [program = '', ...given] = [command, ...(args ?? [])].map((word) =>
    args ? String(word).replace(/\$\{\w+\}/g, (name) => withVariables(name, env)) : String(word),
  )
  const words = args ? [program, ...given] : wordsOf(command, { ...env, HOME: homedir() })
  const hooksDir = join(source.dir, cwd ? '.claude' : '', 'hooks')
  const shellScripts = shellScriptsOf(words, cwd ?? site.cwd)
  const code = [[program, ...given].join(' '), ...shellScripts.values()]
  const inputsOf = (text: string): string[] => wordsOf(text.replace(COMMENT_OR_OUTPUT, ''), { ...env, HOME: homedir() })
  // A script in the checkout is not the user's own, even if their hook runs it.
  const ownScripts = [...shellScripts].filter(([path]) => !isInside(site.root, path)).map(([, text]) => inputsOf(text))
  const place = { owner: source.owner, cwd: cwd ?? site.cwd, root: site.root }
  return {
    event,
    matcher: event === 'Stop' || event === 'UserPromptSubmit' ? '' : matcher,
    command: program,
    args: args && given,
    timeoutMs: Number(timeout) * 1000,
    isAsync: fields.async === true || fields.asyncRewake === true,
    // A broken Stop hook must not keep a turn going.
    onFailure: event !== 'Stop' && (onFailure === 'block' || onFailure === 'continue') ? onFailure : undefined,
    cwd,
    env,
    scripts: source.owner === 'repository' ? scriptsOf(words, { cwd: cwd ?? site.cwd, top: site.root, hooksDir }) : [],
    shellScripts: [...shellScripts.keys()],
    reads: filesNamedBy(args ? words : inputsOf(command), ownScripts, place),
    expects: expectedBy(code).filter(({ name }) => name !== 'CLAUDE_ENV_FILE' || event !== 'SessionStart'),
  }
}

function readHook(file: JsonFile, node: Node, name: string, matcher: string, source: Source, site: Site): void {
  const fields: Args = Object(jsonOf(node))
  const { type = 'command', command, args, shell = 'bash' } = fields
  const said = [command ?? type, Array.isArray(args) ? args : []].flat().join(' ')
  const what = `${name} hook${matcher ? ` on ${matcher}` : ''} \`${oneLine(said, 100)}\``
  const event = HOOK_EVENTS.find((known) => known === name)
  const leave = (reason: string, lua?: string): void => file.leave(node, what, reason, lua)
  const filter = fields.if === undefined ? undefined : translateRule(String(fields.if), 'if', { ...site, ...source })
  const filterFault = filter && 'reason' in filter ? filter.reason : undefined
  const subjects = SUBJECTS.get(name)
  if (!event) leave('Rille has no such event', NEAREST.get(name))
  else if (type !== 'command') leave('only hooks of the type command are run')
  else if (shell !== 'bash' && !args) leave('only bash runs hooks')
  else if (isAboutTools(event) && (!canFit(matcher) || filterFault === NO_SUCH_TOOL)) leave(NO_SUCH_TOOL)
  else if (subjects && PLAIN_NAMES.test(matcher) && !subjects.some((each) => matches(matcher, each)))
    leave(`its matcher can fit only ${subjects.join(', ')} here`)
  else if (fields.if !== undefined && !isAboutTools(event)) leave('its `if` is about tools, and its event is not')
  else {
    try {
      // It may be a guard, so it runs when its filter is not understood.
      const scope = filter && ('rules' in filter ? { only: filter.rules } : { isInDoubt: true })
      file.use(node, what, { kind: 'hook', hook: { ...hookFrom(event, matcher, fields, source, site), ...scope } })
      if (filterFault)
        file.leave(node, `if of the ${what}`, 'it is not understood, so the hook always runs and cannot allow')
      for (const key of Object.keys(fields).filter((each) => !KNOWN_FIELDS.includes(each)))
        file.leave(node, `${key} of the ${what}`, 'the hook runs without it')
    } catch (error) {
      file.fault(node, `the ${what}`, `does not run: ${causeOf(error)}`)
    }
  }
}

export function readHooks(file: JsonFile, node: Node | undefined, source: Source, site: Site): void {
  for (const [event, groups] of file.fields(node, 'hooks')) {
    for (const group of file.items(groups, `hooks.${event}`)) {
      const fields = new Map(group.type === 'object' ? file.fields(group, '') : [])
      const [hooks, matcher] = [fields.get('hooks'), jsonOf(fields.get('matcher')) ?? '']
      for (const [key, value] of hooks ? fields : [])
        if (!/^(matcher|hooks|description|[$_/].*)$/.test(key))
          file.leave(value, `${key} in hooks.${event}`, 'the hooks run without it')
      if (!hooks) file.fault(group, `an entry of hooks.${event}`, 'does not run: it needs a list named "hooks"')
      else if (typeof matcher !== 'string') file.fault(group, `the matcher of hooks.${event}`, 'must be a string')
      else for (const hook of file.items(hooks, 'hooks')) readHook(file, hook, event, matcher, source, site)
    }
  }
}
