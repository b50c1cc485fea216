import { isUtf8 } from 'node:buffer'
import { lstatSync, readFileSync, unlinkSync } from 'node:fs'
import { dirname } from 'node:path'
import { structuredPatch } from 'diff'
import { causeOf } from '../core/errors.ts'
import { formatBytes, plural } from '../core/text.ts'
import type { ToolOutput } from '../core/types.ts'
import { checkReadable, statOf, writeAtomic, writeTarget } from '../system/files.ts'
import { directoriesDown } from '../system/paths.ts'
import { shortened } from '../view/diff.ts'
import { fromStored, inStyleOf, isBinary, isPlainAscii, plainText, toStored } from './encoding.ts'
import { isNotebook, notebookText } from './notebook.ts'
import { asReplacement } from './patch.ts'
import { replaceText } from './replace.ts'
import { digestOf, MAX_WHOLE_FILE_BYTES } from './seen.ts'
import { existingPathOf, pathOf, type ToolContext } from './tool.ts'

/** The last two come only from a patch. */
type WriteArgs = { path: string; content: string; delete?: boolean; moved_from?: string }
type EditArgs = { path: string; old_text: string; new_text: string; replace_all?: boolean }

type Made = { count: number; isLoose: boolean }

interface Target {
  path: string
  /** Undefined for a file that is not there yet. */
  before?: Buffer
  /** It has changed since the model last saw it. */
  isStale: boolean
}

interface Plan extends Target {
  /** Undefined deletes it. */
  after?: Buffer
  mode?: number
  diff: string
  summary: string
}

const MAX_DIFF_CHARS = 100_000

function target(args: { path: string }, context: ToolContext, locate = pathOf): Target {
  if (args.path.endsWith('/')) throw new Error(`Cannot change ${args.path}: that names a directory.`)
  const path = writeTarget(locate(args, context.cwd))
  const stats = statOf(path)
  if (!stats) {
    const inTheWay = directoriesDown('/', dirname(path)).find((dir) => statOf(dir)?.isDirectory() === false)
    if (inTheWay) throw new Error(`Cannot create ${args.path}: ${inTheWay} is a file, not a folder.`)
    return { path, isStale: false }
  }
  try {
    checkReadable(stats, MAX_WHOLE_FILE_BYTES)
    const before = readFileSync(path)
    const seen = context.seenDigest(path)
    return { path, before, isStale: seen !== undefined && seen !== digestOf(before) }
  } catch (error) {
    throw new Error(`Cannot change ${args.path}: ${causeOf(error)}.`)
  }
}

export function diffOf(before: Buffer | undefined, after: Buffer): string {
  const patch = structuredPatch('', '', String(before ? fromStored(before) : ''), String(fromStored(after)), '', '', {
    context: 2,
    timeout: 500,
  })
  if (!patch) return `@@ too many changes to show; the file becomes ${formatBytes(after.length)} @@`
  const lines = patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines,
  ])
  return shortened(lines.join('\n'), MAX_DIFF_CHARS)
}

const notUtf8 = (path: string, what: string): Error =>
  new Error(`Cannot change ${path}: it is not valid UTF-8, so ${what}. Use iconv to convert it first.`)

/** The bytes to edit, as long as those that the edit leaves alone would be stored as they were. */
function editable(path: string, stored: Buffer): Buffer {
  const bytes = fromStored(stored)
  if (toStored(bytes, stored).equals(stored)) return bytes
  throw new Error(`Cannot change ${path}: it is UTF-16 with half of a surrogate pair, which would be lost. Use bash.`)
}

const ONLY_ASCII = 'only ASCII text can be matched or written'

/** The model is shown a notebook's cells, and may forget that the file is JSON. */
function checkNotebook(path: string, before: Buffer, after: Buffer | string): void {
  if (isNotebook(path) && notebookText(String(before)) && !notebookText(String(after)))
    throw new Error(
      `Cannot change ${path}: it would no longer be a notebook. Its cells are JSON, so escape quotes and line breaks.`,
    )
}

function planDelete(args: WriteArgs, file: Target, { cwd }: ToolContext): Plan {
  if (!file.before) throw new Error(`Cannot delete ${args.path}: no such file.`)
  if (lstatSync(pathOf(args, cwd)).isSymbolicLink())
    throw new Error(`Cannot delete ${args.path}: it is a link. Use bash.`)
  return { ...file, diff: diffOf(file.before, Buffer.alloc(0)), summary: `Deleted ${args.path}.` }
}

