// Each file of a merge stands as the `edit` or `write` that it amounts to, so handlers and rules need know nothing of merges.
import { isUtf8 } from 'node:buffer'
import { join, relative } from 'node:path'
import { randomId } from '../../../core/async.ts'
import { messageOf } from '../../../core/errors.ts'
import type { Args } from '../../../core/types.ts'
import { printable } from '../../../system/file-names.ts'
import { BUILT_IN_TOOLS } from '../../../tools/built-in.ts'
import { diffOf } from '../../../tools/change.ts'
import { asReplacement } from '../../../tools/patch.ts'
import { replaceText } from '../../../tools/replace.ts'
import { pathOf, type Tool } from '../../../tools/tool.ts'
import type { Step } from '../../../worktrees/plan.ts'
import type { Entry } from '../../../worktrees/snapshots.ts'
import { isReviewed } from '../../calls/result-handlers.ts'
import { prepareCall } from '../../calls/tool-call.ts'
import type { Turn } from '../../turn.ts'

/** Lua cannot be handed a string of any size. */
const MAX_TEXT_BYTES = 10_000_000

export interface PreparedStep {
  /** As the `tool_call` handlers leave it. */
  step: Step
  /** What it did, as the `tool_result` handlers leave it. To be called once it is applied. */
  report(): Promise<{ text: string; diff?: string }>
}

const isText = ({ content }: Entry): boolean => content.length <= MAX_TEXT_BYTES && !content.includes(0)

function callFor({ before, after }: Step, path: string): { name: string; args: Args } {
  if (!after) return { name: 'write', args: { path, content: '', delete: true } }
  const content = isText(after) ? String(after.content) : ''
  const isEditable = (entry: Entry): boolean => entry.kind !== 'link' && isText(entry) && isUtf8(entry.content)
  return before?.content.length && [before, after].every(isEditable) && !before.content.equals(after.content)
    ? { name: 'edit', args: { path, ...asReplacement(String(before.content), content) } }
    : { name: 'write', args: { path, content } }
}

function outputOf({ name, before, after }: Step): { text: string; diff: string } {
  const verb = !after ? 'Deleted' : before ? 'Changed' : 'Created'
  const isShown = [before, after].every((entry) => !entry || isText(entry))
  const lines = isShown
    ? diffOf(before?.content, after?.content ?? Buffer.alloc(0))
    : '@@ a binary or very large file @@'
  const isNewKind = after && after.kind !== (before?.kind ?? 'file')
  const kind = isNewKind && { link: 'a link', executable: 'executable', file: 'a plain file' }[after.kind]
  return { text: `${verb} ${printable(name)}.`, diff: [kind && `@@ now ${kind} @@`, lines].filter(Boolean).join('\n') }
}

/** The step with the content that a handler has asked for instead. */
function amended(step: Step, asked: Args, given: Args): Step {
  const { before, after } = step
  if (!after || Object.keys(asked).every((key) => key === 'path' || asked[key] === given[key])) return step
  const content =
    before && 'old_text' in asked
      ? replaceText(before.content, String(given.old_text), String(given.new_text), given.replace_all === true).bytes
      : Buffer.from(String(given.content))
  return { ...step, after: { ...after, content } }
}

/** Throws why the step may not be taken. */
export async function prepareStep(turn: Turn, planned: Step): Promise<PreparedStep> {
  const path = join(turn.context.project.root, planned.name)
  const { name, args } = callFor(planned, relative(turn.agent.cwd, path).replace(/^(?=~|$)/, './'))
  let step = planned
  const standIn = (tool: Tool): Tool => ({
    ...tool,
    async preview(given, { cwd }) {
      if (pathOf(given, cwd) !== path)
        throw new Error('A tool_call handler changed its path, which a merge cannot follow.')
      step = amended(planned, args, given)
      return outputOf(step).diff
    },
    run: async () => outputOf(step),
  })
  const tools = BUILT_IN_TOOLS.filter((tool) => tool.name === name).map(standIn)
  try {
    const options = { tools, seenDigest: () => undefined, onOutput: turn.onOutput, isFromPatch: true }
    const call = await prepareCall(turn, { id: turn.call ?? `call_${randomId()}`, name, args }, options)
    await call.preview()
    return {
      step,
      report: async () => (isReviewed(turn, name) ? (await call.run(async () => '')).message : outputOf(step)),
    }
  } catch (error) {
    throw new Error(`${printable(planned.name)}: ${messageOf(error)}`)
  }
}
