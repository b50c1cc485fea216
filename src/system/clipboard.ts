import { capture, childProcess } from './process.ts'

const TIMEOUT_MS = 5000

/** The desktop's programs, then tmux's. Over ssh, the desktop's clipboard would be the wrong machine's. */
function programs(): { set: string; get: string }[] {
  const { SSH_TTY, WAYLAND_DISPLAY, DISPLAY, TMUX } = process.env
  const desktop =
    process.platform === 'darwin'
      ? { set: 'pbcopy', get: 'pbpaste' }
      : WAYLAND_DISPLAY
        ? { set: 'wl-copy', get: 'wl-paste --no-newline' }
        : DISPLAY && { set: 'xclip -selection clipboard', get: 'xclip -selection clipboard -out' }
  const tmux = { set: 'tmux load-buffer -w -', get: 'tmux save-buffer -' }
  return [...(desktop && !SSH_TTY ? [desktop] : []), ...(TMUX ? [tmux] : [])]
}

export function noClipboard(): Error {
  const tried = programs().map(({ set, get }) => [set.split(' ')[0], get.split(' ')[0]])
  const names = [...new Set(tried.flat())].join(', ')
  return new Error(
    names ? `The clipboard cannot be reached with ${names}.` : 'There is no desktop or tmux, so no clipboard.',
  )
}

/** Whether any program took the text. */
export async function writeClipboard(text: string): Promise<boolean> {
  const taken = programs().map(({ set }) => {
    const [program = '', ...args] = set.split(' ')
    // Not `capture`, which would end the process that xclip and wl-copy leave behind to serve the text.
    const child = childProcess().spawn(program, args, {
      stdio: ['pipe', 'ignore', 'ignore'],
      detached: true,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
    child.stdin.on('error', () => {}).end(text)
    return new Promise<boolean>((resolve) =>
      child.on('error', () => resolve(false)).on('exit', (code) => resolve(code === 0)),
    )
  })
  return (await Promise.all(taken)).includes(true)
}

export async function readClipboard(signal: AbortSignal): Promise<Buffer> {
  for (const { get } of programs()) {
    const { code, stdout } = await capture(get.split(' '), { cwd: '/', signal, timeoutMs: TIMEOUT_MS })
    if (code === 0) return stdout
  }
  throw noClipboard()
}
