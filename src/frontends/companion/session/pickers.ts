import { MODES } from '../../../core/enums.ts'
import type { Mode, Question } from '../../../core/types.ts'
import type { OpenSession } from '../state/session.ts'
import { tabId } from '../state/tabs.ts'

const listOf = (title: string, values: readonly string[], initial?: string | null): Question => ({
  ...{ id: title, kind: 'select', title },
  options: values.map((value) => ({ value, label: value })),
  initial: initial ?? undefined,
})

export function pickMode(open: OpenSession): void {
  open.picker.value = {
    question: listOf('Mode', MODES, open.summary.value?.mode),
    choose: (session, mode) => session.call('set_mode', { mode: mode as Mode }, { client: tabId }),
  }
}

export const pickModel = (open: OpenSession): Promise<void> =>
  open.act(async (session) => {
    const models = await session.call('list_models', {}, { client: tabId })
    open.picker.value = {
      question: listOf('Model', models, open.summary.value?.model),
      choose: (session, model) => session.call('set_model', { model }, { client: tabId }),
    }
  })
