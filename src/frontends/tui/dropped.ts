// A terminal pastes the paths of the files that are dropped on it.
import { isAbsolute } from 'node:path'
import { fileURLToPath } from 'node:url'
import { statOf } from '../../system/files.ts'
import { expandHome } from '../../system/paths.ts'

const MAX_CHARS = 20_000
/** Only the shell's own separators end a word: the name of a screenshot on macOS has a narrow space. */
const WORD = /(?:'[^']*'|"[^"]*"|\\.|[^ \t\n])+/g
const QUOTING = /'([^']*)'|"([^"]*)"|\\(.)/g

function pathOf(word: string): string {
  try {
    return word.startsWith('file://') ? fileURLToPath(word) : word
  } catch {
    return word
  }
}

const isFile = (path: string): boolean => isAbsolute(expandHome(path)) && statOf(expandHome(path))?.isFile() === true

/** The paste as `@path` mentions, if it is nothing but the full paths of files that a mention can name. */
export function asMentions(pasted: string): string | undefined {
  const text = pasted.trim()
  if (text.length > MAX_CHARS || !/^['"]?(?:~?\/|file:\/\/)/.test(text)) return undefined
  const words = (text.match(WORD) ?? []).map((word) => word.replace(QUOTING, '$1$2$3'))
  // Some terminals quote nothing, and give each path a line.
  const paths = [text.split('\n'), words].map((each) => each.map(pathOf)).find((each) => each.every(isFile))
  if (!paths || paths.some((path) => /["\p{Cc}\p{Bidi_Control}]/u.test(path))) return undefined
  return paths.map((path) => (/^[\w./~-]+$/.test(path) ? `@${path} ` : `@"${path}" `)).join('')
}
