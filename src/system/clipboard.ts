import { capture, childProcess } from './process.ts'

const TIMEOUT_MS = 5000
const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/webp', 'image/gif']
const MAX_IMAGE_OUTPUT = 100_000_000
const WINDOWS_IMAGE = `Add-Type -AssemblyName System.Windows.Forms, System.Drawing
$image = [Windows.Forms.Clipboard]::GetImage()
if ($image) {
  $png = New-Object IO.MemoryStream
  $image.Save($png, [Drawing.Imaging.ImageFormat]::Png)
  [Convert]::ToBase64String($png.ToArray())
}`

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

export async function readClipboard(signal?: AbortSignal): Promise<Buffer> {
  for (const { get } of programs()) {
    const { code, stdout } = await capture(get.split(' '), { cwd: '/', signal, timeoutMs: TIMEOUT_MS })
    if (code === 0) return stdout
  }
  throw noClipboard()
}

/** What a program prints, or nothing if it fails, as each does when the clipboard holds no image. */
async function outputOf(...argv: string[]): Promise<Buffer> {
  const { code, stdout } = await capture(argv, { cwd: '/', timeoutMs: TIMEOUT_MS }, MAX_IMAGE_OUTPUT)
  return code === 0 ? stdout : Buffer.alloc(0)
}

async function readClipboardImage(): Promise<{ mediaType: string; bytes: Buffer } | undefined> {
  const { SSH_TTY, WSL_DISTRO_NAME, WAYLAND_DISPLAY, DISPLAY } = process.env
  const image = (bytes: Buffer, mediaType = 'image/png') => (bytes.length > 0 ? { mediaType, bytes } : undefined)
  if (SSH_TTY) return undefined
  if (process.platform === 'darwin') {
    const printed = String(await outputOf('osascript', '-e', 'the clipboard as «class PNGf»'))
    return image(Buffer.from(printed.split('data PNGf')[1] ?? '', 'hex'))
  }
  if (WSL_DISTRO_NAME) {
    const printed = String(await outputOf('powershell.exe', '-NoProfile', '-STA', '-Command', WINDOWS_IMAGE))
    return image(Buffer.from(printed, 'base64'))
  }
  if (!WAYLAND_DISPLAY && !DISPLAY) return undefined
  const get = WAYLAND_DISPLAY ? ['wl-paste', '--type'] : ['xclip', '-selection', 'clipboard', '-out', '-target']
  const list = WAYLAND_DISPLAY ? ['wl-paste', '--list-types'] : [...get, 'TARGETS']
  const offered = String(await outputOf(...list)).split('\n')
  const mediaType = IMAGE_TYPES.find((type) => offered.includes(type))
  return mediaType ? image(await outputOf(...get, mediaType), mediaType) : undefined
}

/** Without a media type, it is text. */
export interface Pasted {
  mediaType?: string
  bytes: Buffer
}

export async function readPasted(): Promise<Pasted> {
  const nothing = (error: Error): never => {
    throw new Error(`Found nothing to paste. ${error.message}`)
  }
  return (await readClipboardImage()) ?? { bytes: await readClipboard().catch(nothing) }
}
