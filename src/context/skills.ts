import { basename, dirname } from 'node:path'
import { escapeXml, tagged } from '../core/text.ts'
import { statOf } from '../system/files.ts'
import { loadBody, loadHead } from './documents.ts'
import { childOf, type Finder, type Found, type Place } from './finder.ts'

export interface Skill extends Place {
  id: string
  name: string
  description: string
  hint?: string
  allowedTools?: string
  /** Every key of its front matter. */
  keys: string[]
  /** False for a skill that only the user may start. */
  forModel: boolean
}

/** A folder of skills, or with `isSkill` the folder of one. */
export type SkillRoot = Place & { isSkill?: boolean }

const CONFORMANT_NAME = /^(?=.{1,64}$)[a-z\d]+(-[a-z\d]+)*$/
const MAX_DESCRIPTION = 1024

function readSkill(finder: Finder, file: Found | undefined, folderName?: string): Skill[] {
  const head = file && loadHead(finder, file)
  if (!file || !head) return []
  const { fields, keys } = head
  const { path, scope, id } = file
  const { description } = fields
  if (!description) {
    finder.warn(path, 'skipped: its front matter has no description')
    return []
  }
  const name = folderName ?? (fields.name || basename(dirname(path)))
  if (!CONFORMANT_NAME.test(name)) {
    finder.warn(path, `the name "${name}" should be 1-64 lower-case letters, digits and single inner hyphens`)
  }
  if (fields.name && fields.name !== name) {
    finder.warn(path, `its name "${fields.name}" differs from its folder's, so it loads as "${name}"`)
  }
  if (description.length > MAX_DESCRIPTION) finder.warn(path, 'its description is over 1,024 characters')
  const forModel = !/^(true|yes|on)$/i.test(fields['disable-model-invocation'] ?? '')
  const hint = fields['argument-hint']
  return [{ path, scope, id, name, description, hint, allowedTools: fields['allowed-tools'], keys, forModel }]
}

function skillFileIn(finder: Finder, dir: Place): Found | undefined {
  // One stat finds nearly every skill; the folder is listed only for another spelling.
  const usual = childOf(dir, 'SKILL.md')
  const stats = statOf(usual.path)
  if (stats) return finder.open(usual, usual, stats)
  const [other] = finder.open(dir)?.stats.isDirectory() ? finder.named(dir, 'SKILL.md') : []
  if (!other && statOf(dir.path)?.isDirectory())
    finder.skip(dir.path, 'it holds no SKILL.md; deeper folders are not searched')
  return other && finder.open(other)
}

/** Every skill that is not shadowed, highest precedence first. */
export function findSkills(finder: Finder, roots: SkillRoot[], files: string[]): Skill[] {
  const inRoots = roots.flatMap((root) =>
    root.isSkill
      ? readSkill(finder, skillFileIn(finder, root))
      : finder
          .list(root)
          .filter((entry) => !entry.isFile() && !entry.name.startsWith('.'))
          .reverse()
          .flatMap(({ name }) => readSkill(finder, skillFileIn(finder, childOf(root, name)), name)),
  )
  const named = files.flatMap((path) => {
    const place: Place = { path, scope: 'registered' }
    return readSkill(finder, statOf(path)?.isDirectory() ? skillFileIn(finder, place) : finder.open(place))
  })
  return finder.highestByName([...inRoots, ...named])
}

export const catalogEntry = ({ name, description, path }: Skill): string =>
  `<skill><name>${escapeXml(name)}</name><description>${escapeXml(description)}</description><location>${escapeXml(path)}</location></skill>`

/** The highest-precedence skills whose entries fit in `maxChars`. */
export function withinBudget(skills: Skill[], maxChars: number): Skill[] {
  const listed: Skill[] = []
  let room = maxChars
  for (const skill of skills) {
    const size = catalogEntry(skill).length + 1
    // One outsized description must not push out every skill after it.
    if (size > room && skill.description.length > MAX_DESCRIPTION) continue
    if (size > room) break
    room -= size
    listed.push(skill)
  }
  return listed
}

export const skillCommand = (name: string): string => `skill:${name.toLowerCase().replace(/\s+/g, '-')}`

/** The message that `/skill:<name> [task]` sends. */
export function invokeSkill({ name, path }: Skill, task: string): string {
  const body = `Relative paths in this skill start at ${dirname(path)}.\n\n${loadBody(path)}`
  return `${tagged('skill', { name, location: path }, body)}\n\n${task}`.trim()
}