/** A file that is moved is only edited on the way, so that the lines which stay keep their bytes. */
function moved(path: string, stored: Buffer, content: string): Buffer {
  const before = plainText(stored)
  if (before === content) return stored
  const { old_text, new_text } = asReplacement(before, content)
  return toStored(replaceText(editable(path, stored), old_text, new_text, false).bytes, stored)
}

export function planWrite(args: WriteArgs, context: ToolContext): Plan {
  const file = target(args, context)
  if (file.isStale)
    throw new Error(`${args.path} has changed since you read it, so it was not overwritten. Read it again.`)
  if (args.delete) return planDelete(args, file, context)
  const source = args.moved_from ? target({ path: args.moved_from }, context) : undefined
  if (source && file.before) throw new Error(`Cannot move ${args.moved_from}: ${args.path} exists. Delete it first.`)
  const { before: stored } = source ?? file
  const old = fromStored(stored ?? Buffer.alloc(0))
  if (source && isBinary(old)) throw new Error(`Cannot move ${args.moved_from}: it is a binary file. Use bash.`)
  const isOtherText = !isUtf8(old) && !isBinary(old)
  if (isOtherText && !isPlainAscii(args.content)) throw notUtf8(args.moved_from ?? args.path, ONLY_ASCII)
  const after =
    source?.before && plainText(source.before)
      ? moved(source.path, source.before, args.content)
      : toStored(Buffer.from(inStyleOf(String(old), args.content)), stored)
  const isUnread = Boolean(file.before?.length) && context.seenDigest(file.path) === undefined
  checkNotebook(args.path, old, args.content)
  const sentences = [
    `${file.before ? 'Replaced' : 'Created'} ${args.path} (${formatBytes(after.length)}).`,
    isUnread && `You had not read the ${formatBytes(file.before?.length ?? 0)} that it held.`,
    isOtherText && 'Its characters beyond ASCII, which were not UTF-8, are gone.',
  ]
  const summary = sentences.filter(Boolean).join(' ')
  return {
    ...file,
    after,
    mode: source && statOf(source.path)?.mode,
    diff: diffOf(file.before ?? source?.before, after),
    summary,
  }
}

/** @param made how the edits went that this one stands for */
export function planEdit(args: EditArgs, context: ToolContext, made?: Made): Plan {
  const file = target(args, context, existingPathOf)
  if (!file.before) throw new Error(`Cannot edit ${args.path}: no such file. Use write to create it.`)
  if (isBinary(fromStored(file.before)))
    throw new Error(`Cannot edit ${args.path}: it is a binary file. Use a program that knows its kind.`)
  const old = editable(args.path, file.before)
  if (!isUtf8(old) && !isPlainAscii(args.old_text + args.new_text)) throw notUtf8(args.path, ONLY_ASCII)
  const { bytes, count, isLoose, maySplitCharacter } = replaceText(
    old,
    args.old_text,
    args.new_text,
    args.replace_all ?? false,
  )
  if (maySplitCharacter && !isUtf8(old)) throw notUtf8(args.path, 'this match may begin inside a character')
  checkNotebook(args.path, old, bytes)
  const after = toStored(bytes, file.before)
  const summary = [
    `Edited ${args.path} (${plural(made?.count ?? count, 'replacement')}).`,
    (isLoose || made?.isLoose) &&
      "old_text matched only with white space ignored, so the file's own indentation was used.",
    file.isStale && 'It had also changed since you read it; those changes are kept.',
  ]
  return { ...file, after, diff: diffOf(file.before, after), summary: summary.filter(Boolean).join(' ') }
}

function apply({ path, after, mode, diff, summary, isStale }: Plan): ToolOutput {
  if (!after) {
    unlinkSync(path)
    return { text: summary, diff }
  }
  const others = (statOf(path)?.nlink ?? 1) - 1
  writeAtomic(path, after, mode)
  const text = others > 0 ? `${summary} The old content stays under its ${plural(others, 'other hard link')}.` : summary
  // A stale file stays so: the model has still not seen the other changes.
  return { text, diff, seen: isStale ? undefined : { path, digest: digestOf(after) } }
}

export const write = (args: WriteArgs, context: ToolContext): ToolOutput => apply(planWrite(args, context))

export const edit = (args: EditArgs, context: ToolContext, made?: Made): ToolOutput =>
  apply(planEdit(args, context, made))
