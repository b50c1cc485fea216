// The chat, from the command line.
import type { SessionOptions } from '../../config/options.ts'
import type { Input } from '../../core/types.ts'
import type { Session } from '../../session/session.ts'
import type { Command } from '../../settings/settings.ts'
import { SessionBusy } from '../../store/log-file.ts'
import { announce } from '../gateway/peers/announce.ts'
import { ChatRun } from '../tui/run.ts'
import { LocalTty } from '../tui/tty.ts'
import { EXIT, onEnd, onHangUp } from './exit.ts'
import type { Flags } from './flags.ts'

export const chatCommands = (session: () => Session): Command[] => [
  {
    name: 'companion',
    description: 'Let a browser steer this session; off makes it view-only',
    hint: '[HOST [PORT]|off]',
    immediate: true,
    run: async (text, { command }) =>
      (await import('../gateway/companion-command.ts')).companion(session(), text.trim(), command?.client),
  },
]

export async function chat(options: SessionOptions, prompt: Input, flags: Flags): Promise<number> {
  const tty = new LocalTty()
  const run = new ChatRun(options, chatCommands, tty)
  onEnd((cause) => run.close(cause))
  onHangUp(() => tty.hangUp())
  try {
    await Promise.race([run.start(prompt, announce), run.ended])
  } catch (error) {
    if (!(error instanceof SessionBusy)) throw error
    await run.close()
    return (await import('./attach.ts')).attachInstead(error, flags, { tty, prompt })
  }
  return (await run.ended) === 'hang-up' ? EXIT.hungUp : EXIT.done
}
