import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { runGit } from '../../project/git.ts'
import { inScratchDir } from '../../system/scratch-dir.ts'
import { MAX_FILE_BYTES, statsAt } from '../checkpoints/version.ts'
import { DIFF_FLAGS, type FileDiff, type Git } from './diff.ts'
import { type Filters, filteredAmong } from './filters.ts'

async function realPatch(git: Git, root: string, { path, old, status }: FileDiff): Promise<Buffer | undefined> {
  const before = status !== 'added' && old && (await git(['cat-file', '--filters', `--path=${path}`, old.object]))
  return inScratchDir(async (scratch) => {
    const [a, b] = [join(scratch, 'a'), join(scratch, 'b')]
    for (const side of [a, b]) mkdirSync(dirname(join(side, path)), { recursive: true })
    if (before) writeFileSync(join(a, path), before, { mode: old.mode === '100755' ? 0o700 : 0o600 })
    if (status !== 'deleted') copyFileSync(join(root, path), join(b, path))
    // Each gives the patch the names a/PATH and b/PATH.
    const [cwd, ...rest] = !before
      ? [b, '--', '/dev/null', path]
      : status === 'deleted'
        ? [a, '--', path, '/dev/null']
        : [scratch, '--no-prefix', '--', `a/${path}`, `b/${path}`]
    const options = { cwd: String(cwd), privateDir: '/dev/null', mayExitWith: 1 }
    const patch = await runGit(
      ['diff', '--no-index', ...DIFF_FLAGS.filter((flag) => flag !== '--raw'), ...rest],
      options,
    )
    return patch.length > 0 ? patch : undefined
  })
}

/** Git compares what it stores, which may be a pointer or ciphertext. @param files as they differ on disk under `root` */
export async function withRealContent(
  git: Git,
  root: string,
  filters: Filters,
  files: FileDiff[],
): Promise<FileDiff[]> {
  const filtered = await filteredAmong(
    git,
    filters,
    files.map(({ path }) => path),
  )
  const shown: FileDiff[] = []
  for (const file of files) {
    const mayRun = file.staged === 'only' ? undefined : filtered.get(file.path)
    const stats = mayRun ? statsAt(join(root, file.path)) : undefined
    const isPlain = file.status === 'deleted' || (stats?.isFile() && stats.size <= MAX_FILE_BYTES && !file.from)
    if (mayRun === false && file.status !== 'added')
      shown.push({
        ...file,
        patch: Buffer.alloc(0),
        note: 'it may not have changed, as Rille may not run its git filter',
      })
    else shown.push({ ...file, patch: (mayRun && isPlain && (await realPatch(git, root, file))) || file.patch })
  }
  return shown
}
