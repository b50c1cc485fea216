import type { JSX } from 'preact'
import { Problem, useAttempt } from '../parts/controls.tsx'
import { Sheet } from '../parts/sheet.tsx'
import { signOut } from '../state/account.ts'
import { notifying, turnOff, turnOn } from '../state/notifications.ts'

const REACH = {
  off: 'You are told when a session asks something, or its goal ends.',
  page: 'They come only while this page is open. With the page closed they need HTTPS and a push service.',
  push: 'They come even while this page is closed.',
}

export function Settings({ onClose }: { onClose(): void }): JSX.Element {
  const { attempt, problem } = useAttempt()
  const isOn = notifying.value !== 'off'
  return (
    <Sheet title="Settings" onClose={onClose}>
      <div class="setting spread">
        <div>
          <h3>Notifications are {isOn ? 'on' : 'off'}</h3>
          <p class="remark">{REACH[notifying.value]}</p>
        </div>
        <button type="button" onClick={() => attempt(isOn ? turnOff : turnOn)}>
          Turn {isOn ? 'off' : 'on'}
        </button>
      </div>
      <Problem text={problem} />
      <div class="setting spread">
        <div>
          <h3>This browser</h3>
          <p class="remark">Signing out removes the token, your drafts and your unsent comments. Sessions go on.</p>
        </div>
        <button type="button" onClick={() => turnOff().finally(signOut)}>
          Sign out
        </button>
      </div>
    </Sheet>
  )
}
