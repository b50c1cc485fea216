import { useSignal } from '@preact/signals'
import { RefreshCw, X } from 'lucide-preact'
import type { JSX } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import { inert, plural } from '../../../core/text.ts'
import { type Comment, Comments } from '../../../view/comments.ts'
import { parseHunks, undoFor } from '../../../view/diff.ts'
import type { Changes, FileDiff, Scope } from '../../client/browser.ts'
import { IconButton, Problem, useAttempt } from '../parts/controls.tsx'
import { DiffStats } from '../parts/diff.tsx'
import { More } from '../parts/more.tsx'
import { Sheet } from '../parts/sheet.tsx'
import { sessionOf } from '../state/account.ts'
import { addressOf, go } from '../state/address.ts'
import { send } from '../state/outbox.ts'
import { problemOf, sentenceFor } from '../state/problems.ts'
import type { OpenSession } from '../state/session.ts'
import { kept } from '../state/storage.ts'
import { FileChanges } from './file.tsx'

const SCOPES: Record<Scope, string> = { turn: 'Last turn', session: 'Session', git: 'Uncommitted' }
const PAGE = 5

/** What `/diff` shows. Comments on it go to the model as one message. */
export function Review({ open, scope }: { open: OpenSession; scope: Scope }): JSX.Element {
  const { id } = open
  const session = open.summary.value
  const changes = useSignal<Changes & { scope: Scope }>()
  const failure = useSignal('')
  const count = useSignal(PAGE)
  const toRevert = useSignal<{ file: FileDiff; hunk?: number }>()
  const comments = kept<Comment[]>(`comments.${id}`, [])
  const unplaced = useSignal<Comment[]>([])
  const latest = useRef(0)
  const { attempt, problem } = useAttempt()

  function show(found: Changes): void {
    const moved = new Comments(comments.value)
    const commented = found.files.filter(({ path }) => comments.value.some(({ item }) => item.file.name === path))
    const lines = commented.flatMap(({ path, diff }) =>
      parseHunks(diff).map((line) => ({ file: { name: path }, line })),
    )
    moved.follow(lines)
    comments.value = moved.list
    const places = new Comments(
      [...commented.map(({ path }) => ({ file: { name: path } })), ...lines].map((item) => ({ item, text: 'shown' })),
    )
    unplaced.value = moved.list.filter(({ item }) => !places.on(item))
    changes.value = { ...found, scope }
    failure.value = ''
  }

  function remove({ item }: Comment): void {
    comments.value = comments.value.filter((each) => each.item !== item)
    unplaced.value = unplaced.value.filter((each) => each.item !== item)
  }

  function load(): void {
    const own = ++latest.current
    sessionOf(id)
      .changes(scope)
      .then(
        (found) => own === latest.current && show(found),
        (error) => own === latest.current && (failure.value = sentenceFor(error)),
      )
  }
  useEffect(() => void (session && load()), [scope, session?.status, open.stream.link.value === 'offline'])

  const revert = ({ file, hunk }: { file: FileDiff; hunk?: number }): Promise<void> =>
    attempt(async () => {
      toRevert.value = undefined
      await sessionOf(id)
        .revert(file.digest, { scope, hunk })
        .then(show, (error) => {
          load()
          throw error
        })
    })

  function sendComments(): void {
    send(id, String(new Comments(comments.value)), { literal: true, steer: true })
    comments.value = []
    go({ session: id })
  }

  const shown = changes.value?.scope === scope ? changes.value : undefined
  const files = shown?.files ?? []
  const asked = toRevert.value
  return (
    <div class="review column">
      <div class="bar strip">
        <nav class="tabs" aria-label="Scope">
          {Object.entries(SCOPES).map(([name, label]) => (
            <a
              key={name}
              href={addressOf({ session: id, changes: name as Scope })}
              aria-current={name === scope ? 'page' : undefined}
            >
              {label}
            </a>
          ))}
        </nav>
        {files.length > 0 && (
          <small>
            {plural(files.length, 'file')} <DiffStats text={files.map(({ diff }) => diff).join('\n')} />
          </small>
        )}
        <IconButton icon={RefreshCw} label="Refresh" onClick={load} />
      </div>
      <Problem text={problem || failure.value || problemOf(open.id).value} />
      <div class="scroller">
        {files.length === 0 && !failure.value && (
          <p class="nothing">{shown ? 'Nothing has changed here.' : 'Comparing…'}</p>
        )}
        {shown &&
          unplaced.value.map((comment) => (
            <p key={JSON.stringify(comment)} class="banner">
              <span class="said">
                On {comment.item.file.name}, about a change that is not shown here: {comment.text}
              </span>
              <IconButton icon={X} label="Remove this comment" onClick={() => remove(comment)} />
            </p>
          ))}
        {files.slice(0, count.value).map((file) => (
          <FileChanges
            key={file.path}
            file={file}
            comments={comments}
            isLocked={session?.view_only === true}
            onRevert={(hunk) => (toRevert.value = { file, hunk })}
          />
        ))}
        {files.length > count.value && (
          <More label="Show more files" at={count.value} onNear={() => (count.value += PAGE)} />
        )}
        {Boolean(shown?.ignored) && (
          <p class="dim">Left out: {plural(shown?.ignored ?? 0, 'file')} that git ignores.</p>
        )}
      </div>
      {comments.value.length > 0 && !session?.view_only && (
        <footer class="actions">
          <button type="button" class="primary" onClick={sendComments}>
            Send {plural(comments.value.length, 'comment')}
          </button>
        </footer>
      )}
      {asked && (
        <Sheet
          title={asked.hunk === undefined ? 'Revert this file?' : 'Revert this hunk?'}
          onClose={() => (toRevert.value = undefined)}
          actions={
            <button type="button" class="danger" onClick={() => revert(asked)}>
              Revert
            </button>
          }
        >
          <p class="said">{inert(asked.file.path)}</p>
          <p class="dim">{undoFor(open.view.value.queue)} brings it back.</p>
        </Sheet>
      )}
    </div>
  )
}
