import { merge } from '../../agent/delegate/worktree/merge.ts'
import { WORKTREE_ACTIONS } from '../../core/enums.ts'
import { UsageError } from '../../core/errors.ts'
import { ago, columns, oneLine, plural } from '../../core/text.ts'
import { shortPath } from '../../system/paths.ts'
import { type Listed, listWorktrees } from '../../worktrees/leftovers.ts'
import { Worktree } from '../../worktrees/worktree.ts'
import type { Invocation } from '../actions/action.ts'

const STATES = { used: 'in use', changes: 'has changes', empty: 'no changes' }

const listing = (all: Listed[]): string =>
  all
    .map(({ id, state, at, task, path }) => {
      const row = columns([[id, STATES[state], at ? ago(at) : '', oneLine(task)]])
      return `${row}\n  ${shortPath(path)}`
    })
    .join('\n')

async function showDiff({ events, frontEnd }: Invocation, worktree: Worktree): Promise<void> {
  const patch = Buffer.concat((await worktree.patches()).map(({ patch }) => patch))
  if (frontEnd.printBytes) frontEnd.printBytes(patch)
  else events.report(`Worktree ${worktree.id}`, String(patch) || 'It has no changes.')
}

async function mergeBack({ agents, events, options, scope }: Invocation, worktree: Worktree): Promise<void> {
  const turn = await agents.beginTurn(scope)
  await turn.agent.tracker.onItsOwn(scope, `Merge the worktree ${worktree.id}`, () => merge(turn, worktree))
  worktree.remove()
  events.notify('info', `Removed the worktree ${worktree.id}, whose changes are all in the checkout.`)
  // With no message in it, this session is not the one that --continue finds.
  if (options.isForWorktrees && agents.log.isSaved)
    events.notify('info', `To take that back: rille --resume ${agents.log.id} -p /undo`)
}

async function clear({ events, questions, scope, text }: Invocation, worktree: Worktree): Promise<void> {
  const { id, path } = worktree
  if (!text.split(/\s+/).includes('--yes') && (await worktree.hasWork())) {
    const files = await worktree.patches().catch(() => [])
    const options = [
      { value: 'keep', label: 'Keep it' },
      { value: 'delete', label: 'Delete it. /undo cannot bring it back.' },
    ]
    const title = `Delete the worktree ${id}, with its changes to ${plural(files.length, 'file')}?`
    const detail = [shortPath(path), ...files.map((file) => `${file.status} ${file.path}`)].join('\n')
    const { value } = await questions.ask({ kind: 'confirm', title, detail, options, deliberate: true }, scope.signal)
    if (value !== 'delete')
      return events.notify('warning', `Kept the worktree ${id}, which has changes. Add --yes to delete them.`)
  }
  worktree.remove()
  events.notify('info', `Removed the worktree ${id}.`)
}

/** For a conflict, which takes judgement. The worktree stays until the user clears it. */
async function haveModelMerge({ queue }: Invocation, worktree: Worktree): Promise<void> {
  const patch = String(Buffer.concat((await worktree.patches()).map(({ patch }) => patch)))
  const text = `Make these changes in the checkout, and keep what it has gained since. They are from the worktree ${worktree.path}.`
  queue.add({ text, attachment: patch, literal: true, generated: true }, 'later')
}

const ACTIONS = {
  merge: { label: 'Merge it into the checkout', run: mergeBack },
  diff: { label: 'Show its changes', run: showDiff },
  model: { label: 'Have the model merge it, as a conflict needs', run: haveModelMerge },
  clear: { label: 'Delete it', run: clear },
}

type Choice = { verb: keyof typeof ACTIONS; id: string }

async function choose({ questions, scope }: Invocation, free: Listed[]): Promise<Choice | undefined> {
  const options = free.map(({ id, task, state, at }) => ({
    value: id,
    label: `${id}  ${oneLine(task)}`,
    hint: `${STATES[state]}${at ? ` · ${ago(at)}` : ''}`,
  }))
  const id = (await questions.ask({ kind: 'select', title: 'Worktrees', options }, scope.signal)).value
  const chosen = free.find((each) => each.id === id)
  if (!chosen) return undefined
  const actions = Object.entries(ACTIONS).map(([value, { label }]) => ({ value, label }))
  const question = {
    kind: 'confirm',
    title: `The worktree ${chosen.id}`,
    detail: shortPath(chosen.path),
    options: actions,
  } as const
  const { value } = await questions.ask(question, scope.signal)
  return value ? { verb: value as Choice['verb'], id: chosen.id } : undefined
}

async function carryOut(invocation: Invocation, { verb, id }: Choice): Promise<void> {
  const worktree = new Worktree(await invocation.workspace.checkout(), id)
  try {
    await ACTIONS[verb].run(invocation, worktree)
  } finally {
    worktree.release()
  }
}

export async function worktrees(invocation: Invocation): Promise<void> {
  const { events, text, workspace } = invocation
  const words = text.split(/\s+/).filter(Boolean)
  const [verb = 'list', id, extra] = words.filter((word) => word !== '--yes')
  if (!WORKTREE_ACTIONS.some((known) => known === verb) || extra || (verb === 'list' && id))
    throw new UsageError('Use list, diff [ID], merge [ID] or clear [ID] [--yes] after worktrees.')
  const checkout = await workspace.checkout()
  const all = await listWorktrees(checkout)
  if (id && !all.some((each) => each.id === id)) throw new UsageError(`There is no worktree ${id}.`)
  if (all.length === 0) return events.report('Worktrees', 'No sub-agent has a worktree in this repository.')
  const free = all.filter((each) => (id ? each.id === id : each.state !== 'used'))
  if (!text && invocation.frontEnd.interactive && free.length > 0) {
    const choice = await choose(invocation, free)
    return choice && carryOut(invocation, choice)
  }
  if (verb === 'list') return events.report('Worktrees', listing(all))

  const changed = free.filter(({ state }) => state === 'changes')
  const chosen = verb === 'clear' || changed.length === 0 ? free : changed
  if (chosen.length === 0) throw new UsageError('Every worktree is in use by a running Rille.')
  if (verb !== 'clear' && chosen.length > 1) throw new UsageError(`Name the one to ${verb}:\n${listing(chosen)}`)
  for (const { id } of chosen) await carryOut(invocation, { verb: verb as Choice['verb'], id })
}
