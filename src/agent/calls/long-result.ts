import { causeOf } from '../../core/errors.ts'
import { withoutCutWord } from '../../core/text.ts'
import { keepOutput } from '../../store/kept-output.ts'
import type { Turn } from '../turn.ts'

/** The end of an output says more than its start. */
const HEAD_SHARE = 0.27

function whereKept({ agent }: Turn, text: string): string {
  try {
    return `Use read or grep on ${keepOutput(agent.host.log.id, text)} for it.`
  } catch (error) {
    return `It could not be kept: ${causeOf(error)}.`
  }
}

/** A result that is too long becomes its start and its end, and where to find the rest. */
export function shortened(turn: Turn, text: string, maxChars: number): string {
  if (text.length <= maxChars) return text
  const room = maxChars - 500
  const head = withoutCutWord(text.slice(0, room * HEAD_SHARE), 'end')
  const tail = withoutCutWord(text.slice(head.length - room), 'start')
  return `${head}\n[… The middle is left out, from line ${head.split('\n').length}. ${whereKept(turn, text)} …]\n${tail}`
}
