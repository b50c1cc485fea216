import { type Signal, useSignal } from '@preact/signals'
import type { LucideIcon } from 'lucide-preact'
import type { InputHTMLAttributes, JSX, RenderableProps } from 'preact'
import { sentenceFor } from '../state/problems.ts'

interface IconButtonProps {
  icon: LucideIcon
  label: string
  class?: string
  onClick(): void
}

export const IconButton = ({ icon: Icon, label, onClick, class: more = '' }: IconButtonProps): JSX.Element => (
  <button type="button" class={`icon ${more}`} aria-label={label} title={label} onClick={onClick}>
    <Icon />
  </button>
)

/** A box that scrolls. It takes the focus, so that a keyboard can scroll it too. */
export const Scroller = ({ class: more = '', children }: RenderableProps<{ class?: string }>): JSX.Element => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: see above
  <div class={`scroller ${more}`} tabIndex={0}>
    {children}
  </div>
)

export const Problem = ({ text }: { text: string }): JSX.Element | null =>
  text ? (
    <p class="problem" role="alert">
      {text}
    </p>
  ) : null

/** For a form's request: one at a time, with the reason if it fails. */
export function useAttempt(): {
  attempt(work: () => Promise<unknown>): Promise<void>
  isBusy: boolean
  problem: string
} {
  const [isBusy, problem] = [useSignal(false), useSignal('')]
  async function attempt(work: () => Promise<unknown>): Promise<void> {
    if (isBusy.value) return
    isBusy.value = true
    problem.value = await work().then(() => '', sentenceFor)
    isBusy.value = false
  }
  return { attempt, isBusy: isBusy.value, problem: problem.value }
}

/** The attributes of a field that shows the signal's text, and writes to it. */
export const bindTo = (text: Signal<string | undefined>): Pick<InputHTMLAttributes, 'value' | 'onInput'> => ({
  value: text.value,
  onInput: (event) => (text.value = event.currentTarget.value),
})

export const onSubmit =
  (submit: () => unknown) =>
  (event: Event): void => {
    event.preventDefault()
    submit()
  }

/** A phone's keyboard has no Shift+Enter, and covers half of the screen when a field takes the focus. */
export const isTouchOnly = (): boolean => matchMedia('(pointer: coarse)').matches

const DOUBLE_TAP_MS = 400

/** For when a tap takes away what it pressed. The second half of a double tap must not reach what lay beneath. */
export const ignoreNextTap = (): void => void document.body.animate({ pointerEvents: ['none', 'none'] }, DOUBLE_TAP_MS)
