// What the chat asks of the programs around it: the user's editor, the shell's job control, the clipboard.
import { mkdirSync, readdirSync, rmdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { readText, statOf } from '../../system/files.ts'
import { directoriesDown } from '../../system/paths.ts'
import type { HandOver } from '../../system/process.ts'
import { inScratchDir } from '../../system/scratch-dir.ts'
import type { Display } from './display.ts'

/** Lends the terminal to a program until it ends. */
export async function handOver(display: Display, ...[argv, options]: Parameters<HandOver>): ReturnType<HandOver> {
  if (!statOf(options.cwd)?.isDirectory()) throw new Error(`Cannot run ${argv[0]} in ${options.cwd}: it is no folder.`)
  return display.lend((tty) => tty.run(argv, options))
}

export async function editFile(display: Display, path: string): Promise<void> {
  const { VISUAL, EDITOR } = display.tty?.env ?? {}
  const editor = VISUAL || EDITOR || 'vi'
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

/** @param onOpen gets what gives the text as it was last saved, for as long as the editor runs */
export const editText = (display: Display, text: string, onOpen?: (saved: () => string) => void): Promise<string> =>
  inScratchDir(async (dir) => {
    const path = join(dir, 'message.md')
    const saved = (): string => readText(path).replace(/\n$/, '')
    writeFileSync(path, text)
    onOpen?.(saved)
    await editFile(display, path)
    return saved()
  })

/** Asks the terminal, which works over ssh, and also the desktop and tmux, for terminals that will not. */
export async function copy(display: Display, text: string): Promise<void> {
  if (display.isHeld) display.write(`\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`)
  await display.tty?.copy(text)
}
