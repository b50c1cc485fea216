import { createRequire } from 'node:module'
import { basename, isAbsolute, join, relative } from 'node:path'
import { StringDecoder } from 'node:string_decoder'
import { lazy, whenAborted } from '../core/async.ts'
import { withoutCutWord } from '../core/text.ts'
import type { ToolOutput } from '../core/types.ts'
import { statOf } from '../system/files.ts'
import { globMatcher } from '../system/glob.ts'
import { realPath, shipped, shortPath } from '../system/paths.ts'
import { runProcess } from '../system/process.ts'
import { existingPathOf, type ToolContext } from './tool.ts'

type SearchArgs = { pattern: string; path?: string }

type GrepArgs = SearchArgs & { glob?: string; ignore_case?: boolean; context?: number; files_only?: boolean }

const CUT_LINE = /^(.*)( \[\.\.\. [^\]]*\])$/
const MAX_MATCHES = 200
const MAX_FILES = 500
const MAX_CONTEXT = 50
const TIMEOUT_MS = 60_000
/** Ignored folders can be vast, and the look into them is only a courtesy. */
const IGNORED_TIMEOUT_MS = 2000
const FILE_NAME = /([^\0]*)\0/gy
const COMMON = ['--no-config', '--hidden', '--no-require-git', '--null', '--glob', '!.git']

export const ripgrepPath = lazy((): string => {
  const wrapper = createRequire(shipped('package.json')).resolve('@vscode/ripgrep')
  return createRequire(wrapper).resolve(`@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg`)
})

function searchRoot(args: SearchArgs, cwd: string): string {
  const root = realPath(existingPathOf(args, cwd))
  const stats = statOf(root)
  if (!stats?.isFile() && !stats?.isDirectory())
    throw new Error(`Cannot search ${args.path}: no such file or directory. Use glob to list files.`)
  return root
}

/** ripgrep's advice names flags that the tool does not have. */
const withOwnAdvice = (error: string): string =>
  error.replace(
    /Consider enabling (multiline mode|PCRE2).*/s,
    (_, feature) => `Simplify the pattern: there is no ${feature} here.`,
  )

interface Reading {
  record: RegExp
  pick(match: RegExpExecArray): string | false
  max: number
  timeoutMs?: number
}

/** Runs ripgrep until `pick` has kept `max` of the records that `record` finds in its output. */
async function ripgrep(
  flags: string[],
  { cwd, scope }: Pick<ToolContext, 'cwd' | 'scope'>,
  { record, pick, max, timeoutMs = TIMEOUT_MS }: Reading,
): Promise<{ lines: string[]; isCut: boolean }> {
  const enough = new AbortController()
  const stopListening = whenAborted(scope.signal, () => enough.abort())
  const decoder = new StringDecoder()
  const lines: string[] = []
  let pending = ''
  let errors = ''
  const options = { cwd, signal: enough.signal, timeoutMs }
  const { code, timedOut } = await runProcess([ripgrepPath(), ...COMMON, ...flags], options, (chunk, stream) => {
    if (stream === 'stderr') errors = (errors + chunk).slice(0, 1000)
    if (stream === 'stderr' || enough.signal.aborted) return
    pending += decoder.write(chunk)
    let consumed = 0
    for (const match of pending.matchAll(record)) {
      consumed = match.index + match[0].length
      const line = pick(match)
      if (line) lines.push(line)
    }
    pending = pending.slice(consumed)
    if (lines.length > max) enough.abort()
  }).finally(stopListening)
  if (code > 1 && lines.length === 0 && !timedOut && errors) throw new Error(withOwnAdvice(errors.trim()))
  return { lines: lines.slice(0, max), isCut: lines.length > max || timedOut }
}

const report = ({ lines, isCut }: { lines: string[]; isCut: boolean }, nothing: string): ToolOutput => ({
  text: (lines.join('\n') || nothing) + (isCut ? '\n[More are left out: narrow the pattern or the path.]' : ''),
})

/** Tells a model that has found nothing whether it was only looking in the wrong files. */
async function amongIgnored(
  flags: string[],
  context: ToolContext,
  isWanted: (path: string) => boolean,
): Promise<string> {
  const { lines, isCut } = await ripgrep(['--no-ignore', '--no-messages', ...flags], context, {
    record: FILE_NAME,
    pick: ([, path = '']) => isWanted(path) && shortPath(path, context.cwd),
    max: 3,
    timeoutMs: IGNORED_TIMEOUT_MS,
  })
  if (lines.length > 0)
    return `, except among ignored files. Give one, or its folder, as path:\n${lines.sort().join('\n')}${isCut ? '\n…' : ''}`
  return isCut ? '. Ignored files were not searched.' : ', even among ignored files.'
}

