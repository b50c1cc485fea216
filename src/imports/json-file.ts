// Reads a JSON file so that all that is said of it has a line.
import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser'
import { causeOf } from '../core/errors.ts'
import { oneLine } from '../core/text.ts'
import { readText } from '../system/files.ts'
import type { Effect, Entry } from './entry.ts'
import type { Owner } from './places.ts'

export type { Node }

const inWords = ({ error }: ParseError): string =>
  printParseErrorCode(error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase()

export const jsonOf = (node: Node | undefined): unknown => node && getNodeValue(node)

/** Collects the entries of one file. After a mistake in its syntax, `top` holds as much as could be made out. */
export class JsonFile {
  readonly entries: Entry[] = []
  readonly top?: Node
  private text = ''
  private readonly hasLines: boolean

  /**
   * @param excerpt stands for a file that is too large to be walked
   * @param text its content, if that has been read already
   */
  constructor(
    readonly path: string,
    readonly owner: Owner,
    { holdsGuards = false, excerpt, text }: { holdsGuards?: boolean; excerpt?: object; text?: string } = {},
  ) {
    const fault = holdsGuards ? 'guards' : 'other'
    this.hasLines = !excerpt
    try {
      this.text = excerpt ? JSON.stringify(excerpt) : (text ?? readText(path))
      const [errors, slips]: [ParseError[], ParseError[]] = [[], []]
      this.top = parseTree(this.text, errors, { allowTrailingComma: true, allowEmptyContent: true })
      parseTree(this.text, slips, { disallowComments: true, allowEmptyContent: true })
      if (errors[0]) this.fault(errors[0], 'it', `is not valid JSON: ${inWords(errors[0])}`, fault)
      else if (slips[0]) this.leave(slips[0], 'a comment or a trailing comma', 'it is not JSON; all the rest was read')
    } catch (error) {
      this.fault(undefined, 'it', `cannot be read: ${causeOf(error)}`, fault)
    }
  }

  use(node: Node, what: string, effect: Effect): void {
    this.add(node, { what, effect, written: JSON.stringify(jsonOf(node)) })
  }

  leave(at: { offset: number } | undefined, what: string, reason: string, lua?: string): void {
    this.add(at, { what, reason, lua })
  }

  fault(at: { offset: number } | undefined, what: string, reason: string, fault: Entry['fault'] = 'other'): void {
    this.add(at, { what, reason, fault })
  }

  /** An object's fields in order, a repeated key each time. A null is taken for nothing. */
  fields(node: Node | undefined, what: string, fault?: Entry['fault']): [string, Node][] {
    if (!node || node.type === 'null') return []
    if (node.type !== 'object') this.fault(node, what, 'must be an object', fault)
    const properties = node.type === 'object' ? (node.children ?? []) : []
    return properties.flatMap(({ children: [key, value] = [] }) => (key && value ? [[key.value, value]] : []))
  }

  /** A list's items. A lone value is a fault, and still counts as one item. */
  items(node: Node | undefined, what: string, fault?: Entry['fault']): Node[] {
    if (!node || node.type === 'null') return []
    if (node.type === 'array') return node.children ?? []
    this.fault(node, what, 'must be a list', fault)
    return [node]
  }

  strings(node: Node | undefined, what: string, fault?: Entry['fault']): [string, Node][] {
    return this.items(node, what, fault).flatMap((item) => {
      if (item.type === 'string') return [[item.value, item]]
      if (item !== node) this.fault(item, what, 'must hold only strings', fault)
      return []
    })
  }

  private add(at: { offset: number } | undefined, entry: Omit<Entry, 'path' | 'owner'>): void {
    const { path, owner } = this
    const line = at && this.hasLines ? this.lineAt(at.offset) : undefined
    this.entries.push({ ...entry, what: oneLine(entry.what, 200), path, owner, line })
  }

  /** Entries come nearly in order, so counting goes on from the last. */
  private counted = { offset: 0, line: 1 }

  private lineAt(offset: number): number {
    const from = offset < this.counted.offset ? { offset: 0, line: 1 } : this.counted
    this.counted = { offset, line: from.line + this.text.slice(from.offset, offset).split('\n').length - 1 }
    return this.counted.line
  }
}
