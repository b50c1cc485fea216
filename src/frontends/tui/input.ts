// Turns what a terminal sends into keys, text, pastes and mouse events.
// Node's readline names no key of kitty's protocol, and takes a mouse report for typed text.
// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control characters are this file's subject
import { keyName } from '../../settings/screen.ts'

type MouseAction = 'press' | 'drag' | 'release' | 'wheel-up' | 'wheel-down'

export type InputEvent =
  /** `afterEscape` is a character that came straight after ESC, which may be Alt or two keys. */
  | { type: 'key'; name: string; afterEscape?: string }
  | { type: 'text'; text: string }
  | { type: 'paste'; text: string }
  | { type: 'mouse'; action: MouseAction; row: number; column: number }

const ESC = '\x1b'
const PASTE_START = `${ESC}[200~`
const PASTE_END = `${ESC}[201~`
const SEQUENCE = /^\x1b(?:\[([0-?]*)[ -/]*([@-~])|O([A-DFHMP-S]))/
/** What follows the ESC of a sequence that nobody types in one read: a paste's start, a key or a report. */
const HEADLESS = /^\[(?:200~|(?:[A-DFHIOZ]|[0-?]+[A-DFHMmu~])(?:$|\x1b))/
const UNFINISHED = /^\x1b(?:\[[0-?]{0,30}|O)?$/

const BY_LETTER: Record<string, string> = {
  A: 'up',
  B: 'down',
  C: 'right',
  D: 'left',
  H: 'home',
  F: 'end',
  P: 'f1',
  Q: 'f2',
  R: 'f3',
  S: 'f4',
  M: 'enter',
}
const BY_NUMBER: Record<string, string> = {
  ...{ 1: 'home', 2: 'insert', 3: 'delete', 4: 'end', 5: 'pageup', 6: 'pagedown', 7: 'home', 8: 'end' },
  ...Object.fromEntries([11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24].map((code, index) => [code, `f${index + 1}`])),
}
const BY_CODE: Record<number, string> = {
  8: 'backspace',
  9: 'tab',
  13: 'enter',
  27: 'escape',
  32: 'space',
  127: 'backspace',
}
const MOUSE_ACTIONS: Record<number, MouseAction> = { 0: 'press', 32: 'drag', 64: 'wheel-up', 65: 'wheel-down' }
const MOUSE_MODIFIERS = 4 | 8 | 16
/** The number pad in kitty's protocol. */
const FIRST_PAD_CODE = 57399
const PAD = [
  ...'0123456789./*-+',
  'enter',
  ...'=,',
  ...'left right up down pageup pagedown home end insert delete'.split(' '),
]
/** For terminals that do not say which key of the base layout was pressed: the Cyrillic letters on A to Z. */
const CYRILLIC = 'фисвуапршолдьтщзйкыегмцчня'
/** A long write comes in several reads: one of this size or more is followed by its rest, within this time. */
const FULL_READ = 256
const BURST_MS = 100
/** Long enough for a slow link to bring the rest of a sequence. Any key that follows Esc ends the wait. */
const ESCAPE_MS = 120

const key = (name: string): InputEvent => ({ type: 'key', name })

function modifiers(parameter = '1'): Record<'shift' | 'alt' | 'ctrl' | 'super', boolean> {
  const bits = Number.parseInt(parameter, 10) - 1
  return { shift: (bits & 1) !== 0, alt: (bits & (2 | 32)) !== 0, ctrl: (bits & 4) !== 0, super: (bits & 8) !== 0 }
}

function printable(code = 0): string | undefined {
  const isPrintable = code >= 32 && code !== 127 && code <= 0x10ffff && (code < 0xd800 || code > 0xf8ff)
  return isPrintable ? String.fromCodePoint(code) : undefined
}

/** A shortcut goes by its Latin letter. A Latin layout such as Dvorak keeps its own. */
function latinKey(char: string, inBaseLayout?: string): string {
  if (!/(?!\p{Script=Latin})\p{L}/u.test(char)) return char
  return inBaseLayout ?? (CYRILLIC.includes(char) ? String.fromCharCode(97 + CYRILLIC.indexOf(char)) : char)
}

/**
 * A key that is reported by its code point, by kitty's protocol or xterm's.
 * @param codes the key's own, then perhaps those that it has with Shift and in the base layout
 */
function codeKey(codes: string, parameter?: string): InputEvent | undefined {
  const [code = 0, shifted, inBaseLayout] = codes.split(':').map(Number)
  const held = modifiers(parameter)
  const onPad = PAD[code - FIRST_PAD_CODE]
  const char = onPad?.length === 1 ? onPad : printable(code)
  if (char && !held.ctrl && !held.alt && !held.super) return { type: 'text', text: printable(shifted) ?? char }
  const base = BY_CODE[code] ?? onPad ?? (char && latinKey(char.toLowerCase(), printable(inBaseLayout)))
  // For a symbol, Shift is only how it was typed.
  return base ? key(keyName(base, { ...held, shift: held.shift && /^[a-z]/.test(base) })) : undefined
}

function mouse(parameters: string, final: string): InputEvent | undefined {
  const [button = 0, column = 1, row = 1] = parameters.split(';').map(Number)
  const meant = MOUSE_ACTIONS[button & ~MOUSE_MODIFIERS]
  const action = meant === 'press' && final === 'm' ? 'release' : meant
  return action && { type: 'mouse', action, row: row - 1, column: column - 1 }
}

function sequenceEvent(parameters: string, final: string): InputEvent | undefined {
  if (parameters.startsWith('<')) return mouse(parameters.slice(1), final)
  const [first = '', second, third] = parameters.split(';')
  if (final === 'u') return codeKey(first, second)
  if (final === '~' && first === '27') return codeKey(third ?? '', second)
  if (final === 'Z') return key('shift+tab')
  const base = final === '~' ? BY_NUMBER[first] : BY_LETTER[final]
  return base ? key(keyName(base, modifiers(second))) : undefined
}

function characterKey(char: string, alt: boolean): InputEvent {
  const code = char.charCodeAt(0)
  const named = BY_CODE[code]
  if (code >= 32 && code !== 127) {
    const name = keyName(named ?? char.toLowerCase(), { alt, shift: char !== char.toLowerCase() })
    return { type: 'key', name, afterEscape: char }
  }
  if (named) return key(keyName(named, { alt }))
  return key(keyName(code === 0 ? 'space' : String.fromCharCode(code + 64).toLowerCase(), { ctrl: true, alt }))
}

/**
 * Whether a read is several lines that nobody could have typed at once. Text with an Enter after it is not, and
 * neither are two such, which a slow link or a script can deliver together.
 */
const hasLines = (read: string): boolean => /[^\r]\r+[^\r]+(\r+[^\r]|$)/.test(read)
const isPlain = (read: string): boolean => !/[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]/.test(read)

export class InputParser {
  private pending = ''
  /** Set between a paste's two markers. */
  private pasted?: string[]
  private justFlushedEscape = false
  private burstEndsAt = 0

  /** @param onFocus hears the focus reports, which are no input, in their order with the keys, which prove focus */
  constructor(private readonly onFocus?: (isFocused: boolean) => void) {}

  /** How long to wait for the rest of a sequence before calling `flush`, if it is waiting for any. */
  get patienceMs(): number | undefined {
    if (this.pasted) return 5000
    return this.pending === '' ? undefined : [ESC, `${ESC}O`].includes(this.pending) ? ESCAPE_MS : 1000
  }

  /** Takes one read from the terminal, which may be a paste that came without its markers. */
  read(chunk: string): InputEvent[] {
    const isPaste = !this.patienceMs && isPlain(chunk) && (hasLines(chunk) || Date.now() < this.burstEndsAt)
    this.burstEndsAt = isPaste && chunk.length >= FULL_READ ? Date.now() + BURST_MS : 0
    return this.feed(isPaste ? PASTE_START + chunk + PASTE_END : chunk)
  }

  feed(chunk: string): InputEvent[] {
    // On a slow link the ESC that opens a sequence can come so early that it was taken for the key.
    const lostEscape = this.justFlushedEscape && HEADLESS.test(chunk) ? ESC : ''
    this.justFlushedEscape = false
    this.pending += lostEscape + chunk
    const events: InputEvent[] = []
    while (this.pending !== '' && (this.pasted ? this.readPaste(events) : this.readKey(events)));
    return events
  }

  /** Gives up waiting: a lone ESC is the key, and a paste with no end is what has come of it. */
  flush(): InputEvent[] {
    if (this.pasted) return this.feed(PASTE_END)
    const { pending } = this
    this.pending = ''
    this.justFlushedEscape = pending === ESC
    if (pending === ESC) return [key('escape')]
    return pending.length === 2 ? [characterKey(pending.slice(1), true)] : []
  }

  private readPaste(events: InputEvent[]): boolean {
    const end = this.pending.indexOf(PASTE_END)
    // The last few characters are held back, as they may be the start of the end marker.
    const taken = end < 0 ? Math.max(0, this.pending.length - PASTE_END.length) : end
    this.pasted?.push(this.pending.slice(0, taken))
    this.pending = this.pending.slice(end < 0 ? taken : end + PASTE_END.length)
    if (end < 0) return false
    events.push({ type: 'paste', text: (this.pasted ?? []).join('').replace(/\r\n?/g, '\n') })
    this.pasted = undefined
    return true
  }

  private readKey(events: InputEvent[]): boolean {
    const { pending } = this
    if (UNFINISHED.test(pending)) return false
    const consume = (length: number, event: InputEvent | undefined): true => {
      this.pending = pending.slice(length)
      if (event) events.push(event)
      // The wheel also reaches a window that is not in focus.
      if (event && event.type !== 'mouse') this.onFocus?.(true)
      return true
    }
    if (pending.startsWith(PASTE_START)) {
      this.pasted = []
      return consume(PASTE_START.length, undefined)
    }
    const [sequence, parameters = '', final, shortFinal = ''] = SEQUENCE.exec(pending) ?? []
    if (sequence === `${ESC}[I` || sequence === `${ESC}[O`) this.onFocus?.(final === 'I')
    if (sequence) return consume(sequence.length, sequenceEvent(parameters, final ?? shortFinal))
    const text = /^[^\x00-\x1f\x7f]+/.exec(pending)?.[0]
    if (text) return consume(text.length, { type: 'text', text })
    const [first = '', second = ESC] = pending
    return first === ESC && second !== ESC
      ? consume(1 + second.length, characterKey(second, true))
      : consume(1, characterKey(first, false))
  }
}