/** Each file's name once, above its lines. As in grep, a dash in place of the colon marks a line of context. */
function grouped(found: string[]): string[] {
  const records = found.map((record) => record.split('\0'))
  return records.flatMap(([file = '', line = ''], index) =>
    file === records[index - 1]?.[0] ? line : [`${index > 0 ? '\n' : ''}${file}`, line],
  )
}

/** Whether a path, relative to `root`, fits a glob. ripgrep's own --glob would override .gitignore. */
function fileMatcher(root: string, glob: string): (path: string) => boolean {
  const pattern = (isAbsolute(glob) ? relative(root, glob) : glob) || '*'
  // Web frameworks have folders with names such as (shop) and [id].
  const literal = pattern.replace(/[^/]+/g, (name) => (/[*?{]/.test(name) ? name : name.replace(/[()[\]]/g, '\\$&')))
  const matchers = [...new Set([pattern, literal])].map((each) => globMatcher(each))
  return (path) => matchers.some((fits) => fits(pattern.includes('/') ? path : basename(path)))
}

const withWholeWords = (line: string): string =>
  line.trimEnd().replace(CUT_LINE, (_, start, note) => withoutCutWord(start, 'end') + note)

export async function grep(args: GrepArgs, context: ToolContext): Promise<ToolOutput> {
  const root = searchRoot(args, context.cwd)
  const { glob = '*' } = args
  const around = Math.min(args.context ?? 0, MAX_CONTEXT)
  const forLines = ['--with-filename', '--line-number', '--max-columns=200', '--max-columns-preview']
  const flags = args.files_only
    ? ['--files-with-matches']
    : [...forLines, `--context=${around}`, '--no-context-separator']
  const query = [...(args.ignore_case ? ['--ignore-case'] : []), '--regexp', args.pattern, root]
  const fits = fileMatcher(root, /^[^{]*,[^}]*$/.test(glob) ? `{${glob.replace(/, /g, ',')}}` : glob)
  const isWanted = (path: string): boolean =>
    (!args.glob || fits(relative(root, path) || basename(path)) || fits(relative(context.cwd, path))) &&
    context.maySearch(path)
  const found = await ripgrep([...flags, ...query], context, {
    record: args.files_only ? FILE_NAME : /([^\0]*)\0([^\n]*)\n/gy,
    pick: ([, path = '', line = '']) => isWanted(path) && `${shortPath(path, context.cwd)}\0${withWholeWords(line)}`,
    max: args.files_only || around > 0 ? MAX_FILES : MAX_MATCHES,
  })
  // ripgrep's threads finish files in any order; the sort is stable, so lines keep theirs.
  const fileOf = (line: string): string => line.slice(0, line.indexOf('\0'))
  found.lines.sort((a, b) => +(fileOf(a) > fileOf(b)) - +(fileOf(a) < fileOf(b)))
  const lines = args.files_only ? found.lines.map(fileOf) : grouped(found.lines)
  if (lines.length > 0 || found.isCut) return report({ ...found, lines }, 'No matches.')
  return { text: `No matches${await amongIgnored(['--files-with-matches', ...query], context, isWanted)}` }
}

/** The files under `root` that are not ignored and that `keep` accepts, relative to it. */
export function listFiles(
  root: string,
  context: Pick<ToolContext, 'cwd' | 'scope'>,
  max: number,
  keep: (path: string) => boolean = () => true,
): Promise<{ lines: string[]; isCut: boolean }> {
  return ripgrep(['--files', root], context, {
    record: FILE_NAME,
    pick: ([, absolute = '']) => {
      const path = absolute.slice(root.length).replace(/^\//, '')
      return keep(path) && path
    },
    max,
  })
}

export async function glob(args: SearchArgs, context: ToolContext): Promise<ToolOutput> {
  const root = searchRoot(args, context.cwd)
  const matches = fileMatcher(root, args.pattern)
  const isWanted = (path: string): boolean => matches(path) && context.maySearch(join(root, path))
  const found = await listFiles(root, context, MAX_FILES, isWanted)
  const lines = found.lines.sort().map((path) => shortPath(join(root, path), context.cwd))
  if (lines.length > 0 || found.isCut) return report({ ...found, lines }, 'No files match.')
  return {
    text: `No files match${await amongIgnored(['--files', root], context, (path) => isWanted(relative(root, path)))}`,
  }
}
