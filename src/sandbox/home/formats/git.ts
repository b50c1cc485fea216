import { isSecretKey, mentionsSecret, withoutLogins } from './credentials.ts'

export interface GitSetting {
  /** The section and the key, in lower case, such as `core.editor`. */
  name: string
  subsection?: string
  /** Absent for a key that stands alone, which means true. */
  value?: string
}

const SECTIONS = [
  'add advice alias am apply author blame branch checkout clean clone color column commit committer core diff feature',
  'fetch filter format fsck gc gpg grep help i18n include includeif index init interactive lfs log mailmap merge notes',
  'pack pretty protocol pull push rebase rerere revert safe stash status submodule tag transfer url user versionsort',
].flatMap((names) => names.split(' '))
const KEYS = /^(user\.signingkey|http\.(sslcainfo|sslcapath|sslverify|sslbackend|version|postbuffer))$/

/** A header, a setting, or else a comment or a line that git would not take either. */
const PART =
  /\[([\w.-]+)(?:[ \t]+"((?:[^"\\\n]|\\.)*)")?\]|([a-z][\w-]*)[ \t]*(?:=((?:"(?:[^"\\\n]|\\[\s\S])*"|\\[\s\S]|[^"\\\n#;])*))?|\S.*/gi
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', b: '\b', '\n': '' }

const unquoted = (text: string): string =>
  text.trim().replace(/\\([\s\S])|"/g, (_, char?: string) => (char ? (ESCAPES[char] ?? char) : ''))

export const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`

export function gitSettings(text: string): GitSetting[] {
  const settings: GitSetting[] = []
  let [section, subsection]: (string | undefined)[] = []
  for (const [part, header, inner, key, value] of text.matchAll(PART)) {
    if (part.startsWith('[')) {
      const [first, ...rest] = header?.toLowerCase().split('.') ?? []
      section = first
      subsection = inner?.replace(/\\(.)/g, '$1') ?? (rest.join('.') || undefined)
    } else if (key && section)
      settings.push({ name: `${section}.${key.toLowerCase()}`, subsection, value: value && unquoted(value) })
  }
  return settings
}

export function filterGit(text: string): string {
  const lines = gitSettings(text).flatMap(({ name, subsection, value }) => {
    const [section = '', key = ''] = name.split('.')
    const isKept = KEYS.test(name) || (SECTIONS.includes(section) && !isSecretKey(key))
    if (!isKept || mentionsSecret(withoutLogins(`${subsection} ${value}`))) return []
    const header = subsection === undefined ? section : `${section} ${quoted(withoutLogins(subsection))}`
    return `[${header}]\n\t${key}${value === undefined ? '' : ` = ${quoted(withoutLogins(value))}`}\n`
  })
  return lines.join('')
}
