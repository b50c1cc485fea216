// What the chat asks of the programs around it: the user's editor, the shell's job control, the clipboard.
import { mkdirSync, readdirSync, rmdirSync, writeFileSync } from 'node:fs'
import { constants } from 'node:os'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { writeClipboard } from '../../system/clipboard.ts'
import { readText, statOf } from '../../system/files.ts'
import { directoriesDown } from '../../system/paths.ts'
import { childProcess, type HandOver } from '../../system/process.ts'
import { inScratchDir } from '../../system/scratch-dir.ts'
import type { Display } from './display.ts'
import { ignoreKeyboardSignals } from './keyboard-signals.ts'

/** Lends the terminal to a program until it ends. */
export async function handOver(
  display: Display,
  ...[[program = '', ...args], { cwd, env, input, capture, signal, timeoutMs }]: Parameters<HandOver>
): ReturnType<HandOver> {
  if (!display.isHeld) throw new Error('Another program has the terminal.')
  if (!statOf(cwd)?.isDirectory()) throw new Error(`Cannot run ${program} in ${cwd}: it is no folder.`)
  const heedSignals = ignoreKeyboardSignals()
  display.release()
  try {
    const child = childProcess().spawn(program, args, {
      ...{ cwd, signal, timeout: timeoutMs, env: { ...process.env, ...env } },
      stdio: [input === undefined ? 'inherit' : 'pipe', capture ? 'pipe' : 'inherit', 'inherit'],
    })
    child.stdin?.on('error', () => {}).end(input)
    const stdout = child.stdout
      ? process
          .getBuiltinModule('node:stream/consumers')
          .buffer(child.stdout)
          .catch(() => Buffer.alloc(0))
      : Buffer.alloc(0)
    const code = await new Promise<number>((resolve) => {
      child.on('exit', (status, killer) => resolve(status ?? 128 + constants.signals[killer ?? 'SIGKILL']))
      child.on('error', () => child.pid ?? resolve(127))
    })
    signal?.throwIfAborted()
    return { code, stdout: await stdout, stderr: Buffer.alloc(0), timedOut: child.killed, leftOrphans: false }
  } finally {
    display.take()
    heedSignals()
  }
}

export async function editFile(display: Display, path: string): Promise<void> {
  const editor = process.env.VISUAL || process.env.EDITOR || 'vi'
  // Through the shell, as git does it, since the variable may hold arguments.
  const argv = ['/bin/sh', '-c', `${editor} "$1"`, 'rille', path]
  // An editor cannot save into a folder that is missing. If it saves nothing, the folders that were made for it go again.
  const firstMade = mkdirSync(dirname(path), { recursive: true })
  const { code } = await handOver(display, argv, { cwd: process.cwd() }).finally(() => {
    for (const made of firstMade ? directoriesDown(firstMade, dirname(path)).reverse() : [])
      if (readdirSync(made).length === 0) rmdirSync(made)
  })
  if (code === 127) throw new Error(`Cannot run the editor "${editor}". Set $EDITOR.`)
  if (code !== 0) throw new Error(`The editor "${editor}" ended with status ${code}.`)
}

export const editText = (display: Display, text: string): Promise<string> =>
  inScratchDir(async (dir) => {
    const path = join(dir, 'message.md')
    writeFileSync(path, text)
    await editFile(display, path)
    return readText(path).replace(/\n$/, '')
  })

export async function suspend(display: Display): Promise<void> {
  display.release()
  // The whole group, as the terminal would, in case Rille was started through npm.
  process.kill(0, 'SIGTSTP')
  // Reached once the shell resumes it, or at once where there is no job control.
  await sleep(50)
  display.take()
}

/** Asks the terminal, which works over ssh, and also the desktop and tmux, for terminals that will not. */
export async function copy(display: Display, text: string): Promise<void> {
  if (display.isHeld) display.write(`\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`)
  await writeClipboard(text)
}
