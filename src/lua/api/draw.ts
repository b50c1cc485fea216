import { abortable } from '../../core/async.ts'
import type { Lines } from '../../core/types.ts'
import type { Callback } from '../../settings/callback.ts'
import { normalizeKey } from '../../settings/screen.ts'
import type { Widget } from '../../settings/settings.ts'
import type { OpenWindow, WindowRequest } from '../host.ts'
import type { Runtime } from '../runtime.ts'
import { LuaFunction } from '../values.ts'
import { declare, declareHandle, type Group } from './declare.ts'
import { lines } from './lines.ts'
import * as shapes from './shapes.ts'
import * as t from './types.ts'

/** A Lua function that returns lines, or nil. */
export const drawing =
  <In>(runtime: Runtime, fn: LuaFunction): Callback<In, Lines | undefined> =>
  async (input, scope) => {
    const [drawn] = await runtime.call(fn, [input], scope)
    return drawn ? runtime.blaming(fn, () => lines.check(drawn, 'what it returned')) : undefined
  }

const widgetFunction = t.fn('fun(session: rille.Session): rille.Lines?', shapes.session)

const drawnCall = t.table('DrawnCall', {
  id: t.string,
  name: t.string,
  args: t.described(t.map(t.json), 'The arguments as the model gave them, so any may be missing.'),
  result: t.optional(
    t.table('CallResult', {
      text: t.string,
      is_error: t.boolean,
      diff: t.optional(t.string),
      ms: t.optional(t.amount),
    }),
    'Nil until the call has ended.',
  ),
})

const keyPress = t.table('KeyPress', {
  id: t.optional(t.string, "The id of the cursor's line, if the window has `ids`."),
  terminal: t.described(t.boolean, 'It was pressed in the chat, and not by a client.'),
})
const keyFunction = t.fn('fun(line: integer?, window: rille.Window, press: rille.KeyPress): any, string?', keyPress)
const lineIds = t.optional(t.list(t.string), 'What each line stands for. When lines move, the cursor stays on its id.')
const windowKey = t.table('WindowKey', {
  description: t.optional(t.string, "Shown in the window's last row."),
  run: keyFunction,
})
const cursorLine = t.optional(t.integer(0), 'The line to put the cursor on.')

const windowHandle = declareHandle<OpenWindow>('Window', (method) => [
  method({
    name: 'window:set',
    doc: 'Replaces the lines of the window. Returns false if the window has closed.',
    example: "local window = agent.ui.open { title = 'Log', lines = {} }\nwindow:set({ 'one', 'two' }, { line = 2 })",
    params: {
      lines,
      options: t.optional(t.table('WindowChange', { title: t.optional(t.string), line: cursorLine, ids: lineIds })),
    },
    returns: t.boolean,
    run: (_, { lines, options }, window) => window.set({ lines, ...options }),
  }),
  method({
    name: 'window:close',
    doc: 'Closes the window, and makes `window:wait` return `value`.',
    example: "local window = agent.ui.open { title = 'Wait', lines = { 'Working…' } }\nwindow:close()",
    params: { value: t.optional(t.json) },
    run: (_, { value }, window) => window.close(value),
  }),
  method({
    name: 'window:wait',
    doc: 'Waits until the window closes. Returns the value given to `close`, or nil after Esc.',
    example: "agent.ui.open({ title = 'Notes', lines = { 'Read me.' } }):wait()",
    params: {},
    returns: t.optional(t.json),
    waits: true,
    run: ({ scope }, _, window) =>
      abortable(window.closed, scope.signal).catch((error) => {
        // Nobody is left to hear what becomes of it.
        window.close()
        throw error
      }),
  }),
])

