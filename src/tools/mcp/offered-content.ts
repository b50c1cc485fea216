// A prompt's messages and a resource's contents, as the text and images of one message.
import type { ContentBlock, GetPromptResult, ReadResourceResult } from '@modelcontextprotocol/client'
import { messageOf } from '../../core/errors.ts'
import { formatBytes, tagged } from '../../core/text.ts'
import type { ToolOutput } from '../../core/types.ts'
import { isBinary } from '../encoding.ts'
import { imageTypeOf } from '../read.ts'
import { MAX_WHOLE_FILE_BYTES } from '../seen.ts'

type Contents = ReadResourceResult['contents'][number]

const MAX_IMAGES = 20

/** Judged by the bytes, as a file is: servers label them loosely, and a provider refuses an image of the wrong type. */
async function fromBase64(data: string, label = 'unknown'): Promise<ToolOutput> {
  const bytes = Buffer.from(data, 'base64')
  const leftOut = (why: string): ToolOutput => ({
    text: `[${formatBytes(bytes.length)} of type ${label} left out: ${why}.]`,
  })
  if (bytes.length > MAX_WHOLE_FILE_BYTES) return leftOut('it is too large')
  const type = imageTypeOf(bytes)
  if (!type) return isBinary(bytes) ? leftOut('it is binary') : { text: String(bytes) }
  return (await import('../image.ts')).readImage(type, bytes).catch((error) => leftOut(messageOf(error)))
}

const fromContents = async (contents: Contents): Promise<ToolOutput> =>
  'text' in contents ? { text: contents.text } : fromBase64(contents.blob, contents.mimeType)

const within = (tag: string, attributes: Record<string, string>, output: ToolOutput): ToolOutput => ({
  ...output,
  text: tagged(tag, attributes, output.text),
})

async function fromBlock(block: ContentBlock): Promise<ToolOutput> {
  if (block.type === 'text') return { text: block.text }
  if (block.type === 'resource_link') return { text: `[${block.name}](${block.uri})` }
  if (block.type === 'resource')
    return within('resource', { uri: block.resource.uri }, await fromContents(block.resource))
  return fromBase64(block.data, block.mimeType)
}

async function joined<T>(parts: T[], convert: (part: T) => Promise<ToolOutput>): Promise<ToolOutput> {
  const outputs = []
  // One at a time, since scaling an image takes much memory.
  for (const part of parts) outputs.push(await convert(part))
  const images = outputs.flatMap((output) => output.images ?? [])
  const note = images.length > MAX_IMAGES ? [`[Only the first ${MAX_IMAGES} images are attached.]`] : []
  return { text: [...outputs.map(({ text }) => text), ...note].join('\n\n'), images: images.slice(0, MAX_IMAGES) }
}

/** Where the server also speaks as the model, each part is marked. It gets no turn of its own in the history. */
export function promptOutput({ messages }: GetPromptResult): Promise<ToolOutput> {
  const isDialogue = messages.some(({ role }) => role !== 'user')
  return joined(messages, async ({ role, content }) =>
    isDialogue ? within('message', { role }, await fromBlock(content)) : fromBlock(content),
  )
}

export const resourceOutput = ({ contents }: ReadResourceResult): Promise<ToolOutput> =>
  joined(contents, async (each) =>
    contents.length > 1 ? within('part', { uri: each.uri }, await fromContents(each)) : fromContents(each),
  )
