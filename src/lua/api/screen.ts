import { didYouMean } from '../../core/text.ts'
import { ACTIONS, checkStyle, normalizeKeys, THEME_ROLES } from '../../settings/screen.ts'
import type { KeyFunction } from '../../settings/settings.ts'
import type { Host } from '../host.ts'
import { LuaFunction } from '../values.ts'
import { declare, type Group } from './declare.ts'
import * as shapes from './shapes.ts'
import * as t from './types.ts'

const theme = t.table('Theme', Object.fromEntries(THEME_ROLES.map((role) => [role, t.optional(t.string)])))
const statusFunction = t.fn('fun(session: rille.Session): string?', shapes.session)
const keyTarget = t.either(
  t.either(t.string, t.fn('fun(draft: string): string?'), ''),
  t.isFalse,
  'an action, a /command, a function or false',
)

/** A key's function that calls an action of the session, if there is one of this name. */
function sessionAction(host: Host, written: string, given: unknown): KeyFunction | undefined {
  const [name = '', { doc, params } = { doc: '', params: {} }] =
    Object.entries(host.actions).find(([name]) => written === `session.${name}`) ?? []
  if (!name) return undefined
  const args = t.argsOf(name, params).check(given ?? {}, 'options.args') ?? {}
  const run: KeyFunction = async (_, scope) => void (await host.call(name, args, scope))
  return Object.assign(run, { description: doc.replace(/\.( .*)?$/, '') })
}

export const screen: Group = {
  title: 'Screen',
  functions: [
    declare({
      name: 'set_keymap',
      doc: 'Binds a key to an [action of the chat](#key-actions), an [action of the session](#session-actions) such as `session.undo`, a `/command` or a function, or unbinds it with `false`. Write a key as `ctrl+g` or `<C-g>`, and a sequence as `ctrl+x ctrl+e` or `<C-x><C-e>`. A function gets the draft, and may return a new one.',
      example: "agent.set_keymap('f2', '/model')",
      params: {
        key: t.text,
        action: keyTarget,
        options: t.optional(
          t.table('KeymapOptions', {
            description: t.optional(t.text, 'What `/help` says that it does.'),
            args: t.optional(t.map(t.json), 'For an action of the session.'),
          }),
        ),
      },
      when: 'loading',
      run({ draft, host, callback }, { key, action, options: { args, ...described } = {} }) {
        if (action === false) return void draft.keymaps.delete(normalizeKeys(key))
        const run = action instanceof LuaFunction ? callback<string>(action) : sessionAction(host, action, args)
        if (!run && typeof action === 'string' && !action.startsWith('/') && !Object.hasOwn(ACTIONS, action)) {
          const names = [...Object.keys(ACTIONS), ...Object.keys(host.actions).map((name) => `session.${name}`)]
          throw new Error(`there is no action "${action}".${didYouMean(action, names)}`)
        }
        draft.keymaps.set(normalizeKeys(key), run ? Object.assign(run, described) : String(action))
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
      name: 'ui.report',
      doc: 'Shows a longer text: in a panel in the chat, and on stdout when headless. The model does not see it.',
      example: "agent.ui.report('Branches', agent.exec({ 'git', 'branch' }).stdout)",
      params: { title: t.string, text: t.string },
      when: 'live',
      waits: true,
      run: ({ host }, { title, text }) => host.report(title, text),
    }),
  ],
}
