import { messageOf } from '../../../core/errors.ts'
import type { Session } from '../../../session/session.ts'

export function warnUnseen(session: Session, error: unknown): void {
  session.notify('warning', `No gateway can see this session: ${messageOf(error)}`)
}
