// The terminal's modes that the chat sets. An attached terminal resets them itself if the session's process is killed.

// Bracketed paste; both protocols for keys such as Shift+Enter, with kitty's naming the key in the base layout; a number
// pad that types; focus reports; and no wrapping, in case a terminal measures an emoji otherwise.
export const MODES_ON = '\x1b[?2004h\x1b[>5u\x1b[>4;2m\x1b>\x1b[?1004h\x1b[?7l'
export const MODES_OFF = '\x1b[?2004l\x1b[<u\x1b[>4m\x1b[?1004l\x1b[?7h'

export const mouseMode = (isOn: boolean): string =>
  ['1000', '1002', '1006'].map((mode) => `\x1b[?${mode}${isOn ? 'h' : 'l'}`).join('')

/** Also plain text, the usual cursor and keys, the whole screen for scrolling, and the shell's own screen. */
export const RESET = `${MODES_OFF}${mouseMode(false)}\x1b[m\x1b[0 q\x1b[?25h\x1b[?1l\x1b[r\x1b[?1049l`
