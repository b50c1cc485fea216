import type { Turn } from '../../agent/turn.ts'
import type { ToolOutput } from '../../core/types.ts'
import { promptOutput } from '../../tools/mcp/offered-content.ts'
import type { Parts } from '../parts.ts'
import { fetchAsCall, offersOf } from './fetching.ts'
import { type Server, usablePrompts } from './offered.ts'
import { parseArguments } from './prompt-arguments.ts'

/** What `/server:prompt TEXT` stands for; undefined if the server has no such prompt. */
export async function expandPrompt(
  parts: Parts,
  turn: Turn,
  { server, name, text }: { server: Server; name: string; text: string },
): Promise<ToolOutput | undefined> {
  const offers = await offersOf(turn, server, 'prompts')
  const command = usablePrompts(parts).find((each) => each.name === name && each.server === server)
  if (!command) return undefined
  const [args, rest] = parseArguments(command, text)
  const result = await fetchAsCall(turn, {
    name: `${server.config.name}__get_prompt`,
    args: { name: command.prompt.name, arguments: args },
    run: async (signal) => promptOutput(await offers.getPrompt(command.prompt.name, args, signal)),
  })
  if (result.is_error) throw new Error(`/${name} was not sent. ${result.text}`)
  if (!result.text.trim()) throw new Error(`/${name} was not sent, because the server gave an empty prompt.`)
  return { text: rest ? `${result.text}\n\n${rest}` : result.text, images: result.images }
}
