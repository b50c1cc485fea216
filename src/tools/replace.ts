// Works on bytes, held as Latin-1 strings, so that whatever is not replaced comes out as it went in.
import { diffArrays } from 'diff'
import { distance } from 'fastest-levenshtein'

const asBytes = (text: string): string => Buffer.from(text.replaceAll('\r\n', '\n')).toString('latin1')
const asText = (bytes: string): string => Buffer.from(bytes, 'latin1').toString()
/** As the model is shown them, with U+FFFD for each stray byte. */
const asShown = (bytes: string): string => asBytes(asText(bytes))
const indentOf = (line: string): string => /^[ \t]*/.exec(line)?.[0] ?? ''
// Not trim(), which would take the bytes 0x85 and 0xA0 out of multi-byte characters.
const bare = (line: string): string => line.replace(/^[ \t]+|[ \t\r]+$/g, '')

interface Match {
  start: number
  end: number
  loose?: boolean
}

/** Where `wanted` occurs, a LF in it matching either line end. */
function exactMatches(file: string, wanted: string): Match[] {
  const plain = file.replaceAll('\r\n', '\n')
  let inPlain = 0
  let inFile = 0
  const toFileOffset = (offset: number): number => {
    for (; inPlain < offset; inPlain++) inFile += file.startsWith('\r\n', inFile) ? 2 : 1
    return inFile
  }
  const matches: Match[] = []
  for (let at = plain.indexOf(wanted); at >= 0; at = plain.indexOf(wanted, at + wanted.length)) {
    matches.push({ start: toFileOffset(at), end: toFileOffset(at + wanted.length) })
  }
  return matches
}

/** Runs of whole lines that equal `wanted` but for the white space around each, and for stray bytes. */
function looseMatches(file: string, wanted: string): Match[] {
  const wantedLines = wanted.replace(/\n$/, '').split('\n').map(bare)
  if (wantedLines.join('') === '') return []
  const lines = file.split('\n')
  const bareLines = (wanted.includes(asBytes('\ufffd')) ? lines.map(asShown) : lines).map(bare)
  const matches: Match[] = []
  let start = 0
  for (const [index, line] of lines.entries()) {
    if (wantedLines.every((text, offset) => bareLines[index + offset] === text)) {
      const region = lines.slice(index, index + wantedLines.length).join('\n')
      const length = wanted.endsWith('\n') ? region.length + 1 : region.replace(/\r$/, '').length
      matches.push({ start, end: start + length, loose: true })
    }
    start += line.length + 1
  }
  return matches
}

/** Turns the model's indentation into the file's, going by the lines that matched. */
export function reindenter(written: string[], actual: string[]): (line: string) => string {
  const pairs = written.flatMap((line, i) => (bare(line) ? [[indentOf(line), indentOf(actual[i] ?? '')] as const] : []))
  const [spaces, tabs] = pairs.find(([from, to]) => /^ +$/.test(from) && /^\t+$/.test(to)) ?? []
  return (line) => {
    if (!bare(line)) return line
    const indent = indentOf(line)
    const [from = '', to = ''] =
      pairs.filter(([from]) => indent.startsWith(from)).sort((a, b) => b[0].length - a[0].length)[0] ?? []
    const deeper = indent.slice(from.length)
    const extra = spaces && tabs ? deeper.replaceAll(' '.repeat(Math.ceil(spaces.length / tabs.length)), '\t') : deeper
    return to + extra + line.slice(indent.length)
  }
}

