// An attached terminal is lent to the session's process, which draws on it. So the whole chat runs where its Lua does,
// and only these few messages have to stay the same from one release to the next.
import type { Duplex } from 'node:stream'
import { createMessageConnection, type MessageConnection, NotificationType, RequestType } from 'vscode-jsonrpc/node'
import type { Input } from '../../../core/types.ts'
import type { Size } from '../tty.ts'

export const connectTo = (socket: Duplex): MessageConnection => createMessageConnection(socket, socket)

/** All that the chat needs of the terminal's environment. */
export const VARIABLES = [
  'TERM',
  'TERM_PROGRAM',
  'LC_TERMINAL',
  'KITTY_WINDOW_ID',
  'TMUX',
  'NO_COLOR',
  'VISUAL',
  'EDITOR',
]

// From the terminal.
export const HELLO = new NotificationType<{ env: NodeJS.ProcessEnv; size: Size; prompt?: Input }>('hello')
export const INPUT = new NotificationType<{ text: string }>('input')
export const RESIZE = new NotificationType<{ size: Size }>('resize')

interface Program {
  argv: readonly string[]
  cwd: string
  env?: NodeJS.ProcessEnv
  input?: string
  capture?: boolean
  timeoutMs?: number
}

// From the session. Bytes are in base64.
export const WRITE = new NotificationType<{ text: string }>('write')
export const RAW = new NotificationType<{ isRaw: boolean }>('raw')
export const DRAFT = new NotificationType<{ text: string }>('draft')
export const LEAVE = new NotificationType<{ words: string }>('leave')
export const RUN = new RequestType<Program, { code: number; stdout: string; timedOut: boolean }, void>('run')
export const SUSPEND = new RequestType<object, void, void>('suspend')
export const COPY = new RequestType<{ text: string }, boolean, void>('copy')
export const PASTE = new RequestType<object, { mediaType?: string; bytes: string }, void>('paste')
