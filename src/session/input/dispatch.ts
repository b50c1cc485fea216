// Decides what a piece of input is, a shell shortcut, a command or a message, and when it runs.
import { templateCommand } from '../../context/templates.ts'
import { UsageError } from '../../core/errors.ts'
import type { Scope } from '../../core/types.ts'
import type { Input } from '../../store/records.ts'
import type { Command, Services } from '../commands/command.ts'
import type { Outcome } from '../turn-stats.ts'
import { checkInput, SLASH, sendMessage, withAttachment } from './messages.ts'
import type { Timing } from './queue.ts'

function findCommand(
  { commands }: Pick<Services, 'commands'>,
  { text, literal }: Input,
): { command: Command; raw: string } | undefined {
  const [, name, raw = ''] = (!literal && SLASH.exec(text)) || []
  const command = name ? commands().get(name.toLowerCase()) : undefined
  return command && { command, raw }
}

/** What follows /later. */
export const postponed = (input: Input): Input => ({ ...input, text: input.text.replace(/^\S+\s*/, '') })

/** When input runs, and what waits until then. */
export function schedule(
  services: Pick<Services, 'commands' | 'queue'>,
  input: Input,
  steer: boolean,
): [Input, Timing] {
  const found = services.queue.isBusy ? findCommand(services, input) : undefined
  // Without its name, so that it is listed and handed back as the message that it is.
  if (found?.command.postpones && found.raw.trim()) return [postponed(input), 'later']
  return [input, timingOf(services, input, steer)]
}

/** Only a plain message without a schema can steer. Commands, templates, skills and shortcuts wait, unless they run at once. */
function timingOf(services: Pick<Services, 'commands'>, input: Input, steer: boolean): Timing {
  const { text, literal, schema } = input
  if (schema) return 'later'
  if (literal || !(text.startsWith('!') || SLASH.test(text))) return steer && text.trim() ? 'steer' : 'later'
  const found = findCommand(services, input)
  const immediate = found?.command.immediate ?? /^!!?&/.test(text)
  return (typeof immediate === 'function' ? immediate(found?.raw.trim() ?? '') : immediate) ? 'now' : 'later'
}

export function goalAction({ text, literal }: Input): 'stop' | 'other' | undefined {
  if (literal || !/^\/goal\s+\S/i.test(text)) return undefined
  return /^\S+\s+--(pause|cancel)\s*$/.test(text) ? 'stop' : 'other'
}

/** Whoever types the name may have meant the template. To replace one that ships with Rille is no accident. */
async function nameShadowed({ workspace, events }: Services, { name }: Command): Promise<void> {
  const template = (await workspace.templates()).find((each) => each.name === name && each.scope !== 'built-in')
  const message = `/${name} is a command, so run this template as /${templateCommand(name)}`
  if (template) events.warn([{ path: template.path, message }])
}

export async function dispatch(services: Services, input: Input, scope: Scope): Promise<Outcome | undefined> {
  const { text, literal, attachment } = input
  if (text.trim() === '') throw new UsageError('There is nothing to send.')
  checkInput(input)
  const isShortcut = !literal && text.startsWith('!')

  // Whoever types at a client is not at the terminal, so nothing may open there.
  const frontEnd = input.client ? { ...services.frontEnd, screen: undefined } : services.frontEnd
  const run = (command: Command | undefined, raw: string): unknown =>
    command?.run({ ...services, frontEnd, input, scope, raw, text: raw.trim() })
  const found = findCommand(services, input)
  if (input.schema && (isShortcut || found))
    throw new UsageError('A schema needs a message, a template or a skill. A command gives no reply that could fit it.')
  if (isShortcut) return (await import('./shortcuts.ts')).runShortcut(services, input, scope)
  if (found) await nameShadowed(services, found.command)
  if (found) await services.queue.asCommand(input, () => run(found.command, withAttachment(found.raw, attachment)))
  else await sendMessage(services, input, scope, () => frontEnd.screen && run(services.commands().get('login'), ''))
  return undefined
}
