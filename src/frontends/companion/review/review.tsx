import { useComputed, useSignal } from '@preact/signals'
import { ChevronsDownUp, ChevronsUpDown, RefreshCw, X } from 'lucide-preact'
import type { JSX } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import { inert, plural } from '../../../core/text.ts'
import { type Comment, Comments } from '../../../view/comments.ts'
import { undoFor } from '../../../view/diff.ts'
import { hasEnded, type Item } from '../../../view/items.ts'
import type { Changes, FileDiff, Scope } from '../../client/browser.ts'
import { IconButton, ignoreNextTap, Problem, useAttempt } from '../parts/controls.tsx'
import { Diff, DiffStats } from '../parts/diff.tsx'
import { More } from '../parts/more.tsx'
import { Sheet } from '../parts/sheet.tsx'
import { sessionOf } from '../state/account.ts'
import { addressOf, go } from '../state/address.ts'
import { send } from '../state/outbox.ts'
import { problemOf, sentenceFor } from '../state/problems.ts'
import type { OpenSession } from '../state/session.ts'
import { kept } from '../state/storage.ts'
import { FileChanges, placesIn } from './file.tsx'

const SCOPES: Record<Scope, string> = { turn: 'Last turn', session: 'Session', git: 'Uncommitted' }
/** How many files are drawn at a time. More than a page of unfolded ones start as a folded list. */
const PAGE = { unfolded: 5, folded: 100 }

/** How many calls that may have changed a file have ended, in sub-agents too. */
const countWork = (items: readonly Item[]): number =>
  items.reduce((sum, item) => {
    if (item.kind === 'agent') return sum + countWork(item.transcript.items)
    return sum + Number(item.kind === 'call' && hasEnded(item) && !['read', 'search'].includes(item.details.kind))
  }, 0)

function ToRevert({ file: { path, diff }, hunk }: { file: FileDiff; hunk?: number }): JSX.Element {
  const hunks = diff.split(/(?<=\n)(?=@@ -)/)
  return (
    <>
      <p class="said">
        {inert(path)}
        {hunk === undefined ? [' ', diff && <DiffStats text={diff} />] : `, hunk ${hunk + 1} of ${hunks.length}`}
      </p>
      {hunk !== undefined && (
        <div>
          <Diff text={hunks[hunk] ?? ''} path={path} />
        </div>
      )}
    </>
  )
}

/** What `/diff` shows. Comments on it go to the model as one message. */
export function Review({ open, scope }: { open: OpenSession; scope: Scope }): JSX.Element {
  const { id } = open
  const session = open.summary.value
  const changes = useSignal<Changes & { scope: Scope }>()
  const failure = useSignal('')
  const layout = useSignal<keyof typeof PAGE>('unfolded')
  const pages = useSignal(1)
  const toRevert = useSignal<{ file: FileDiff; hunk?: number }>()
  const comments = kept<Comment[]>(`comments.${id}`, [])
  const writing = useSignal(0)
  const work = useComputed(() => countWork(open.view.value.items))
  const isLoading = useSignal(false)
  /** The state of things when the changes were last asked for. */
  const loadedAt = useRef('')
  const latest = useRef(0)
  const { attempt, problem } = useAttempt()

  function arrange(how: keyof typeof PAGE): void {
    layout.value = how
    pages.value = 1
  }

  function show(found: Changes): void {
    const moved = new Comments(comments.value)
    const commented = found.files.filter(({ path }) => comments.value.some(({ item }) => item.file.name === path))
    moved.follow(commented.flatMap(placesIn))
    comments.value = moved.list
    if (changes.value?.scope !== scope || changes.value.files.length === 0)
      arrange(found.files.length > PAGE.unfolded ? 'folded' : 'unfolded')
    changes.value = { ...found, scope }
    failure.value = ''
  }

  /** @param mayWait the user has not asked for it, so it does not move a line that is being commented on */
  async function load(mayWait = false): Promise<void> {
    const own = ++latest.current
    isLoading.value = true
    try {
      const found = await sessionOf(id).changes(scope)
      if (mayWait && writing.value > 0) loadedAt.current = ''
      else if (own === latest.current) show(found)
    } catch (error) {
      if (own === latest.current) failure.value = sentenceFor(error)
    }
    isLoading.value = false
  }
  // One request at a time, however fast the turn works.
  const now = [scope, session?.status, open.stream.link.value === 'offline', work.value].join()
  const mayLoad = session !== undefined && !isLoading.value && writing.value === 0
  useEffect(() => {
    if (!mayLoad || loadedAt.current === now) return
    loadedAt.current = now
    void load(true)
  }, [now, mayLoad])

  const revert = ({ file, hunk }: { file: FileDiff; hunk?: number }): Promise<void> =>
    attempt(async () => {
      toRevert.value = undefined
      await sessionOf(id)
        .revert(file.digest, { scope, hunk })
        .then(
          (left) => {
            latest.current++
            show(left)
          },
          (error) => {
            void load()
            throw error
          },
        )
    })

  function sendComments(): void {
    send(id, String(new Comments(comments.value)), { literal: true, steer: true })
    comments.value = []
    ignoreNextTap()
    go({ session: id })
  }

  const shown = changes.value?.scope === scope ? changes.value : undefined
  const files = shown?.files ?? []
  const count = pages.value * PAGE[layout.value]
  const isFolded = layout.value === 'folded'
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
        <IconButton icon={RefreshCw} label="Refresh" onClick={() => load()} />
        {files.length > 1 && (
          <button type="button" class="quiet" onClick={() => arrange(isFolded ? 'unfolded' : 'folded')}>
            {isFolded ? <ChevronsUpDown /> : <ChevronsDownUp />}
            {isFolded ? 'Unfold all' : 'Fold all'}
          </button>
        )}
      </div>
      <Problem text={problem || failure.value || problemOf(open.id).value} />
      <div class="scroller">
        {files.length === 0 && !failure.value && (
          <p class="nothing">{shown ? 'Nothing has changed here.' : 'Comparing…'}</p>
        )}
        {shown &&
          comments.value
            .filter(({ isLost }) => isLost)
            .map((comment) => (
              <p key={JSON.stringify(comment)} class="banner">
                <span class="said">
                  On {inert(comment.item.file.name)}
                  {comment.item.line && `:${comment.item.line.number}`}, about a change that is not shown here:{' '}
                  {comment.text}
                </span>
                <IconButton
                  icon={X}
                  label="Remove this comment"
                  onClick={() => (comments.value = comments.value.filter((each) => each !== comment))}
                />
              </p>
            ))}
        {files.slice(0, count).map((file) => (
          <FileChanges
            key={`${layout.value} ${file.path}`}
            file={file}
            comments={comments}
            writing={writing}
            isOpen={!isFolded}
            isLocked={session?.view_only === true}
            onRevert={(hunk) => (toRevert.value = { file, hunk })}
          />
        ))}
        {files.length > count && <More label="Show more files" at={count} onNear={() => pages.value++} />}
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
          <ToRevert {...asked} />
          <p class="dim">{undoFor(open.view.value.queue)} brings it back.</p>
        </Sheet>
      )}
    </div>
  )
}
