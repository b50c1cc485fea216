// The program that holds one job's terminal. It is started as any command is, so it is confined and ended as one.
// It sends only the screen, a few times a second, so a flood of output never reaches Rille.
import { execFile } from 'node:child_process'
import { writeSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { type IPty, spawn } from '@lydell/node-pty'
import { randomId } from '../../core/async.ts'
import { attempt } from '../../system/attempt.ts'
import { killMarked } from '../../system/process.ts'
import { DEFAULT_SIZE, type Frame, type TerminalRequest } from './protocol.ts'
import { Screen } from './screen.ts'

const FRAME_MS = 50
const RETRY_MS = 20
const MAX_UNPARSED_CHARS = 200_000
const MAX_REPLY_BYTES = 4096

const [program = '', ...args] = process.argv.slice(2)
const screen = new Screen()
const { terminal } = screen
const mark = `RILLE_PROCESS_${randomId()}`
const options = { cols: DEFAULT_SIZE.columns, rows: DEFAULT_SIZE.rows, env: { ...process.env, [mark]: '1' } }
const pty = spawn(program, args, options) as IPty & { fd: number; ptsName: string }
let isHidden = false
let taken = 0
let unsent = Buffer.alloc(0)
let unparsed = 0
const timers: Partial<Record<'frame' | 'echo' | 'input', NodeJS.Timeout>> = {}

function soon(name: keyof typeof timers, ms: number, work: () => void): void {
  timers[name] ??= setTimeout(() => {
    timers[name] = undefined
    work()
  }, ms)
}

function sendFrame(onSent?: () => void): void {
  const frame: Frame = { ...screen.take(), isHidden, taken }
  process.stdout.write(`${JSON.stringify(frame)}\n`, onSent)
}

function frameSoon(): void {
  soon('frame', FRAME_MS, () => (process.stdout.writableLength > 0 ? frameSoon() : sendFrame()))
}

/** A line editor turns echo off too, but it does not read by the line. */
function checkEcho(): void {
  execFile('stty', [process.platform === 'linux' ? '-F' : '-f', pty.ptsName, '-a'], (_, modes) => {
    const was = isHidden
    isHidden = /\s-echo\s/.test(modes) && /\sicanon\s/.test(modes)
    if (isHidden !== was) frameSoon()
  })
}

function onChange(): void {
  frameSoon()
  soon('echo', 2 * FRAME_MS, checkEcho)
}

/** node-pty's own `write` would block for as long as the program does not read. */
function sendInput(): void {
  const count = attempt(() => writeSync(pty.fd, unsent)) ?? 0
  unsent = unsent.subarray(count)
  taken += count
  if (count > 0) onChange()
  if (unsent.length > 0) soon('input', RETRY_MS, sendInput)
}

pty.onData((data) => {
  unparsed += data.length
  if (unparsed > MAX_UNPARSED_CHARS) pty.pause()
  terminal.write(data, () => {
    unparsed -= data.length
    if (unparsed === 0) pty.resume()
    onChange()
  })
})

// The terminal's answers to a program's questions, such as where the cursor is.
terminal.onData((reply) => void attempt(() => writeSync(pty.fd, reply.slice(0, MAX_REPLY_BYTES))))

pty.onExit(({ exitCode, signal }) =>
  terminal.write('', async () => {
    // With job control, what it left running is in no group that would be ended.
    await killMarked(mark)
    isHidden = false
    sendFrame(() => process.exit(signal ? 128 + signal : exitCode))
  }),
)

createInterface({ input: process.stdin }).on('line', (line) => {
  const request: TerminalRequest = JSON.parse(line)
  if ('input' in request) {
    // Whoever types cannot know which of their two forms the program wants arrows in.
    const { applicationCursorKeysMode } = terminal.modes
    // biome-ignore lint/suspicious/noControlCharactersInRegex: keys are control characters
    const keys = applicationCursorKeysMode ? request.input.replace(/\x1b\[([A-DHF])/g, '\x1bO$1') : request.input
    unsent = Buffer.concat([unsent, Buffer.from(keys)])
    return sendInput()
  }
  attempt(() => pty.resize(request.columns, request.rows))
  terminal.resize(request.columns, request.rows)
  onChange()
})

// So that `pkill node` does not end the terminal along with a server.
process.title = 'rille-terminal'
