import type { TerminalAccess } from '../../settings/terminal.ts'
import { resolvePath } from '../../system/paths.ts'
import type { Host } from '../host.ts'
import { declare, type Group } from './declare.ts'
import * as t from './types.ts'

function terminalOf({ screen }: Host): TerminalAccess {
  if (!screen) throw new Error('Only the chat can open an editor.')
  return screen.terminal()
}

export const terminal: Group = {
  title: 'Terminal',
  functions: [
    declare({
      name: 'terminal.get_presence',
      doc: 'Tells you whether the user seems to be at the terminal. Outside the chat it returns nil.',
      example:
        "local presence = agent.terminal.get_presence()\nif presence and presence.focused then print 'Hello.' end",
      params: {},
      returns: t.optional(
        t.table('Presence', {
          focused: t.optional(t.boolean, 'Nil until the terminal has once reported losing focus. Some never do.'),
          idle_ms: t.described(t.amount, 'The time since the last key or gain of focus.'),
        }),
      ),
      when: 'live',
      run: ({ host }) => host.screen?.terminal().presence(),
    }),
    declare({
      name: 'terminal.set_title',
      doc: "Sets the terminal's title, as one line of plain text. The previous title comes back when you pass nil, when Rille exits and when it hands over the terminal. Outside the chat it does nothing.",
      example: "agent.terminal.set_title 'Deploying'",
      params: { title: t.optional(t.string) },
      when: 'live',
      run: ({ host }, { title }) => host.screen?.terminal().setTitle(title),
    }),
    declare({
      name: 'terminal.notify',
      doc: 'Rings the bell, and asks the terminal for a desktop notification in plain text. With no terminal attached, it asks the desktop itself. Outside the chat it does nothing.',
      example: "agent.terminal.notify('Build', 'It is green again.')",
      params: { title: t.text, body: t.string },
      when: 'live',
      run: ({ host }, { title, body }) => host.screen?.terminal().notify(title, body),
    }),
    declare({
      name: 'terminal.edit',
      doc: 'Opens a text in `$VISUAL` or `$EDITOR`, and returns it as the user leaves it. It fails outside the chat.',
      example: "local text, problem = agent.terminal.edit '# Release notes'",
      params: { text: t.string },
      returns: t.string,
      when: 'live',
      waits: true,
      fallible: true,
      run: ({ host }, { text }) => terminalOf(host).edit(text),
    }),
    declare({
      name: 'terminal.edit_file',
      doc: 'Opens a file in `$VISUAL` or `$EDITOR`, and returns when the user leaves it. It fails outside the chat.',
      example: "local done, problem = agent.terminal.edit_file 'NOTES.md'",
      params: { path: t.text },
      when: 'live',
      waits: true,
      fallible: true,
      run: ({ host }, { path }) => terminalOf(host).editFile(resolvePath(host.cwd, path)),
    }),
    declare({
      name: 'terminal.attach',
      doc: "Shows another session's chat in this terminal, as `rille attach` does, and returns when the user leaves it. It fails outside the chat.",
      example:
        'local found = agent.session.list_sessions()[2]\nif found and agent.ui.has_screen then agent.terminal.attach(found.session.id) end',
      params: { id: t.matching(/^\w[\w-]*$/, "a session's id") },
      when: 'live',
      waits: true,
      fallible: true,
      run: ({ host }, { id }) =>
        host.screen?.attachTo(id) ?? Promise.reject(new Error('There is no terminal outside the chat.')),
    }),
    declare({
      name: 'terminal.show_agent',
      doc: "Opens the viewer of a sub-agent's transcript. Outside the chat it does nothing.",
      example: 'for _, each in ipairs(agent.session.list_agents()) do agent.terminal.show_agent(each.id) end',
      params: { id: t.text },
      when: 'live',
      waits: true,
      run: ({ host }, { id }) => host.screen?.terminal().showAgent(id),
    }),
    declare({
      name: 'terminal.show_job',
      doc: "Opens a job's terminal, for the user to watch and type into. Outside the chat it does nothing.",
      example:
        'for _, job in ipairs(agent.session.list_jobs()) do\n  if job.tty then agent.terminal.show_job(job.id) end\nend',
      params: { id: t.text },
      when: 'live',
      waits: true,
      run: ({ host }, { id }) => host.screen?.terminal().showJob(id),
    }),
  ],
}
