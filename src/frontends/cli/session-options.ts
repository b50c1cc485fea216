// What the flags say about a session.
import { statSync } from 'node:fs'
import type { SessionOptions, UserConfig } from '../../config/options.ts'
import { causeOf, UsageError } from '../../core/errors.ts'
import { RULE } from '../../policy/rules.ts'
import { addableDir } from '../../store/added-dirs.ts'
import { attempt } from '../../system/attempt.ts'
import { readFileOrPipe, statOf } from '../../system/files.ts'
import { resolvePath, shortPath, worktreesDir } from '../../system/paths.ts'
import type { CommandLine } from './flags.ts'

export function workingDirectory(): string {
  try {
    return process.cwd()
  } catch (error) {
    throw new UsageError(`Cannot use the working directory: ${causeOf(error)}.`)
  }
}

/** Gives the text of a file that a flag names. */
export function readNamed(flag: string, path: string): string {
  try {
    return readFileOrPipe(path)
  } catch (error) {
    throw new UsageError(`Cannot read --${flag} ${shortPath(path)}: ${causeOf(error)}.`)
  }
}

function configOf({ name, value }: CommandLine['configs'][number], number: number): UserConfig {
  if (name === 'lua') return { name: `--lua ${number}`, text: value }
  const path = resolvePath(workingDirectory(), value)
  const stats = statOf(path)
  // A pipe gives its text once, and a reload needs it again.
  return stats && !stats.isFile() ? { name: path, text: readNamed('config', path) } : { path, isRequired: true }
}

function checkedRules(flag: string, rules: string[] = []): string[] {
  const bad = rules.find((rule) => !RULE.test(rule))
  if (bad !== undefined) throw new UsageError(`--${flag} takes one rule, as TOOL or TOOL:PATTERN, not "${bad}".`)
  return rules
}

function enter(dir: string): void {
  try {
    if (!statSync(dir).isDirectory()) throw new Error('it is not a directory')
    process.chdir(dir)
  } catch (error) {
    throw new UsageError(`Cannot work in "${dir}": ${causeOf(error)}.`)
  }
  process.env.PWD = process.cwd()
}

/** Enters the directory of `-C` last, so that no file of the repository there is taken for one that a flag names. */
export function sessionOptions({ flags, configs }: CommandLine): SessionOptions {
  const { model, mode, trust, resume, fork, bare } = flags
  const snippets = configs.filter(({ name }) => name === 'lua')
  const named = configs.map((config) => configOf(config, snippets.indexOf(config) + 1))
  const addDirs = flags['add-dir']?.map((dir) => addableDir(workingDirectory(), dir))
  const startedIn = attempt(workingDirectory) ?? '/'
  if (flags.directory !== undefined) enter(flags.directory)
  return {
    cwd: workingDirectory(),
    addDirs,
    model,
    baseUrl: flags['base-url'],
    mode,
    reasoning: flags.reasoning,
    trust,
    trustImports: flags['trust-imports'],
    config: {
      own: !(bare || flags['no-config'] || flags.config),
      named,
      repository: !flags['no-config'] && (!bare || trust === true),
    },
    bare,
    tools: flags.tools?.flatMap((list) => list.match(/[^\s,]+/g) ?? []),
    allow: checkedRules('allow', flags.allow),
    deny: checkedRules('deny', flags.deny),
    appendedPrompt: flags['append-system-prompt']?.join('\n\n').trim(),
    keepJobs: flags['keep-jobs'],
    continue: flags.continue,
    resume,
    fork,
    reopen: async (id) => (await import('./resume-place.ts')).reopenOnExit({ flags, configs }, startedIn, id),
  }
}

/** Moves a session that has not started into the worktree of that name, or back into the one that it worked in. */
export async function enterWorktree(options: SessionOptions, name?: string): Promise<SessionOptions> {
  if (name === undefined) {
    const mayMove = (options.resume || options.continue) && statOf(worktreesDir())
    return mayMove ? (await import('./resume-place.ts')).whereItWorked(options) : options
  }
  const place = await (await import('../../worktrees/named.ts')).inWorktree(options.cwd, name, options.trust)
  process.chdir(place.cwd)
  process.env.PWD = place.cwd
  return { ...options, ...place }
}
