// The changed files as one long list of items, each drawn only when it comes into view.
import { extname } from 'node:path'
import type { ChangeSet, FileDiff } from '../../../changes/review/diff.ts'
import { hunksOf, remarksOn } from '../../../changes/review/patch.ts'
import { printable } from '../../../system/file-names.ts'
import { countChanges, type DiffLine, parseHunks } from '../../../view/diff.ts'
import { diffStats, drawDiffLine } from '../diff.ts'
import { highlight } from '../highlight.ts'
import { type Line, span, splitLines, truncate, wrap } from '../styled.ts'

export interface SheetFile {
  diff: FileDiff
  name: string
  counts: ReturnType<typeof countChanges>
  /** The index of its heading. */
  start: number
}

/** A file's heading, or one of its lines. */
export interface SheetItem {
  file: SheetFile
  line?: DiffLine
}

/** Lines are coloured in runs of about this many, which keeps most strings and comments whole. */
const COLOURED_RUN = 60
const MAX_COLOURED_CHARS = 500

export const STATUS_MARKS = {
  added: span('A', 'added'),
  deleted: span('D', 'removed'),
  modified: span('M', 'warning'),
  renamed: span('R', 'accent'),
}

export class Sheet {
  readonly files: SheetFile[] = []
  readonly items: SheetItem[] = []
  readonly ignored: number
  private readonly coloured = new Map<DiffLine, Line | undefined>()

  constructor({ files, ignored }: ChangeSet) {
    this.ignored = ignored
    for (const diff of files) {
      const hunks = hunksOf(diff)
      const name = printable(diff.path)
      const file = { diff, name, counts: countChanges(hunks), start: this.items.length }
      this.files.push(file)
      this.items.push({ file })
      for (const line of parseHunks(hunks)) this.items.push({ file, line })
    }
  }

  draw(index: number, width: number): Line[] {
    const { file, line } = this.items[index] as SheetItem
    if (line) return drawDiffLine(line, width, this.colour(index))
    const { diff, name, counts } = file
    const stats = counts.added + counts.removed > 0 ? [span('  '), ...diffStats(counts)] : []
    const heading = [STATUS_MARKS[diff.status], span(` ${name}`, 'heading'), ...stats]
    const remarks = remarksOn(diff).join(' ')
    return [truncate(heading, width), ...(remarks ? wrap([span(remarks, 'dim')], width) : [])]
  }

  /** Whether a run of changed lines starts here. */
  startsChange(index: number): boolean {
    const isChanged = (at: number): boolean => ['added', 'removed', 'note'].includes(this.items[at]?.line?.kind ?? '')
    return isChanged(index) && !isChanged(index - 1)
  }

  /** Removed lines get no syntax colours, so that what is left reads as the new file. */
  private colour(index: number): Line | undefined {
    const { file, line } = this.items[index] as Required<SheetItem>
    const isColourable = (line?: DiffLine): line is DiffLine =>
      (line?.kind === 'added' || line?.kind === 'context') && line.text.length < MAX_COLOURED_CHARS
    if (!isColourable(line)) return undefined
    if (!this.coloured.has(line)) {
      const first = index - ((index - file.start) % COLOURED_RUN)
      const run = this.items
        .slice(first, first + COLOURED_RUN)
        .flatMap((item) =>
          item.file === file && item.line?.hunk === line.hunk && isColourable(item.line) ? item.line : [],
        )
      const rows = splitLines(
        highlight(run.map(({ text }) => text).join('\n'), extname(file.name).slice(1).toLowerCase()),
      )
      for (const [at, each] of run.entries()) this.coloured.set(each, rows[at])
    }
    return this.coloured.get(line)
  }
}
