import type { SessionOptions } from '../../config/options.ts'
import { messageOf } from '../../core/errors.ts'
import { columns } from '../../core/text.ts'
import type { ResultOf } from '../../session/actions/index.ts'
import { Session } from '../../session/session.ts'
import { EXIT, print } from './exit.ts'

export async function check(options: SessionOptions, json: boolean): Promise<number> {
  const session = new Session(options, { attended: false })
  const findings: ResultOf<'check'> = []
  const stopListening = session.subscribe((event) => {
    if (event.type === 'notice' && event.level !== 'info')
      findings.push({ level: event.level, subject: 'config', message: event.text })
  })
  await session.load().catch((error) => findings.push({ level: 'error', subject: 'config', message: messageOf(error) }))
  stopListening()
  findings.push(...(await session.call('check', {})))
  await session.close()
  print(
    json
      ? JSON.stringify(findings, null, 2)
      : columns(findings.map(({ level, subject, message }) => [level, subject, message])),
  )
  return findings.some(({ level }) => level === 'error') ? EXIT.usage : EXIT.done
}
