export interface Quota {
  name: string
  limit?: number
  remaining?: number
  resetsAt?: number
}

/** `anthropic-ratelimit-input-tokens-reset`, then OpenAI's `x-ratelimit-reset-tokens` and the bare `x-ratelimit-reset`. */
const HEADERS = [
  /^anthropic-ratelimit-(?<name>.+)-(?<field>limit|remaining|reset)$/,
  /^x-ratelimit-(?<field>limit|remaining|reset)(-(?<name>.+))?$/,
]
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }

/** Anthropic sends a date, OpenAI a span such as `6m0s`, and others seconds or a Unix time. */
function resetTime(value: string, now: number): number {
  if (/^[\d.]+$/.test(value)) return +value > 1e12 ? +value : +value > 1e9 ? +value * 1000 : now + +value * 1000
  if (!/^([\d.]+(ms|[smhd]))+$/.test(value)) return Date.parse(value)
  return [...value.matchAll(/([\d.]+)(ms|[smhd])/g)].reduce(
    (at, [, n, unit = '']) => at + Number(n) * (UNIT_MS[unit] ?? 0),
    now,
  )
}

export function parseQuotas(headers: Record<string, string>, now = Date.now()): Quota[] {
  const quotas = new Map<string, Quota>()
  for (const [header, value] of Object.entries(headers)) {
    const groups = HEADERS.map((pattern) => pattern.exec(header)?.groups).find(Boolean)
    if (!groups) continue
    const amount = groups.field === 'reset' ? resetTime(value, now) : Number(value)
    if (!Number.isFinite(amount)) continue
    const name = groups.name?.replaceAll('-', ' ') ?? 'requests'
    quotas.set(name, {
      ...quotas.get(name),
      name,
      [groups.field === 'reset' ? 'resetsAt' : String(groups.field)]: amount,
    })
  }
  return [...quotas.values()]
}
