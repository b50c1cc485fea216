import { setTimeout as sleep } from 'node:timers/promises'
import { gateway } from '../support/gateway.js'
import { liveSessions } from '../support/live.js'
import { never } from '../support/model.js'
import { sandbox } from '../support/sandbox.js'
import { openChat } from '../support/terminal.js'
import { cpuMsOf, report } from './measure.js'
import { savedSession } from './saved-session.js'

const [SESSIONS, LIVE, IDLE_MS] = [1000, 20, 10_000]

export default async function board() {
  const box = await sandbox()
  const { id, log } = await savedSession(box)
  for (let n = 1; n < SESSIONS - LIVE; n++) box.write({ [box.logPath(`s${n}`)]: log.replace(id, `s${n}`) })
  box.model.otherwise = { text: ['Under way', '.', '.', '.'], until: never }
  const api = await gateway(box)
  const paths = await Promise.all(Array.from({ length: LIVE }, () => api.create()))
  for (const path of paths) await api.post(`${path}/turns`, { text: 'go' })
  while (liveSessions(box).filter(({ summary }) => summary.status === 'running').length < LIVE) await sleep(50)
  await box.run(['sessions'])

  const chat = await openChat(box, [], { cols: 120, rows: 50 })
  const timeTo = async (text, act) => {
    const started = performance.now()
    await act()
    await chat.shows(text)
    return performance.now() - started
  }
  const opening = await timeTo(`${LIVE} working`, () => chat.send('/board'))
  report('open the board on 1,000 sessions, 20 of them live', opening, 'ms', 500)
  const changing = await timeTo(`${LIVE - 1} working`, () => api.post(`${paths[0]}/stop`))
  report('until it shows a change', changing, 'ms', 500)
  await sleep(3000)
  const before = cpuMsOf(chat.process.pid)
  await sleep(IDLE_MS)
  report('its use of a core while nothing changes', (100 * (cpuMsOf(chat.process.pid) - before)) / IDLE_MS, '%', 2)
}
