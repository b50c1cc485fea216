import { effect, useSignalEffect } from '@preact/signals'
import { type JSX, render } from 'preact'
import { useEffect } from 'preact/hooks'
import { Overview } from './overview/overview.tsx'
import { SessionPage } from './session/page.tsx'
import { SignIn } from './sign-in.tsx'
import { noteRefusal, signInByLink, token } from './state/account.ts'
import { place } from './state/address.ts'
import { sweepImages } from './state/attachments.ts'
import { renewPush } from './state/notifications.ts'
import { resumeSending } from './state/outbox.ts'
import { overviewStream, summaries, titleOf, waitingCount } from './state/overview.ts'
import './styles/index.css'

function SignedIn(): JSX.Element {
  const { session } = place.value
  useEffect(() => {
    resumeSending()
    void renewPush()
    void sweepImages()
    return overviewStream.start()
  }, [token.value])
  return (
    <div class={session ? 'app has-session' : 'app'}>
      <Overview />
      {session ? (
        <SessionPage key={session} id={session} />
      ) : (
        <main class="nothing">
          <p>Choose a session, or start a new one.</p>
        </main>
      )}
    </div>
  )
}

function App(): JSX.Element {
  useSignalEffect(() => void (overviewStream.refusal.value?.status === 401 && noteRefusal()))
  return token.value ? <SignedIn /> : <SignIn />
}

effect(() => {
  const open = token.value && summaries.value?.get(place.value.session ?? '')
  const count = token.value ? waitingCount.value : 0
  document.title = `${count > 0 ? `(${count}) ` : ''}${open ? `${titleOf(open)} · ` : ''}Rille`
})
effect(() => void navigator.setAppBadge?.(waitingCount.value).catch(() => {}))

addEventListener('hashchange', signInByLink)
await signInByLink()
render(<App />, document.body)
