import { fstatSync } from 'node:fs'
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import { UsageError } from '../../core/errors.ts'
import { MAX_INPUT_BYTES } from '../../core/messages.ts'
import { formatBytes } from '../../core/text.ts'
import type { Input } from '../../core/types.ts'
import { printError } from './exit.ts'

async function pipedInput(): Promise<string> {
  if (fstatSync(0).isCharacterDevice()) return ''
  const hint = setTimeout(printError, 3000, 'Waiting for piped input to end. If there is none, add < /dev/null.')
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    size += chunk.length
    if (size > MAX_INPUT_BYTES)
      throw new UsageError(`The piped input is over the limit of ${formatBytes(MAX_INPUT_BYTES)}.`)
    chunks.push(chunk)
  }
  clearTimeout(hint)
  return legacyHookDecode(Buffer.concat(chunks)).trimEnd()
}

/** The prompt with what is piped in. @param flag the one that needs it */
export async function withPipedInput(prompt: Input, flag: string): Promise<Input> {
  const piped = await pipedInput()
  if (prompt.text.trim()) return { ...prompt, attachment: piped || undefined }
  // Piped text may be anyone's, so alone it is only ever a message.
  if (piped) return { text: piped, literal: true }
  throw new UsageError(`${flag} needs a prompt: rille ${flag} 'your prompt', or pipe one in.`)
}
