// What runs code or loosens a guard waits for trust. Each entry has its own hash, so a new one does not turn off the rest.
import { readFileSync } from 'node:fs'
import { lazy } from '../core/async.ts'
import { plural } from '../core/text.ts'
import type { Answer, Question } from '../core/types.ts'
import { isSecretVariable } from '../sandbox/environment.ts'
import { importTrust } from '../store/user-data.ts'
import { checkReadable, statOf } from '../system/files.ts'
import { shortPath } from '../system/paths.ts'
import type { Entry } from './entry.ts'
import { userDir } from './places.ts'

type Ask = (question: Omit<Question, 'id'>) => Promise<Answer>

const NEVER = 'never'
const MAX_SCRIPT_BYTES = 100_000_000
const NOUNS = { hook: 'hook', server: 'MCP server', allow: 'allow rule', env: 'variable', directory: 'extra folder' }

export function needsTrust({ owner, effect }: Entry): boolean {
  if (!effect || owner === 'plugin') return false
  // It would turn off the user's own hooks, which may be guards.
  if (effect.kind === 'hooks-off') return effect.isOff && owner === 'repository'
  return effect.kind in NOUNS
}

export const scriptsIn = ({ effect }: Entry): string[] =>
  effect?.kind === 'hook' ? effect.hook.scripts : effect?.kind === 'server' ? effect.scripts : []

function contentOf(path: string): Buffer | string {
  try {
    const stats = statOf(path)
    if (stats) checkReadable(stats, MAX_SCRIPT_BYTES)
    return readFileSync(path)
  } catch (error) {
    return String(error)
  }
}

const digestOf = (data: Buffer | string): string =>
  process.getBuiltinModule('node:crypto').createHash('sha256').update(data).digest('hex')

function inFull(entry: Entry): string {
  const { effect, what, written } = entry
  if (effect?.kind === 'env')
    return `${what}=${isSecretVariable(effect.name, effect.value) ? '(hidden)' : effect.value}`
  if (effect?.kind !== 'server') return effect?.kind === 'hook' ? `${what.split(' `')[0]} ${written}` : what
  const hidden = (key: string, value: unknown): unknown =>
    typeof value === 'string' && !value.includes('${') && isSecretVariable(key.replace(/ization$/i, ''), value)
      ? '(hidden)'
      : value
  return `${what} ${JSON.stringify(effect.written, hidden)}`
}

function hashesOf(entries: Entry[]): Map<Entry, string> {
  const digests = new Map([...new Set(entries.flatMap(scriptsIn))].map((path) => [path, digestOf(contentOf(path))]))
  const hashOf = (entry: Entry): string => {
    const { path, what, written, effect } = entry
    const matcher = effect?.kind === 'hook' && effect.hook.matcher
    const name = effect && 'name' in effect && effect.name
    return digestOf(
      JSON.stringify([path, what, name, written, matcher, scriptsIn(entry).map((each) => digests.get(each))]),
    )
  }
  return new Map(entries.map((entry) => [entry, hashOf(entry)]))
}

/** The user's decisions on one reading of the files. */
export class TrustDecisions {
  /** A headless run that has been given no trust never needs them. */
  private readonly hashes: () => Map<Entry, string>
  private stored: ReturnType<typeof importTrust.read>['places'] = {}

  /** @param postponed the hashes that got "not now" in this session */
  constructor(
    entries: Entry[],
    private readonly root: string,
    private readonly postponed: Set<string>,
  ) {
    const gated = entries.filter(needsTrust)
    this.hashes = lazy(() => hashesOf(gated))
    if (gated.length > 0) this.stored = importTrust.read().places
  }

  isTrusted(entry: Entry): boolean {
    const decision = this.stored[this.placeOf(entry)]
    return Array.isArray(decision) && decision.includes(this.hashes().get(entry) ?? '')
  }

  isRefused(entry: Entry): boolean {
    return this.stored[this.placeOf(entry)] === NEVER
  }

  /**
   * Asks about the user's files, and then about the checkout's.
   * @param again about all of them, and not only what has had no answer
   */
  async offer(ask: Ask, again: boolean): Promise<void> {
    for (const place of new Set([userDir(), this.root])) {
      const all = [...this.hashes()].filter(([entry]) => this.placeOf(entry) === place)
      const fresh = all.filter(([entry]) => !this.isTrusted(entry))
      const isNew = this.stored[place] !== NEVER && fresh.some(([, hash]) => !this.postponed.has(hash))
      if (all.length === 0 || !(again || isNew)) continue
      const hasChanged = fresh.length > 0 && Array.isArray(this.stored[place])
      const shown = (hasChanged ? fresh : all).map(([entry]) => entry)
      const answer = await askAbout(shown, place, hasChanged, ask)
      const hashes = all.map(([, hash]) => hash)
      if (answer !== 'trust' && answer !== NEVER) for (const hash of hashes) this.postponed.add(hash)
      else {
        importTrust.update(({ places }) => {
          // A session in another folder of the checkout reads other files, whose trust has to outlive this answer.
          const before = places[place]
          places[place] = answer === NEVER ? NEVER : [...new Set([...(Array.isArray(before) ? before : []), ...hashes])]
          this.stored = places
        })
      }
    }
  }

  private placeOf({ owner }: Entry): string {
    return owner === 'user' ? userDir() : this.root
  }
}

async function askAbout(entries: Entry[], place: string, hasChanged: boolean, ask: Ask): Promise<string | null> {
  const counts = Object.entries({ ...NOUNS, 'hooks-off': '' }).flatMap(([kind, noun]) => {
    const { length } = entries.filter(({ effect }) => effect?.kind === kind)
    return length === 0 ? [] : kind === 'hooks-off' ? 'disableAllHooks' : plural(length, noun)
  })
  const summary = `${hasChanged ? 'New or changed since you trusted it' : 'It holds'}: ${counts.join(', ')}.`
  const detail = `${summary}\nHooks and servers are programs that run as you. Its deny and ask rules hold either way.`
  const listing = [...new Set(entries.map(({ path }) => path))].flatMap((path) => [
    shortPath(path),
    ...entries.filter((entry) => entry.path === path).map((entry) => `  ${inFull(entry)}`),
  ])
  const scripts = [...new Set(entries.flatMap(scriptsIn))].map(
    (path) => `\n${shortPath(path)}\n${contentOf(path).toString().slice(0, 20_000)}`,
  )
  const decisions = [
    { value: 'trust', label: 'Trust' },
    { value: 'later', label: 'Not now' },
    { value: NEVER, label: 'Never' },
  ]
  const question = {
    kind: 'confirm',
    deliberate: true,
    title: `Use Claude Code's setup in ${shortPath(place)}?`,
  } as const
  const { value } = await ask({ ...question, detail, options: [{ value: 'view', label: 'View it' }, ...decisions] })
  if (value !== 'view') return value
  return (await ask({ ...question, detail: [...listing, ...scripts].join('\n'), options: decisions, initial: 'later' }))
    .value
}
