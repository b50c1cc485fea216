// The files in which git keeps a merge, rebase, cherry-pick, revert or am that has stopped.
import { readFileSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { listDir, statOf, writeAtomic } from '../../system/files.ts'
import { type Change, type State, withChanges } from './moves.ts'

export const STOPPED_FILES = ['MERGE_HEAD', 'MERGE_MSG', 'MERGE_MODE', 'SQUASH_MSG']
export const STOPPED_FOLDERS = ['sequencer', 'rebase-merge', 'rebase-apply']

const STRATEGY = '(ort|recursive|resolve|octopus|ours|subtree)'
const STEP = '(p|pick|revert|r|reword|e|edit|s|squash|f|fixup|d|drop|b|break|l|label|t|reset|m|merge|noop)'
const OPTION = [
  '(no-commit|edit|allow-empty(-message)?|(keep|drop)-redundant-commits|signoff|record-origin|allow-ff) = (true|false)',
  'mainline = \\d+',
  `strategy = ${STRATEGY}`,
  '(strategy-option|default-msg-cleanup) = [\\w=-]+',
].join('|')

/** Git takes these as data. */
const PLAIN = new RegExp(
  `^(${[
    ...STOPPED_FILES,
    'sequencer/(head|abort-safety)',
    'rebase-(merge|apply)/(onto|orig-head|autostash|quiet|verbose|signoff|patch)',
    'rebase-merge/(msgnum|end|message(-squash|-fixup)?|stopped-sha|amend|interactive|squash-onto|current-fixups)',
    'rebase-merge/(rewritten-(list|pending)|(keep|drop)_redundant_commits|cdate_is_adate|ignore_date|refs-to-delete)',
    'rebase-apply/(\\d{4,6}|next|last|info|msg|final-commit|applying|rebasing|abort-safety|original-commit|dirtyindex)',
    'rebase-apply/(threeway|sign|utf8|keep|messageid|scissors|quoted-cr|rewritten)',
  ].join('|')})$`,
)

/** Of these files, only such lines are kept. */
const LINES: [name: RegExp, line: RegExp][] = [
  [
    /^(sequencer\/todo|rebase-merge\/(git-rebase-todo|done))$/,
    new RegExp(`^[ \\t]*(${STEP}([ \\t]|$)|(u|update-ref) refs/heads/)`),
  ],
  [/^sequencer\/opts$/, new RegExp(`^(\\[options\\]|\\t(${OPTION}))$`)],
  [/^rebase-(merge|apply)\/head-name$/, /^(refs\/heads\/[^ ]+|detached HEAD)$/],
  [/^rebase-(merge|apply)\/author-script$/, /^GIT_AUTHOR_(NAME|EMAIL|DATE)='([^']|'\\['!]')*'$/],
  [/^rebase-merge\/update-refs$/, /^(refs\/heads\/[^ ]+|[0-9a-f]+)$/],
  [/^rebase-merge\/strategy$/, new RegExp(`^${STRATEGY}$`)],
  [/^rebase-merge\/strategy_opts$/, /^[\w "'=-]+$/],
  // It has to be there, though no option is kept.
  [/^rebase-apply\/apply-opt$/, /^$/],
]

/** Without all by which git, in going on, would run a program or write elsewhere. */
export function harmless(files: Map<string, string>): State['files'] {
  const kept: State['files'] = new Map()
  for (const [name, text] of files) {
    const allowed = LINES.find(([pattern]) => pattern.test(name))?.[1]
    const lines = allowed ? text.split('\n').filter((line) => line && allowed.test(line)) : []
    if (PLAIN.test(name)) kept.set(name, text)
    else if (allowed && (lines.length > 0 || !name.includes('/strategy')))
      kept.set(name, lines.map((line) => `${line}\n`).join(''))
  }
  return kept
}

/** All of them, from a git directory that no command can write. */
export function readStopped(dir: string): Map<string, string> {
  const inFolders = STOPPED_FOLDERS.flatMap((folder) => listDir(join(dir, folder)).map((name) => `${folder}/${name}`))
  const names = [...STOPPED_FILES, ...inFolders].filter((name) => statOf(join(dir, name))?.isFile())
  return new Map(names.map((name) => [name, readFileSync(join(dir, name), 'latin1')]))
}

export function writeStopped(dir: string, changes: Change[]): void {
  if (changes.length === 0) return
  const before = harmless(readStopped(dir))
  const after = harmless(withChanges(before, changes))
  for (const name of before.keys()) if (!after.has(name)) rmSync(join(dir, name), { force: true })
  for (const [name, text] of after) {
    if (before.get(name) === text) continue
    writeAtomic(join(dir, name), Buffer.from(text, 'latin1'))
  }
  const isUsed = (files: State['files'], folder: string): boolean =>
    [...files.keys()].some((name) => dirname(name) === folder)
  for (const folder of STOPPED_FOLDERS)
    if (isUsed(before, folder) && !isUsed(after, folder)) rmSync(join(dir, folder), { recursive: true, force: true })
}
