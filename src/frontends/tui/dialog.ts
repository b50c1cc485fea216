import { search } from '../../core/fuzzy.ts'
import type { Answer, Asked, Choice, Lines, Question } from '../../core/types.ts'
import { RULE } from '../../policy/rules.ts'
import { drawDiff } from './diff.ts'
import { drawEditor, EDITING, isEditing, type Panel } from './editing.ts'
import { Editor } from './editor.ts'
import type { InputEvent } from './input.ts'
import { List } from './list.ts'
import type { Overlay } from './overlay.ts'
import { Preview } from './preview.ts'
import { indent, type Line, plainText, span, splitLines, truncate, wrap } from './styled.ts'

/** A question, or with the kind `report`, text that is only read. */
export type Content = Omit<Question, 'kind'> & { kind: Question['kind'] | 'report' }

/** What a line that is typed at an approval can be, besides the reason for refusing. */
export interface Prompt {
  /** A draft was under way, so what is typed may be the rest of its line. */
  hasDraft(): boolean
  isCommand(line: string): boolean
  run(line: string): void
}

const WORDS = new Map(Object.entries({ y: 'once', yes: 'once', n: 'no', no: 'no' }))
const MAX_LIST_ROWS = 12
const MOVES: Record<string, number> = { up: -1, 'ctrl+p': -1, 'shift+tab': -1, down: 1, 'ctrl+n': 1, tab: 1 }
const PAGES: Record<string, number> = { pageup: -1, pagedown: 1 }
const KEY_HINTS: Record<Content['kind'], string> = {
  approval: 'enter choose · type to refuse, with a reason · esc stop',
  confirm: 'enter choose · esc cancel',
  select: 'type to search · enter choose · esc close',
  input: 'enter confirm · esc cancel',
  report: 'esc close',
}

/** Wraps each line under its own indentation, so that columns stay readable. */
function drawDetail(text: string, width: number): Line[] {
  return splitLines([span(text)]).flatMap((line) => {
    const content = plainText(line)
    const lead = /^ *(?:\S.*? {2,}(?=\S))?/.exec(content)?.[0] ?? ''
    const hang = lead.length < width / 2 ? lead : ''
    return indent(wrap([span(content.slice(hang.length))], width - hang.length), span(hang))
  })
}

/** Every dialog is made of the same parts: a title, then any of text to scroll, a field and a list. */
export class Dialog implements Overlay {
  hasRunCommand = false
  private wasShown = false
  /** The line in the field was typed, and begun once the question could be seen. */
  private mayChoose = false
  private list?: List
  private field?: Editor
  /** After "No" to an approval, the field takes the reason. */
  private isRefusing = false
  /** While the field takes a rule: the answer that they go with, and those that are edited so far. */
  private editing?: { value: string; rules: string[] }
  /** Text that came where there is no field for it. */
  private stray = ''
  private readonly preview?: Preview
  /** The values that are chosen so far, where several may be. */
  private readonly marked?: Set<string>
  private searching?: AbortController
  private scrolled = 0
  private bodyHeight = 1
  private body?: { width: number; detail?: string; rows: Line[] }

  constructor(
    readonly content: Content,
    readonly close: (answer: Answer) => void,
    /** No single key, paste or double tap can answer: nothing is chosen until an arrow key is pressed. */
    private isDeliberate = content.deliberate ?? false,
    preview?: (value: string) => Promise<Lines>,
    private readonly searchDeeper?: Asked['search'],
    private readonly prompt?: Prompt,
  ) {
    const { kind, options, initial = '' } = content
    if (preview && content.has_preview) this.preview = new Preview(preview)
    if (content.multi) this.marked = new Set()
    if (options) {
      this.list = new List(options)
      const start = options.findIndex(({ value }) => value === initial)
      this.list.index = isDeliberate ? -1 : Math.max(0, start)
    }
    if (kind === 'select' || kind === 'input') this.field = new Editor()
    if (kind === 'input') this.field?.set(initial)
  }

  get typed(): string {
    return this.isRefusing ? (this.field?.value ?? '') : this.stray
  }

  handle(event: InputEvent, action: unknown): void {
    const query = this.field?.text
    if (event.type !== 'mouse') this.hasRunCommand = false
    if (event.type === 'paste') this.mayChoose = false
    if (event.type === 'mouse')
      this.scrolled += event.action === 'wheel-up' ? -3 : event.action === 'wheel-down' ? 3 : 0
    else if (event.type === 'key') this.press(event.name, action)
    else if (this.field) this.field.type(event.type === 'paste' ? event.text.trim().replaceAll('\n', ' ') : event.text)
    else if (this.list) this.shortcut(event.text, event.type === 'paste')
    if (this.content.kind === 'select' && this.field?.text !== query) this.narrow(this.field?.text ?? '')
  }

