import { useSignal } from '@preact/signals'
import { ArrowUp, ChevronDown, ImagePlus, Square, X } from 'lucide-preact'
import type { JSX } from 'preact'
import { useRef } from 'preact/hooks'
import { startSession } from '../overview/new-session.tsx'
import { IconButton, onSubmit } from '../parts/controls.tsx'
import { Listbox, moveBy } from '../parts/listbox.tsx'
import { TextArea } from '../parts/text-area.tsx'
import { go } from '../state/address.ts'
import { draftOf } from '../state/draft.ts'
import { send } from '../state/outbox.ts'
import type { OpenSession } from '../state/session.ts'
import { useCompletion } from './completion.ts'
import { readImage, sourceOf } from './images.ts'
import { pickMode, pickModel } from './pickers.ts'

/** A terminal moves to another session by itself. For a session of the gateway's, the page does. */
function moveOn(open: OpenSession, text: string): boolean {
  const session = open.summary.value
  const command = /^\/(new|resume|quit)\s*$/i.exec(text)?.[1]?.toLowerCase()
  if (!session || !command || (session.open_in === 'terminal' && command !== 'quit')) return false
  if (command === 'new') void open.act(() => startSession({ cwd: session.cwd }))
  else go({})
  return true
}

export function Composer({ open }: { open: OpenSession }): JSX.Element {
  const { text, images } = draftOf(open.id)
  const session = open.summary.value
  const isBusy = session !== undefined && session.status !== 'idle'
  const [field, picker] = [useRef<HTMLTextAreaElement>(null), useRef<HTMLInputElement>(null)]
  /** The text before the caret, while the user is typing. */
  const typed = useSignal<string>()
  /** Absent until the user has moved through the suggestions. */
  const moved = useSignal<number>()
  const offer = useCompletion(open.id, typed.value)
  const active = moved.value ?? 0

  function write(value: string): void {
    text.value = value
    typed.value = value.slice(0, field.current?.selectionStart)
    moved.value = undefined
  }

  function accept(index: number): void {
    const item = offer?.items[index]
    if (!offer || !item || !field.current) return
    field.current.setRangeText(item.value, offer.start, typed.value?.length ?? 0, 'end')
    write(field.current.value)
  }

  function submit({ steer }: { steer: boolean }): void {
    if (!text.value.trim()) return field.current?.focus()
    if (!moveOn(open, text.value))
      send(open.id, text.value, { steer, images: images.value.length ? images.value : undefined })
    write('')
    images.value = []
  }

  function press(event: KeyboardEvent): void {
    if (!offer) return
    const word = offer.before.slice(offer.start)
    // Enter sends what is already whole, and never takes an offer that was made for other text.
    const isPartial = offer.before === typed.value && word !== '' && offer.items[active]?.value.trim() !== word
    const isTaking =
      !event.shiftKey && (event.key === 'Tab' || (event.key === 'Enter' && (isPartial || moved.value !== undefined)))
    if (isTaking) {
      event.preventDefault()
      accept(active)
    } else if (event.key === 'Escape' || /^(Arrow(Left|Right)|Home|End)$/.test(event.key)) typed.value = undefined
    else moved.value = moveBy(event, active, offer.items.length) ?? moved.value
  }

  function attach(event: Event, files?: FileList | null): void {
    if (!files?.length) return
    event.preventDefault()
    const all = [...files]
    void open.act(async () => {
      for (const file of all) {
        const image = await readImage(file)
        images.value = [...images.value, image]
      }
    })
  }

  return (
    <form
      class="composer"
      aria-label="Write"
      onSubmit={onSubmit(() => submit({ steer: true }))}
      onDragOver={(event) => event.dataTransfer?.types.includes('Files') && event.preventDefault()}
      onDrop={(event) => attach(event, event.dataTransfer?.files)}
    >
      {offer && <Listbox id="suggestions" label="Suggestions" options={offer.items} active={active} onPick={accept} />}
      {images.value.length > 0 && (
        <ul class="attachments">
          {images.value.map((image, index) => (
            <li key={index}>
              <img src={sourceOf(image)} alt={`Attachment ${index + 1}`} />
              <IconButton
                icon={X}
                label={`Remove attachment ${index + 1}`}
                onClick={() => (images.value = images.value.toSpliced(index, 1))}
              />
            </li>
          ))}
        </ul>
      )}
      <TextArea
        field={field}
        aria-label="Message"
        aria-controls={offer && 'suggestions'}
        aria-activedescendant={offer && `suggestions-${active}`}
        placeholder={images.value.length > 0 ? 'Say what to do with it' : isBusy ? 'Steer this turn' : 'Message'}
        value={text.value}
        onText={write}
        onKey={press}
        onEnter={({ altKey }) => submit({ steer: !altKey })}
        onBlur={() => (typed.value = undefined)}
        onPaste={(event) => event.clipboardData?.getData('text') || attach(event, event.clipboardData?.files)}
      />
      <div class="tools">
        <input
          ref={picker}
          type="file"
          accept="image/*"
          multiple
          hidden
          onChange={(event) => {
            attach(event, event.currentTarget.files)
            event.currentTarget.value = ''
          }}
        />
        <IconButton icon={ImagePlus} label="Attach an image" onClick={() => picker.current?.click()} />
        <button type="button" class="quiet chip" title="Change the model" onClick={() => pickModel(open)}>
          <span class="one-line">{session?.model?.replace(/^.*\//, '') ?? 'model'}</span> <ChevronDown />
        </button>
        <button
          type="button"
          class={`quiet chip ${session?.mode}`}
          title="Change the mode"
          onClick={() => pickMode(open)}
        >
          <span class="one-line">{session?.mode ?? 'mode'}</span> <ChevronDown />
        </button>
      </div>
      <div class="sending">
        {isBusy && <IconButton icon={Square} label="Stop" class="stop" onClick={() => open.act((s) => s.stop())} />}
        {/* It stays while the draft is empty, or Stop would move under the second half of a double tap. */}
        {isBusy && (
          <button
            type="button"
            class="later"
            aria-disabled={!text.value.trim()}
            title="Send once the turn has ended (Alt+Enter)"
            onClick={() => submit({ steer: false })}
          >
            Queue
          </button>
        )}
        <button type="submit" class="icon primary" aria-label="Send" aria-disabled={!text.value.trim()}>
          <ArrowUp />
        </button>
      </div>
    </form>
  )
}
