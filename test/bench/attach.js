import { setTimeout as sleep } from 'node:timers/promises'
import { sandbox } from '../support/sandbox.js'
import { openChat } from '../support/terminal.js'
import { inTurns, percentile, report, timeUntil } from './measure.js'
import { savedSession } from './saved-session.js'

export default async function attach() {
  const box = await sandbox()
  const { id, log } = await savedSession(box)
  const long = log + log.slice(log.indexOf('\n') + 1).repeat(2499)
  box.write({ [box.logPath(id)]: long, [box.logPath('closed')]: long.replace(id, 'closed') })
  await openChat(box, ['--resume', id])
  await sleep(1000)
  const open =
    (...args) =>
    async () => {
      const started = performance.now()
      const chat = await openChat(box, args, { ready: /ordinary length[\s\S]*\[Limits\]/ })
      const ms = performance.now() - started
      chat.send('/quit')
      await chat.exited
      return ms
    }
  const { attached, resumed } = await inTurns({ attached: open('attach', id), resumed: open('--resume', 'closed') })
  report('resume a session of 5,000 messages', resumed, 'ms')
  report('attach to one', attached, 'ms', resumed)

  const chat = await openChat(box, ['attach', id], { cols: 120, rows: 40 })
  const echoes = []
  for (let n = 1; n <= 60; n++) echoes.push(await sleep(20).then(() => timeUntil(chat, `> ${'x'.repeat(n)}`, 'x')))
  report('echo of a key there, 95th percentile', percentile(echoes, 0.95), 'ms', 16)
}
