// The program dist/pdf-reader.mjs, which reports the text of the PDF that its argument names.
import { readFileSync } from 'node:fs'
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads'
import { codeOf, messageOf } from '../../core/errors.ts'
import { MAX_MEMORY_BYTES, MAX_TEXT_BYTES, type Report } from './report.ts'

const WATCH_MS = 20

async function* reportsOn(path: string): AsyncGenerator<Report> {
  const { getDocumentProxy } = await import('unpdf')
  const pdf = await getDocumentProxy(new Uint8Array(readFileSync(path)), { verbosity: 0, useWasm: false })
  yield { pages: pdf.numPages }
  for (let number = 1; number <= pdf.numPages; number++) {
    try {
      const page = await pdf.getPage(number)
      const { items } = await page.getTextContent()
      page.cleanup()
      yield { text: items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join('') }
    } catch (error) {
      yield { damagedPage: messageOf(error) }
    }
  }
}

/** Node can limit only the heap, and inflated streams lie outside it. So one thread parses, and this one watches. */
function watch(path: string): void {
  const worker = new Worker(new URL(import.meta.url), { workerData: path, stdout: true })
  let length = 0
  let hasFailed = false
  const fail = (report: Report): void => {
    // An exit would wait for the worker, which may be in the middle of a long copy.
    if (!hasFailed) process.stdout.write(`${JSON.stringify(report)}\n`, () => process.kill(process.pid, 'SIGKILL'))
    hasFailed = true
  }
  setInterval(() => process.memoryUsage.rss() > MAX_MEMORY_BYTES && fail({ failure: 'memory' }), WATCH_MS).unref()
  worker.on('message', (report: Report) => {
    if ('failure' in report) return fail(report)
    const line = `${JSON.stringify(report)}\n`
    length += Buffer.byteLength(line)
    if (length > MAX_TEXT_BYTES) fail({ failure: 'length' })
    if (!hasFailed) process.stdout.write(line)
  })
  worker.on('error', (error) => {
    if (codeOf(error) === 'ERR_WORKER_OUT_OF_MEMORY') fail({ failure: 'memory' })
    else fail({ failure: 'damaged', cause: messageOf(error) })
  })
}

if (isMainThread) watch(process.argv[2] ?? '')
else {
  // PDF.js leaves some promises of a damaged page unhandled, which must not cost the other pages.
  process.on('unhandledRejection', () => {})
  const send = (report: Report): void => parentPort?.postMessage(report)
  try {
    for await (const report of reportsOn(workerData)) send(report)
  } catch (error) {
    const isLocked = Object(error).name === 'PasswordException'
    send(isLocked ? { failure: 'password' } : { failure: 'damaged', cause: messageOf(error) })
  }
}
