// A server with no parser for its model's template sends reasoning and calls as tags in the text.

import type { LanguageModelV3StreamPart } from '@ai-sdk/provider'
import { fromJson } from '../core/json.ts'
import type { ToolSpec } from '../settings/settings.ts'

const OPENERS = { think: '<think>', call: '<tool_call>' }
const CLOSERS = { think: '</think>', call: '</tool_call>' }

/** Marks reasoning that came as text. The server has no field to take it back in. */
export const FROM_TAGS = { rille: { from_tags: true } }

/** A call begins a line, or follows a sentence on a line that quotes nothing. */
const MAY_CALL = /^ {0,3}$|^[^\s>][^`"“]*[.:!] ?$/
const FENCE = /^\s*(?:[-*+] |\d+\. )?(`{3,}|~{3,})(.*)/

/** Reads both usual forms: a JSON object, and Qwen's `<function=NAME>` with a `<parameter=NAME>` for each argument. */
function callIn(body: string, tools: readonly ToolSpec[]): { toolName: string; input: string } {
  const xmlName = /^\s*<function=([^>\s]+)>/.exec(body)?.[1]
  if (xmlName && /<\/function>\s*$/.test(body)) {
    const properties = Object(tools.find(({ name }) => name === xmlName)?.parameters.properties)
    const args = [...body.matchAll(/<parameter=([^>\s]+)>\n?(.*?)\n?<\/parameter>/gs)].map(
      ([, name = '', text = '']) => [name, properties[name]?.type === 'string' ? text : (fromJson(text) ?? text)],
    )
    return { toolName: xmlName, input: JSON.stringify(Object.fromEntries(args)) }
  }
  const call = Object(fromJson(body))
  const args = call.arguments ?? call.parameters ?? {}
  if (typeof call.name === 'string')
    return { toolName: call.name, input: typeof args === 'string' ? args : JSON.stringify(args) }
  // Passed on as arguments that are not JSON, so that the model is told of the fault.
  return { toolName: xmlName ?? /"name"\s*:\s*"([^"]+)"/.exec(body)?.[1] ?? 'tool_call', input: `<${body}` }
}

/** How much of the end of `text` may be the start of `tag`. */
function partialAtEnd(text: string, tag: string): number {
  const end = text.slice(-tag.length)
  const start = end.lastIndexOf('<')
  return start >= 0 && tag.startsWith(end.slice(start)) ? end.length - start : 0
}

/** Turns such tags into the parts that they stand for, as the text streams. Quoted and fenced tags stay text. */
export class TagReader {
  private inside?: keyof typeof OPENERS
  private held = ''
  private body = ''
  private id = ''
  private line = ''
  private fence = ''
  private hasSpoken = false
  private isAfterTag = false

  constructor(
    private readonly tools: readonly ToolSpec[],
    private readonly pass: (part: LanguageModelV3StreamPart) => void,
  ) {}

  add(part: LanguageModelV3StreamPart): void {
    if (part.type === 'text-delta') {
      this.id = part.id
      this.held += part.delta
      while (this.inside ? this.readTag(this.inside) : this.readText());
      return
    }
    if (part.type === 'text-end' || part.type === 'finish') this.flush()
    this.pass(part)
  }

  private flush(): void {
    const rest = this.take(this.held.length)
    if (this.inside) this.addInside(rest)
    else this.say(rest)
    if (this.inside) this.close()
  }

  private take(length: number): string {
    const taken = this.held.slice(0, length)
    this.held = this.held.slice(length)
    return taken
  }

  /** Each reader says whether there may be more to read. */
  private readText(): boolean {
    if (this.isAfterTag) this.held = this.held.trimStart()
    const start = this.hasSpoken ? OPENERS.call : this.held.trimStart()
    if (OPENERS.think.startsWith(start) && start !== OPENERS.think) return false
    if (start.startsWith(OPENERS.think)) return this.open('think')
    const at = this.held.indexOf(OPENERS.call)
    this.say(this.take(at < 0 ? this.held.length - partialAtEnd(this.held, OPENERS.call) : at))
    if (at < 0) return false
    if (this.tools.length > 0 && !this.fence && MAY_CALL.test(this.line)) return this.open('call')
    this.say(this.take(OPENERS.call.length))
    return true
  }

  private readTag(tag: keyof typeof OPENERS): boolean {
    const at = this.held.indexOf(CLOSERS[tag])
    this.addInside(this.take(at < 0 ? this.held.length - partialAtEnd(this.held, CLOSERS[tag]) : at))
    if (at < 0) return false
    this.take(CLOSERS[tag].length)
    this.close()
    return true
  }

  private open(tag: keyof typeof OPENERS): true {
    this.take(this.held.indexOf(OPENERS[tag]) + OPENERS[tag].length)
    this.inside = tag
    return true
  }

  private addInside(delta: string): void {
    if (this.inside === 'call') {
      this.body += delta
      // So that it counts towards the limit on a reply's size.
      this.pass({ type: 'tool-input-delta', id: '', delta })
    } else if (delta) this.pass({ type: 'reasoning-delta', id: 'tags', delta, providerMetadata: FROM_TAGS })
  }

  private close(): void {
    if (this.inside === 'call') this.pass({ type: 'tool-call', toolCallId: '', ...callIn(this.body, this.tools) })
    this.inside = undefined
    this.body = ''
    this.line = ''
    this.isAfterTag = true
  }

  private say(delta: string): void {
    if (!delta) return
    this.hasSpoken = true
    this.isAfterTag = false
    const [first, ...later] = delta.split('\n')
    this.line += first
    for (const next of later) {
      const [, marks = '', rest = ''] = FENCE.exec(this.line) ?? []
      if (!this.fence) this.fence = rest.includes('`') ? '' : marks
      else if (marks.startsWith(this.fence) && !rest.trim()) this.fence = ''
      this.line = next
    }
    this.pass({ type: 'text-delta', id: this.id, delta })
  }
}
