import { type Client, specTypeSchemas } from '@modelcontextprotocol/client'
import { messageOf } from '../../core/errors.ts'
import { isObject } from '../../core/json.ts'
import { oneLine } from '../../core/text.ts'
import { type Mended, mendSchema } from './schema.ts'

const MAX_TOOLS = 1000
const MAX_IDLE_PAGES = 50

export interface Listed extends Mended {
  name: string
  description: string
  readOnly: boolean
  needsTask: boolean
}

/** A server's tools. Not the SDK's `listTools`, which refuses all of them for one that is odd. */
export async function listTools(client: Client, timeout: number, warn: (trouble: string) => void): Promise<Listed[]> {
  const byName = new Map<string, Listed | undefined>()
  const add = (entry: unknown): void => {
    if (!isObject(entry) || typeof entry.name !== 'string') return warn('lists a tool with no name, which is left out')
    const { name, description, inputSchema, annotations, execution } = entry
    if (byName.has(name)) return
    try {
      byName.set(name, {
        name,
        description: (typeof description === 'string' && description) || name,
        ...mendSchema(inputSchema),
        readOnly: Object(annotations).readOnlyHint === true,
        needsTask: Object(execution).taskSupport === 'required',
      })
    } catch (error) {
      byName.set(name, undefined)
      warn(`lists the tool ${oneLine(name)}, which is left out: ${messageOf(error)}`)
    }
  }
  const cursors = new Set<string>()
  let cursor: string | undefined
  for (let idlePages = 0; ; ) {
    const page = await client.request({ method: 'tools/list', params: { cursor } }, specTypeSchemas.Result, { timeout })
    if (!Array.isArray(page.tools)) throw new Error('its answer to tools/list holds no list of tools')
    const known = byName.size
    page.tools.forEach(add)
    if (byName.size > MAX_TOOLS) throw new Error(`it lists more than ${MAX_TOOLS} tools`)
    idlePages = byName.size > known ? 0 : idlePages + 1
    cursor = typeof page.nextCursor === 'string' ? page.nextCursor : undefined
    if (!cursor || (idlePages > 0 && cursors.has(cursor))) break
    if (idlePages === MAX_IDLE_PAGES) {
      warn(`sent ${MAX_IDLE_PAGES} pages with no new tool, so no more are asked for`)
      break
    }
    cursors.add(cursor)
  }
  return [...byName.values()].filter((tool) => tool !== undefined)
}
