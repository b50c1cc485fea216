// Decides what a piece of input is, a shell shortcut, a command or a message, and when it runs.
import { templateCommand } from '../../context/templates.ts'
import { UsageError } from '../../core/errors.ts'
import { SLASH } from '../../core/messages.ts'
import type { Input, Outcome, Scope } from '../../core/types.ts'
import type { Command } from '../../settings/settings.ts'
import type { Parts } from '../parts.ts'
import { checkInput, sendMessage, withAttachment } from './messages.ts'
import type { Timing } from './queue.ts'

function findCommand(
  { config, options }: Parts,
  { text, literal }: Input,
): { command: Command; raw: string } | undefined {
  const [, written, raw = ''] = (!literal && SLASH.exec(text)) || []
  const name = written?.toLowerCase() ?? ''
  const command = options.isForWorktrees
    ? config.current.host.commands.find((each) => each.name === name)
    : config.settings.commands.get(name)
  return command && { command, raw }
}

/** What follows /later. */
const postponed = (input: Input): Input => ({ ...input, text: input.text.replace(/^\S+\s*/, '') })

/** Queues input. `turn` is the id that its `turn.end` will carry, which for a steering message is the running turn's. */
export function submit(parts: Parts, input: Input, steer = false): { turn: string; steered: boolean } {
  const found = parts.queue.isBusy ? findCommand(parts, input) : undefined
  // Without its name, so that it is listed and handed back as the message that it is.
  if (found?.command.postpones && found.raw.trim()) return parts.queue.add(postponed(input), 'later')
  return parts.queue.add(input, timingOf(parts, input, steer))
}

/** Only a plain message without a schema can steer. Commands, templates, skills and shortcuts wait, unless they run at once. */
function timingOf(parts: Parts, input: Input, steer: boolean): Timing {
  const { text, literal, schema } = input
  if (schema) return 'later'
  if (literal || !(text.startsWith('!') || SLASH.test(text))) return steer && text.trim() ? 'steer' : 'later'
  const found = findCommand(parts, input)
  const immediate = found?.command.immediate ?? /^!!?&/.test(text)
  return (typeof immediate === 'function' ? immediate(found?.raw.trim() ?? '') : immediate) ? 'now' : 'later'
}

/** Whoever types the name may have meant the template. To replace one that ships with Rille is no accident. */
async function nameShadowed({ workspace, events }: Parts, { name }: Command): Promise<void> {
  const template = (await workspace.templates()).find((each) => each.name === name && each.scope !== 'built-in')
  const message = `/${name} is a command, so run this template as /${templateCommand(name)}`
  if (template) events.warn([{ path: template.path, message }])
}

/** @param served the input as the queue knows it */
export async function dispatch(parts: Parts, input: Input, scope: Scope, served = input): Promise<Outcome | undefined> {
  const { text, literal, attachment } = input
  if (text.trim() === '') throw new UsageError('There is nothing to send.')
  checkInput(input)
  const isShortcut = !literal && text.startsWith('!')
  const found = findCommand(parts, input)
  // By now it has waited, as any command does.
  if (found?.command.postpones && found.raw.trim()) return dispatch(parts, postponed(input), scope, served)
  if (input.schema && (isShortcut || found))
    throw new UsageError('A schema needs a message, a template or a skill. A command gives no reply that could fit it.')
  if (input.images?.length && input.client && (isShortcut || found))
    throw new UsageError('A command takes no images. Remove them, or send them with a message.')
  if (isShortcut) return (await import('./shortcuts.ts')).runShortcut(parts, input, scope)

  const asCommand = { ...scope, command: served }
  const logIn = (): unknown =>
    parts.frontEnd.screen && !input.client && parts.config.settings.commands.get('login')?.run('', asCommand)
  if (found) await nameShadowed(parts, found.command)
  if (found) await found.command.run(withAttachment(found.raw, attachment), asCommand)
  else await sendMessage(parts, input, scope, logIn)
  return undefined
}