  draw(width: number, maxHeight: number): Panel {
    const { kind, secret } = this.content
    this.wasShown = true
    const heading = wrap([span(this.heading, 'heading')], width).slice(0, 3)
    const field = this.field && drawEditor(this.field, width, 3, { secret })
    const spare = maxHeight - heading.length - (field?.rows.length ?? 0) - 1
    const all = this.bodyRows(width)
    // What is being asked about comes before the rest of the list.
    const listRoom = this.preview ? spare >> 1 : spare - Math.min(all.length, (spare + 1) >> 1)
    const choices =
      this.list?.draw(width, Math.max(1, Math.min(MAX_LIST_ROWS, listRoom)), kind !== 'select', this.marked) ?? []
    const list =
      this.list && choices.length === 0
        ? [[span(this.searching ? '  Searching…' : '  Nothing matches.', 'dim')]]
        : [...choices, ...this.ruleRows(width), ...this.strayRows(width)]

    const bodyRoom = spare - list.length
    this.bodyHeight = Math.max(1, bodyRoom > 2 ? bodyRoom - 2 : bodyRoom)
    this.scrolled = Math.max(0, Math.min(this.scrolled, all.length - this.bodyHeight))
    const shown = all.slice(this.scrolled, this.scrolled + this.bodyHeight)
    const body = shown.length > 0 && bodyRoom > 2 ? [[], ...shown, []] : shown.slice(0, Math.max(0, bodyRoom))
    const position =
      all.length > shown.length
        ? [span(`rows ${this.scrolled + 1}-${this.scrolled + shown.length} of ${all.length}, pgup/pgdn · `, 'warning')]
        : []
    const count =
      kind === 'select' && (this.list?.items.length ?? 0) > choices.length
        ? `${(this.list?.index ?? 0) + 1} of ${this.list?.items.length} · `
        : ''
    const hints = truncate([...position, span(count + this.keyHints, 'dim')], width)

    const above = [...heading, ...body]
    const cursor = field?.cursor && { ...field.cursor, row: above.length + field.cursor.row }
    const preview = this.preview?.draw(this.list?.chosen?.value, width, bodyRoom - body.length) ?? []
    const rows = [...above, ...(field?.rows ?? []), ...list, ...preview]
    const hasRoomForGap = rows.length + 2 <= maxHeight && rows.at(-1)?.length !== 0
    return { rows: [...rows, ...(hasRoomForGap ? [[]] : []), hints], cursor }
  }

  /** The choice that the line in the field names. */
  private get typedChoice(): Choice | undefined {
    const line = this.mayChoose ? this.typed.trim().toLowerCase() : ''
    return this.content.options?.find(({ value }, at) => line === String(at + 1) || value === WORDS.get(line))
  }

  private get isCommand(): boolean {
    return this.isRefusing && this.prompt?.isCommand(this.typed.trim()) === true
  }

  private get heading(): string {
    if (this.typedChoice) return `Enter answers "${this.typedChoice.label}" to: ${this.content.title}`
    if (this.isCommand) return 'Enter runs this command, and the question stays'
    if (this.isRefusing) return 'Refusing. Tell the model why, or just press Enter'
    if (!this.editing) return this.content.title
    const text = this.field?.value.trim() ?? ''
    return text === '' || RULE.test(text)
      ? 'Edit the rule. * stands for any text, and an empty rule is left out'
      : 'That is not a rule yet. Write TOOL or TOOL:PATTERN'
  }

  /** The rules that the chosen answer would add. */
  private get offeredRules(): string[] {
    const value = this.list?.chosen?.value
    return value === 'session' || value === 'always' ? (this.content.rules ?? []) : []
  }

  /** In full, where the list has had to cut them short. */
  private ruleRows(width: number): Line[] {
    const rules = this.offeredRules.join(', ')
    return rules && rules.length > width - 36
      ? indent(wrap([span(rules, 'dim')], width - 5), span('     ')).slice(0, 4)
      : []
  }

  private strayRows(width: number): Line[] {
    return this.stray
      ? [truncate([span('  Kept for the editor: ', 'dim'), span(this.stray.replaceAll('\n', ' '))], width)]
      : []
  }

  private get keyHints(): string {
    if (this.isRefusing || this.editing) return KEY_HINTS.input
    const hints = KEY_HINTS[this.content.kind]
    if (this.marked) return hints.replace('enter choose', `tab mark · enter choose ${this.marked.size || ''}`.trimEnd())
    if (this.offeredRules.length > 0) return 'enter choose · → edit the rule · esc stop'
    const byNumber = this.content.kind === 'approval' && this.prompt?.hasDraft() === false
    return this.list?.index === -1
      ? hints.replace('enter choose', byNumber ? 'number or ↓, then enter' : '↓ then enter to choose')
      : hints
  }

