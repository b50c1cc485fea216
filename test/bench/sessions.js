import { call } from '../support/model.js'
import { sandbox } from '../support/sandbox.js'
import { inTurns, peakMemory, report, toFirstRequest } from './measure.js'
import { savedSession } from './saved-session.js'

/** A sandbox with one saved session, and that session's log. */
async function withSession() {
  const box = await sandbox()
  return { box, ...(await savedSession(box)) }
}

export default async function sessions() {
  const { box, id, log } = await withSession()
  box.write({ [box.logPath(id)]: log + log.slice(log.indexOf('\n') + 1).repeat(4999) })
  const start =
    (...flags) =>
    () =>
      toFirstRequest(box.model, () => box.start(['-p', ...flags, 'hi']))
  const { plain, resumed } = await inTurns({ plain: start(), resumed: start('--resume', id) })
  report('added to a start by resuming 10,000 messages', resumed - plain, 'ms', 300)

  const [one, many] = [await withSession(), await withSession()]
  for (let n = 1; n < 1000; n++) many.box.write({ [many.box.logPath(`s${n}`)]: many.log.replace(many.id, `s${n}`) })
  const list =
    ({ box }, ...flags) =>
    async () => {
      const started = performance.now()
      await box.run(['sessions', ...flags])
      return performance.now() - started
    }
  const listed = await inTurns({ one: list(one), many: list(many) })
  report('list 1,000 sessions, over listing one', listed.many - listed.one, 'ms', 100)

  const long = await withSession()
  const turns = long.log.slice(long.log.indexOf('\n') + 1)
  const hundredKilobytes = long.log + turns.repeat(Math.ceil(100_000 / turns.length))
  for (let n = 1; n < 2000; n++)
    long.box.write({ [long.box.logPath(`s${n}`)]: hundredKilobytes.replace(long.id, `s${n}`) })
  await long.box.run(['sessions'])
  const searched = await inTurns({
    none: list(long, '--search', 'said in none'),
    all: list(long, '--search', 'ordinary length'),
  })
  report('search 2,000 sessions of 100 KB, no match', searched.none, 'ms', 1000)
  report('search 2,000 sessions of 100 KB, all match', searched.all, 'ms', 1000)

  box.model.reply(call('bash', { command: 'yes a line of output | head -c 500000000' }))
  report(
    'peak memory while a command prints 500 MB',
    await peakMemory(box.start(['-p', '--mode', 'auto', 'go'])),
    'MB',
    150,
  )
}
