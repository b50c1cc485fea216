// `rille send` and `rille stop`. They load no config and start no session.
import { UsageError } from '../../core/errors.ts'
import { inert } from '../../core/text.ts'
import { type Delivery, sendTo, stopWorkOf } from '../../store/peer.ts'
import { findSession, NoSuchSession } from '../../store/project-sessions.ts'
import { allSessions } from '../../store/session-index.ts'
import { EXIT, print } from './exit.ts'
import type { CommandLine } from './flags.ts'
import { withPipedInput } from './piped-input.ts'
import { usageOf } from './subcommands.ts'

/** In `rille send a letter`, the second word must not pass for the start of an id. */
const MIN_PART_OF_ID = 4
const AS_A_PROMPT = 'To send these words to the model, put -- before them.'

const TOLD: Record<Delivery['delivery'], string> = {
  started: 'has begun on it',
  steered: 'gets it with its next step',
  queued: 'has it in its queue',
}

function idOf(wanted: string): string {
  const everywhere = () => allSessions().sessions
  const named = () => everywhere().filter(({ summary }) => summary.title === wanted)
  try {
    if (wanted.length < MIN_PART_OF_ID && named().length === 0) throw new NoSuchSession(wanted)
    return findSession(wanted, () => {
      const all = named()
      const live = all.filter(({ summary }) => summary.open_in)
      if (live.length > 1)
        throw new UsageError(`More than one session is called "${wanted}". See: rille sessions --all`)
      return live.length > 0 ? live : all
    })
  } catch (error) {
    if (!(error instanceof NoSuchSession)) throw error
    throw new UsageError(`No session matches "${wanted}", as rille sessions --all shows. ${AS_A_PROMPT}`)
  }
}

export async function send({ words: [wanted, ...words], literal, flags }: CommandLine): Promise<number> {
  if (!wanted) throw new UsageError(`${usageOf('send')}. ${AS_A_PROMPT}`)
  const id = idOf(wanted)
  const { attachment, ...input } = await withPipedInput({ text: words.join(' '), literal }, `send ${id}`)
  // Piped text may be anyone's, so it makes the whole a plain message.
  const sent = await sendTo(id, attachment ? { text: `${input.text}\n\n${attachment}`, literal: true } : input)
  const { delivery, waiting_for } = sent
  if (flags.json) print(JSON.stringify({ id, ...sent }))
  else if (!waiting_for) print(`Session ${id} ${TOLD[delivery]}.`)
  else
    print(
      `Session ${id} has it, but first waits for an answer to: ${inert(waiting_for)}\nTo answer: rille attach ${id}`,
    )
  return EXIT.done
}

export async function stop({ words: [wanted, ...rest], flags }: CommandLine): Promise<number> {
  if (!wanted || rest.length > 0) throw new UsageError(`${usageOf('stop')}. ${AS_A_PROMPT}`)
  const id = idOf(wanted)
  const stopped = await stopWorkOf(id)
  if (flags.json) print(JSON.stringify({ id, stopped }))
  else print(stopped ? `Stopped the work of session ${id}.` : `Session ${id} is not working, so nothing was stopped.`)
  return EXIT.done
}
