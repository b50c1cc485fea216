import { messageOf } from '../core/errors.ts'
import { addUsage, NO_USAGE } from '../core/messages.ts'
import type { Usage } from '../core/types.ts'
import { readLog } from './log-file.ts'
import type { Stamped } from './records.ts'
import { sessionIds } from './session-index.ts'

export const GROUPINGS = ['project', 'day', 'model'] as const
export type Grouping = (typeof GROUPINGS)[number]

const UNKNOWN = 'unknown'

interface Charge extends Record<Grouping, string> {
  usage: Usage
  /** The same in every copy of its log. */
  key: string
  isInherited: boolean
}

export interface Total extends Usage {
  requests: number
  /** What the requests with a known price cost. `cost` is null unless that is all of them. */
  known_cost: number
}

type UsageRow = Partial<Record<Grouping, string>> & Total

function localDay(at: string): string {
  const time = new Date(at)
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 10) ?? UNKNOWN
}

function requestsIn(records: readonly Stamped[]): Charge[] {
  const requests: Charge[] = []
  /** An older log names a request's model only in the reply that follows it. */
  let unnamed: Charge[] = []
  let [project, lastModel, forkedAt] = [UNKNOWN, UNKNOWN, '']
  for (const record of records) {
    if (record.type === 'session' && record.forked_from) forkedAt = record.at
    if (record.type === 'session' || record.type === 'site') project = record.site.name
    if (record.type === 'message' && record.message.role === 'assistant') {
      lastModel = record.message.model ?? lastModel
      for (const request of unnamed) request.model = lastModel
      unnamed = []
    }
    if (record.type !== 'usage') continue
    const { at, usage, model } = record
    const key = `${requests.length} ${at} ${usage.input} ${usage.output}`
    const request = { project, day: localDay(at), model: model ?? lastModel, usage, key, isInherited: at <= forkedAt }
    requests.push(request)
    if (!model) unnamed.push(request)
  }
  return requests
}

/** What a fork inherited counts with the original, or with one of its forks if the original has been deleted. */
function countedOnce(requests: Charge[]): Charge[] {
  const own = requests.filter(({ isInherited }) => !isInherited)
  const inherited = new Map(requests.filter(({ isInherited }) => isInherited).map((each) => [each.key, each]))
  for (const { key } of own) inherited.delete(key)
  return [...own, ...inherited.values()]
}

const totalOf = (requests: Charge[]): Total => ({
  requests: requests.length,
  ...requests.reduce((sum, { usage }) => addUsage(sum, usage), NO_USAGE),
  known_cost: requests.reduce((sum, { usage }) => sum + (usage.cost ?? 0), 0),
})

/** The usage of every saved session, in the order of the rows' names, and what kept any from being read. */
export function usageReport(by: readonly Grouping[]): { rows: UsageRow[]; total: Total; problems: string[] } {
  const problems: string[] = []
  const requests = countedOnce(
    sessionIds().flatMap((id) => {
      try {
        return requestsIn(readLog(id).records)
      } catch (error) {
        problems.push(messageOf(error))
        return []
      }
    }),
  )
  const groups = new Map<string, Charge[]>()
  for (const request of requests) {
    const key = by.map((name) => request[name]).join('\0')
    const group = groups.get(key) ?? []
    groups.set(key, group)
    group.push(request)
  }
  const rows = [...groups]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, group]) => ({ ...Object.fromEntries(by.map((name) => [name, group[0]?.[name]])), ...totalOf(group) }))
  return { rows, total: totalOf(requests), problems }
}
