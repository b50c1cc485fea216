import type { SessionOptions } from '../../config/options.ts'
import { UsageError } from '../../core/errors.ts'
import { describeNotice } from '../../core/messages.ts'
import { columns, didYouMean, inert, oneLine, withCommas } from '../../core/text.ts'
import type { ResultOf } from '../../session/actions/index.ts'
import { Session } from '../../session/session.ts'
import { EXIT, print, printError } from './exit.ts'
import type { CommandLine } from './flags.ts'
import { usageOf } from './subcommands.ts'

const dollars = (amount?: number): string => (amount === undefined ? '?' : `$${Number(amount.toPrecision(4))}`)

const rowsOf = ({ provider, models }: ResultOf<'list_offered_models'>[number]): string[][] =>
  models.map(({ id, context_window, cost, in_use }) => [
    `${provider}/${oneLine(inert(id), 200)}`,
    context_window ? withCommas(context_window) : '?',
    dollars(cost?.input),
    dollars(cost?.output),
    in_use ? 'in use' : '',
  ])

async function list(session: Session, filter: string | undefined, json?: boolean): Promise<number> {
  const offers = await session.call('list_offered_models', { filter })
  const rows = offers.flatMap(rowsOf)
  const failed = offers.filter(({ error }) => error)
  if (json) print(JSON.stringify(offers, null, 2))
  else if (rows.length > 0) print(columns([['Model', 'Window', 'Input/M', 'Output/M', ''], ...rows]))
  else if (offers.length === 0)
    printError('No provider is set up. Export a key such as ANTHROPIC_API_KEY, or run /login in the chat.')
  else if (failed.length < offers.length)
    printError(filter ? `No model matches "${filter}".${didYouMean(filter, ['update'])}` : 'No model is offered.')
  for (const { provider, error } of failed) printError(`rille: Cannot list the models of ${provider}: ${error}`)
  return failed.length > 0 ? EXIT.failed : EXIT.done
}

async function update(session: Session, json?: boolean): Promise<number> {
  const counts = await session.call('update_catalog', {})
  if (json) print(JSON.stringify(counts, null, 2))
  return EXIT.done
}

export async function models(options: SessionOptions, { words, flags }: CommandLine): Promise<number> {
  const [word, ...rest] = words[0] === 'list' ? words.slice(1) : words
  if (rest.length > 0) throw new UsageError(usageOf('models'))
  const session = new Session(options, { attended: false })
  session.subscribe((event) => event.type === 'notice' && printError(describeNotice(event)))
  await session.load()
  const work = words[0] === 'update' ? update(session, flags.json) : list(session, word, flags.json)
  return work.finally(() => session.close())
}
