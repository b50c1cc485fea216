// An MCP server's names and results, in the form that models take.

import { isDeepStrictEqual } from 'node:util'
import { crc32 } from 'node:zlib'
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client'
import { fromJson, isObject } from '../../core/json.ts'
import { isUsableImage } from '../../core/messages.ts'
import type { Image, ToolOutput } from '../../core/types.ts'

/** `server__tool`, in the letters and the length that every provider takes. */
export function toolName(server: string, tool: string): string {
  const name = `${server}__${tool}`
  return /^[\w-]{1,64}$/.test(name) ? name : `${name.replace(/[^\w-]/g, '_').slice(0, 55)}_${crc32(name).toString(16)}`
}

const imagesIn = (block: ContentBlock): Image[] =>
  block.type === 'image' ? [{ media_type: block.mimeType, data: block.data }].filter(isUsableImage) : []

function textOf(block: ContentBlock): string {
  if (block.type === 'text') return block.text
  if (block.type === 'resource_link') return `[${block.name}](${block.uri})`
  if (block.type === 'resource')
    return 'text' in block.resource ? block.resource.text : `[${block.resource.uri} is binary, and left out.]`
  return imagesIn(block).length > 0 ? '[An image.]' : `[Content of type ${block.mimeType} is left out.]`
}

/** Servers are meant to repeat their data as text. Their frameworks put a bare value or a list under one key. */
function isRepeated(data: unknown, content: ContentBlock[]): boolean {
  const texts = content.flatMap((block) => (block.type === 'text' ? block.text : []))
  const values = texts.map((text) => fromJson(text, text))
  const forms = isObject(data) && Object.keys(data).length === 1 ? [data, ...Object.values(data)] : [data]
  const said = [...texts, ...values, texts, values, content]
  const asJson = [JSON.stringify(data), JSON.stringify(data, null, 2)]
  return (
    forms.some((form) => said.some((each) => isDeepStrictEqual(each, form))) ||
    asJson.some((json) => texts.some((text) => text.includes(json)))
  )
}

export function outputOf({ content = [], structuredContent, isError }: CallToolResult): ToolOutput {
  const images = content.flatMap(imagesIn)
  const isNews = structuredContent !== undefined && (content.length === 0 || !isRepeated(structuredContent, content))
  const text = [...content.map(textOf), ...(isNews ? [JSON.stringify(structuredContent)] : [])].join('\n')
  return { text, is_error: isError, ...(images.length > 0 && { images }) }
}
