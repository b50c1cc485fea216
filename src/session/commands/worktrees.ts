import { merge } from '../../agent/delegate/worktree/merge.ts'
import { UsageError } from '../../core/errors.ts'
import { ago, oneLine, plural } from '../../core/text.ts'
import { shortPath } from '../../system/paths.ts'
import { type Listed, listWorktrees } from '../../worktrees/leftovers.ts'
import {
  type Described,
  describe,
  listing,
  manage,
  meantBy,
  parseWords,
  STATES,
  summaryOf,
  type Verb,
} from '../../worktrees/manage.ts'
import { type NamedWorktree, namedWorktrees } from '../../worktrees/named-worktree.ts'
import { Worktree } from '../../worktrees/worktree.ts'
import type { Invocation } from '../actions/action.ts'

function show({ events, frontEnd }: Invocation, id: string, patch: Buffer): void {
  if (frontEnd.printBytes) frontEnd.printBytes(patch)
  else events.report(`Worktree ${id}`, String(patch) || 'It has no changes.')
}

async function showDiff(invocation: Invocation, worktree: Worktree): Promise<void> {
  show(invocation, worktree.id, Buffer.concat((await worktree.patches()).map(({ patch }) => patch)))
}

async function agrees({ questions, scope, text }: Invocation, title: string, detail: string): Promise<boolean> {
  if (text.split(/\s+/).includes('--yes')) return true
  const options = [
    { value: 'keep', label: 'Keep it' },
    { value: 'delete', label: 'Delete it. /undo cannot bring it back.' },
  ]
  const { value } = await questions.ask({ kind: 'confirm', title, detail, options, deliberate: true }, scope.signal)
  return value === 'delete'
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

async function clear(invocation: Invocation, worktree: Worktree): Promise<void> {
  const { events } = invocation
  const { id, path } = worktree
  if (await worktree.hasWork()) {
    const files = await worktree.patches().catch(() => [])
    const title = `Delete the worktree ${id}, with its changes to ${plural(files.length, 'file')}?`
    const detail = [shortPath(path), ...files.map((file) => `${file.status} ${file.path}`)].join('\n')
    if (!(await agrees(invocation, title, detail)))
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

const NAMED_ACTIONS: Record<Verb, { label: string }> = {
  diff: ACTIONS.diff,
  merge: { label: "Land it on the main checkout's branch" },
  update: { label: 'Bring that branch into it, as a conflict needs' },
  clear: ACTIONS.clear,
}

type Choice = { verb: string; id: string }

async function choose({ questions, scope }: Invocation, free: (Listed | Described)[]): Promise<Choice | undefined> {
  const options = free.map((each) => ({
    value: each.id,
    ...('name' in each
      ? { label: each.name, hint: summaryOf(each) }
      : {
          label: `${each.id}  ${oneLine(each.task)}`,
          hint: `${STATES[each.state]}${each.at ? ` · ${ago(each.at)}` : ''}`,
        }),
  }))
  const id = (await questions.ask({ kind: 'select', title: 'Worktrees', options }, scope.signal)).value
  const chosen = free.find((each) => each.id === id)
  if (!chosen) return undefined
  const actions = Object.entries('name' in chosen ? NAMED_ACTIONS : ACTIONS).map(([value, { label }]) => ({
    value,
    label,
  }))
  const question = {
    kind: 'confirm',
    title: `The worktree ${chosen.id}`,
    detail: shortPath(chosen.path),
    options: actions,
  } as const
  const { value } = await questions.ask(question, scope.signal)
  return value ? { verb: value, id: chosen.id } : undefined
}

async function carryOut(invocation: Invocation, named: NamedWorktree[], { verb, id }: Choice): Promise<void> {
  const { agents, events, workspace } = invocation
  const checkout = await workspace.checkout()
  const meant = meantBy(named, checkout, verb, id)
  if (meant && verb === 'clear' && meant.path === checkout.root)
    throw new UsageError(`This session works in ${id}. Close it first.`)
  if (meant)
    return manage(meant, verb as Verb, {
      session: agents.log.id,
      tell: (text) => events.notify('info', text),
      show: (patch) => show(invocation, id, patch),
      agrees: (title, detail) => agrees(invocation, title, detail),
    })
  if (verb === 'update') throw new UsageError(`${id} is a sub-agent's worktree, which has no branch to update.`)
  const worktree = new Worktree(checkout, id)
  try {
    await ACTIONS[verb as keyof typeof ACTIONS].run(invocation, worktree)
  } finally {
    worktree.release()
  }
}

export async function worktrees(invocation: Invocation): Promise<void> {
  const { config, events, text, workspace } = invocation
  const { verb, id } = parseWords(text.split(/\s+/).filter((word) => word && word !== '--yes'))
  const checkout = await workspace.checkout()
  const named = await namedWorktrees(checkout, config.trust.isTrusted)
  const meant = verb !== 'list' && meantBy(named, checkout, verb, id)
  if (meant) return carryOut(invocation, named, { verb, id: meant.name })
  const all = await listWorktrees(checkout)
  if (id && !all.some((each) => each.id === id)) throw new UsageError(`There is no worktree ${id}.`)
  const described = await Promise.all(named.map(describe))
  const free = all.filter((each) => (id ? each.id === id : each.state !== 'used'))
  if (!text && invocation.frontEnd.interactive && described.length + free.length > 0) {
    const choice = await choose(invocation, [...described, ...free])
    return choice && carryOut(invocation, named, choice)
  }
  if (verb === 'list' || all.length + named.length === 0)
    return events.report('Worktrees', listing([...described, ...all]))
  if (all.length === 0) throw new UsageError(`Name the one to ${verb}:\n${listing(described)}`)

  const changed = free.filter(({ state }) => state === 'changes')
  const chosen = verb === 'clear' || changed.length === 0 ? free : changed
  if (chosen.length === 0) throw new UsageError('Every worktree is in use by a running Rille.')
  if (verb !== 'clear' && chosen.length > 1) throw new UsageError(`Name the one to ${verb}:\n${listing(chosen)}`)
  for (const { id } of chosen) await carryOut(invocation, named, { verb, id })
}
