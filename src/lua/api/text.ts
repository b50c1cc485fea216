import { ago, columns, formatBytes, formatDuration, oneLine, roughly, withCommas } from '../../core/text.ts'
import { resolvePath, shortPath } from '../../system/paths.ts'
import { declare, type Group } from './declare.ts'
import * as t from './types.ts'

const CASES = {
  lower: (text: string) => text.toLowerCase(),
  upper: (text: string) => text.toUpperCase(),
  swap: (text: string) =>
    text.replace(/\p{L}/gu, (letter) =>
      letter === letter.toLowerCase() ? letter.toUpperCase() : letter.toLowerCase(),
    ),
}

const NUMBER_STYLES = { count: withCommas, rough: roughly, bytes: formatBytes, duration: formatDuration }

export const text: Group = {
  title: 'Text',
  functions: [
    declare({
      name: 'text.change_case',
      doc: "Changes the case of letters in any script. Lua's own `upper` and `lower` know only ASCII.",
      example: "assert(agent.text.change_case('été', 'upper') == 'ÉTÉ')",
      params: { text: t.string, case: t.oneOf(['lower', 'upper', 'swap']) },
      returns: t.string,
      run: (_, { text, case: wanted }) => CASES[wanted](text),
    }),
    declare({
      name: 'text.one_line',
      doc: 'The text on one line, cut to `max` characters, or else to 80.',
      example: "assert(agent.text.one_line('one\\ntwo three', 8) == 'one two…')",
      params: { text: t.string, max: t.optional(t.integer(1)) },
      returns: t.string,
      run: (_, { text, max }) => oneLine(text, max),
    }),
    declare({
      name: 'text.columns',
      doc: 'Rows of cells as aligned lines.',
      example: "print(agent.text.columns { { 'build', 'passing' }, { 'documentation', 'stale' } })",
      params: { rows: t.list(t.list(t.string)), indent: t.optional(t.string) },
      returns: t.string,
      run: (_, { rows, indent }) => columns(rows, indent),
    }),
    declare({
      name: 'text.format',
      doc: 'Writes a value as Rille does: a `count` as `12,345`, or `rough` as `12k`, `bytes` as `12 KB`, a `duration` in milliseconds as `12.3s`, an ISO time as `5m ago`, and a `path` in full, with `~` for home.',
      example: "assert(agent.text.format(12345, 'count') == '12,345')",
      params: {
        value: t.either(t.string, t.amount, 'a string or a number from 0 up'),
        style: t.oneOf(['count', 'rough', 'bytes', 'duration', 'ago', 'path']),
      },
      returns: t.string,
      run({ host }, { value, style }) {
        if (style === 'path') return shortPath(resolvePath(host.cwd, t.string.check(value, 'value')))
        return style === 'ago'
          ? ago(t.string.check(value, 'value'))
          : NUMBER_STYLES[style](t.amount.check(value, 'value'))
      },
    }),
  ],
}
