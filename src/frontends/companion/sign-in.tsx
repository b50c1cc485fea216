import { useSignal } from '@preact/signals'
import type { JSX } from 'preact'
import { bindTo, onSubmit, Problem } from './parts/controls.tsx'
import { signIn, signInProblem } from './state/account.ts'

export function SignIn(): JSX.Element {
  const text = useSignal('')
  return (
    <main class="sign-in">
      <form class="stack" onSubmit={onSubmit(() => signIn(text.value))}>
        <img src="icon.svg" alt="" />
        <h1>Rille</h1>
        <p class="dim">
          Scan the code or open the link that <code>rille serve</code> or <code>/companion</code> printed. Or paste it
          here.
        </p>
        <label class="field">
          Link or token
          <input type="password" autocomplete="current-password" required {...bindTo(text)} />
        </label>
        <Problem text={signInProblem.value} />
        <button type="submit" class="primary">
          Connect
        </button>
      </form>
    </main>
  )
}
