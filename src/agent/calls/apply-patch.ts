// A patch runs as the edits and writes that it stands for, so handlers, rules and undo need to know nothing of it.
import { dirname } from 'node:path'
import { messageOf } from '../../core/errors.ts'
import type { Args, ToolOutput } from '../../core/types.ts'
import { writeTarget } from '../../system/files.ts'
import { directoriesDown, resolvePath } from '../../system/paths.ts'
import { applyChunks, asReplacement, type FilePatch, Mismatch, parsePatch, sideOf } from '../../tools/patch.ts'
import type { Tool, ToolContext } from '../../tools/tool.ts'
import type { Turn } from '../turn.ts'
import { watchDiagnostics } from './diagnostics.ts'
import { textAt } from './file-text.ts'
import { type PreparedCall, prepareCall } from './tool-call.ts'

interface Change {
  name: 'edit' | 'write'
  args: Args & { path: string }
  /** Why it cannot be made. This tells of the file's content, so it is said only once the call is allowed. */
  problem?: string
}

async function changesFor(turn: Turn, file: FilePatch): Promise<Change[]> {
  const { path } = file
  const deletion: Change = { name: 'write', args: { path, content: '', delete: true } }
  if (file.kind === 'add') return [{ name: 'write', args: { path, content: file.content } }]
  if (file.kind === 'delete') return [deletion]
  const failing = (problem: string, old_text: string): Change[] => [
    { name: 'edit', args: { path, old_text, new_text: '' }, problem },
  ]
  const before = await textAt(turn, path)
  if (before === undefined) return failing('There is no such file. Use "*** Add File: " to create it.', ' ')
  try {
    const content = applyChunks(before, file.chunks)
    if (file.moveTo && resolvePath(turn.agent.cwd, file.moveTo) !== resolvePath(turn.agent.cwd, path))
      return [{ name: 'write', args: { path: file.moveTo, content, moved_from: path } }, deletion]
    if (before === '') return [{ name: 'write', args: { path, content } }]
    return [{ name: 'edit', args: { path, ...asReplacement(before, content) } }]
  } catch (error) {
    if (!(error instanceof Mismatch)) throw error
    return failing(`${error.message}\nRead the file again.`, sideOf(error.chunk, '+').join('\n') || ' ')
  }
}

/** Nothing is applied until every change is allowed and fits its file. */
async function prepareAll(
  turn: Turn,
  patch: string,
  tools: readonly Tool[],
  context: ToolContext,
): Promise<Map<string, PreparedCall>> {
  const files = parsePatch(patch)
  // To delete a file and add it again is to replace it.
  const isReplaced = ({ kind, path }: FilePatch, index: number): boolean =>
    kind === 'delete' && files[index + 1]?.kind === 'add' && files[index + 1]?.path === path
  const wanted = files.filter((file, index) => !isReplaced(file, index))
  const changes = (await Promise.all(wanted.map((file) => changesFor(turn, file)))).flat()
  const targets = changes.map(({ args }) => writeTarget(resolvePath(turn.agent.cwd, args.path)))
  const twice = changes.find((_, index) => targets.indexOf(targets[index] ?? '') < index)
  if (twice) throw new Error(`${twice.args.path} is in the patch twice. Put all its chunks under one heading.`)
  const folders = new Set(targets.flatMap((path) => directoriesDown('/', dirname(path))))
  const clash = changes.find((_, index) => folders.has(targets[index] ?? ''))
  if (clash) throw new Error(`${clash.args.path} is both a file and a folder in the patch.`)
  const prepared = new Map<string, PreparedCall>()
  for (const { name, args, problem } of changes) {
    try {
      const options = { tools, seenDigest: context.seenDigest, onOutput: context.onOutput, isFromPatch: true }
      const call = await prepareCall(turn, { id: turn.call ?? '', name, args }, options)
      if (problem) throw new Error(problem)
      await call.preview()
      prepared.set(args.path, call)
    } catch (error) {
      throw new Error(`${args.path}: ${messageOf(error)}`, { cause: error })
    }
  }
  return prepared
}

/** @param tools those that the agent has, with `edit` among them */
export async function applyPatch(
  turn: Turn,
  patch: string,
  tools: readonly Tool[],
  context: ToolContext,
): Promise<ToolOutput> {
  const prepared = await prepareAll(turn, patch, tools, context).catch((error) => {
    throw new Error(`Nothing was changed. ${messageOf(error)}`, { cause: error })
  })
  const [texts, diffs]: [string[], string[]] = [[], []]
  // Between the changes of one patch, the code need not make sense.
  const diagnose = await watchDiagnostics(
    turn,
    [...prepared.values()].flatMap(({ writes }) => writes),
  )
  let is_error = false
  for (const [path, call] of prepared) {
    if (is_error) {
      texts.push(`${path} was not changed.`)
      continue
    }
    const { message, seen } = await call.run(texts.length === prepared.size - 1 ? diagnose : async () => '')
    if (seen) turn.agent.record({ type: 'seen', ...seen })
    texts.push(message.text)
    if (message.diff) diffs.push(prepared.size > 1 ? `@@ ${path} @@\n${message.diff}` : message.diff)
    is_error = message.is_error
  }
  return { text: texts.join('\n'), diff: diffs.join('\n') || undefined, is_error }
}
