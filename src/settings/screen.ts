// The names that a config uses for keys, actions and colours.
import { didYouMean } from '../core/text.ts'

export const ACTIONS = {
  submit: 'Send; during a turn, steer it',
  queue: 'Send once the turn has ended',
  newline: 'New line',
  stop: 'Stop, and take queued messages back; twice when idle, /rewind',
  interrupt: 'Clear the draft, then stop, then quit',
  delete_or_quit: 'Delete forward; quit when the draft is empty',
  suspend: 'Suspend to the shell',
  complete: 'Complete a command or a path',
  up: 'Line up; take back a queued message; earlier history',
  down: 'Line down; later history',
  search_history: 'Search the history',
  external_editor: 'Edit the draft in $EDITOR',
  paste: "Attach the clipboard's image, or paste its text",
  toggle_details: 'Fold or unfold reasoning and tool output',
  page_up: 'Scroll up',
  page_down: 'Scroll down',
  scroll_top: 'Scroll to the start',
  scroll_bottom: 'Scroll to the end',
  redraw: 'Redraw the screen',
  left: 'Character left',
  left_or_background: 'Character left; with no draft, make the running command a job',
  right: 'Character right',
  word_left: 'Word left',
  word_right: 'Word right',
  line_start: 'Start of line',
  line_end: 'End of line',
  delete_back: 'Delete back',
  delete_forward: 'Delete forward',
  kill_word_back: 'Cut the word before',
  kill_word_forward: 'Cut the word after',
  kill_to_space: 'Cut back to white space',
  kill_to_start: 'Cut to the start of the line',
  kill_to_end: 'Cut to the end of the line',
  yank: 'Paste what was cut',
  undo: 'Undo an edit to the draft',
} as const

export type Action = keyof typeof ACTIONS

const MODIFIERS: Record<string, string> = {
  c: 'ctrl',
  ctrl: 'ctrl',
  a: 'alt',
  m: 'alt',
  alt: 'alt',
  meta: 'alt',
  s: 'shift',
  shift: 'shift',
  d: 'super',
  cmd: 'super',
  super: 'super',
}
const KEY_ALIASES: Record<string, string> = {
  esc: 'escape',
  cr: 'enter',
  return: 'enter',
  bs: 'backspace',
  del: 'delete',
}
const KEY_NAMES = 'enter escape tab space backspace delete insert up down left right home end pageup pagedown'.split(
  ' ',
)

export const keyName = (
  base: string,
  held: { ctrl?: boolean; alt?: boolean; shift?: boolean; super?: boolean },
): string =>
  `${held.ctrl ? 'ctrl+' : ''}${held.alt ? 'alt+' : ''}${held.shift ? 'shift+' : ''}${held.super ? 'super+' : ''}${base}`

/** `ctrl+g` for `Ctrl+G`, `C-g` and `<C-g>` alike. */
export function normalizeKey(written: string): string {
  const parts = written
    .toLowerCase()
    .replace(/^<(.+)>$/, '$1')
    .split(/(?<=\w)[+-](?=.)/)
  const last = parts.pop() ?? ''
  const base = KEY_ALIASES[last] ?? last
  const held = parts.map((part) => MODIFIERS[part])
  if (held.includes(undefined) || !(KEY_NAMES.includes(base) || /^(f([1-9]|1[0-2])|\S)$/u.test(base))) {
    throw new Error(
      `"${written}" is not a key; write one like ctrl+g, alt+enter or f2.${held.includes(undefined) ? '' : didYouMean(base, KEY_NAMES)}`,
    )
  }
  return keyName(base, Object.fromEntries(held.map((modifier) => [modifier, true])))
}

/** The key that no handler can take and no sequence can hold back. */
export const WAY_OUT = 'ctrl+c'

/** A key or a sequence of them: `ctrl+x ctrl+e` for `C-x C-e` and `<C-x><C-e>` alike. */
export function normalizeKeys(written: string): string {
  const keys = written
    .trim()
    .split(/\s+/)
    .flatMap((word) => (/<[^<>]+>/.test(word) ? (word.match(/<[^<>]*[+-][<>]>|<[^<>]+>|./gu) ?? []) : word))
    .map(normalizeKey)
  if (keys.slice(0, -1).includes(WAY_OUT))
    throw new Error(`"${written}" would hold back ${WAY_OUT}, which is the way out.`)
  return keys.join(' ')
}

export const THEME_ROLES = [
  ...['accent', 'dim', 'border', 'user', 'shell', 'success', 'warning', 'error', 'added', 'removed'],
  ...['heading', 'emphasis', 'link', 'code', 'keyword', 'string', 'number', 'comment', 'name'],
] as const

export type ThemeRole = (typeof THEME_ROLES)[number]

export const COLOR_NAMES = ['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white']
const STYLE_WORD = new RegExp(
  `^(bold|underline|inverse|on|default|(bright-)?(${COLOR_NAMES.join('|')})|#[\\da-f]{6}|1?\\d?\\d|2[0-4]\\d|25[0-5])$`,
  'i',
)

export function checkStyle(style: string): void {
  const unknown = style.split(' ').find((word) => word !== '' && !STYLE_WORD.test(word))
  if (unknown === undefined) return
  throw new Error(
    `"${unknown}" is not a style; write one like "bold cyan", "#ff8800" or "15 on 236".${didYouMean(unknown, COLOR_NAMES)}`,
  )
}