/** The matched region after the edit. Lines that the edit leaves alone keep their own bytes and line ends. */
function rewrite(file: string, { start, end, loose }: Match, before: string, after: string): string {
  const actual = file.slice(start, end).split(/\r?\n/)
  const endings = file.slice(start, end).match(/\r?\n/g) ?? []
  const nextBreak = file.indexOf('\n', start)
  const usual = file[(nextBreak < 0 ? file.lastIndexOf('\n') : nextBreak) - 1] === '\r' ? '\r\n' : '\n'
  const reindent = loose ? reindenter(before.split('\n'), actual) : String
  const pieces: string[] = []
  let line = 0
  let replaced = 0
  for (const { added, removed, value } of diffArrays(before.split('\n'), after.split('\n'))) {
    for (const text of value) {
      if (removed) line++
      else if (added) pieces.push(reindent(text), endings[Math.min(replaced++, line)] ?? usual)
      else {
        pieces.push(actual[line] ?? '', endings[line] ?? usual)
        replaced = ++line
      }
    }
  }
  return pieces.slice(0, -1).join('')
}

function nearestText(file: string, wanted: string): string {
  const wantedLines = wanted.split('\n').map(bare)
  const anchor = wantedLines.reduce((longest, line) => (line.length > longest.length ? line : longest)).slice(0, 200)
  const lines = file.split('\n').slice(0, 20_000)
  // As a share of the length, or an empty line would be the nearest to any short text.
  const distances = lines
    .map((line) => bare(line.slice(0, 400)).slice(0, 200))
    .map((line) => distance(line, anchor) / Math.max(line.length, anchor.length, 1))
  const best = distances.indexOf(Math.min(...distances))
  const first = Math.max(0, best - wantedLines.findIndex((line) => line.startsWith(anchor)))
  const excerpt = lines
    .slice(first, first + Math.min(30, wantedLines.length + 1))
    .join('\n')
    .slice(0, 3000)
  return `The nearest text is at line ${first + 1}:\n${asText(excerpt)}`
}

function linesOf(file: string, matches: Match[]): string {
  const numbers = matches.slice(0, 10).map(({ start }) => file.slice(0, start).split('\n').length)
  return `${matches.length} places, at lines ${numbers.join(', ')}${matches.length > numbers.length ? ' and more' : ''}`
}

/** The file's bytes with `oldText` replaced. Throws what the model needs to know to try again. */
export function replaceText(
  bytes: Buffer,
  oldText: string,
  newText: string,
  all: boolean,
): { bytes: Buffer; count: number; isLoose: boolean; maySplitCharacter: boolean } {
  const bom = bytes.toString('latin1', 0, 3) === '\xef\xbb\xbf' ? '\xef\xbb\xbf' : ''
  const file = bytes.toString('latin1', bom.length)
  const [before = '', after = ''] = [oldText, newText].map((text) => asBytes(bom ? text.replace(/^\ufeff/, '') : text))
  if (before === '') throw new Error('old_text is empty; use write to create a file.')
  if (before === after) throw new Error('old_text and new_text are the same.')

  const exact = exactMatches(file, before)
  const matches = exact.length > 0 ? exact : looseMatches(file, before)
  if (matches.length === 0) throw new Error(`old_text was not found. ${nearestText(file, before)}`)
  if (matches.length > 1 && exact.length === 0) {
    throw new Error(
      `old_text matches ${linesOf(file, matches)}, but only if white space is ignored. ${nearestText(file, before)}`,
    )
  }
  if (matches.length > 1 && !all) {
    throw new Error(
      `old_text matches ${linesOf(file, matches)}; include more of the lines around it, or set replace_all.`,
    )
  }

  let result = bom
  let copied = 0
  for (const match of matches) {
    result += file.slice(copied, match.start) + rewrite(file, match, before, after)
    copied = match.end
  }
  return {
    bytes: Buffer.from(result + file.slice(copied), 'latin1'),
    count: matches.length,
    isLoose: matches.some(({ start, end, loose }) => loose && asShown(file.slice(start, end)) !== before),
    // In GBK or Shift-JIS, the second byte of a character can be one that is also an ASCII letter, digit or sign.
    maySplitCharacter: matches.some(({ start }) => file.charCodeAt(start - 1) > 0x80 && file.charCodeAt(start) >= 0x30),
  }
}
