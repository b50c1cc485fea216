// Reaches the commands' git directory through a runner. From outside, a link or a pipe in it could mislead Rille.
import { relative } from 'node:path'
import { oneLine } from '../../core/text.ts'
import { splitNames } from '../../system/file-names.ts'
import { capture, type RunOptions } from '../../system/process.ts'
import type { Instance } from '../instance.ts'
import type { Git, Repository } from './read.ts'
import { STAGE } from './stage.ts'
import { STOPPED_FILES, STOPPED_FOLDERS } from './stopped.ts'

const MAX_LISTING_BYTES = 256_000_000
const MAX_OBJECT_BYTES = 1_000_000_000
const TIME_LIMIT_MS = 300_000

/** A program ran to its end and failed, so the fault lies in the directory and not in the sandbox. */
export class Damaged extends Error {}

const SETTINGS = ['-c', 'core.hooksPath=/dev/null', '-c', 'core.fsmonitor=false']

/** `$1` is the worktree's own directory, and the rest are the patterns of the files to print. */
const READ = `[ -s objects/info/alternates ] || { echo 'objects/info/alternates is gone' >&2; exit 1; }
[ "$(cat "$1/commondir" 2>&-)" = "$(cat "${STAGE}/git/$1/commondir" 2>&-)" ] || { echo 'commondir has changed' >&2; exit 1; }
cd "$1" && shift && for file in $*; do [ ! -f "$file" ] || { printf '%s\\0=' "$file"; base64 "$file"; printf '\\0'; }; done`

/** Makes each path as it is in the stage. `$1` is the index, whose lock keeps a job's git from writing meanwhile. */
const COPY = `set -eC; lock=$1.lock; shift; mkdir -p "\${lock%/*}"; true > "$lock"; trap 'rm -f "$lock"' EXIT
for path; do
  from=${STAGE}/git/$path
  [ -f "$from" ] && [ -f "$path" ] || rm -rf "./$path"
  [ -e "$from" ] || continue
  case $path in */*) mkdir -p "\${path%/*}"; esac
  cp -R --preserve=timestamps --remove-destination "$from" "$path.lock" && mv -fT "$path.lock" "$path"
done`

/** `$1` has the names of the mount points, between slashes. */
const COPY_ALL = `set -e; mounted=$1; isMounted() { case "/$mounted/" in */"$1"/*) ;; *) false; esac; }
for name in * .[!.]* ..?*; do
  isMounted "$name" || [ ! -e "$name" -a ! -L "$name" ] || rm -rf "./$name" || { chmod -R u+rwx "./$name"; rm -rf "./$name"; }
done
set --; for from in ${STAGE}/git/*; do isMounted "\${from##*/}" || set -- "$@" "$from"; done
cp -R --preserve=timestamps "$@" .`

export class Inside {
  /** The worktree's own directory, from the common one. */
  private readonly own: string

  constructor(
    private readonly instance: Instance,
    private readonly repository: Repository,
  ) {
    this.own = relative(repository.commonDir, repository.dir) || '.'
  }

  readonly git: Git = (args, input, env) => {
    const { root, dir } = this.repository
    const maxBytes = args[0] === 'pack-objects' ? MAX_OBJECT_BYTES : MAX_LISTING_BYTES
    const options = { cwd: root, env: { GIT_DIR: dir, GIT_WORK_TREE: root, GIT_NO_LAZY_FETCH: '1', ...env } }
    // The runner takes its requests as JSON, so bytes travel as base64.
    if (input === undefined) return this.run(['git', ...SETTINGS, ...args], options, maxBytes)
    const argv = ['sh', '-c', 'base64 -d | git "$@"', 'git', ...SETTINGS, ...args]
    return this.run(argv, { ...options, input: Buffer.from(input).toString('base64') }, maxBytes)
  }

  /** The files of a stopped operation, and the patterns of a sparse checkout. */
  async readFiles(): Promise<Map<string, string>> {
    const patterns = [...STOPPED_FILES, ...STOPPED_FOLDERS.map((name) => `${name}/*`), 'info/sparse-checkout']
    const fields = splitNames(await this.shell(READ, [this.own, ...patterns]))
    const content = (at: number): string => Buffer.from(fields[at]?.slice(1) ?? '', 'base64').toString('latin1')
    return new Map(fields.flatMap((name, at) => (at % 2 ? [] : [[name, content(at + 1)] as const])))
  }

  /** @param tests those of `find` */
  async list(folder: string, ...tests: string[]): Promise<string[]> {
    return splitNames(await this.shell('[ ! -d "$1" ] || find "$@" -print0', [folder, ...tests]))
  }

  read(path: string): Promise<Buffer> {
    return this.run(['cat', path], { cwd: this.repository.commonDir }, MAX_OBJECT_BYTES)
  }

  /** @param paths from the common directory */
  async copyIn(paths: string[]): Promise<void> {
    if (paths.length > 0) await this.shell(COPY, [`${this.own}/index`, ...paths])
  }

  async copyAllIn(mountPoints: string[]): Promise<void> {
    await this.shell(COPY_ALL, [mountPoints.join('/')])
  }

  /** Those that a killed git has left. */
  async removeLocks(): Promise<void> {
    await this.shell('rm -rf ./*.lock "$1"/*.lock; find refs -name "*.lock" -delete; true', [this.own])
  }

  private shell(script: string, args: string[]): Promise<Buffer> {
    return this.run(['sh', '-c', script, 'rille', ...args], { cwd: this.repository.commonDir }, MAX_LISTING_BYTES)
  }

  private async run(argv: string[], options: RunOptions, maxBytes: number): Promise<Buffer> {
    const { runner, env } = this.instance
    const deadline = new AbortController()
    const timer = setTimeout(() => deadline.abort(new Error('git took too long')), TIME_LIMIT_MS)
    const all = { ...options, env: { ...env, ...options.env }, signal: deadline.signal }
    const { code, stdout, stderr } = await capture(argv, all, maxBytes, runner.run).finally(() => clearTimeout(timer))
    if (code === 0) return stdout
    const cause = oneLine(String(stderr), 300) || `exit status ${code}`
    throw code > 128 ? new Error(cause) : new Damaged(cause)
  }
}
