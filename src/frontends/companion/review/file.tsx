import { type Signal, useSignal } from '@preact/signals'
import { ChevronRight } from 'lucide-preact'
import type { ComponentChildren, JSX } from 'preact'
import { useEffect, useLayoutEffect, useMemo, useRef } from 'preact/hooks'
import { inert, plural } from '../../../core/text.ts'
import { type Comment, Comments, type Place } from '../../../view/comments.ts'
import { type DiffLine, parseHunks } from '../../../view/diff.ts'
import type { FileDiff } from '../../client/browser.ts'
import { onSubmit } from '../parts/controls.tsx'
import { Diff, DiffStats } from '../parts/diff.tsx'
import { Fold } from '../parts/fold.tsx'
import { moveBy } from '../parts/listbox.tsx'
import { TextArea } from '../parts/text-area.tsx'

interface Props {
  file: FileDiff
  comments: Signal<Comment[]>
  /** How many comments are being written. */
  writing: Signal<number>
  isOpen: boolean
  /** The session can only be watched. */
  isLocked: boolean
  onRevert(hunk?: number): void
}

/** The file, and each of its lines. */
export const placesIn = ({ path, diff }: FileDiff): Place[] =>
  [undefined, ...parseHunks(diff)].map((line) => ({ file: { name: path }, line }))

interface NoteProps extends Pick<Props, 'file' | 'comments' | 'writing'> {
  item: Place
  onDone(): void
}

/** Each key is kept as it is typed, so there is nothing to save or to lose. */
function Note({ item, file, comments, writing, onDone }: NoteProps): JSX.Element {
  const field = useRef<HTMLTextAreaElement>(null)
  const text = useSignal(new Comments(comments.peek()).on(item) ?? '')
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null
    field.current?.focus()
    return () => void (document.activeElement === document.body && opener?.focus())
  }, [])
  useLayoutEffect(() => {
    writing.value++
    return () => void writing.value--
  }, [])
  // The field grows, and the first comment brings up a bar that could cover it.
  useEffect(() => void field.current?.form?.scrollIntoView({ block: 'nearest' }), [text.value])
  const places = useMemo(() => placesIn(file), [file])
  function write(value: string): void {
    const all = new Comments(comments.value)
    text.value = value
    all.set(item, value.trim(), places)
    comments.value = all.list
  }
  return (
    <form class="comment row" onSubmit={onSubmit(onDone)}>
      <TextArea
        field={field}
        aria-label="Comment"
        placeholder="What should change?"
        value={text.value}
        onText={write}
        onEnter={onDone}
        onKey={({ key }) => key === 'Escape' && onDone()}
      />
      <button type="submit">Done</button>
    </form>
  )
}

/** Tab reaches a file's first line, and the arrow keys the rest. */
function moveThroughLines(event: KeyboardEvent): void {
  const button = event.currentTarget as HTMLElement
  const all = [...(button.closest('.diff')?.querySelectorAll<HTMLElement>('button.number') ?? [])]
  all[moveBy(event, all.indexOf(button), all.length) ?? -1]?.focus()
}

export function FileChanges({ file, comments, writing, isOpen, isLocked, onRevert }: Props): JSX.Element {
  const { path, status, diff, remarks } = file
  const editing = useSignal<string>()
  // In other changes, the same number is another line.
  const keyOf = (line?: DiffLine): string => `${file.digest} ${line?.kind} ${line?.number}`
  const edit = (line?: DiffLine): void => void (editing.value = keyOf(line))
  const isEditing = editing.value?.startsWith(file.digest)
  // Not while one is being written, whose every key would draw the whole file again.
  const written = new Comments(isEditing ? comments.peek() : comments.value)

  function commentOn(line?: DiffLine): ComponentChildren {
    const item = { file: { name: path }, line }
    if (editing.value === keyOf(line))
      return (
        <Note
          item={item}
          file={file}
          comments={comments}
          writing={writing}
          onDone={() => (editing.value = undefined)}
        />
      )
    const text = written.on(item)
    return (
      text && (
        <button type="button" class="comment said" title="Edit this comment" onClick={() => edit(line)}>
          {text}
        </button>
      )
    )
  }

  const gutter = (line: DiffLine, index: number): JSX.Element => (
    <button
      type="button"
      class="number"
      aria-label={`Comment on ${line.kind} line ${line.number}`}
      tabIndex={index === 0 ? 0 : -1}
      onClick={() => edit(line)}
      onKeyDown={moveThroughLines}
    >
      {line.number}
    </button>
  )
  const above = (hunk: number): JSX.Element => (
    <div class="between hunk spread">
      <span>Hunk {hunk + 1}</span>
      <button type="button" class="quiet" onClick={() => onRevert(hunk)}>
        Revert hunk
      </button>
    </div>
  )
  const hasHunks = /\n@@ -/.test(diff)
  const said = written.list.filter(({ item, isLost }) => item.file.name === path && !isLost).length
  const summary = (
    <>
      <ChevronRight class="chevron" />
      <b class="subject">{inert(path)}</b>
      {status !== 'modified' && <small>{status}</small>}
      {said > 0 && <small class="style-accent">{plural(said, 'comment')}</small>}
      {diff && <DiffStats text={diff} />}
    </>
  )
  return (
    <Fold class="file" summary={summary} isOpen={isOpen && status !== 'deleted'}>
      {() => (
        <>
          {remarks.length > 0 && <p class="dim">{remarks.join(' ')}</p>}
          {diff &&
            (isLocked ? (
              <Diff text={diff} path={path} />
            ) : (
              <Diff text={diff} path={path} gutter={gutter} above={hasHunks ? above : undefined} below={commentOn} />
            ))}
          {!isLocked && commentOn()}
          {!isLocked && (
            <div class="actions">
              <button type="button" class="quiet" onClick={() => edit()}>
                Comment on the file
              </button>
              <button type="button" class="quiet" onClick={() => onRevert()}>
                Revert file
              </button>
            </div>
          )}
        </>
      )}
    </Fold>
  )
}
