// A list of edits runs as the one replacement that it amounts to, so handlers, rules and hooks know a single form of `edit`.
import { messageOf } from '../../core/errors.ts'
import type { Args } from '../../core/types.ts'
import { edit } from '../../tools/change.ts'
import { asReplacement } from '../../tools/patch.ts'
import { repairArguments } from '../../tools/repair.ts'
import { replaceText } from '../../tools/replace.ts'
import { objectSchema, type Tool } from '../../tools/tool.ts'
import type { Turn } from '../turn.ts'
import { textAt } from './file-text.ts'

interface Piece {
  old_text: string
  new_text: string
}

const MAX_EDITS = 100
const string = { type: 'string' }
const ONE_EDIT = objectSchema(
  { path: string, old_text: string, new_text: string },
  { replace_all: { type: 'boolean' } },
)

function piecesOf(tool: Tool, { edits, old_text, new_text }: Args): Piece[] {
  const given = [...(old_text || new_text ? [{ old_text, new_text }] : []), ...[edits].flat()]
  if (given.length === 0 || given.length > MAX_EDITS)
    throw new Error(`Nothing was changed: a call takes from 1 to ${MAX_EDITS} edits.`)
  return given.map((each, index) => {
    const { old_text, new_text, ...rest } = repairArguments(tool, Object(each))
    if (typeof old_text === 'string' && typeof new_text === 'string' && !Object.values(rest).some(Boolean))
      return { old_text, new_text }
    throw new Error(`Nothing was changed: edit ${index + 1} must have old_text and new_text, and nothing else.`)
  })
}

export async function asOneEdit(turn: Turn, offered: Tool, asked: Args): Promise<{ tool: Tool; args: Args }> {
  const tool = { ...offered, parameters: ONE_EDIT }
  const { edits, ...single } = repairArguments(offered, asked)
  if (edits === undefined || (single.old_text && Array.isArray(edits) && edits.length === 0))
    return { tool, args: single }
  const pieces = piecesOf(offered, { ...single, edits })
  const before = typeof single.path === 'string' ? await textAt(turn, single.path).catch(() => undefined) : undefined
  // The reason tells of the file's content, so it is given only once the call is allowed.
  const failing = (piece: Piece | undefined, reason: string): { tool: Tool; args: Args } => {
    const fail = () => Promise.reject(new Error(`Nothing was changed. ${reason}`))
    return { tool: { ...tool, preview: fail, run: fail }, args: { ...single, ...piece } }
  }
  if (before === undefined) return failing(pieces[0], `${single.path} is not a file that can be edited.`)
  let bytes: Buffer = Buffer.from(before)
  const made = { count: 0, isLoose: false }
  for (const [index, piece] of pieces.entries()) {
    try {
      const result = replaceText(bytes, piece.old_text, piece.new_text, single.replace_all === true)
      bytes = result.bytes
      made.count += result.count
      made.isLoose ||= result.isLoose
    } catch (error) {
      return failing(piece, `Edit ${index + 1} of ${pieces.length}: ${messageOf(error)}`)
    }
  }
  if (String(bytes) === before) return failing(pieces[0], 'The edits undo each other.')
  return {
    tool: { ...tool, run: async (args, context) => edit(args as Parameters<typeof edit>[0], context, made) },
    args: { ...single, replace_all: false, ...asReplacement(before, String(bytes)) },
  }
}
