// Whatever a tool puts out passes the `tool_result` handlers before anyone sees it, since one of them may redact.
import { messageOf } from '../../core/errors.ts'
import { masked } from '../../core/masking.ts'
import type { ToolCall, ToolOutput } from '../../core/types.ts'
import { agentName, type Turn } from '../turn.ts'

/** A diff travels inside the text, between these marks, so that a handler sees it and still runs only once for a call. */
const [OPEN, CLOSE] = ['\n⟦\n', '\n⟧']

function separate(joined: string): Pick<ToolOutput, 'text' | 'diff'> {
  const [start, end] = [joined.indexOf(OPEN), joined.lastIndexOf(CLOSE)]
  if (start < 0) return { text: joined, diff: undefined }
  if (end < start) return { text: joined.slice(0, start), diff: undefined }
  return {
    text: joined.slice(0, start) + joined.slice(end + CLOSE.length),
    diff: joined.slice(start + OPEN.length, end),
  }
}

export const isReviewed = ({ settings }: Turn, tool: string): boolean => settings.hooks.has('tool_result', tool)

export const maskedOutput = (output: ToolOutput): ToolOutput => ({
  ...output,
  text: masked(output.text),
  diff: output.diff && masked(output.diff),
})

export async function reviewOutput(turn: Turn, { id, name, args }: ToolCall, given: ToolOutput): Promise<ToolOutput> {
  const output = maskedOutput(given)
  if (!isReviewed(turn, name)) return output
  try {
    const { text, diff, is_error = false } = output
    const payload = { id, name, args, text: diff ? text + OPEN + diff + CLOSE : text, is_error, agent: agentName(turn) }
    const { context, ...changed } = await turn.settings.hooks.fire('tool_result', payload, turn)
    if (context) turn.agent.pendingContext.push(context)
    return { ...output, ...changed, ...(diff && changed.text !== undefined && separate(changed.text)) }
  } catch (error) {
    const [cause, detail] = turn.signal.aborted
      ? ['the user stopped it', '']
      : ['a tool_result handler failed', `: ${messageOf(error)}`]
    // A handler's message often quotes the very text that it was meant to keep back.
    turn.agent.main.notify('error', `The result of ${name} was withheld: ${cause}${detail}`)
    return { text: `The tool ran, but its result is withheld, because ${cause}.`, is_error: true }
  }
}

/** The output of a job or a check, which handlers know as that of `bash`. */
export async function asBashOutput(turn: Turn, command: string, text: string): Promise<string> {
  const { findSecrets } = await import('./secrets.ts')
  findSecrets(turn.settings)
  return (await reviewOutput(turn, { id: turn.call ?? 'job', name: 'bash', args: { command } }, { text })).text
}

/** For an approval, which comes before any handler can see the diff: only the lines that change. */
export const withoutContext = (diff: string): string => diff.replace(/^ .*/gm, ' ')
