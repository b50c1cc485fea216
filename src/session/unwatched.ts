import { atMost, oneLine } from '../core/text.ts'
import { presences } from '../store/presence.ts'
import { sameProjectAs } from '../store/project-sessions.ts'
import { lookUpSession } from '../store/session-index.ts'
import type { Parts } from './parts.ts'

const MAX_NAMED = 5

/** Names the project's sessions that work or wait with no terminal, so that none spends money unseen. */
export async function mentionUnwatched({ workspace, config, events }: Parts): Promise<void> {
  const unwatched = presences.names().flatMap((id) => {
    const { summary, attach } = presences.read(id) ?? {}
    const hasNoTerminal = attach && (summary?.detached || summary?.open_in !== 'terminal')
    return (hasNoTerminal && summary?.status !== 'idle' && lookUpSession(id)) || []
  })
  if (unwatched.length === 0) return
  const belongs = sameProjectAs(await workspace.location(), config.settings.aliases)
  const lines = unwatched
    .filter(({ locations }) => locations.some(belongs))
    .map(({ summary: { id, title, status } }) => {
      const state = status === 'waiting' ? 'waiting for an answer' : 'working'
      return `"${oneLine(title, 50)}" is still ${state}, with no terminal. To see it: rille attach ${id}`
    })
  if (lines.length > 0) events.notify('warning', atMost(lines, MAX_NAMED).join('\n'))
}
