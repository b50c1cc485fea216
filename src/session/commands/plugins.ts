import { managerFor } from '../../config/plugin-manager.ts'
import { UsageError } from '../../core/errors.ts'
import { change, parseAction } from '../../plugins/manager/actions.ts'
import { list } from '../../plugins/manager/list.ts'
import type { Invocation } from '../actions/action.ts'

export async function plugins(invocation: Invocation): Promise<void> {
  const { config, events, options, questions, scope, text } = invocation
  const words = text.split(/\s+/).filter(Boolean)
  const action = parseAction(
    words.filter((word) => word !== '--yes'),
    '/plugins',
  )
  const manager = managerFor(invocation, scope)
  if (action.verb === 'list') {
    const { text, warnings } = await list(manager)
    return events.report('Plugins', [text, ...warnings].join('\n\n'))
  }
  if (!questions.attended && action.verb !== 'clean')
    throw new UsageError(`A headless run never fetches plugins. Run: rille plugins ${action.verb}`)
  if (words.includes('--yes')) {
    manager.confirm = async (_, detail) => {
      manager.say(detail)
      return true
    }
  }
  if (await change(manager, action, options.config?.own !== false)) await config.reloadIfChanged(scope)
}
