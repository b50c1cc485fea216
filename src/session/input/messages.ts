// Makes a message for the model out of input, and runs its turn.
import { resolveModelAndKey } from '../../agent/request.ts'
import type { Turn } from '../../agent/turn.ts'
import { invokeSkill, skillCommand } from '../../context/skills.ts'
import { expandTemplate, templateCommand, templatesNamed } from '../../context/templates.ts'
import { messageOf, UsageError } from '../../core/errors.ts'
import { isUsableImage, MAX_INPUT_BYTES, SLASH } from '../../core/messages.ts'
import { didYouMean, formatBytes } from '../../core/text.ts'
import type { Args, Input, Scope, ToolOutput, UserMessage } from '../../core/types.ts'
import { statOf } from '../../system/files.ts'
import { serverIn } from '../mcp/offered.ts'
import type { Parts } from '../parts.ts'
import { orHandBack } from './hand-back.ts'
import { listCommands } from './listing.ts'

export const withAttachment = (text: string, attachment?: string): string =>
  attachment ? `${text}\n\n${attachment}` : text

export function checkInput({ text, images = [] }: Input): void {
  if (text.length > MAX_INPUT_BYTES)
    throw new UsageError(`The message is over the limit of ${formatBytes(MAX_INPUT_BYTES)}.`)
  if (!images.every(isUsableImage))
    throw new UsageError('An image must be PNG, JPEG, GIF or WebP, in base64 of at most 5 MB.')
}

/** What a skill, a template or an MCP prompt stands for; undefined for other text. Throws for a mistyped command. */
async function expand(parts: Parts, turn: Turn, { text, attachment }: Input): Promise<ToolOutput | undefined> {
  const { context, settings } = turn
  const [, written, rest = ''] = SLASH.exec(text) ?? []
  if (!written) return undefined
  const name = written.toLowerCase()
  const typed = withAttachment(rest.trim(), attachment).replace(/^\n\n/, '')
  const skills = new Map(context.skills.map((skill) => [skillCommand(skill.name), skill]))
  const skill = skills.get(name)
  if (skill) return { text: invokeSkill(skill, typed) }
  const [template, ...others] = templatesNamed(context.templates, name)
  if (template && others.length > 0)
    throw new UsageError(`/${written} could be ${[template, ...others].map((each) => `/${each.name}`).join(' or ')}.`)
  if (template) return { text: expandTemplate(template, typed) }
  const server = serverIn(parts.mcp, name)
  const prompt =
    server && (await (await import('../mcp/prompts.ts')).expandPrompt(parts, turn, { server, name, text: rest }))
  if (prompt) return { ...prompt, text: withAttachment(prompt.text, attachment) }
  const kind = /^(skill|template):/.exec(name)?.[1]
  if (!kind && (!/^[\w:-]+$/.test(name) || statOf(`/${written}`) || settings.commands.has(name))) return undefined
  const names =
    kind === 'template'
      ? context.templates.map(({ name }) => templateCommand(name))
      : [...listCommands(parts).map(({ name }) => name), ...skills.keys()]
  const hint = skills.has(`skill:${name}`) ? ` Did you mean /skill:${name}?` : didYouMean(name, names, '/')
  throw new UsageError(`There is no ${kind ?? 'command'} /${written}.${hint || ' See /help.'}`)
}

/** No other model stands in for the session's own, since that would be sent all of the history. */
async function requireModel(turn: Turn): Promise<void> {
  const { model } = turn.agent.host.log
  await resolveModelAndKey(turn).catch((error) => {
    if (!(error instanceof UsageError) || !model || model !== turn.settings.model) throw error
    throw new UsageError(
      `${error.message} This session uses ${model}; to send its history to another model, choose one with /model or --model.`,
    )
  })
}

/** The input as the `input` handlers leave it. */
async function screened({ config }: Parts, input: Input, scope: Scope): Promise<Input> {
  const { text = input.text, block } = await config.settings.hooks
    .fire('input', { text: input.text }, scope)
    .catch((error) => {
      throw new Error(`Not sent, because an input handler failed: ${messageOf(error)}`)
    })
  if (block) throw new Error(`Not sent: ${block}`)
  return { ...input, text }
}

async function toMessage(parts: Parts, turn: Turn, input: Input): Promise<UserMessage> {
  const { text, literal, attachment } = input
  const expanded = literal ? undefined : await expand(parts, turn, input)
  await requireModel(turn)
  const said =
    expanded === undefined ? { text: withAttachment(text, attachment) } : { text: expanded.text, shown: text }
  const images = expanded?.images?.length ? [...(input.images ?? []), ...expanded.images] : input.images
  const message: UserMessage = { role: 'user', ...said, ...(images && { images }) }
  return literal || !text.includes('@')
    ? message
    : (await import('./mentions.ts')).attachMentions(turn, text, message, parts.mcp)
}

/** One that cannot be made into a message is reported and handed back, and the turn goes on. */
async function nextSteering(parts: Parts, turn: Turn, add: (message: UserMessage) => Promise<void>): Promise<boolean> {
  turn.signal.throwIfAborted()
  const { events, queue } = parts
  const input = queue.takeSteering()
  if (!input) return false
  let message: UserMessage | undefined
  try {
    await orHandBack(events, input, turn, async () => {
      checkInput(input)
      message = await toMessage(parts, turn, await screened(parts, input, turn))
      await add(message)
    })
    return true
  } catch (error) {
    turn.signal.throwIfAborted()
    if (message) throw error
    events.notify('error', messageOf(error))
    return nextSteering(parts, turn, add)
  }
}

/** A turn of the main agent that the user can steer. */
export const runSteerable = (parts: Parts, turn: Turn, message: UserMessage, schema?: Args): Promise<void> =>
  parts.agents.runTurn(
    {
      ...turn,
      takeSteering: (add) => nextSteering(parts, turn, add),
      whenSteered: (signal) => parts.queue.whenSteered(signal),
    },
    message,
    schema,
  )

/** @param chooseModel asks the user for a model, where there is none and someone can be asked */
export async function sendMessage(
  parts: Parts,
  typed: Input,
  scope: Scope,
  chooseModel?: () => unknown,
): Promise<void> {
  if (typed.schema) (await import('../../agent/reply-schema.ts')).checkSchema(typed.schema, 'The schema')
  const input = await screened(parts, typed, scope)
  if (!parts.config.settings.model && !input.text.startsWith('/')) await chooseModel?.()
  const turn = await parts.agents.beginTurn(scope)
  await runSteerable(parts, turn, await toMessage(parts, turn, input), typed.schema)
  parts.queue.release('failure')
}

export const continueGoal = (parts: Parts, scope: Scope): Promise<void> =>
  parts.goals.continue(
    () => parts.agents.beginTurn(scope),
    (turn, message) => runSteerable(parts, turn, message),
  )
