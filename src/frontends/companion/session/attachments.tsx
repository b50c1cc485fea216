import { useSignal } from '@preact/signals'
import { X } from 'lucide-preact'
import type { ComponentChildren, JSX } from 'preact'
import { useEffect } from 'preact/hooks'
import { IconButton } from '../parts/controls.tsx'
import { Spinner } from '../parts/status.tsx'
import { type Attachment, imageOf } from '../state/attachments.ts'
import { draftOf } from '../state/draft.ts'
import { sourceOf } from './images.ts'

function Thumbnail({ of, name }: { of: Attachment; name: string }): JSX.Element {
  const source = useSignal<string>()
  useEffect(() => void imageOf(of).then((image) => (source.value = image && sourceOf(image))), [of])
  return <img src={source.value} alt={name} />
}

/** The images of a session's draft. */
export function Attachments({ id }: { id: string }): ComponentChildren {
  const { images, attaching } = draftOf(id)
  return (
    (images.value.length > 0 || attaching.value) && (
      <ul class="attachments">
        {images.value.map((attachment, index) => (
          <li key={attachment}>
            <Thumbnail of={attachment} name={`Attachment ${index + 1}`} />
            <IconButton
              icon={X}
              label={`Remove attachment ${index + 1}`}
              onClick={() => (images.value = images.value.toSpliced(index, 1))}
            />
          </li>
        ))}
        {attaching.value && (
          <li class="attaching strip">
            <Spinner /> Attaching…
          </li>
        )}
      </ul>
    )
  )
}
