// Every session's summary, live.
import { computed, signal } from '@preact/signals'
import { alertFor } from '../../../view/alerts.ts'
import type { OverviewEvent, Summary } from '../../client/browser.ts'
import { notifyFromPage } from './notifications.ts'
import { forget } from './storage.ts'
import { batched, Stream } from './stream.ts'

/** Absent until the gateway has answered. */
export const summaries = signal<ReadonlyMap<string, Summary>>()

function apply(events: OverviewEvent[]): void {
  let all = new Map(summaries.value)
  for (const event of events) {
    if (event.type === 'session.deleted') {
      all.delete(event.id)
      forget((key) => key.endsWith(`.${event.id}`))
    } else if (event.type === 'session.updated') {
      const alert = alertFor(event.session, all.get(event.session.id))
      if (alert) void notifyFromPage(alert)
      all.set(event.session.id, event.session)
    } else all = new Map(event.sessions?.map((session) => [session.id, session]))
  }
  summaries.value = all
}

const batch = batched(apply)

export const overviewStream = new Stream<OverviewEvent>({
  path: '/v1/events',
  take: (event) => void ((event.type !== 'overview.ready' || event.sessions) && batch.add(event)),
})

export const isOffline = computed(() => overviewStream.link.value === 'offline')

/** Newest first. */
export const sessions = computed(() =>
  [...(summaries.value?.values() ?? [])].sort((a, b) => (a.updated_at < b.updated_at ? 1 : -1)),
)

export const needsUser = (session: Summary): boolean => session.needs !== undefined

export const waitingCount = computed(() => (isOffline.value ? 0 : sessions.value.filter(needsUser).length))

const endOf = (path: string, parts: number): string => path.split('/').slice(-parts).join('/')

/** The shortest end of each directory that no other has. */
export const folderNames = computed(() => {
  const names = new Map<string, string>()
  let left = [...new Set(sessions.value.map(({ cwd }) => cwd))]
  for (let parts = 1; left.length > 0; parts++) {
    const counts = new Map<string, number>()
    for (const path of left) counts.set(endOf(path, parts), (counts.get(endOf(path, parts)) ?? 0) + 1)
    for (const path of left) names.set(path, endOf(path, parts) || path)
    left = left.filter((path) => counts.get(endOf(path, parts)) !== 1)
  }
  return names
})

export const titleOf = (session?: Summary): string => session?.title.replace(/^\/goal /, '') || 'New session'
