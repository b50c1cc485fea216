// What a client asks of a session when it makes one. It is kept in the log, and holds whenever a gateway opens that.
import { checkSchema } from '../../agent/reply-schema.ts'
import { Caps } from '../../config/caps.ts'
import type { SessionOptions } from '../../config/options.ts'
import { messageOf } from '../../core/errors.ts'
import type { Mode } from '../../core/types.ts'
import type { Session } from '../../session/session.ts'
import type { Choices } from '../../store/records.ts'
import type { SessionState } from '../../store/session-state.ts'
import { Refusal } from './refusal.ts'
import { type ClientTool, clientTool } from './routes/caller-contract.ts'
import { type Terms, terms } from './routes/terms-contract.ts'

const INTERACTIVE = 'rille.interactive'
const TOOLS = 'rille.tools'
const TERMS = 'rille.terms'
/** Set if the client chose the model or the mode. The session's choices then outrank the gateway's flags. */
const CHOSEN = 'rille.chosen'
const HOST_TOOLS = ['update_goal', 'find_tools', 'use_tool', 'find_skills', 'apply_patch']

export interface Setup extends Terms {
  interactive?: boolean
  model?: string
  mode?: Mode
  tools?: ClientTool[]
}

/** Runs a check whose failure is the fault of one field of the request. */
export function checking<T>(field: string, check: () => T): T {
  try {
    return check()
  } catch (error) {
    throw new Refusal(400, messageOf(error), field)
  }
}

export function checkTools(tools: readonly ClientTool[]): void {
  for (const [index, { name, parameters = {} }] of tools.entries()) {
    const refuse = (problem: string, part: string): Error => new Refusal(400, problem, `tools.${index}.${part}`)
    if (HOST_TOOLS.includes(name)) throw refuse(`${name} belongs to the host`, 'name')
    if (tools.findIndex((tool) => tool.name === name) < index) throw refuse(`${name} is there twice`, 'name')
    if ((parameters.type ?? 'object') !== 'object') throw refuse('it must be the schema of an object', 'parameters')
    checking(`tools.${index}.parameters`, () => checkSchema(parameters, 'It'))
  }
}

export function savedSetup({ values, choices }: SessionState): Setup {
  return {
    ...terms.parse(values.get(TERMS) ?? {}),
    interactive: values.has(INTERACTIVE),
    tools: clientTool.array().safeParse(values.get(TOOLS)).data,
    ...(values.has(CHOSEN) && { model: choices.model, mode: choices.options?.mode }),
  }
}

export const choicesOf = ({ model, mode }: Setup): Choices => ({ model, options: mode && { mode } })

export const capsOf = ({ max_cost: cost, max_steps: steps }: Terms): Caps | undefined =>
  cost || steps ? new Caps({ cost, steps }, 'session') : undefined

/** A client's rules and prompt are only ever added to the gateway's own. */
export function withTerms(own: SessionOptions, { allow = [], deny = [], append_system_prompt }: Terms): SessionOptions {
  return {
    ...own,
    allow: [...(own.allow ?? []), ...allow],
    deny: [...(own.deny ?? []), ...deny],
    appendedPrompt: [own.appendedPrompt, append_system_prompt?.trim()].filter(Boolean).join('\n\n') || undefined,
  }
}

/** For a new session that has just been loaded. */
export async function applySetup(
  session: Session,
  { interactive, model, mode, tools = [], ...given }: Setup,
): Promise<void> {
  if (model)
    await session
      .call('set_model', { model })
      .catch((error) => Promise.reject(new Refusal(400, messageOf(error), 'model')))
  if (mode) await session.call('set_mode', { mode })
  const state = {
    [INTERACTIVE]: interactive,
    [TOOLS]: tools.length > 0 && tools,
    [CHOSEN]: Boolean(model || mode),
    [TERMS]: Object.keys(given).length > 0 && given,
  }
  for (const [key, value] of Object.entries(state)) if (value) session.log.record({ type: 'state', key, value })
}
