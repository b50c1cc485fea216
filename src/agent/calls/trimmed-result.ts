// Gives a trimmed result back from the log, which outlasts any file, and goes along with a fork.
import type { Args } from '../../core/types.ts'
import { repairArguments } from '../../tools/repair.ts'
import { noEffects, type Tool } from '../../tools/tool.ts'
import type { Turn } from '../turn.ts'

/** What the model gives to `read` in place of a file's path. */
export const trimmedPath = (entry: number): string => `trimmed:${entry}`

/** What stands in for `read` when it is asked for such a path. The rules and handlers have had their say on that result. */
export function trimmedResultTool({ agent }: Turn, read: Tool, args: Args): Tool | undefined {
  // Models tend to complete a path.
  const id = /(?:^|\/)trimmed:(\d+)$/.exec(String(repairArguments(read, args).path))?.[1]
  const entry = id ? agent.conversation.entries.find((each) => each.id === Number(id)) : undefined
  if (!id) return undefined
  const result = entry?.type === 'message' && entry.message.role === 'tool' ? entry.message : undefined
  return {
    ...read,
    readOnly: true,
    unguarded: true,
    maxChars: Number.POSITIVE_INFINITY,
    effects: noEffects,
    luaEffects: undefined,
    async run({ path, ...part }) {
      if (!result) throw new Error(`${trimmedPath(Number(id))} is no result of this conversation.`)
      if (!(part.offset || part.limit || part.line_numbers)) return { text: result.text, images: result.images }
      return { text: await (await import('../../tools/read.ts')).pageOf(result.text, { path: String(path), ...part }) }
    },
  }
}
