const STRINGS_AND_COMMENTS = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\[\[.*?\]\]|--.*/g

/** Names the character behind a syntax error, for Lua that was pasted from a page. Lua would only give its first byte. */
export function namingLookalike(message: string, source: string): string {
  const [, position, line, isInString] =
    /^(.*?:(\d+): )(?:(unfinished string)|.* near '<\\\d{3}>'$)/.exec(message) ?? []
  const code = source.split(/\r\n?|\n/)[Number(line) - 1]?.replace(STRINGS_AND_COMMENTS, '') ?? ''
  const [found] = (isInString ? /[‘-‟](?!\p{L})/u : /\P{ASCII}/u).exec(code) ?? []
  if (!found) return message
  if (/[‘-‟]/.test(found)) return `${position}${found} is a curly quote. Lua needs straight quotes: ' or ".`
  const point = found.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')
  return `${position}Lua allows "${found}" (U+${point}) only in a string or a comment.`
}
