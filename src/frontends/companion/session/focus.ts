import type { RefObject } from 'preact'
import { useEffect } from 'preact/hooks'

/** Gives the focus to a part of something that has just opened, unless the user is writing elsewhere. */
export function useFocus(within: RefObject<HTMLElement | null>, selector: string | undefined): void {
  useEffect(() => {
    const { activeElement: now } = document
    const isWriting = (now instanceof HTMLTextAreaElement || now instanceof HTMLInputElement) && now.value !== ''
    if (selector && !isWriting) within.current?.querySelector<HTMLElement>(selector)?.focus()
  }, [])
}
