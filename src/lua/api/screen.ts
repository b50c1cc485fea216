import { isTurn } from '../../agent/turn.ts'
import { didYouMean } from '../../core/text.ts'
import { ACTIONS, checkStyle, normalizeKeys, THEME_ROLES } from '../../settings/screen.ts'
import { LuaFunction } from '../values.ts'
import { declare, type Group } from './declare.ts'
import * as shapes from './shapes.ts'
import * as t from './types.ts'

const theme = t.table('Theme', Object.fromEntries(THEME_ROLES.map((role) => [role, t.optional(t.string)])))
const statusFunction = { ...t.fn('fun(session: rille.Session): string?'), parts: [shapes.session] }
const keyTarget = t.either(
  t.either(t.string, t.fn('fun(draft: string): string?'), ''),
  t.isFalse,
  'an action, a /command, a function or false',
)

export const screen: Group = {
  title: 'Screen',
  functions: [
    declare({
      name: 'set_keymap',
      doc: 'Binds a key to an [action](#key-actions), a `/command` or a function, or unbinds it with `false`. Write a key as `ctrl+g` or `<C-g>`, and a sequence as `ctrl+x ctrl+e` or `<C-x><C-e>`. A function gets the draft, and may return a new one.',
      example: "agent.set_keymap('f2', '/model')",
      params: {
        key: t.text,
        action: keyTarget,
        options: t.optional(
          t.table('KeymapOptions', { description: t.optional(t.text, 'What `/help` says that a function does.') }),
        ),
      },
      when: 'loading',
      run({ draft, callback }, { key, action, options }) {
        if (typeof action === 'string' && !action.startsWith('/') && !Object.hasOwn(ACTIONS, action)) {
          throw new Error(`there is no action "${action}".${didYouMean(action, Object.keys(ACTIONS))}`)
        }
        const target = action instanceof LuaFunction ? Object.assign(callback(action), options) : action
        if (target === false) draft.keymaps.delete(normalizeKeys(key))
        else draft.keymaps.set(normalizeKeys(key), target)
      },
    }),
    declare({
      name: 'set_theme',
      doc: 'Merges styles by role. A style is made of these words: `bold`, `underline`, `inverse`, a colour (`cyan`, `bright-red`, `208`, `#ff8800`), and `on` before a background.',
      example: "agent.set_theme { accent = 'bold magenta' }",
      params: { theme },
      when: 'loading',
      run({ draft }, { theme }) {
        for (const style of Object.values(theme)) checkStyle(style ?? '')
        Object.assign(draft.theme, theme)
      },
    }),
    declare({
      name: 'set_status',
      doc: 'Sets a piece of the footer; nil removes it. The first row has the keys `project`, `model`, `mode`, `context` and `cost`; any other goes in the second. A function is called whenever the session changes.',
      example: "agent.set_status('messages', function(session) return session.message_count .. ' messages' end)",
      params: { key: t.text, text: t.optional(t.either(t.string, statusFunction, 'a string or a function')) },
      run({ draft, host, loading, callback }, { key, text }) {
        const status = text instanceof LuaFunction ? callback(text) : text
        if (!loading) host.setStatus(key, status)
        else draft.statuses.set(key, status ?? '')
      },
    }),
    declare({
      name: 'ui.notify',
      doc: 'Shows a line in the transcript, or on stderr when headless. The model does not see it.',
      example: "agent.ui.notify('The build is red.', 'warning')",
      params: { text: t.string, level: t.optional(t.oneOf(['info', 'warning', 'error'])) },
      run: ({ printer }, { text, level }) => printer.write(`${text.replace(/\n$/, '')}\n`, level),
    }),
    declare({
      name: 'ui.confirm',
      doc: 'Asks yes or no. With nobody to ask, the answer is no.',
      example: "if agent.ui.confirm('Deploy now?') then print 'Deploying.' end",
      params: { question: t.string, detail: t.optional(t.string) },
      returns: t.boolean,
      when: 'live',
      waits: true,
      async run({ host, scope }, { question, detail }) {
        const options = [
          { value: 'yes', label: 'Yes' },
          { value: 'no', label: 'No' },
        ]
        return (
          (
            await host.ask(
              { kind: 'confirm', title: question, detail, options, deliberate: isTurn(scope) },
              scope.signal,
            )
          ).value === 'yes'
        )
      },
    }),
    declare({
      name: 'ui.select',
      doc: 'Offers a searchable list. Returns the choice, or nil when it is dismissed or nobody is there.',
      example: "local stage = agent.ui.select('Deploy to', { 'staging', 'production' })",
      params: { title: t.string, choices: t.list(t.string), initial: t.optional(t.string) },
      returns: t.optional(t.string),
      when: 'live',
      waits: true,
      async run({ host, scope }, { title, choices, initial }) {
        const options = choices.map((value) => ({ value, label: value }))
        return (await host.ask({ kind: 'select', title, options, initial }, scope.signal)).value
      },
    }),
    declare({
      name: 'ui.input',
      doc: 'Asks for text. Returns nil when it is dismissed or nobody is there.',
      example: "local name = agent.ui.input('Name the branch', 'fix/')",
      params: { title: t.string, initial: t.optional(t.string) },
      returns: t.optional(t.string),
      when: 'live',
      waits: true,
      run: async ({ host, scope }, { title, initial }) =>
        (await host.ask({ kind: 'input', title, initial }, scope.signal)).value,
    }),
  ],
}
