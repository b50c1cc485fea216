import { useSignal } from '@preact/signals'
import { Plus, Search, Settings2, X } from 'lucide-preact'
import type { JSX } from 'preact'
import type { Summary } from '../../client/browser.ts'
import { useAnswer } from '../parts/answer.ts'
import { bindTo, IconButton, Problem } from '../parts/controls.tsx'
import { More } from '../parts/more.tsx'
import { client, signInProblem } from '../state/account.ts'
import { place } from '../state/address.ts'
import { folderNames, isOffline, needsUser, sessions, summaries } from '../state/overview.ts'
import { sentenceFor } from '../state/problems.ts'
import { Details } from './details.tsx'
import { NewSession } from './new-session.tsx'
import { Row } from './row.tsx'
import { Settings } from './settings.tsx'

const PAGE = 60
const TYPING_MS = 250
const GROUPS = ['Needs you', 'Working', 'Recent'] as const

const groupOf = (session: Summary): (typeof GROUPS)[number] =>
  isOffline.value ? 'Recent' : needsUser(session) ? 'Needs you' : session.status === 'running' ? 'Working' : 'Recent'

interface Results {
  found: Summary[]
  excerpts: ReadonlyMap<string, string>
  isPending: boolean
  problem: string
}

/** The sessions that match by their own facts or by what was said in them, with an excerpt of the latter. */
function useSearch(query: string): Results {
  const isAsked = query.length >= 2
  const answer = useAnswer(isAsked ? query : undefined, TYPING_MS, () =>
    client.value.searchSessions(query.slice(0, 200)).then(
      (matches) => ({ query, matches, problem: '' }),
      (error) => ({ query, matches: [], problem: `What was said could not be searched. ${sentenceFor(error)}` }),
    ),
  )
  const said = answer?.query === query ? answer : undefined
  const excerpts = new Map(said?.matches.map(({ id, excerpt }) => [id, excerpt]))
  const words = query.toLowerCase().split(/\s+/)
  const isFound = ({ id, title, project, cwd, branch = '' }: Summary): boolean => {
    const facts = `${title} ${project} ${cwd} ${branch} ${id}`.toLowerCase()
    return excerpts.has(id) || words.every((word) => facts.includes(word))
  }
  const found = query ? sessions.value.filter(isFound) : sessions.value
  return { found, excerpts, isPending: isAsked && !said, problem: said?.problem ?? '' }
}

function List({ query, onDetails }: { query: string; onDetails(id: string): void }): JSX.Element {
  const { found, excerpts, isPending, problem } = useSearch(query)
  const count = useSignal(PAGE)
  // Sessions at work would change places with each step, under the user's finger.
  const byAge = (a: Summary, b: Summary): number => (a.created_at < b.created_at ? 1 : -1)
  let room = count.value
  return (
    <div class="scroller">
      <Problem text={problem} />
      {summaries.value && found.length === 0 && !problem && (
        <p class="nothing">{isPending ? 'Searching…' : query ? 'No session matches.' : 'No sessions yet.'}</p>
      )}
      {GROUPS.map((name) => {
        const all = found.filter((session) => groupOf(session) === name)
        const shown = (name === 'Recent' ? all : all.sort(byAge)).slice(0, room)
        room -= shown.length
        return (
          shown.length > 0 && (
            <section key={name} aria-label={name}>
              <h2 class="strip">
                {name} {name !== 'Recent' && <span class="count">{all.length}</span>}
              </h2>
              <ul>
                {shown.map((session) => (
                  <Row
                    key={session.id}
                    session={session}
                    folder={folderNames.value.get(session.cwd)}
                    excerpt={excerpts.get(session.id)}
                    isCurrent={session.id === place.value.session}
                    isLive={!isOffline.value}
                    onDetails={onDetails}
                  />
                ))}
              </ul>
            </section>
          )
        )
      })}
      {found.length > count.value && (
        <More label="Show more sessions" at={count.value} onNear={() => (count.value += PAGE)} />
      )}
    </div>
  )
}

export function Overview(): JSX.Element {
  const query = useSignal('')
  const sheet = useSignal<'new' | 'settings' | { id: string }>()
  const show = (which?: typeof sheet.value): void => void (sheet.value = which)
  const detailed = typeof sheet.value === 'object' ? summaries.value?.get(sheet.value.id) : undefined
  return (
    <nav class="overview column" aria-label="Sessions">
      <header class="strip">
        <img src="icon.svg" alt="" />
        <h1>Rille</h1>
        <IconButton icon={Settings2} label="Settings" onClick={() => show('settings')} />
        <button type="button" class="primary" onClick={() => show('new')}>
          <Plus /> New session
        </button>
      </header>
      <label class="search">
        <Search />
        <input type="search" aria-label="Search sessions" placeholder="Search" {...bindTo(query)} />
      </label>
      {isOffline.value && (
        <p class="banner warning" role="alert">
          Offline. The gateway cannot be reached, so this list may be out of date.
        </p>
      )}
      {signInProblem.value && (
        <p class="banner" role="alert">
          {signInProblem.value}
          <IconButton icon={X} label="Dismiss" onClick={() => (signInProblem.value = '')} />
        </p>
      )}
      <List query={query.value.trim()} onDetails={(id) => show({ id })} />
      {sheet.value === 'new' && <NewSession onClose={() => show()} />}
      {sheet.value === 'settings' && <Settings onClose={() => show()} />}
      {detailed && <Details session={detailed} onClose={() => show()} />}
    </nav>
  )
}