export const draw: Group = {
  title: 'Drawing',
  functions: [
    declare({
      name: 'ui.set_widget',
      doc: 'Shows [lines](writing-plugins.md#drawing) above the editor, or at the side of a screen of 100 columns or more; nil removes them. A function is called whenever the session or its state changes.',
      example:
        "agent.ui.set_widget('build', { { { 'build ', 'dim' }, { 'passing', 'success' } } }, { place = 'side' })",
      params: {
        key: t.text,
        lines: t.optional({
          lua: `${lines.lua}|(${widgetFunction.lua})`,
          check: (value, where) => (value instanceof LuaFunction ? value : lines.check(value, where)),
        }),
        options: t.optional(t.table('WidgetOptions', { place: t.optional(t.oneOf(['above', 'side'])) })),
      },
      run({ host, runtime, loading, onceLive }, { key, lines, options }) {
        const content = lines instanceof LuaFunction ? drawing(runtime, lines) : lines
        const widget: Widget | undefined = content && { content, place: options?.place ?? 'above' }
        if (loading) onceLive.push(() => host.setWidget(key, widget))
        else host.setWidget(key, widget)
      },
    }),
    declare({
      name: 'set_renderer',
      doc: "Draws a tool's calls in the transcript. The function is called when a call is made and when it has ended, and returns the lines to show below the call's first row, or nil for the usual ones. The model sees none of it.",
      example: `agent.set_renderer('glob', function(call)
  if call.result then return { { { select(2, call.result.text:gsub('[^\\n]+', '')) .. ' files', 'dim' } } } end
end)`,
      params: {
        tool: t.text,
        render: t.optional(t.fn('fun(call: rille.DrawnCall): rille.Lines?', drawnCall)),
      },
      when: 'loading',
      run({ draft, runtime }, { tool, render }) {
        if (render) draft.renderers.set(tool, drawing(runtime, render))
        else draft.renderers.delete(tool)
      },
    }),
    declare({
      name: 'ui.open',
      doc: 'Opens a window, and returns at once. Esc closes it, and so does a reload. With `keys` it has a cursor, which the arrows move. Headless and in an editor, its text is printed and it closes at once.',
      example: `local names = agent.fs.list '.'
agent.ui.open {
  title = 'Files',
  lines = names,
  keys = { enter = { description = 'choose', run = function(line, window) window:close(names[line]) end } },
}`,
      params: {
        window: t.table('WindowSpec', {
          title: t.text,
          lines,
          line: cursorLine,
          ids: lineIds,
          markdown: t.optional(t.boolean, 'The text of the lines is drawn as Markdown. It cannot have `keys`.'),
          passive: t.optional(
            t.boolean,
            'A question goes in front of it, and typing closes it. It cannot have `keys`.',
          ),
          keys: t.optional(
            t.map({
              ...t.either(keyFunction, windowKey, 'a function, or a table with run and description'),
              parts: [windowKey],
            }),
            "By single key, as `d`, `D` or `ctrl+r`. A function gets the number of the cursor's line, or nil if there are no lines, the window and the press. `nil, message` reports a failure.",
          ),
        }),
      },
      returns: windowHandle,
      when: 'live',
      run({ host, runtime, handle }, { window: { keys = {}, ...content } }) {
        if ((content.markdown || content.passive) && Object.keys(keys).length > 0)
          throw new Error('a window with markdown or passive cannot have keys.')
        const bound: WindowRequest['keys'] = new Map()
        for (const [written, given] of Object.entries(keys).sort(([a], [b]) => (a < b ? -1 : 1))) {
          const { run, description } = given instanceof LuaFunction ? { run: given, description: undefined } : given
          const key = [...written].length === 1 ? written.replace(' ', 'space') : normalizeKey(written)
          if (key === 'escape' || key === 'ctrl+c')
            throw new Error(`${written} always closes a window, so it cannot be bound.`)
          bound.set(key, {
            description,
            async run({ line, ...press }, scope) {
              const [value, problem] = await runtime.call(run, [line, window, press], scope)
              if (!value && typeof problem === 'string') throw new Error(problem)
            },
          })
        }
        const window = handle(windowHandle, host.openWindow({ ...content, keys: bound }))
        return window
      },
    }),
  ],
}
