import { CURSOR_SHAPES } from '../../settings/editor.ts'
import { declare, type Group } from './declare.ts'
import * as t from './types.ts'

const position = t.integer(1)
const range = t.table('Range', { from: position, to: t.described(t.integer(0), 'The last byte, as in `string.sub`.') })

const state = t.table('Editor', {
  text: t.described(t.string, 'A long paste stands in it as a label, such as `[paste 1: 40 lines]`.'),
  cursor: t.described(position, 'The position of the byte after the cursor, from 1 to `#text + 1`.'),
  selection: t.optional(range),
})

const change = t.table('EditorChange', {
  text: t.optional(t.string, 'The label of a long paste still stands for the pasted text.'),
  cursor: t.optional(position, 'Without it, a new text has the cursor at its end.'),
  selection: t.optional(range, 'It is highlighted until the next edit or `set`.'),
  cursor_shape: t.optional(t.oneOf(CURSOR_SHAPES), 'It lasts until the config is reloaded.'),
  label: t.optional(
    t.string,
    'A word for the footer, such as a mode. It lasts until the config is reloaded, and `""` removes it.',
  ),
})

const item = t.table('CompletionItem', {
  value: t.described(t.string, 'It replaces the word, trigger included.'),
  label: t.optional(t.string),
  hint: t.optional(t.string),
})
const items = t.optional(t.list(t.either(t.string, item, 'a string or a table of value, label and hint')))

const source = t.table('CompletionSource', {
  trigger: t.matching(/^[^\s@/]\S*$/, 'a string with no spaces that does not start with @ or /'),
  complete: t.fn('fun(query: string): (string|rille.CompletionItem)[]?', item),
})

export const editor: Group = {
  title: 'Editor',
  functions: [
    declare({
      name: 'editor.get',
      doc: 'The draft and its cursor. With `unfold`, long pastes are given in full. Outside the chat the draft is empty.',
      example: 'local draft = agent.editor.get()\nlocal before_cursor = draft.text:sub(1, draft.cursor - 1)',
      params: { how: t.optional(t.table('EditorGet', { unfold: t.optional(t.boolean) })) },
      returns: state,
      when: 'live',
      run: ({ host }, { how = {} }) => host.screen?.editor().get(how) ?? { text: '', cursor: 1 },
    }),
    declare({
      name: 'editor.set',
      doc: 'Changes the draft, as one step in its undo history. A position inside a character moves to the start of that character, and a position past the end moves to the end. Outside the chat it returns false.',
      example: "agent.editor.set { text = 'Review ' .. agent.editor.get().text, cursor = 1 }",
      params: { change },
      returns: t.boolean,
      when: 'live',
      run({ host, runtime }, { change }) {
        host.screen?.editor().set(change, runtime.scope.signal)
        return host.screen !== undefined
      },
    }),
    declare({
      name: 'add_completion',
      doc: 'Completes words that start with `trigger` in the chat. `complete` gets the rest of the word, and returns items, of which the chat lists those that match. The function may wait, and is stopped when the word changes.',
      example: `agent.add_completion { trigger = '#', complete = function(query)
  return { '#7', { value = '#123', hint = 'Login fails on Safari' } }
end }`,
      params: { source },
      when: 'loading',
      run({ draft, runtime, callback }, { source: { trigger, complete } }) {
        const call = callback<string>(complete)
        draft.completions.set(trigger, {
          name: `The completion for "${trigger}" at ${runtime.definedAt(complete)}`,
          async call(query, scope) {
            const offered = items.check(await call(query, scope), 'what it returned') ?? []
            return offered.map((each) =>
              typeof each === 'string' ? { value: each, label: each } : { ...each, label: each.label ?? each.value },
            )
          },
        })
      },
    }),
  ],
}
