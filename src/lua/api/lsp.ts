import { isAbsolute } from 'node:path'
import { checkGlob } from '../../system/glob.ts'
import { expandHome } from '../../system/paths.ts'
import { declare, type Group } from './declare.ts'
import * as t from './types.ts'

export const lsp: Group = {
  title: 'Language servers',
  functions: [
    declare({
      name: 'add_language_server',
      doc: 'Adds a language server, or replaces the one of that name. When a change to one of its files introduces errors, they are added to the result of that change. The server is confined in `sandbox` mode, and in no other.',
      example: "agent.add_language_server { name = 'zls', command = 'zls', files = { '**/*.zig' } }",
      params: {
        server: t.table('LanguageServer', {
          name: t.matching(/^[\w-]{1,32}$/, 'up to 32 letters, digits, hyphens and underscores'),
          command: t.described(t.text, 'A program on the PATH, or an absolute path. It must lie outside the checkout.'),
          args: t.optional(t.list(t.string)),
          files: t.described(
            t.list(t.text),
            'Globs from the root of the checkout. A glob without a slash matches at any depth.',
          ),
          root_markers: t.optional(
            t.list(t.text),
            'Names of files that mark a project inside the checkout. Each project gets a server of its own.',
          ),
          init_options: t.optional(t.map(t.json), "The protocol's `initializationOptions`."),
          settings: t.optional(
            t.map(t.json),
            'What the server is given when it asks for its configuration, by section.',
          ),
          timeout_ms: t.optional(
            t.integer(50),
            'How long a change waits for it, its start included. Default: 5 seconds.',
          ),
        }),
      },
      when: 'loading',
      run({ draft }, { server }) {
        if (server.files.length === 0) throw new Error("server.files must hold a glob, such as '*.py'.")
        server.files.forEach(checkGlob)
        if (server.command.includes('/') && !isAbsolute(expandHome(server.command)))
          throw new Error('server.command must be a name on the PATH or an absolute path.')
        draft.languageServers.set(server.name, server)
      },
    }),
  ],
}
