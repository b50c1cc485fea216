// The terminal sends Ctrl+C and Ctrl+\ to every program in the foreground, though they are meant for the one that has it.

const KEYBOARD_SIGNALS = ['SIGINT', 'SIGQUIT'] as const
/** On a busy machine, Node can report a program's end before the signal that caused it. */
export const LATE_SIGNAL_MS = 1000

let holds = 0
let restorers: (() => void)[] = []

/** Sets a signal's listeners aside, and gives the function that puts them back. */
export function setAside(signal: NodeJS.Signals): () => void {
  const ignore = (): void => {}
  const listeners = process.listeners(signal)
  process.on(signal, ignore)
  for (const listener of listeners) process.off(signal, listener)
  return () => {
    for (const listener of listeners) process.on(signal, listener)
    process.off(signal, ignore)
  }
}

/** Ignores them until a moment after the returned function is called. */
export function ignoreKeyboardSignals(): () => void {
  if (holds++ === 0) restorers = KEYBOARD_SIGNALS.map(setAside)
  const release = (): void => {
    if (--holds === 0) for (const restore of restorers) restore()
  }
  return () => setTimeout(release, LATE_SIGNAL_MS).unref()
}
