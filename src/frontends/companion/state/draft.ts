import { type Signal, signal } from '@preact/signals'
import { messageOf } from '../../../core/errors.ts'
import type { Image } from '../../client/browser.ts'
import { type Attachment, storeImage } from './attachments.ts'
import { problemOf } from './problems.ts'
import { kept } from './storage.ts'

interface Draft {
  text: Signal<string>
  images: Signal<Attachment[]>
  /** Set while images are on their way into it. It gives whether all of them got there. */
  attaching: Signal<Promise<boolean> | undefined>
}

const drafts = new Map<string, Draft>()

export function draftOf(id: string): Draft {
  const draft = drafts.get(id) ?? {
    text: kept(`draft.${id}`, ''),
    images: kept<Attachment[]>(`images.${id}`, []),
    attaching: signal(),
  }
  drafts.set(id, draft)
  return draft
}

/** Adds each image that can be read, in order, and names each that cannot. */
export function attach(id: string, readers: (() => Image | Promise<Image>)[]): void {
  const { images, attaching } = draftOf(id)
  const work: Promise<boolean> = Promise.resolve(attaching.value ?? true).then(async (wasWhole) => {
    const problems: string[] = []
    for (const read of readers) {
      try {
        const attachment = await storeImage(await read())
        images.value = [...images.value, attachment]
      } catch (error) {
        problems.push(messageOf(error))
      }
    }
    if (problems.length > 0) problemOf(id).value = problems.join(' ')
    if (attaching.value === work) attaching.value = undefined
    return wasWhole && problems.length === 0
  })
  attaching.value = work
}

/** Puts input that was not sent before whatever has been typed since. */
export function handBack(id: string, { text, images = [] }: { text: string; images?: Attachment[] }): void {
  const draft = draftOf(id)
  draft.text.value = [text, draft.text.value].filter(Boolean).join('\n\n')
  draft.images.value = [...images, ...draft.images.value]
}

export const NO_ANSWER = { question: '', text: '' }

/** What has been typed in answer to a question. */
export const typedAnswerOf = (id: string): Signal<typeof NO_ANSWER> => kept(`answer.${id}`, NO_ANSWER)
