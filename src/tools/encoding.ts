// The tools work in UTF-8. This keeps a file in the form that it had.
import { isAscii } from 'node:buffer'
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js'
import { utf16fromStringLoose, utf16toStringLoose } from '@exodus/bytes/utf16.js'

const BOM = '\ufeff'
const UTF16 = { 'utf-8': undefined, 'utf-16le': 'uint8-le', 'utf-16be': 'uint8-be' } as const

const utf16Format = (stored: Buffer): 'uint8-le' | 'uint8-be' | undefined =>
  stored.length % 2 === 0 ? UTF16[getBOMEncoding(stored) ?? 'utf-8'] : undefined

/** A UTF-16 file's bytes as UTF-8, and any other's as they are. */
export function fromStored(stored: Buffer): Buffer {
  const format = utf16Format(stored)
  return format ? Buffer.from(utf16toStringLoose(stored, format)) : stored
}

/** The reverse, for what is to replace `stored`. */
export function toStored(bytes: Buffer, stored: Buffer | undefined): Buffer {
  const format = stored && utf16Format(stored)
  return format ? Buffer.from(utf16fromStringLoose(String(bytes), format) as Uint8Array) : bytes
}

/** A file's text as a patch sees it: with no BOM, and with LF line ends. */
export const plainText = (stored: Buffer): string =>
  String(fromStored(stored))
    .replace(/^\ufeff/, '')
    .replaceAll('\r\n', '\n')

export const isBinary = (bytes: Buffer): boolean => bytes.subarray(0, 8000).includes(0)

export const isPlainAscii = (text: string): boolean => isAscii(Buffer.from(text))

/** New content with the BOM and the line ends of the old. */
export function inStyleOf(old: string, content: string): string {
  const count = (lineEnd: string): number => old.split(lineEnd).length - 1
  const usesCrlf = count('\r\n') * 2 > count('\n') && !content.includes('\r\n')
  const bom = old.startsWith(BOM) && !content.startsWith(BOM) ? BOM : ''
  return bom + (usesCrlf ? content.replaceAll('\n', '\r\n') : content)
}
