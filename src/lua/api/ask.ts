// Asking the user. Every choice goes through `ui.select`, so a plugin that replaces it replaces them all.
import { isTurn } from '../../agent/turn.ts'
import type { Answer, Asked, Choice } from '../../core/types.ts'
import { isAtClient } from '../whereabouts.ts'
import { type Call, declare, type Group } from './declare.ts'
import { drawing } from './draw.ts'
import * as t from './types.ts'

/** A string, or a table with a `label`. Its other fields are the plugin's own. */
const item: t.Type<Partial<Choice> & { label: string; item: unknown }> = {
  lua: '(string|{ label: string, hint: string?, value: string?, [string]: any })',
  check(item, where) {
    if (typeof item !== 'object' || !item) return { value: t.string.check(item, where), label: String(item), item }
    const { label, hint, value } = item as Record<string, unknown>
    return {
      label: t.string.check(label, `${where}.label`),
      hint: t.optional(t.string).check(hint, `${where}.hint`),
      value: typeof value === 'string' ? value : undefined,
      item,
    }
  },
}

const items = t.list(item)
const preview = t.optional(t.fn('fun(item: any): rille.Lines?'), 'Draws the item under the cursor.')
const multi = t.optional(t.boolean, 'Tab marks an item, and the result is a list.')

const selectOptions = t.table('SelectOptions', {
  initial: t.optional(t.string, 'The value of the item to start on.'),
  detail: t.optional(t.string, 'Text to show above the items.'),
  diff: t.optional(t.string, 'The hunks of a unified diff, to show there too.'),
  preview,
  multi,
  search: t.optional(
    t.fn('fun(text: string): table[]'),
    'Gives the items that match what is typed by more than their labels, each with its `value`.',
  ),
  searchable: t.optional(t.boolean, 'If false, the items are numbered choices.'),
  deliberate: t.optional(
    t.boolean,
    'Text that the user is already typing cannot answer it. Default: true for numbered choices during a turn.',
  ),
})

const choicesOf = (all: t.Value<typeof items>): Choice[] =>
  all.map(({ value, label, hint }, index) => ({ value: value ?? String(index + 1), label, hint }))

export async function askUser({ host, scope, rescope }: Call, question: Asked): Promise<Answer> {
  if (isTurn(scope) && scope.running) scope.running.answered = true
  const answer = await host.ask(question, scope.signal)
  const { atClient = false } = answer
  if (atClient !== isAtClient(scope)) rescope({ atClient })
  return answer
}

export const ask: Group = {
  title: 'Asking',
  functions: [
    declare({
      name: 'ui.select',
      doc: 'Offers a searchable list. Returns the chosen item, or nil when it is dismissed or nobody is there. A string in place of the options is `initial`. You can replace this function: `ui.pick`, `ui.confirm`, `ui.ask` and the commands that are written in Lua all call it.',
      example: "local stage = agent.ui.select('Deploy to', { 'staging', 'production' })",
      params: {
        title: t.string,
        items,
        options: t.optional({
          ...selectOptions,
          lua: `string|${selectOptions.lua}`,
          fields: undefined,
          parts: [selectOptions],
          check: (value, where) => selectOptions.check(typeof value === 'string' ? { initial: value } : value, where),
        }),
      },
      returns: t.optional(t.json),
      when: 'live',
      waits: true,
      async run(call, { title, items: all, options = {} }) {
        const { runtime, scope, callback } = call
        const { preview, search, searchable = true, deliberate, ...shown } = options
        const choices = choicesOf(all)
        const byValue = new Map(choices.map(({ value }, index) => [value, all[index]?.item]))
        const question: Asked = {
          ...{ kind: searchable ? 'select' : 'confirm', title, options: choices, ...shown },
          deliberate: deliberate ?? (searchable ? undefined : isTurn(scope)),
          preview:
            preview &&
            ((value) =>
              drawing(runtime, preview)(byValue.get(value), scope).catch((error) => [
                [{ text: error.message, style: 'error' }],
              ])),
          search:
            search &&
            (async (text, signal) =>
              choicesOf(items.check(await callback(search)(text, { ...scope, signal }), 'what search returned'))),
        }
        const { value, values } = await askUser(call, question)
        if (value === null) return undefined
        return shown.multi ? (values ?? [value]).map((each) => byValue.get(each)) : byValue.get(value)
      },
    }),
    declare({
      name: 'ui.input',
      doc: 'Asks for text. Returns nil when it is dismissed or nobody is there.',
      example: "local name = agent.ui.input('Name the branch', 'fix/')",
      params: { title: t.string, initial: t.optional(t.string), detail: t.optional(t.string) },
      returns: t.optional(t.string),
      when: 'live',
      waits: true,
      run: async (call, asked) => (await askUser(call, { kind: 'input', ...asked })).value,
    }),
    declare({
      name: 'ui.pick',
      doc: '`ui.select`, with its arguments in one table.',
      example: `local name = agent.ui.pick {
  title = 'Open',
  items = agent.fs.list '.',
  preview = function(item) return { agent.fs.read(item) or 'A folder.' } end,
}`,
      params: { picker: t.table('Picker', { title: t.text, items, preview, multi }) },
      returns: t.optional(t.json),
      when: 'live',
      waits: true,
    }),
    declare({
      name: 'ui.confirm',
      doc: 'Asks yes or no. With nobody to ask, the answer is no.',
      example: "if agent.ui.confirm('Deploy now?') then print 'Deploying.' end",
      params: { question: t.string, detail: t.optional(t.string) },
      returns: t.boolean,
      when: 'live',
      waits: true,
    }),
    declare({
      name: 'ui.ask',
      doc: 'Asks a question in such a way that text which the user is already typing cannot answer it by accident. They pick a choice, or choose to type an answer. Returns nil when it is dismissed or nobody is there.',
      example: "local answer = agent.ui.ask('Which database?', { 'SQLite', 'PostgreSQL' })",
      params: { question: t.text, choices: t.optional(t.list(t.text)) },
      returns: t.optional(t.string),
      when: 'live',
      waits: true,
    }),
  ],
}
