import type { SessionOptions } from '../../config/options.ts'
import { UsageError } from '../../core/errors.ts'
import { change, parseAction } from '../../plugins/manager/actions.ts'
import { list } from '../../plugins/manager/list.ts'
import type { Manager } from '../../plugins/manager/manager.ts'
import { Session } from '../../session/session.ts'
import { askYesOrNo } from './confirm.ts'
import { EXIT, onEnd, print, printError } from './exit.ts'
import type { CommandLine } from './flags.ts'

export async function plugins(options: SessionOptions, { flags, words }: CommandLine): Promise<number> {
  const action = parseAction(words, 'rille plugins')
  if (flags.json && action.verb !== 'list') throw new UsageError('--json goes only with rille plugins list.')
  const session = new Session(options, { attended: false })
  const stopper = new AbortController()
  const { signal } = stopper
  onEnd(async () => stopper.abort(new Error('Stopped.')))
  const manager: Manager = {
    signal,
    tryConfig: (pins) => session.tryConfig(pins, signal),
    say: print,
    async confirm(title, detail) {
      print(detail)
      return flags.yes || askYesOrNo(title)
    },
  }
  if (action.verb === 'list') {
    const { rows, text, warnings } = await list(manager)
    print(flags.json ? JSON.stringify(rows, null, 2) : text)
    for (const warning of warnings) printError(warning)
  } else await change(manager, action, options.config?.own !== false)
  return EXIT.done
}
