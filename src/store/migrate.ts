import { BUILT_IN_TOOLS } from '../tools/built-in.ts'
import { withDetails } from '../tools/tool.ts'
import { type Entry, type EntryBody, isEntry, LOG_VERSION, type Restore, type Stamped } from './records.ts'
import { SessionState } from './session-state.ts'

function withCallDetails(body: EntryBody, cwd: string): EntryBody {
  if (body.type !== 'message' || body.message.role !== 'assistant' || !body.message.tool_calls) return body
  const tool_calls = body.message.tool_calls.map((call) => withDetails(call, BUILT_IN_TOOLS, cwd))
  return { ...body, message: { ...body.message, tool_calls } }
}

/** Version 1 was a list, in which `undo` and `redo` stood for the last turn. This makes it a tree. */
export function fromVersion1(records: readonly Stamped[]): Stamped[] {
  const state = new SessionState()
  const upgrade = (record: Stamped): Stamped[] => {
    const { at } = record
    if (isEntry(record)) {
      const { cwd = '/', root = cwd } = state.locations.at(-1) ?? {}
      const body = record.type === 'changes' ? { ...record, root } : withCallDetails(record, cwd)
      return [{ ...state.linked(body, state.main), at }]
    }
    if (record.type === 'undo' || record.type === 'redo')
      return state.recordsTo(record.type).map((move) => ({ ...move, at }))
    return [record]
  }
  return records.flatMap((record) => {
    const upgraded = upgrade(record)
    for (const each of upgraded) state.apply(each)
    return upgraded
  })
}

/** What version 2 had besides today's fields. */
interface Version2 {
  by?: Restore['by']
  unsure?: boolean
  changes?: number
}

/** Version 2 named no authors, and kept what an undo, a redo or a rewind did as an entry of the tree. */
function fromVersion2(records: readonly Stamped[]): Stamped[] {
  /** For each entry that leaves the tree, the one that it hung on. */
  const parents = new Map<number | null, number | null>()
  const inTree = (id: number | null): number | null => (parents.has(id) ? (parents.get(id) ?? null) : id)
  /** For each entry, the turn that it was first made in. */
  const turns = new Map<number | null, number | undefined>()

  const upgradeEntry = (old: Entry & Version2 & { at: string }): Stamped[] => {
    const { by, unsure, ...rest } = old
    const entry = { ...rest, parent: inTree(old.parent) }
    const turn = entry.type === 'turn' ? (turns.get(entry.copy_of ?? null) ?? entry.id) : turns.get(entry.parent)
    turns.set(entry.id, turn)
    if (entry.type !== 'changes') return [entry]
    if (!by) return [{ ...entry, author: unsure ? 'unknown' : 'command' }]
    parents.set(entry.id, entry.parent)
    const { id, root, files, at, copy_of } = entry
    return copy_of
      ? []
      : [{ type: 'restored', restore: String(id), by, of: by === 'rewind' ? undefined : turn, root, files, at }]
  }

  return records.flatMap((record: Stamped & Version2): Stamped[] => {
    if (isEntry(record)) return upgradeEntry(record)
    if (record.type === 'session') return [{ ...record, version: LOG_VERSION }]
    if (record.type === 'undo' || record.type === 'redo') return [{ ...record, head: inTree(record.head) }]
    if (record.type !== 'rewind') return [record]
    return [{ type: 'rewind', head: inTree(record.head), restore: record.changes?.toString(), at: record.at }]
  })
}

/** What a log's first line says or, if that is damaged, what the entries show: version 1 has no ids, and 2 no authors. */
export function versionOf(lines: Stamped[]): number {
  const [header] = lines
  if (header?.type === 'session' && typeof header.version === 'number') return header.version
  const ids = lines.flatMap((line) => (isEntry(line) ? [typeof line.id] : []))
  if (ids.length > 0 && !ids.includes('number')) return 1
  return lines.some((line) => line.type === 'changes' && !line.author) ? 2 : LOG_VERSION
}

export const migrated = (records: Stamped[], version: number): Stamped[] =>
  [fromVersion1, fromVersion2].slice(version - 1).reduce((older, migrate) => migrate(older), records)
