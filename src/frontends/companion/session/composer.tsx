import { useSignal } from '@preact/signals'
import { ArrowUp, ChevronDown, ImagePlus, Square } from 'lucide-preact'
import type { JSX } from 'preact'
import { useRef } from 'preact/hooks'
import { startSession } from '../overview/new-session.tsx'
import { IconButton, onSubmit } from '../parts/controls.tsx'
import { Listbox, moveBy } from '../parts/listbox.tsx'
import { TextArea } from '../parts/text-area.tsx'
import { go, place } from '../state/address.ts'
import { attach, draftOf } from '../state/draft.ts'
import { remember } from '../state/history.ts'
import { send } from '../state/outbox.ts'
import { problemOf } from '../state/problems.ts'
import type { OpenSession } from '../state/session.ts'
import { tabId } from '../state/tabs.ts'
import { Attachments } from './attachments.tsx'
import { useCompletion } from './completion.ts'
import { readImage } from './images.ts'
import { pressArrow, pressEscape } from './keys.ts'
import { pickMode, pickModel } from './pickers.ts'

/** A terminal moves to another session by itself. For a session of the gateway's, the page does. */
function moveOn(open: OpenSession, text: string): boolean {
  const session = open.summary.value
  const command = /^\/(new|fork|resume|quit)\s*$/i.exec(text)?.[1]?.toLowerCase()
  if (!session || !command) return false
  if (session.open_in === 'terminal' && command !== 'quit') {
    open.followsTerminal = true
    return false
  }
  if (command === 'new') void open.act(() => startSession({ cwd: session.cwd }))
  else if (command === 'fork')
    void open.act(async (s) => {
      const copy = await s.call('fork', {}, { client: tabId })
      // It may have waited for a long turn.
      if (place.value.session === open.id) go({ session: copy })
    })
  else go({})
  return true
}

/** The question of `ui.ask`, as about a plan, takes the user's own words. A message is such a reply. */
function questionRepliedTo(open: OpenSession, text: string): string | undefined {
  const [question] = open.view.value.questions
  const takesWords = question?.options?.some(({ value }) => value === 'own') && !question.agent
  return takesWords && !/^[/!]/.test(text) ? question?.id : undefined
}

export function Composer({ open }: { open: OpenSession }): JSX.Element {
  const { text, images, attaching } = draftOf(open.id)
  const session = open.summary.value
  const { model, mode } = (session?.mode ? session : open.opensWith.value) ?? {}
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

  async function submit({ steer }: { steer: boolean }): Promise<void> {
    // If an image fails, the user decides whether the message goes without it.
    while (attaching.value) if (!(await attaching.value)) return
    const message = text.value
    if (!message.trim()) return field.current?.focus()
    if (!moveOn(open, message)) {
      send(open.id, message, {
        steer,
        images: images.value,
        dismisses: steer ? questionRepliedTo(open, message) : undefined,
      })
      images.value = []
    }
    remember(message)
    write('')
  }

  function press(event: KeyboardEvent): void {
    if (!offer) {
      if (field.current && /^Arrow(Up|Down)$/.test(event.key)) pressArrow(open, event, field.current)
      return
    }
    // It only closes the suggestions.
    if (event.key === 'Escape') event.stopPropagation()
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

  function take(event: Event, files?: FileList | null): void {
    if (!files?.length) return
    event.preventDefault()
    problemOf(open.id).value = ''
    attach(
      open.id,
      [...files].map((file) => () => readImage(file)),
    )
  }

  return (
    <form
      class="composer"
      aria-label="Write"
      onSubmit={onSubmit(() => submit({ steer: true }))}
      onKeyDown={({ key, isComposing, repeat }) => key === 'Escape' && !isComposing && !repeat && pressEscape(open)}
      onDragOver={(event) => event.dataTransfer?.types.includes('Files') && event.preventDefault()}
      onDrop={(event) => take(event, event.dataTransfer?.files)}
    >
      {offer && <Listbox id="suggestions" label="Suggestions" options={offer.items} active={active} onPick={accept} />}
      <Attachments id={open.id} />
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
        onPaste={(event) => event.clipboardData?.getData('text') || take(event, event.clipboardData?.files)}
      />
      <div class="tools">
        <input
          ref={picker}
          type="file"
          accept="image/*"
          multiple
          hidden
          onChange={(event) => {
            take(event, event.currentTarget.files)
            event.currentTarget.value = ''
          }}
        />
        <IconButton icon={ImagePlus} label="Attach an image" onClick={() => picker.current?.click()} />
        <button type="button" class="quiet chip" title="Change the model" onClick={() => pickModel(open)}>
          <span class="one-line">{model?.replace(/^.*\//, '') ?? 'default model'}</span> <ChevronDown />
        </button>
        <button type="button" class={`quiet chip ${mode}`} title="Change the mode" onClick={() => pickMode(open)}>
          <span class="one-line">{mode ?? 'default mode'}</span> <ChevronDown />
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
