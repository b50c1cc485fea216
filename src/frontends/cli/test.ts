// `rille test` runs each test in a Rille of its own, which is given nothing of the user's but their PATH.
import { mkdirSync, readdirSync, realpathSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { UsageError } from '../../core/errors.ts'
import { plural } from '../../core/text.ts'
import { statOf } from '../../system/files.ts'
import { shipped } from '../../system/paths.ts'
import { capture } from '../../system/process.ts'
import { inScratchDir } from '../../system/scratch-dir.ts'
import { EXIT, onEnd, print } from './exit.ts'
import type { CommandLine } from './flags.ts'
import { QUOTE_A_PROMPT } from './mistyped.ts'
import { usageOf } from './subcommands.ts'
import type { Job } from './test-job.ts'

/** How long after its limit a test is killed, if it cannot say for itself where it is stuck. */
const GRACE_MS = 5000

function filesIn(word: string): string[] {
  if (statOf(word)?.isDirectory())
    return readdirSync(word).flatMap((name) => (/^[^.].*\.lua$/.test(name) ? join(word, name) : []))
  if (statOf(word)) return [word]
  throw new UsageError(/[./]/.test(word) ? `There is no file ${word}.` : `${usageOf('test')}. ${QUOTE_A_PROMPT}`)
}

const runJob = (job: Job, signal: AbortSignal): Promise<{ isDone: boolean; stdout: string; said: string }> =>
  inScratchDir(async (dir) => {
    const HOME = realpathSync(dir)
    const [cwd, TMPDIR] = [join(HOME, 'checkout'), join(HOME, 'tmp')]
    for (const folder of [cwd, TMPDIR]) mkdirSync(folder)
    const env = {
      ...Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined])),
      ...{ HOME, TMPDIR, PATH: `${HOME}/bin:${process.env.PATH}`, LANG: 'C.UTF-8', GIT_CONFIG_NOSYSTEM: '1' },
      RILLE_TEST_JOB: JSON.stringify({ ...job, file: resolve(job.file) }),
    }
    const argv = [process.execPath, shipped('dist', 'rille.cjs'), 'test']
    const run = await capture(argv, { cwd, env, signal, timeoutMs: job.seconds * 1000 + GRACE_MS })
    const said = `${run.stderr}${run.timedOut ? `It did not end within ${job.seconds} s.` : ''}`
    const tidied = said.replace(/^rille: /gm, '').replaceAll(join(process.cwd(), '/'), '')
    return { isDone: run.code === 0 && !run.timedOut, stdout: String(run.stdout), said: tidied.trim() }
  })

async function runAll({ words, flags }: CommandLine, signal: AbortSignal): Promise<number> {
  if (words.length === 0) throw new UsageError(`${usageOf('test')}.`)
  const seconds = Number(flags.timeout ?? 30)
  const jobs: Job[] = []
  for (const file of new Set(words.flatMap(filesIn))) {
    const { isDone, stdout, said } = await runJob({ file, seconds }, signal)
    if (!isDone) throw new UsageError(`Cannot load ${file}: ${said}`)
    for (const name of JSON.parse(stdout)) if (name.includes(flags.filter ?? '')) jobs.push({ file, name, seconds })
  }
  if (jobs.length === 0)
    throw new UsageError(
      `There are no tests${flags.filter ? ` named like "${flags.filter}"` : ''} in ${words.join(', ')}.`,
    )
  let failed = 0
  for (const job of jobs) {
    const { isDone, said } = await runJob(job, signal)
    print(`${isDone ? 'ok  ' : 'FAIL'} ${job.file}: ${job.name}`)
    if (!isDone) print(said.replace(/^(?=.)/gm, '     '))
    if (!isDone) failed++
  }
  print(`\n${plural(jobs.length, 'test')}, ${failed} failed`)
  return failed > 0 ? EXIT.failed : EXIT.done
}

export async function test(commandLine: CommandLine): Promise<number> {
  const job = process.env.RILLE_TEST_JOB
  if (job) return (await import('./test-job.ts')).serveJob(JSON.parse(job))
  const stop = new AbortController()
  const running = runAll(commandLine, stop.signal)
  onEnd(async (cause) => {
    stop.abort(cause)
    await running.catch(() => {})
  })
  return running
}
