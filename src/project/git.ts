import { basename, dirname, resolve } from 'node:path'
import { GitPluginError, simpleGit } from 'simple-git'
import { realPath } from '../system/paths.ts'
import type { RunOptions } from '../system/process.ts'
import { inPreferredOrder, type Remote, remoteAddress } from './remote.ts'

interface GitOptions extends RunOptions {
  /** A git directory of Rille's own, to use in place of the one around `cwd`. No other config is read then. */
  privateDir?: string
  /** The settings of the filters that may run. */
  filters?: Record<string, string>
  /** A status that is an answer, and no failure. */
  mayExitWith?: number
}

const WITHOUT_HOOKS = { 'core.hooksPath': '/dev/null', 'core.fsmonitor': '' }

/** The variables for a commit of Rille's own. */
export const AUTHOR = {
  GIT_AUTHOR_NAME: 'Rille',
  GIT_AUTHOR_EMAIL: 'rille@localhost',
  GIT_COMMITTER_NAME: 'Rille',
  GIT_COMMITTER_EMAIL: 'rille@localhost',
}

/** These read no file of the checkout, so no filter can run. */
const UNFILTERED = /^(config|rev-parse|rev-list|for-each-ref|symbolic-ref|update-ref|index-pack|unpack-objects)$/

/** Git has no switch for filters or merge drivers, so each is set to nothing, or to report a conflict. */
async function withoutPrograms(
  [command = '']: string[],
  { cwd, env, signal, privateDir, filters }: GitOptions,
): Promise<[key: string, value: string][]> {
  if (privateDir || UNFILTERED.test(command)) return []
  const keys = String(await runGit(['config', '--list', '--name-only', '-z'], { cwd, env, signal })).split('\0')
  const drivers = command.startsWith('merge') ? keys.filter((key) => /^merge\..+\.driver$/.test(key)) : []
  return Object.entries({
    ...Object.fromEntries(keys.filter((key) => key.startsWith('filter.')).map((key) => [key, ''])),
    ...Object.fromEntries(drivers.map((key) => [key, 'false'])),
    ...filters,
  })
}

function causeIn(stderr: string): string {
  if (stderr.includes('spawn git ENOENT')) return 'git is not installed (ENOENT)'
  return stderr.replace(/^trace: .*\n/gm, '').trim() || 'git failed without saying why'
}

/** The only place that runs git. It runs no hook or fsmonitor, and only the filters given. It gives the bytes that git printed. */
export async function runGit(args: string[], options: GitOptions): Promise<Buffer> {
  const { cwd, input, signal, timeoutMs = 0, privateDir, mayExitWith } = options
  const settings = await withoutPrograms(args, options)
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('GIT_'))),
    ...(privateDir && { GIT_DIR: privateDir, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' }),
    ...options.env,
    ...Object.fromEntries(settings.map(([, value], at) => [`RILLE_SETTING_${at}`, value])),
    // simple-git waits 50 ms after a call that prints nothing, so git prints a line on stderr.
    GIT_TRACE: '1',
    GIT_TRACE_BARE: '1',
  }
  let output = Buffer.alloc(0)
  const git = simpleGit({
    baseDir: cwd,
    config: Object.entries(WITHOUT_HOOKS).map((setting) => setting.join('=')),
    allowConfig: [...Object.keys(WITHOUT_HOOKS), 'filter.*', 'merge.*'],
    allowEnvironment: Object.keys(env),
    abort: signal,
    timeout: { block: timeoutMs, stdOut: false, stdErr: false },
    // By default it stops reading 50 ms after git exits, which can cut the output short.
    completion: { onExit: false },
    input: () => (input === undefined ? undefined : Buffer.from(input)),
    // An Error returned here would get "Error: " put before its message.
    errors(error, { exitCode, stdOut, stdErr }) {
      output = Buffer.concat(stdOut)
      if (error instanceof GitPluginError) return error.plugin === 'timeout' ? Buffer.from('git took too long') : error
      return exitCode === 0 || exitCode === mayExitWith
        ? undefined
        : Buffer.from(causeIn(String(Buffer.concat(stdErr))))
    },
  })
  // Unlike -c, this takes a name with an equals sign in it.
  const flags = settings.map(([key], at) => `--config-env=${key}=RILLE_SETTING_${at}`)
  try {
    await git.env(env).raw([...flags, ...args])
  } catch (error) {
    signal?.throwIfAborted()
    throw error
  }
  return output
}

export interface GitFacts {
  /** The top of this worktree; outside git, the working directory. */
  root: string
  /** The top of the main worktree. */
  mainRoot: string
  remotes: Remote[]
  git?: { dir: string; commonDir: string; includesFiles: boolean }
}

function parseConfig(listing: string): { remotes: Remote[]; includesFiles: boolean } {
  const remotes = new Map<string, Remote>()
  let includesFiles = false
  for (const entry of listing.split('\0')) {
    const [key = '', url = ''] = entry.split('\n')
    includesFiles ||= /^include(if\..+)?\.path$/.test(key)
    const name = /^remote\.(.+)\.url$/.exec(key)?.[1]
    if (name === undefined || remotes.has(name)) continue
    const address = remoteAddress(url)
    if (address.includes('/')) remotes.set(name, { name, address })
  }
  return { remotes: inPreferredOrder([...remotes.values()]), includesFiles }
}

export async function askGit(cwd: string): Promise<GitFacts> {
  const [places, config] = await Promise.allSettled([
    runGit(['rev-parse', '--show-toplevel', '--absolute-git-dir', '--git-common-dir'], { cwd }).then(String),
    runGit(['config', '--local', '--includes', '--list', '-z'], { cwd }).then(String),
  ])
  if (places.status === 'rejected') throw places.reason
  const [root = cwd, dir = cwd, commonDir = cwd] = places.value.split('\n').map((at) => realPath(resolve(cwd, at)))
  const { remotes, includesFiles } = parseConfig(config.status === 'fulfilled' ? config.value : '')
  const mainRoot = dir === commonDir ? root : basename(commonDir).startsWith('.') ? dirname(commonDir) : commonDir
  return { root, mainRoot, remotes, git: { dir, commonDir, includesFiles } }
}
