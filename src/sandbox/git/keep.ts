// Keeps under refs/rille/ what would otherwise be lost. No command can change those refs.
import { rmSync } from 'node:fs'
import { AUTHOR } from '../../project/git.ts'
import { joinNames } from '../../system/file-names.ts'
import { updateRefs } from './apply.ts'
import { idsIn, linesOf, type Moves, STASH, type State, shortName, tipOf, withChanges } from './moves.ts'
import { type Git, resolveNames } from './read.ts'

export interface Tip {
  name: string
  id: string
}

/** Gives the refs' names. */
export async function keep(git: Git, kind: 'old' | 'new', tips: Tip[], now: State['refs']): Promise<string[]> {
  const flat = (name: string): string => shortName(name).replaceAll('/', '-').slice(-60).replace(/^\./, '')
  const refs = new Map(tips.map(({ name, id }) => [`refs/rille/${kind}/${flat(name)}-${id.slice(0, 10)}`, id]))
  const changes = [...refs].flatMap(([name, after]) => (now.get(name) === after ? [] : { name, before: null, after }))
  const [refused] = await updateRefs(git, changes, 'rille: kept')
  if (refused && (await resolveNames(git, [refused.name]))[0] !== refused.after)
    throw new Error(`git could not write ${refused.name}`)
  return [...refs.keys()]
}

const isLasting = (name: string): boolean => /^(HEAD|MERGE_AUTOSTASH)$|^refs\/(?!rewritten\/)/.test(name)

/** The branches, tags and stashes that the moves bring about. */
export function tipsAfter({ refs, files }: Pick<Moves, 'refs' | 'files'>): Tip[] {
  const autostashes = files.flatMap((file) => (file.name.endsWith('/autostash') ? { ...file, name: 'autostash' } : []))
  return [...refs.filter(({ name }) => isLasting(name)), ...autostashes].flatMap(({ name, before, after }) =>
    idsIn(after).flatMap((id) => (idsIn(before).includes(id) ? [] : { name, id })),
  )
}

/**
 * @param gone what the moves take away
 * @param made the objects that this sandbox has made, and each ref that it has set as `NAME ID`, whose loss is its own affair
 */
export async function worthKeeping(git: Git, gone: Tip[], moves: Moves, now: State, made: Set<string>): Promise<Tip[]> {
  if (gone.length === 0) return []
  const after = withChanges(now.refs, moves.refs)
  const staying = [...after].flatMap(([name, value]) => (isLasting(name) ? idsIn(value) : []))
  const revisions = [...gone.map(({ id }) => id), ...new Set(staying.map((id) => `^${id}`))]
  const args = ['rev-list', '--ignore-missing', '--parents', '--topo-order', '--reverse', '--stdin']
  // A commit of the sandbox's own may be all that leads to one of the user's.
  const precious = new Set<string>()
  for (const [id = '', ...parents] of linesOf(String(await git(args, `${revisions.join('\n')}\n`))).map((line) =>
    line.split(' '),
  ))
    if (!made.has(id) || parents.some((parent) => precious.has(parent))) precious.add(id)
  const renamed = new Set(moves.refs.flatMap(({ name, before, after }) => (!before && isLasting(name) ? after : [])))
  const isOwn = (name: string, id: string): boolean => made.has(id) && made.has(`${name} ${id}`)
  const isRemoved = (name: string): boolean =>
    name === STASH || name.startsWith('refs/tags/') || (name.startsWith('refs/heads/') && !after.has(name))
  return gone.filter(({ name, id }) => precious.has(id) || (isRemoved(name) && !isOwn(name, id) && !renamed.has(id)))
}

/** A commit of an index, unless the one that is checked out has just that. A conflict is kept as our side of it. */
export async function commitIndex(git: Git, { refs, index }: State, file: string): Promise<Tip[]> {
  const entries = [...index].flatMap(([path, value]) => {
    const entry = value.split(',').find((each) => / [02]( skip)?$/.test(each))
    return entry ? `${entry.split(' ', 2).join(' ')}\t${path}` : []
  })
  if (entries.length === 0) return []
  const [env, tip] = [{ ...AUTHOR, GIT_INDEX_FILE: file }, tipOf(refs)]
  try {
    await git(['update-index', '--no-split-index', '-z', '--index-info'], joinNames(entries), env)
    const tree = String(await git(['write-tree', '--missing-ok'], undefined, env)).trim()
    if (tip && (await resolveNames(git, [`${tip}^{tree}`]))[0] === tree) return []
    const args = ['commit-tree', '--no-gpg-sign', ...(tip ? ['-p', tip] : []), '-m', 'What a command had staged', tree]
    return [{ name: 'index', id: String(await git(args, undefined, env)).trim() }]
  } finally {
    rmSync(file, { force: true })
  }
}
