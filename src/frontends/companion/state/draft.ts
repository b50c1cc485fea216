import type { Signal } from '@preact/signals'
import type { Image } from '../../client/browser.ts'
import { kept } from './storage.ts'

/** Apart, so that images too large to store do not take the text with them. */
export const draftOf = (id: string): { text: Signal<string>; images: Signal<Image[]> } => ({
  text: kept(`draft.${id}`, ''),
  images: kept<Image[]>(`images.${id}`, []),
})

/** Puts input that was not sent before whatever has been typed since. */
export function handBack(id: string, { text, images = [] }: { text: string; images?: Image[] }): void {
  const draft = draftOf(id)
  draft.text.value = [text, draft.text.value].filter(Boolean).join('\n\n')
  draft.images.value = [...images, ...draft.images.value]
}
