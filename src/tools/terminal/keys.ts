// biome-ignore-all lint/suspicious/noControlCharactersInRegex: keys are control characters

const NAMED: Record<string, string> = {
  enter: '\r',
  esc: '\x1b',
  tab: '\t',
  bs: '\x7f',
  up: '\x1b[A',
  down: '\x1b[B',
  right: '\x1b[C',
  left: '\x1b[D',
  lt: '<',
}

/** What a keyboard would send for the model's input, in which keys have names such as `<Esc>` and `<C-c>`. */
export const keysOf = (input: string): string =>
  input
    .replace(/\r?\n/g, '\r')
    .replace(/<(?:(enter|esc|tab|bs|up|down|right|left|lt)|c-([a-z[\]\\]))>/gi, (_, name?: string, letter = '') =>
      name ? (NAMED[name.toLowerCase()] ?? '') : String.fromCharCode(letter.charCodeAt(0) & 0x1f),
    )

/** The lines that these keys spell, as far as that can be told without knowing the program. */
export function typedText(keys: string): string {
  const lines: string[][] = [[]]
  for (const key of keys.replace(/\x1b[[O][\d;]*[A-Z~]/g, '')) {
    const line = lines.at(-1) ?? []
    if ('\r\n\x03\x15'.includes(key)) lines.push([])
    else if (key === '\x7f' || key === '\b') line.pop()
    else if (key >= ' ' || key === '\t') line.push(key)
  }
  return lines.map((line) => line.join('')).join('\n')
}

/** The line that has been begun and not entered, once these keys have followed `begun`. */
export const lineAfter = (begun: string, keys: string): string =>
  typedText(begun + keys)
    .split(/(?<!\\)\n/)
    .at(-1) ?? ''
