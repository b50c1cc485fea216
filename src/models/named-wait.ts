// How long a service that has refused a request says to wait.

const UNIT_MS: Record<string, number> = { ms: 1, mil: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }
const AMOUNT = /(\d{1,9}(?:\.\d{1,9})?) ?(ms|mil|[smhd])[a-z]{0,10} ?/gi
/** OpenAI and Azure say it in a sentence, which is all that an error inside a stream has. Google has a field. */
const IN_WORDS = new RegExp(`(?:(?:try again|retry) (?:in|after) |"retryDelay": ?")((?:${AMOUNT.source}){1,4})`, 'i')

function inBody(text: string): number | undefined {
  const [, field, seconds] = /"resets_(in_seconds|at)": ?(\d+)/.exec(text) ?? []
  if (field) return Number(seconds) * 1000 - (field === 'at' ? Date.now() : 0)
  const amounts = IN_WORDS.exec(text)?.[1]?.toLowerCase().matchAll(AMOUNT)
  return amounts && [...amounts].reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0)
}

export function namedWait(body: string, headers: Record<string, string> = {}): number | undefined {
  const after = headers['retry-after'] ?? ''
  const inHeader = /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now()
  const ms = [Number(headers['retry-after-ms']), inHeader, inBody(body)].find(Number.isFinite)
  return ms === undefined ? undefined : Math.max(0, Math.round(ms))
}
