// A PDF as text. A process of its own parses it, so that no file can hold up the chat or take Rille's memory.
import type { Stats } from 'node:fs'
import { fromJson } from '../../core/json.ts'
import { formatBytes, oneLine, plural } from '../../core/text.ts'
import { checkReadable } from '../../system/files.ts'
import { shipped } from '../../system/paths.ts'
import { type Captured, capture } from '../../system/process.ts'
import { MAX_MEMORY_BYTES, MAX_TEXT_BYTES, type Report } from './report.ts'

const MAX_FILE_BYTES = 100_000_000
const MAX_SECONDS = 30
const ADVICE = 'a program such as pdftotext can read a range of its pages'

/** The parts of a long PDF are read one after another, and must not each parse it anew. */
let latest: { version: string; text: Buffer } | undefined

/** Why the reader stopped before the last page. */
function problemOf(last: Report | undefined, { timedOut, code }: Captured): string {
  if (timedOut) return `reading this PDF takes more than ${MAX_SECONDS} seconds; ${ADVICE}`
  if (!last || !('failure' in last)) return `the PDF reader ended with status ${code}`
  switch (last.failure) {
    case 'password':
      return 'this PDF is encrypted and needs a password; ask for a copy without one'
    case 'memory':
      return `reading this PDF takes more than ${formatBytes(MAX_MEMORY_BYTES)} of memory`
    case 'length':
      return `this PDF has more than ${formatBytes(MAX_TEXT_BYTES)} of text; ${ADVICE}`
    case 'damaged':
      return `this PDF is damaged (${oneLine(last.cause, 200)})`
  }
}

function textOf(run: Captured): string {
  const reports = String(run.stdout)
    .split('\n')
    .flatMap((line) => (fromJson(line) as Report | undefined) ?? [])
  const total = reports.find((report) => 'pages' in report)?.pages
  const pages = reports.filter((report) => 'text' in report || 'damagedPage' in report)
  const problem = pages.length === total ? undefined : problemOf(reports.at(-1), run)
  if (!pages.some((page) => 'text' in page && page.text.trim())) {
    const damaged = pages.find((page) => 'damagedPage' in page)
    if (problem) throw new Error(problem)
    if (damaged) throw new Error(problemOf({ failure: 'damaged', cause: damaged.damagedPage }, run))
    throw new Error(
      `this PDF of ${plural(pages.length, 'page')} has no text that can be read, and may be a scan; turn its pages into images, as with pdftoppm, and read those`,
    )
  }
  const sections = pages.map((page, index) => {
    const body = 'text' in page ? page.text.trim() || '[No text: it may be blank or a scan.]' : '[It is damaged.]'
    return `[Page ${index + 1} of ${total}]\n${body}\n`
  })
  const warning = problem ? [`[The pages after ${pages.length} are left out, because ${problem}.]\n`] : []
  return [...warning, ...sections].join('\n')
}

export async function pdfText(path: string, stats: Stats, signal: AbortSignal): Promise<Buffer> {
  checkReadable(stats, MAX_FILE_BYTES)
  const version = JSON.stringify([path, stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs])
  if (latest?.version === version) return latest.text
  const argv = [process.execPath, '--disallow-code-generation-from-strings', shipped('dist', 'pdf-reader.mjs'), path]
  const env = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]))
  const run = await capture(argv, { cwd: '/', env, signal, timeoutMs: MAX_SECONDS * 1000 })
  latest = { version, text: Buffer.from(textOf(run)) }
  return latest.text
}
