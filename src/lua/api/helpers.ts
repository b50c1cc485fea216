import { declare, type Group } from './declare.ts'
import * as t from './types.ts'

const percentEncoded = (bytes: Buffer): string =>
  bytes
    .toString('latin1')
    .replace(/[^\w.~-]/g, (byte) => `%${Buffer.from(byte, 'latin1').toString('hex').toUpperCase()}`)

export const helpers: Group = {
  title: 'Helpers',
  functions: [
    declare({
      name: 'now',
      doc: 'The time in milliseconds since 1970.',
      example: "local started = agent.now()\nprint(agent.now() - started .. ' ms')",
      params: {},
      returns: t.integer(0),
      run: () => Date.now(),
    }),
    declare({
      name: 'inspect',
      doc: 'Any value as text for people, with its keys sorted. A table that is inside itself is written `<cycle>`, and one more than `depth` tables deep `{ … }`. The default depth is 8.',
      example: 'print(agent.inspect(agent.get_options()))',
      params: { value: { ...t.json, isOpaque: true }, depth: t.optional(t.integer(0)) },
      returns: t.string,
    }),
    declare({
      name: 'get_traceback',
      doc: 'The last error that ended a handler, command, tool or task, with the calls that led to it. A reload forgets it.',
      example: "print(agent.get_traceback() or 'Nothing has failed.')",
      params: {},
      returns: t.optional(t.string),
      run: ({ runtime }) => runtime.lastTraceback,
    }),
    declare({
      name: 'url.encode',
      doc: 'Percent-encodes every byte but letters, digits and `-._~`, for one part of a path or a query.',
      example: "print('https://example.com/search?q=' .. agent.url.encode 'fish & chips')",
      params: { text: t.bytes },
      returns: t.string,
      run: (_, { text }) => percentEncoded(text),
    }),
    declare({
      name: 'url.decode',
      doc: 'Turns each `%XX` into its byte. Everything else stays as it is, including `+`.',
      example: "print(agent.url.decode 'fish%20%26%20chips')",
      params: { text: t.bytes },
      returns: t.string,
      run: (_, { text }) =>
        Buffer.from(
          text.toString('latin1').replace(/%([\da-f]{2})/gi, (_, hex) => Buffer.from(hex, 'hex').toString('latin1')),
          'latin1',
        ),
    }),
    declare({
      name: 'url.query',
      doc: 'Strings, numbers and booleans as a query string, sorted by key. A list repeats its key.',
      example: "print('https://example.com/issues?' .. agent.url.query { page = 2, label = { 'bug', 'ui' } })",
      params: { fields: t.map(t.json) },
      returns: t.string,
      run: (_, { fields }) =>
        Object.keys(fields)
          .sort()
          .flatMap((key) =>
            [fields[key]].flat().flatMap((value) => {
              if (typeof value !== 'object')
                return [key, value].map((part) => percentEncoded(Buffer.from(`${part}`))).join('=')
              if (Object.keys(value ?? {}).length === 0) return []
              throw new Error(`fields.${key} must be a string, a number, a boolean or a list of those.`)
            }),
          )
          .join('&'),
    }),
    declare({
      name: 'clipboard.set',
      doc: 'Copies a text with `pbcopy`, `wl-copy` or `xclip`, and to tmux. The chat also asks its terminal, which works over ssh, and so never fails.',
      example: "local copied, problem = agent.clipboard.set 'npm test'",
      params: { text: t.string },
      when: 'live',
      waits: true,
      fallible: true,
      async run({ host }, { text }) {
        const { noClipboard, writeClipboard } = await import('../../system/clipboard.ts')
        if (host.screen) await host.screen.terminal().copy(text)
        else if (!(await writeClipboard(text))) throw noClipboard()
      },
    }),
    declare({
      name: 'clipboard.get',
      doc: "The clipboard's text, from `pbpaste`, `wl-paste` or `xclip`, or else tmux's latest buffer.",
      example: 'local text, problem = agent.clipboard.get()',
      params: {},
      returns: t.string,
      when: 'live',
      waits: true,
      fallible: true,
      run: async ({ scope }) => (await import('../../system/clipboard.ts')).readClipboard(scope.signal),
    }),
  ],
}
