import { isUtf8 } from 'node:buffer'
import { createReadStream, readFileSync, statSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { causeOf, codeOf } from '../core/errors.ts'
import { formatBytes, plural, withoutCutWord } from '../core/text.ts'
import type { ToolOutput } from '../core/types.ts'
import { checkReadable, statOf } from '../system/files.ts'
import { realPath } from '../system/paths.ts'
import { fromStored, isBinary } from './encoding.ts'
import { isNotebook, notebookText } from './notebook.ts'
import { digestOf, MAX_WHOLE_FILE_BYTES } from './seen.ts'
import { existingPathOf, MAX_RESULT_CHARS, type ToolContext } from './tool.ts'

type ReadArgs = { path: string; offset?: number; limit?: number; line_numbers?: boolean }

interface Text {
  chunks(): AsyncIterable<Buffer> | Buffer[]
  size: number
}

const inMemory = (bytes: Buffer): Text => ({ chunks: () => [bytes], size: bytes.length })

const MAX_LINES = 2000
const MAX_LINE_BYTES = 10_000
const PAGE_BYTES = MAX_RESULT_CHARS - 5000
const TAIL_BYTES = 2000
const MAX_COUNTED_BYTES = 100_000_000

const IMAGE_SIGNATURES: [string, RegExp][] = [
  ['image/png', /^\x89PNG\r\n/],
  ['image/jpeg', /^\xff\xd8\xff/],
  ['image/gif', /^GIF8[79]a/],
  ['image/webp', /^RIFF.{4}WEBP/s],
]

export const imageTypeOf = (head: Buffer): string | undefined =>
  IMAGE_SIGNATURES.find(([, signature]) => signature.test(head.toString('latin1', 0, 12)))?.[0]

/** The format lets other bytes come first, but a text that only quotes the signature is no PDF. */
const isPdf = (path: string, head: Buffer): boolean =>
  (/\.pdf$/i.test(path) ? /%PDF-\d/ : /^%PDF-\d/).test(head.toString('latin1', 0, 1024))

/** Each line from number `first` on, with only the start of a very long one. */
async function* linesOf(chunks: AsyncIterable<Buffer> | Buffer[], first: number): AsyncGenerator<string> {
  let number = 1
  let kept: Buffer[] = []
  let length = 0
  const line = (): string => {
    const text = Buffer.concat(kept).toString('utf8', 0, MAX_LINE_BYTES)
    if (length <= MAX_LINE_BYTES) return text
    return `${withoutCutWord(text, 'end')} [… ${formatBytes(length - MAX_LINE_BYTES)} of this line left out]\n`
  }
  for await (const chunk of chunks) {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(10, start) + 1 || chunk.length
      if (number >= first) {
        if (length < MAX_LINE_BYTES) kept.push(chunk.subarray(start, end))
        length += end - start
      }
      start = end
      if (chunk[end - 1] !== 10 || number++ < first) continue
      yield line()
      kept = []
      length = 0
    }
  }
  if (length > 0) yield line()
}

/** Past a size, it is estimated from the start, since counting would make each part slow. */
async function lineCount({ chunks, size }: Text): Promise<string> {
  let [breaks, counted, last] = [0, 0, 10]
  for await (const chunk of chunks()) {
    if (counted >= MAX_COUNTED_BYTES) return `about ${plural(Math.ceil((breaks * size) / counted) || 1, 'line')}`
    for (let at = 0; at < chunk.length; at++) if (chunk[at] === 10) breaks++
    counted += chunk.length
    last = chunk.at(-1) ?? last
  }
  return plural(last === 10 ? breaks : breaks + 1, 'line')
}

async function page(source: Text, { offset, limit = MAX_LINES, line_numbers }: ReadArgs): Promise<string> {
  const first = offset || 1
  let text = ''
  let count = 0
  for await (const line of linesOf(source.chunks(), first)) {
    if (count === Math.min(limit, MAX_LINES) || text.length + line.length > PAGE_BYTES) {
      return `${text}\n[Lines ${first}-${first + count - 1} of ${await lineCount(source)} (${formatBytes(source.size)}). The rest is left out: continue with offset ${first + count}.]`
    }
    text += line_numbers ? `${first + count}\t${line}` : line
    count++
  }
  if (count === 0 && first > 1) throw new Error(`it has only ${await lineCount(source)}; give a smaller offset`)
  return first > 1 ? `${text}\n[Lines ${first}-${first + count - 1}, which end the file.]` : text || '(empty file)'
}

/** The part of a text that these arguments ask for. */
export const pageOf = (text: string, args: ReadArgs): Promise<string> => page(inMemory(Buffer.from(text)), args)

async function slice(path: string, position: number, length: number): Promise<Buffer> {
  const file = await open(path)
  const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, position).finally(() => file.close())
  return buffer.subarray(0, bytesRead)
}

const seenAs = (path: string, stored: Buffer): ToolOutput['seen'] => ({
  path: realPath(path),
  digest: digestOf(stored),
})

async function readWhole(path: string, stored: Buffer, args: ReadArgs): Promise<ToolOutput> {
  const bytes = fromStored(stored)
  const cells = isNotebook(path) ? notebookText(String(bytes)) : undefined
  const text = await page(inMemory(cells ? Buffer.from(cells) : bytes), args)
  const note = isUtf8(bytes)
    ? ''
    : '\n[This file is not valid UTF-8, so \ufffd stands for some bytes. iconv can show them.]'
  return { text: text + note, seen: seenAs(path, stored) }
}

async function readFile(path: string, args: ReadArgs, signal: AbortSignal): Promise<ToolOutput> {
  const stats = statSync(path)
  checkReadable(stats, Number.POSITIVE_INFINITY)
  const whole = stats.size <= MAX_WHOLE_FILE_BYTES ? readFileSync(path) : undefined
  const head = whole?.subarray(0, 8000) ?? (await slice(path, 0, 8000))

  const media_type = imageTypeOf(head)
  if (media_type) {
    checkReadable(stats, MAX_WHOLE_FILE_BYTES)
    return (await import('./image.ts')).readImage(media_type, whole ?? head)
  }
  if (isPdf(path, head)) {
    const text = await (await import('./pdf/text.ts')).pdfText(path, stats, signal)
    return { text: await page(inMemory(text), args), ...(whole && { seen: seenAs(path, whole) }) }
  }
  if (isBinary(whole ? fromStored(whole) : head))
    throw new Error(
      `it is a binary file, so all ${formatBytes(stats.size)} are left out; use a program that reads its kind`,
    )
  if (whole) return readWhole(path, whole, args)

  const chunks = (): AsyncIterable<Buffer> => createReadStream(path, { signal, highWaterMark: 1 << 20 })
  const text = await page({ chunks, size: stats.size }, args)
  if (args.offset || args.limit) return { text }
  return {
    text: `${text}\n[The file ends with:]\n${withoutCutWord(String(await slice(path, stats.size - TAIL_BYTES, TAIL_BYTES)), 'start')}`,
  }
}

export async function read(args: ReadArgs, { cwd, scope }: Pick<ToolContext, 'cwd' | 'scope'>): Promise<ToolOutput> {
  try {
    return await readFile(existingPathOf(args, cwd), args, scope.signal)
  } catch (error) {
    const advice =
      codeOf(error) === 'ENOENT' || statOf(existingPathOf(args, cwd))?.isDirectory() ? ' Use glob to list files.' : ''
    throw new Error(`Cannot read ${args.path}: ${causeOf(error)}.${advice}`)
  }
}
