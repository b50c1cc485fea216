// The repository's config, as commands get it.
import { dirname, relative, resolve } from 'node:path'
import { isProtectedName } from '../../policy/protected-paths.ts'
import { expandHome, isInside } from '../../system/paths.ts'
import { quoted } from '../home/formats/git.ts'
import type { Git } from './read.ts'

export interface Config {
  /** The repository's own settings, with what it includes and without credentials. Each is `KEY` or `KEY\nVALUE`. */
  settings: string[]
  /** The files that any config includes, or would under some condition. */
  includes: string[]
  hooksPath?: string
  isSparse: boolean
  isPartial: boolean
}

const CREDENTIAL = /^credential\.|\.(extraheader|[^.]*(password|token|secret)|smtppass|pass)$/
/** The copy is one file, for a directory that keeps its refs in files and its index in one. */
const LAYOUT = /^include(if)?\.|^extensions\.(refstorage|worktreeconfig)$|^core\.splitindex$/
/** The real repository is the one to be tidied. */
const ADDED = ['gc.auto\n0', 'maintenance.auto\nfalse']

export const keyOf = (setting: string): string => setting.split('\n', 1)[0] ?? ''

/** Over HTTP a token is often given as the user's name. */
const withoutPasswords = (text: string): string =>
  text.replace(/(https?:\/\/)[^/\s]*@/gi, '$1').replace(/(:\/\/[^/\s:@]*):[^/\s]*@/g, '$1@')

export async function readConfig(git: Git, root: string): Promise<Config> {
  const fields = String(await git(['config', '--list', '--show-scope', '--show-origin', '-z'])).split('\0')
  const config: Config = { settings: [], includes: [], isSparse: false, isPartial: false }
  for (let at = 0; at + 2 < fields.length; at += 3) {
    const [scope, origin = '', setting = ''] = fields.slice(at, at + 3)
    const key = keyOf(setting)
    const value = setting.slice(key.length + 1)
    if (scope === 'command') continue
    const file = resolve(root, origin.replace(/^file:/, ''))
    if (/^include(if\..+)?\.path$/.test(key)) config.includes.push(resolve(dirname(file), expandHome(value)))
    // The model can edit a file of the checkout, so none may bring a folder into view.
    const isEditable = isInside(root, file) && !isProtectedName(relative(root, file))
    if (key === 'core.hookspath') config.hooksPath = isEditable ? undefined : resolve(root, expandHome(value))
    if (key === 'core.sparsecheckout') config.isSparse = !/^(false|no|off|0)$/i.test(value)
    config.isPartial ||= /^remote\..+\.promisor$|^extensions\.partialclone$/.test(key)
    if ((scope === 'local' || scope === 'worktree') && !CREDENTIAL.test(key) && !LAYOUT.test(key))
      config.settings.push(withoutPasswords(setting))
  }
  config.settings.push(...ADDED)
  return config
}

export function configText(settings: string[]): string {
  const lines = settings.map((setting) => {
    const key = keyOf(setting)
    const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/s.exec(key) ?? []
    const value = setting === key ? '' : ` = ${quoted(setting.slice(key.length + 1))}`
    return `[${section}${subsection === undefined ? '' : ` ${quoted(subsection)}`}]\n\t${name}${value}\n`
  })
  return lines.join('')
}
