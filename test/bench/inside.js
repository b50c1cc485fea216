// Work too small to time from outside the process. Each measure gives the step to time.
import { writeSync } from 'node:fs'
import { Display } from '../../src/frontends/tui/display.ts'
import { layOut } from '../../src/frontends/tui/layout.ts'
import { Palette } from '../../src/frontends/tui/palette.ts'
import { ChatState } from '../../src/frontends/tui/state.ts'
import { ChatSession } from '../../src/session/chat-session.ts'

function screenOf(session) {
  const state = new ChatState(session, () => {}, { isCurrent: () => true })
  const [display, palette] = [new Display(), new Palette(session.settings.theme)]
  display.connect({ size: [120, 40], write() {}, setRaw() {} })
  return { state, paint: () => display.paint(layOut(state, 120, 40), palette) }
}

const MEASURES = {
  discover:
    ({ parts }) =>
    () =>
      parts.workspace.discover(parts.queue.scope),

  reload:
    ({ parts }) =>
    () =>
      parts.config.reload(parts.queue.scope),

  hook(session, count) {
    const messages = Array(Number(count)).fill({ role: 'user', text: 'A message of an ordinary length. '.repeat(10) })
    return () => session.settings.hooks.fire('request', { model: 'lab/m', messages }, session.parts.queue.scope)
  },

  /** A frame in which a reply grows by a line, so that every row moves. */
  frame(session, lines) {
    const { paint } = screenOf(session)
    let count = 0
    const addLine = () =>
      session.parts.events.emit({ type: 'text.delta', text: `Line ${count++} has **bold** and \`code\` in it.\n\n` })
    while (count < lines / 2) addLine()
    return () => {
      addLine()
      paint()
    }
  },

  /** A frame in which a window turns a page, so that every row is new. */
  window(session, count) {
    const { state, paint } = screenOf(session)
    const line = (_, n) => [{ text: `${n} `, style: 'dim' }, { text: 'Some text that a plugin has drawn. '.repeat(3) }]
    const lines = Array.from({ length: Number(count) }, line)
    session.parts.drawing.windows.open({ title: 'Lines', lines, keys: new Map([['enter', {}]]) })
    return () => {
      state.dialog.handle({ type: 'key', name: 'pagedown' })
      paint()
    }
  },
}

async function main([name, ...args]) {
  const session = new ChatSession({ cwd: process.cwd() }, { attended: false, draws: true, screen: {} })
  await session.start()
  const step = MEASURES[name](session, ...args)
  const samples = []
  for (let run = 0; run < (name === 'hook' ? 1000 : 60); run++) {
    const started = performance.now()
    await step()
    samples.push(performance.now() - started)
    await new Promise(setImmediate)
  }
  writeSync(1, JSON.stringify(samples))
  process.reallyExit(0)
}

main(process.argv.slice(2))