  private bodyRows(width: number): Line[] {
    const { detail, diff } = this.content
    if (this.body?.width !== width || this.body.detail !== detail) {
      const rows = [...(detail ? drawDetail(detail, width) : []), ...(diff ? drawDiff(diff, width) : [])]
      this.body = { width, detail, rows }
    }
    return this.body.rows
  }

  /** What the deeper search finds goes below the rest, so that the chosen row stays where it is. */
  private narrow(text: string): void {
    const items = search(this.content.options ?? [], text, ({ label, hint }) => `${label} ${hint ?? ''}`)
    this.list = new List(items)
    this.searching?.abort()
    const searching = this.searchDeeper && text.trim() ? new AbortController() : undefined
    this.searching = searching
    if (!searching) return
    const add = (more: Choice[]): void => {
      if (searching.signal.aborted) return
      this.searching = undefined
      items.push(...more.filter(({ value }) => !items.some((item) => item.value === value)))
    }
    void this.searchDeeper?.(text.trim(), searching.signal).then(add, () => add([]))
  }

  private press(name: string, action: unknown): void {
    const [move, page] = [MOVES[name], PAGES[name]]
    if (name === 'escape' || name === 'ctrl+c')
      this.close({ value: this.isRefusing && name === 'escape' ? 'no' : null })
    else if (name === 'enter') this.confirm()
    else if (name === 'tab' && this.marked) this.toggleMark(this.marked)
    // Up and Tab, followed by Enter, are what a person presses for the history or a completion.
    else if (this.list?.index === -1 && move) this.list.index = name === 'down' ? 0 : -1
    else if (name === 'right' && this.offeredRules.length > 0)
      this.editRule({ value: this.list?.chosen?.value ?? '', rules: [] })
    else if (move && this.list) this.list.move(move)
    else if (page && this.content.kind === 'select') this.list?.move(page * MAX_LIST_ROWS)
    else if (move || page) this.scrolled += move ?? (page ?? 0) * this.bodyHeight
    else if (this.field && isEditing(action)) EDITING[action](this.field)
  }

  private shortcut(text: string, isPasted: boolean): void {
    const { list } = this
    const value = { y: 'yes', n: 'no' }[text.toLowerCase()]
    const index = list?.items.findIndex((item, at) => item.value === value || text === String(at + 1)) ?? -1
    if (this.content.kind === 'approval') {
      this.mayChoose = this.wasShown && !isPasted && this.prompt?.hasDraft() === false
      return this.refuse(text)
    }
    if (!list) return
    if (index >= 0 && !this.isDeliberate && !isPasted) {
      list.index = index
      return this.confirm()
    }
    // Text came that was no answer, so the Enter that ends it is none either.
    this.stray += text
    this.isDeliberate = true
    list.index = -1
  }

  private toggleMark(marked: Set<string>): void {
    const value = this.list?.chosen?.value
    if (value !== undefined && !marked.delete(value)) marked.add(value)
    this.list?.move(1)
  }

  private openField(text: string): void {
    this.list = undefined
    this.field = new Editor()
    this.field.set(text)
  }

  private refuse(reason: string): void {
    this.isRefusing = true
    this.openField(reason)
  }

  private backToList(): void {
    this.isRefusing = false
    this.mayChoose = false
    this.field = undefined
    this.list = new List(this.content.options ?? [])
    this.list.index = -1
  }

  private endLine(line: string): void {
    const { typedChoice, isCommand } = this
    if (!typedChoice && !isCommand) return this.close({ value: 'no', reason: line || undefined })
    this.backToList()
    if (typedChoice) return this.close({ value: typedChoice.value })
    this.hasRunCommand = true
    this.prompt?.run(line)
  }

  /** Opens the next rule, or answers once there is none. */
  private editRule(editing: { value: string; rules: string[] }): void {
    const next = this.content.rules?.[editing.rules.length]
    this.editing = editing
    if (next !== undefined) this.openField(next)
    else this.close({ value: editing.value, rules: editing.rules.filter(Boolean) })
  }

  private confirm(): void {
    const { list, field, editing } = this
    const text = field?.value.trim() ?? ''
    const values = this.content.options?.flatMap(({ value }) => (this.marked?.has(value) ? value : [])) ?? []
    if (this.isRefusing) this.endLine(text)
    else if (values[0]) this.close({ value: values[0], values })
    else if (editing)
      void ((text === '' || RULE.test(text)) && this.editRule({ ...editing, rules: [...editing.rules, text] }))
    else if (!list) this.close({ value: field?.value ?? null })
    else if (this.content.kind === 'approval' && list.chosen?.value === 'no') this.refuse('')
    else if (list.chosen) this.close({ value: list.chosen.value })
  }
}
