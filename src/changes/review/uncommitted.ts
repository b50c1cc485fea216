import { copyFileSync, statSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { UsageError } from '../../core/errors.ts'
import type { Checkout } from '../../project/checkout.ts'
import { runGit } from '../../project/git.ts'
import { joinNames, splitNames } from '../../system/file-names.ts'
import { statOf } from '../../system/files.ts'
import { inScratchDir } from '../../system/scratch-dir.ts'
import { MAX_FILE_BYTES, statsAt, UNKEPT } from '../checkpoints/version.ts'
import { OVER_BUDGET, withinBudget } from './budget.ts'
import { DIFF_FLAGS, type FileDiff, LIST_FLAGS, type Listed, parseDiff, parseListing, unshown } from './diff.ts'
import { filtersOf } from './filters.ts'
import { withRealContent } from './real-content.ts'

const STAGED = ['--cached', '--no-renames', '--ita-invisible-in-index']

/** All that differs from HEAD, staged or not, and the files that git neither knows nor ignores. */
export async function uncommitted(checkout: Checkout, signal: AbortSignal, isTrusted?: boolean): Promise<FileDiff[]> {
  const { root, git } = checkout
  if (!git) throw new UsageError('This folder is not in a git repository.')
  const filters = await filtersOf(checkout, isTrusted)
  return inScratchDir(async (scratch) => {
    // New files are announced in a copy of the index, so that the user's own stays as it is.
    const [index, copy] = [join(git.dir, 'index'), join(scratch, 'index')]
    if (statOf(index)) {
      copyFileSync(index, copy)
      // Git looks again at any file that is no older than the index.
      utimesSync(copy, statSync(index).atime, statSync(index).mtime)
    }
    const run = (args: string[], input?: Buffer): Promise<Buffer> =>
      runGit(args, { cwd: root, signal, input, filters: filters.settings, env: { GIT_INDEX_FILE: copy } })
    const list = async (which: string): Promise<string[]> =>
      splitNames(await run(['ls-files', '-z', which, '--exclude-standard']))
    // A name that ends in a slash is a repository of its own.
    const others = (await list('--others')).filter((name) => !name.endsWith('/'))
    const isLarge = (name: string): boolean => (statsAt(join(root, name))?.size ?? 0) > MAX_FILE_BYTES
    const modified = new Set(await list('--modified'))
    const known = new Set([...modified].filter(isLarge))
    const large = [...known, ...others.filter(isLarge)]
    const head = await run(['rev-parse', '--verify', '-q', 'HEAD']).catch(() =>
      run(['hash-object', '-t', 'tree', '/dev/null']),
    )
    const base = String(head).trim()
    const small = others.filter((name) => !isLarge(name))
    const without = large.map((name) => `:(exclude,literal)${name}`)
    const changed = async (...flags: string[]): Promise<Listed[]> =>
      parseListing(await run(['diff', ...LIST_FLAGS, ...flags, base, '--', ...without]))
    const unstaged = new Set([...modified, ...small])
    const isUnstaged = ({ path }: Listed): boolean => unstaged.has(path)
    const alsoInIndex = unstaged.size > 0 ? (await changed(...STAGED)).filter(isUnstaged) : []
    const changes: Listed[] = [
      ...(await changed('--find-renames=100%')),
      ...small.map((path) => ({ path, status: 'added' as const })),
      ...alsoInIndex,
    ]
    const chosen = await withinBudget(run, root, changes)
    const paths = chosen?.map((name) => `:(literal)${name}`) ?? without
    const diff = async (...flags: string[]): Promise<FileDiff[]> =>
      chosen?.length === 0 ? [] : parseDiff(await run(['diff', ...DIFF_FLAGS, ...flags, base, '--', ...paths]))
    const inIndex = alsoInIndex.length > 0 ? (await diff(...STAGED)).filter(isUnstaged) : []
    const staged = new Set(inIndex.map(({ path }) => path))
    // Any object will do, since git reads a file whose entry has no times.
    const entries = small.map((name) => `100644 ${base}\t${name}`)
    if (entries.length > 0) await run(['update-index', '-z', '--index-info'], joinNames(entries))
    // Git calls an ignored file deleted once it has left the index.
    const isStillThere = ({ path, status }: FileDiff): boolean =>
      status === 'deleted' && statsAt(join(root, path))?.isDirectory() === false
    const files = (await diff()).map((file): FileDiff => {
      if (staged.delete(file.path)) return { ...file, staged: 'otherwise' }
      return isStillThere(file) ? { ...file, staged: 'only' } : file
    })
    for (const file of inIndex) if (staged.has(file.path)) files.push({ ...file, staged: 'only' })
    const covered = new Set(files.flatMap(({ path, from }) => [path, from ?? path]))
    const rest = chosen ? changes.filter(({ path }) => !covered.has(path) && covered.add(path)) : []
    return [
      ...(await withRealContent(run, root, filters, files)),
      ...large.map((path) => unshown({ path, status: known.has(path) ? 'modified' : 'added' }, UNKEPT.large)),
      ...rest.map((file) => unshown(file, OVER_BUDGET)),
    ]
  })
}
