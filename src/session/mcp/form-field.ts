// Asks for one field of a server's form, until its value fits the schema.
import type { PrimitiveSchemaDefinition } from '@modelcontextprotocol/client'
import { inert, oneLine } from '../../core/text.ts'
import type { Asked } from '../../core/types.ts'
import { schemaProblems } from '../../tools/arguments.ts'

export type Value = string | number | boolean | string[]

/** Its title follows "The MCP server NAME". Throws if the user dismisses it. */
export type AskValue = (question: Asked) => Promise<string>

interface Field {
  name: string
  schema: PrimitiveSchemaDefinition
  isRequired: boolean
  /** Its default, or the last answer. */
  value?: Value
}

type Entry = { const: string | boolean; title: string }
type Wording = Pick<Asked, 'title' | 'detail'>

const YES_OR_NO: Entry[] = [
  { const: true, title: 'Yes' },
  { const: false, title: 'No' },
]

export const labelOf = ({ name, schema }: Field): string => oneLine(schema.title || name, 100)

/** What there is to choose from, in any of the protocol's ways to say it. */
function entriesOf({ schema }: Field): Entry[] | undefined {
  if (schema.type === 'boolean') return YES_OR_NO
  const choices: { oneOf?: Entry[]; anyOf?: Entry[]; enum?: string[]; enumNames?: string[] } = Object(
    schema.type === 'array' ? schema.items : schema,
  )
  const entries =
    choices.oneOf ??
    choices.anyOf ??
    choices.enum?.map((each, at) => ({ const: each, title: choices.enumNames?.[at] ?? each }))
  return entries?.map((entry) => ({ ...entry, title: oneLine(inert(entry.title), 200) }))
}

export function shownValue(field: Field): string {
  const entries = entriesOf(field)
  const titles = [field.value ?? []].flat().map((each) => entries?.find((entry) => entry.const === each)?.title ?? each)
  return titles.join(', ') || '(nothing)'
}

async function askText(ask: AskValue, wording: Wording, { schema, value }: Field): Promise<Value | undefined> {
  const text = await ask({ kind: 'input', ...wording, initial: inert(String(value ?? '')) })
  if (text.trim() === '') return undefined
  return schema.type !== 'string' && Number.isFinite(Number(text)) ? Number(text) : text
}

/** Options go by their place, since a front end reads a meaning into values such as `always`. */
async function askOne(ask: AskValue, wording: Wording, field: Field, entries: Entry[]): Promise<Value | undefined> {
  const options = entries.map(({ title }, at) => ({
    value: entries === YES_OR_NO ? title.toLowerCase() : `${at}`,
    label: title,
  }))
  const initial = options[entries.findIndex((entry) => entry.const === field.value)]?.value
  if (!field.isRequired) options.push({ value: 'skip', label: 'Leave it out' })
  const chosen = await ask({ kind: 'select', ...wording, options, initial })
  return entries[options.findIndex(({ value }) => value === chosen)]?.const
}

/** One mark at a time, since an editor can give only one answer to a question. */
async function askSeveral(ask: AskValue, wording: Wording, field: Field, entries: Entry[]): Promise<Value | undefined> {
  const marked = new Set([field.value ?? []].flat())
  for (let chosen = 'done'; ; ) {
    const marks = entries.map((entry, at) => ({
      value: `${at}`,
      label: `[${marked.has(entry.const) ? 'x' : ' '}] ${entry.title}`,
    }))
    chosen = await ask({
      kind: 'select',
      ...wording,
      options: [{ value: 'done', label: 'Done' }, ...marks],
      initial: chosen,
    })
    const entry = entries[Number(chosen)]
    if (!entry) break
    if (!marked.delete(entry.const)) marked.add(entry.const)
  }
  const values = entries.flatMap((entry) => (marked.has(entry.const) ? String(entry.const) : []))
  return values.length > 0 || field.isRequired ? values : undefined
}

export async function askField(ask: AskValue, given: Field): Promise<Value | undefined> {
  const field = { ...given }
  const { schema, isRequired } = field
  const entries = entriesOf(field)
  for (let problem = ''; ; ) {
    // An editor shows only the title of a question for text.
    const title = `asks for ${labelOf(field)}${isRequired ? '' : ' (optional)'}${problem && `: ${problem}`}`
    const wording = { title, detail: schema.description }
    field.value = entries
      ? await (schema.type === 'array' ? askSeveral : askOne)(ask, wording, field, entries)
      : await askText(ask, wording, field)
    if (field.value === undefined) problem = isRequired ? 'it needs a value.' : ''
    else problem = schemaProblems(schema, field.value).join(' ')
    if (!problem) return field.value
  }
}
