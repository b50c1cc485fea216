import { fromJson, isObject } from '../../core/json.ts'

const KNOWN_PHASES: unknown[] = ['commentary', 'final_answer']

/**
 * Mends the events of one Responses stream for the SDK. It fails on a phase that it does not know, and it follows an
 * item by its id, which some proxies change in every event.
 */
export function eventMender(): (data: string) => string {
  const ids = new Map<unknown, unknown>()
  return (data) => {
    const event = fromJson(data)
    if (!isObject(event)) return data
    const item = isObject(event.item) ? event.item : {}
    if (!KNOWN_PHASES.includes(item.phase)) item.phase = undefined
    if (event.type === 'response.output_item.added') ids.set(event.output_index, item.id)
    const id = ids.get(event.output_index)
    if (id && item.id) item.id = id
    if (id && event.item_id) event.item_id = id
    return JSON.stringify(event)
  }
}
