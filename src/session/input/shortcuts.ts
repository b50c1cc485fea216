import { findSecrets } from '../../agent/calls/secrets.ts'
import { requireShell } from '../../agent/calls/verify.ts'
import { randomId } from '../../core/async.ts'
import { UsageError } from '../../core/errors.ts'
import { callDetails } from '../../core/messages.ts'
import { tagged } from '../../core/text.ts'
import type { Input, Outcome, Scope } from '../../core/types.ts'
import { runShell } from '../../tools/shell.ts'
import type { Parts } from '../parts.ts'

/** `!cmd` waits, `!&cmd` does not, and `!!cmd` keeps its output from the model. The user typed it, so no mode or rule applies. */
export async function runShortcut(
  { agents: { main: agent }, config, events }: Parts,
  { text, attachment }: Input,
  { signal }: Scope,
): Promise<Outcome | undefined> {
  const [, prefix = '', command = ''] = /^(!!?&?)\s*(.*?)\s*$/s.exec(text) ?? []
  requireShell(config.settings)
  if (!command)
    throw new UsageError(
      'Usage: !COMMAND runs it, !&COMMAND runs it in the background, !!COMMAND keeps its output from the model.',
    )
  findSecrets(config.settings)
  const program = config.settings.options.shell
  const hidden = prefix.startsWith('!!')
  if (prefix.endsWith('&')) {
    const { id } = agent.jobs.start(command, { cwd: agent.cwd, program, hidden })
    events.notify('info', `Started job ${id}: ${command}`)
    return undefined
  }

  // Its output may be the first of a history that is meant for this model alone.
  if (!agent.host.log.model) config.keepModel()
  agent.closeOpenCalls()
  const id = `shell_${randomId()}`
  agent.emit({ type: 'tool.start', id, name: 'shell', args: { command }, details: callDetails('shortcut', command) })
  // What the user's own command makes must not be taken for a confined job's work.
  await agent.sandbox?.inspect()
  const options = { cwd: agent.cwd, program, signal, input: attachment }
  const { text: output, ok } = await runShell(command, options, (text) => agent.emit({ type: 'tool.output', id, text }))
  agent.sandbox?.accept()
  const said = `I ran this command myself.\n${tagged('shell', { command }, output)}`
  agent.addMessage({
    role: 'user',
    origin: 'shell',
    id,
    is_error: !ok,
    text: said,
    shown: `${prefix}${command.replaceAll('\n', ' ')}\n${output}`,
    ...(hidden && { hidden }),
  })
  return ok ? undefined : { status: 'failed' }
}
