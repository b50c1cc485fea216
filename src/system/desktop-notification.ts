import { childProcess } from './process.ts'

const APPLE_SCRIPT = ['on run argv', 'display notification (item 2 of argv) with title (item 1 of argv)', 'end run']

/** Some desktops read a body as markup. */
const escaped = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')

/** Does nothing where there is no desktop. It outlasts Rille, which may be about to end. */
export function notifyDesktop(title: string, body: string): void {
  const [program = '', ...args] =
    process.platform === 'darwin'
      ? ['osascript', ...APPLE_SCRIPT.flatMap((line) => ['-e', line]), '--', title, body]
      : ['notify-send', '--app-name', 'Rille', '--', title, escaped(body)]
  childProcess()
    .spawn(program, args, { cwd: '/', stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref()
}
