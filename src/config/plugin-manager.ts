// The plugin manager, as a session drives it.
import type { Scope } from '../core/types.ts'
import type { Events } from '../events/events.ts'
import type { Questions } from '../events/questions.ts'
import type { Manager, Trial } from '../plugins/manager/manager.ts'
import { sync } from '../plugins/manager/sync.ts'
import type { Pins } from '../plugins/pins.ts'

interface Needs {
  events: Events
  questions: Questions
  config: { tryWith(pins: Pins, scope: Scope): Promise<Trial> }
}

const CHOICES = [
  { value: 'yes', label: 'Yes' },
  { value: 'no', label: 'Not now' },
]

export const managerFor = ({ events, questions, config }: Needs, scope: Scope): Manager => ({
  signal: scope.signal,
  tryConfig: (pins) => config.tryWith(pins, scope),
  say: (text) => events.notify('info', text),
  async confirm(title, detail) {
    const question = { kind: 'confirm', deliberate: true, title, detail, options: CHOICES } as const
    return (await questions.ask(question, scope.signal)).value === 'yes'
  },
})

/** Installs the missing plugins if the user agrees. */
export async function offerInstall(needs: Needs, scope: Scope): Promise<boolean> {
  needs.events.emit({ type: 'progress', text: 'Installing plugins' })
  try {
    return await sync(managerFor(needs, scope), { asksToInstall: true })
  } catch (error) {
    throw scope.signal.aborted
      ? new Error('You stopped the install of its plugins. /plugins install tries again.')
      : error
  } finally {
    needs.events.emit({ type: 'progress', text: null })
  }
}
