// Git reads files and runs programs that its config names, so keeping it read-only takes more than plain arguments.
import { homedir } from 'node:os'
import { join } from 'node:path'
import type { Checkout } from '../project/checkout.ts'
import { runGit } from '../project/git.ts'
import { readText, statOf } from '../system/files.ts'
import { expandHome, resolvePath } from '../system/paths.ts'

interface ReadOnlyGit {
  /** The repository's own config holds nothing but what is known to name no file and no program. */
  isPlain: boolean
  /** The answer would be wrong without a filter, which is a program. */
  needsFilter: boolean
  /** No pathspec can keep the files that a rule denies out of the answer. */
  mayShowDenied: boolean
  /** The user's own files that git needs to give its usual answer. */
  files: string[]
  args(isConfined: boolean): string[]
}

const PLAIN_KEY = new RegExp(
  `^(${[
    'core\\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol|hookspath|fsmonitor|untrackedcache)',
    'remote\\..+\\.(url|pushurl|fetch|push|tagopt|prune|gh-resolved)',
    'submodule\\.(.+\\.)?(url|active)',
    'extensions\\.(objectformat|worktreeconfig|refstorage)',
    '(branch|user|pull|push|fetch|gc|maintenance|rerere|init|lfs|commit|tag|color|advice)\\..+',
  ].join('|')})$`,
)

/** Settings that change the answer and name nothing, to be carried to where the user's config cannot be read. */
const CARRIED = /^(core\.(autocrlf|eol|quotepath|excludesfile)|diff\.(algorithm|renames)|status\.showuntrackedfiles)$/

/** These take the place of whatever the config says. */
const FLAGS: Record<string, string[]> = {
  status: ['--ignore-submodules=dirty'],
  diff: ['--no-ext-diff', '--no-textconv', '--ignore-submodules=dirty', '--submodule=short'],
  log: ['--no-ext-diff', '--no-textconv', '--no-show-signature', '--submodule=short'],
  show: ['--no-ext-diff', '--no-textconv', '--no-show-signature', '--submodule=short'],
  blame: ['--no-textconv'],
}

const READS_WORK_TREE = ['status', 'diff', 'blame', 'ls-files']

/** Status is among them because it would take a file that the sandbox hides for one that has changed. */
const SHOWS_CONTENT = ['diff', 'log', 'show', 'status']
const IGNORES_PATHSPECS = /^--(full-diff|no-index)$/
const TAKES_VALUE = /^(-[SGn]|--(grep|author|committer|since|until|after|before))$/

const isFile = (path: string): boolean => statOf(path)?.isFile() === true

function namesFilter({ root, cwd, git }: Checkout): boolean {
  const files = [
    join(root, '.gitattributes'),
    join(cwd, '.gitattributes'),
    join(git?.commonDir ?? root, 'info', 'attributes'),
  ]
  return files.some((path) => isFile(path) && /\sfilter=/.test(readText(path)))
}

async function configOf({ root, git }: Checkout): Promise<{ scope: string; key: string; value: string }[] | undefined> {
  const env = { GIT_DIR: git?.dir }
  const listing = git && (await runGit(['config', '--list', '--show-scope', '-z'], { cwd: root, env }).catch(() => {}))
  const entries = listing ? [...String(listing).matchAll(/([^\0]*)\0([^\n\0]*)\n?([^\0]*)\0/g)] : undefined
  return entries?.map(([, scope = '', key = '', value = '']) => ({ scope, key, value }))
}

/**
 * A subcommand's arguments, changed so that it leaves out the denied files. Undefined if that cannot be done.
 * @param excluded pathspecs for those files
 */
function leavingOut(
  excluded: string[] | undefined,
  subcommand: string,
  args: string[],
  { root, cwd }: Checkout,
): string[] | undefined {
  if (excluded?.length === 0 || !SHOWS_CONTENT.includes(subcommand)) return args
  const end = args.includes('--') ? args.indexOf('--') : args.length
  const options = args.slice(0, end).filter((arg) => arg.startsWith('-'))
  if (!excluded || options.some((option) => IGNORES_PATHSPECS.test(option))) return undefined
  if (subcommand === 'status' && options.some((option) => /^(-\w*v|--v)/.test(option))) return undefined
  const isPath = (arg: string, at: number): boolean =>
    at > end ||
    (at < end &&
      !arg.startsWith('-') &&
      !TAKES_VALUE.test(args[at - 1] ?? '') &&
      (arg.includes('*') || !!statOf(resolvePath(cwd, arg))))
  const paths = args.filter(isPath)
  // These take no pathspec. The files that they name have been judged by the rules.
  if (subcommand === 'diff' && args.some((arg) => /^[^-:][^:]*:/.test(arg)) && paths.length === 0)
    return args.every((arg) => arg.startsWith('-') || isFile(join(root, arg.replace(/^.*:/, '')))) ? args : undefined
  if (options.some((option) => option.startsWith('-L'))) return args
  if (options.includes('--follow'))
    return paths.length === 1 && isFile(resolvePath(cwd, String(paths))) ? args : undefined
  // A last option would take the first pathspec for its value.
  const pathspecs = [...excluded.slice(0, 1), ...excluded]
  // Any pathspec makes git skip the commits that change nothing under it.
  const everyCommit = paths.length === 0 && ['log', 'show'].includes(subcommand) ? ['--full-history', '--sparse'] : []
  return [...everyCommit, ...args, ...pathspecs]
}

/** @param excluded pathspecs that leave out what the rules deny, unless there can be none */
export async function readOnlyGit(
  checkout: Checkout,
  [subcommand = '', ...given]: string[],
  excluded: string[] | undefined,
): Promise<ReadOnlyGit> {
  const { root, git } = checkout
  const rest = leavingOut(excluded, subcommand, given, checkout)
  const config = await configOf(checkout)
  const isOwn = ({ scope }: { scope: string }): boolean => scope === 'local' || scope === 'worktree'
  const filters = (config ?? []).filter(({ key }) => key.startsWith('filter.')).map(({ key }) => key)
  const carried = (config ?? []).filter((entry) => !isOwn(entry) && CARRIED.test(entry.key))
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'ignore')
  const ignoreFile = expandHome(carried.findLast(({ key }) => key === 'core.excludesfile')?.value ?? usual)
  return {
    isPlain:
      config?.every((entry) => (isOwn(entry) ? PLAIN_KEY.test(entry.key) : !entry.key.includes('='))) === true &&
      !statOf(join(git?.commonDir ?? root, 'objects', 'info', 'alternates')),
    needsFilter: filters.length > 0 && READS_WORK_TREE.includes(subcommand) && namesFilter(checkout),
    mayShowDenied: !rest,
    files: [ignoreFile],
    args(isConfined) {
      const settings = [
        ...['core.hooksPath=/dev/null', 'core.fsmonitor=', 'safe.bareRepository=explicit'],
        ...filters.filter((key) => !key.includes('=')).map((key) => `${key}=`),
        // Unconfined, git diff would write the index.
        ...(isConfined ? carried.map(({ key, value }) => `${key}=${value}`) : ['diff.autoRefreshIndex=false']),
      ]
      // Named outright, so that git never finds a repository that the model wrote into some folder.
      const place = git ? [`--git-dir=${git.dir}`, `--work-tree=${root}`] : []
      const options = ['--no-pager', '--no-optional-locks', ...place, ...settings.flatMap((setting) => ['-c', setting])]
      return [...options, subcommand, ...(FLAGS[subcommand] ?? []), ...(rest ?? [])]
    },
  }
}
