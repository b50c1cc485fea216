import { MODES } from '../../../core/enums.ts'
import type { Mode, Question } from '../../../core/types.ts'
import type { Session, Summary } from '../../client/browser.ts'
import type { OpenSession, Picker } from '../state/session.ts'
import { tabId } from '../state/tabs.ts'

const listOf = (title: string, values: readonly string[], initial?: string | null): Question => ({
  ...{ id: title, kind: 'select', title },
  options: values.map((value) => ({ value, label: value })),
  initial: initial ?? undefined,
})

/** It opens a closed session, since only then is the value in force known. */
async function summaryOf(session: Session, open: OpenSession): Promise<Summary> {
  if (open.summary.value?.mode) return open.summary.value
  await session.call('list_jobs', {}, { client: tabId })
  return session.read()
}

export const pickMode = (open: OpenSession): Promise<void> =>
  open.act(async (session) => {
    open.picker.value = {
      question: listOf('Mode', MODES, (await summaryOf(session, open)).mode),
      choose: (session, mode) => session.call('set_mode', { mode: mode as Mode }, { client: tabId }),
    }
  })

export const pickModel = (open: OpenSession): Promise<void> =>
  open.act(async (session) => {
    const models = await session.call('list_models', {}, { client: tabId })
    open.picker.value = {
      question: listOf('Model', models, (await summaryOf(session, open)).model),
      choose: (session, model) => session.call('set_model', { model }, { client: tabId }),
    }
  })

const PLAN: Question = {
  id: 'plan',
  kind: 'confirm',
  title: 'Carry out this plan? To have it changed, send a message.',
  deliberate: true,
  options: [
    { value: '--accept', label: 'Accept it, and start the work' },
    { value: '--cancel', label: 'Refuse it, and stop planning' },
  ],
}

/** Stands in for the question that a session was closed on, since looking at a session does not open it. */
export function planPicker(open: OpenSession): Picker | undefined {
  if (!open.hasPlan.value) return undefined
  return {
    question: PLAN,
    async choose(session, text) {
      await session.call('run_command', { name: 'plan', text }, { client: tabId })
      open.hasPlan.value = false
    },
  }
}
