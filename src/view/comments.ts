import type { DiffLine } from './diff.ts'

/** A changed file, or one of its lines. */
export interface Place {
  file: { name: string }
  line?: DiffLine
}

/** What tells a line from others of the same text. */
interface Anchor {
  /** It has words, and no other line has the same. */
  isUnique: boolean
  /** The nearest unique lines above it, since the last line like it. */
  landmarks: string[]
}

export interface Comment {
  item: Place
  text: string
  anchor?: Anchor
  /** Its place is not among the changes that were read last. */
  isLost?: boolean
}

const MAX_QUOTED_CHARS = 300
const LANDMARKS = 3

/** The places in the same version of the same file: the old one for a removed line, or else the new one. */
const besides = ({ file, line: own }: Place, items: readonly Place[]): Place[] =>
  items.filter(
    ({ file: { name }, line }) =>
      name === file.name && line?.number !== undefined && (line.kind === 'removed') === (own?.kind === 'removed'),
  )

/** Each line of this text, with the lines between it and the one before. */
function linesLike(text: string, places: readonly Place[]): { place: Place; above: DiffLine[] }[] {
  const found = []
  let above: DiffLine[] = []
  for (const place of places)
    if (place.line?.text === text) {
      found.push({ place, above })
      above = []
    } else if (place.line) above.push(place.line)
  return found
}

function anchorOf(item: Place, items: readonly Place[]): Anchor | undefined {
  const { line } = item
  if (!line) return undefined
  const places = besides(item, items)
  const counts = new Map<string | undefined, number>()
  for (const { line } of places) counts.set(line?.text, (counts.get(line?.text) ?? 0) + 1)
  const isUnique = ({ text }: DiffLine): boolean => counts.get(text) === 1 && /[\p{L}\p{N}]/u.test(text)
  const { above = [] } = linesLike(line.text, places).find(({ place }) => place.line?.number === line.number) ?? {}
  const landmarks = above.filter((each) => each.hunk === line.hunk && isUnique(each)).slice(-LANDMARKS)
  return { isUnique: isUnique(line), landmarks: landmarks.map(({ text }) => text) }
}

/** Where a comment belongs now. In doubt that is nowhere, since on a wrong line it would mislead. */
function placeOf({ item, anchor }: Comment, items: readonly Place[]): Place | undefined {
  const stayed = (): Place | undefined => items.find((each) => keyOf(each) === keyOf(item))
  if (!anchor || !item.line) return stayed()
  const alike = linesLike(item.line.text, besides(item, items))
  if (anchor.isUnique && alike.length === 1) return alike[0]?.place
  if (anchor.landmarks.length === 0) return stayed()
  const [best, next] = alike
    .map(({ place, above }) => ({
      place,
      score: anchor.landmarks.filter((mark) => above.some(({ text }) => text === mark)).length,
    }))
    .sort((a, b) => b.score - a.score)
  return best && best.score >= anchor.landmarks.length / 2 && best.score !== next?.score ? best.place : undefined
}

/** What the user has said about lines. A comment stays with its line when other changes move that. */
export class Comments {
  private readonly all = new Map<string | Comment, Comment>()

  constructor(kept: readonly Comment[] = []) {
    for (const comment of kept) this.add(comment)
  }

  get list(): Comment[] {
    return [...this.all.values()]
  }

  get size(): number {
    return this.all.size
  }

  on(item: Place): string | undefined {
    return this.all.get(keyOf(item))?.text
  }

  /**
   * An empty one removes it.
   * @param items the places around it
   */
  set(item: Place, text: string, items: readonly Place[]): void {
    const key = keyOf(item)
    if (text) this.add({ item, text, anchor: this.all.get(key)?.anchor ?? anchorOf(item, items) })
    else this.all.delete(key)
  }

  /** After the changes were read again, moves each comment to where its line is now, or marks it as lost. */
  follow(items: readonly Place[]): void {
    const { list } = this
    this.all.clear()
    for (const comment of list) {
      const place = placeOf(comment, items)
      if (place && !this.on(place)) this.set(place, comment.text, items)
      else this.add({ ...comment, isLost: true })
    }
  }

  private add(comment: Comment): void {
    this.all.set(comment.isLost ? comment : keyOf(comment.item), comment)
  }

  /** All of them as one message. */
  toString(): string {
    const parts = this.list.map(({ item: { file, line }, text, isLost }) => {
      if (!line?.number) return `${file.name}\n${text}`
      const place = `${file.name}:${line.number}${line.kind === 'removed' ? ', a line that was removed' : ''}`
      const doubt = isLost ? ' (it may have moved or gone since)' : ''
      return `${place}${doubt}\n> ${line.text.trim().slice(0, MAX_QUOTED_CHARS)}\n${text}`
    })
    return ['My comments on the changes:', ...parts].join('\n\n')
  }
}

const keyOf = ({ file, line }: Place): string => JSON.stringify([file.name, line?.kind, line?.number, line?.text])
