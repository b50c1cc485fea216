import { asFile, isFolder } from '../../changes/checkpoints/version.ts'
import { History } from '../../changes/history.ts'
import { earliest, isUnknown, latest, type NetChanges, netChanges } from '../../changes/net-changes.ts'
import { type Move, noPlan, planMoves } from '../../changes/restore/plan.ts'
import { explain, explainUnknown, named, report, worthNaming } from '../../changes/restore/report.ts'
import { hunksOf } from '../../changes/review/patch.ts'
import { diffPairs } from '../../changes/review/since-checkpoint.ts'
import { type Stop, stopsOf } from '../../changes/timeline.ts'
import type { REWIND_PARTS } from '../../core/enums.ts'
import { UsageError } from '../../core/errors.ts'
import { ago, oneLine, plural } from '../../core/text.ts'
import type { Choice, Lines } from '../../core/types.ts'
import type { Call } from './action.ts'
import { agreedPlan, carryOut, historyOf, warnOfGit } from './restoring.ts'
import { undoOnly } from './undo.ts'

type Part = (typeof REWIND_PARTS)[number]

interface Turn {
  number: number
  text: string
  kind: Stop['kind']
  at?: string
  files: string[]
}

interface Destination {
  turn: number
  part: Part
  rest?: boolean
}

const MAX_SHOWN_FILES = 50
const MAX_SHOWN_DIFF_CHARS = 100_000

const isFileMove = ({ from, to }: Move): boolean => [from, to].some((version) => version && !isFolder(version))

const placeOf = ({ kind, turn }: Stop): string =>
  `${kind === 'end' ? 'the end of' : 'before'} "${oneLine(turn.text, 60)}"`

/** The files that a turn's tools and commands changed. */
function filesOf(history: History, { kind, entries }: Stop): string[] {
  const work = kind === 'end' ? [] : history.workOf(entries).filter((logged) => !isUnknown(logged))
  return [...netChanges(work).files].flatMap(([path, change]) =>
    asFile(earliest(change)) === asFile(latest(change)) ? [] : path,
  )
}

const turnsOf = (history: History, stops: Stop[]): Turn[] =>
  stops.map((stop, index) => {
    const { kind, turn } = stop
    return { number: index + 1, text: turn.text, kind, at: turn.at, files: filesOf(history, stop) }
  })

export async function listTurns({ agents: { main, log } }: Call): Promise<Turn[]> {
  await main.tracker.settle()
  return turnsOf(new History(log), stopsOf(log))
}

function choiceOf({ number, text, kind, at, files }: Turn, cwd: string): Choice {
  const changed = files.length > 2 ? plural(files.length, 'file') : files.map((path) => named(path, cwd)).join(', ')
  const details = kind === 'end' ? [] : [at && ago(at), changed]
  return {
    value: String(number),
    label: `${number}  ${kind === 'end' ? '↳ the end of that branch' : oneLine(text, 70)}`,
    hint: [kind !== 'turn' && 'abandoned', ...details].filter(Boolean).join(' · '),
  }
}

async function previewOf(net: NetChanges, cwd: string): Promise<Lines> {
  const { moves, obstacles, unknown } = await planMoves(net)
  const files = worthNaming(moves).map(({ path, from, to }) => {
    const [text, style] = !to
      ? ['remove     ', 'removed']
      : from
        ? ['restore    ', 'warning']
        : ['bring back ', 'added']
    return [{ text, style }, { text: named(path, cwd) }]
  })
  const effect = files.length > 0 ? 'would' : obstacles.length > 0 ? 'is held up.' : 'changes no file.'
  return [
    ...[...explain(obstacles, cwd), ...explainUnknown(unknown, cwd)].map((text) => [{ text, style: 'warning' }]),
    [{ text: `Going there ${effect}`, style: 'dim' }],
    ...files,
  ]
}

async function diffOf(moves: Move[], { options, scope }: Call): Promise<string> {
  const pairs = moves.slice(0, MAX_SHOWN_FILES).map(({ path, from, to }) => {
    const [before = null, after = null] = [from, to].map((version) => (isFolder(version) ? null : version))
    return { name: path.slice(1), before, after }
  })
  const parts = (await diffPairs(pairs, scope.signal)).map((file) => {
    const name = oneLine(named(`/${file.path}`, options.cwd), 200)
    const what = {
      added: 'bring back',
      deleted: 'remove',
      modified: 'restore',
      renamed: `rename ${named(`/${file.from}`, options.cwd)} to`,
    }
    return `@@ ${oneLine(what[file.status], 200)} ${name} @@\n${hunksOf(file).slice(0, MAX_SHOWN_DIFF_CHARS / pairs.length)}`
  })
  const rest = moves.length - pairs.length
  return [...parts, rest > 0 ? `@@ and ${plural(rest, 'more file')} @@` : ''].join('\n')
}

/** Asks what should go back, showing what that does to files. Those that the user leaves out are taken from `net`. */
async function askPart(call: Call, stop: Stop, net: NetChanges, mayUndo: boolean): Promise<Part | 'undo' | undefined> {
  const { questions, scope, options } = call
  const { moves, git, obstacles, unknown } = await planMoves(net)
  const files = moves.filter(isFileMove)
  if (moves.length + git.size + obstacles.length + unknown.length === 0) return 'chat'
  const { value } = await questions.ask(
    {
      kind: 'confirm',
      title: `Go to ${placeOf(stop)}?`,
      detail: explain(obstacles, options.cwd).join('\n') || undefined,
      diff: await diffOf(files, call),
      options: [
        { value: 'both', label: 'The conversation and the files' },
        { value: 'chat', label: 'Only the conversation' },
        { value: 'files', label: 'Only the files' },
        ...(files.length > 1 ? [{ value: 'some', label: 'Leave out some files…' }] : []),
        ...(mayUndo ? [{ value: 'undo', label: "Undo only this turn's files, and keep the later turns" }] : []),
      ],
    },
    scope.signal,
  )
  if (value !== 'some') return (value ?? undefined) as Part | 'undo' | undefined
  const choices = files.map(({ path }) => ({ value: path, label: named(path, options.cwd) }))
  const left = await questions.ask(
    { kind: 'select', title: 'Which files should stay as they are?', options: choices, multi: true },
    scope.signal,
  )
  for (const path of left.values ?? [left.value ?? '']) net.files.delete(path)
  return askPart(call, stop, net, false)
}

async function goTo(
  call: Call,
  history: History,
  stop: Stop,
  net: NetChanges,
  { turn, part, rest }: Destination,
): Promise<void> {
  const { agents, events, options } = call
  const words = part === 'both' ? `${turn}` : `${turn} ${part}`
  const plan = part === 'chat' ? noPlan() : await agreedPlan(call, net, { verb: 'rewind', words, rest })
  const [firstTry] = history.triesAt(stop)
  await carryOut(call, { by: 'rewind', of: stop.time }, plan, (restore) => [
    {
      type: 'rewind',
      head: part === 'files' ? agents.log.main.head : stop.head,
      restore: part === 'chat' ? undefined : (firstTry?.restore ?? restore),
    },
  ])
  const what = { both: 'Went', chat: 'The conversation went', files: 'The files went' }[part]
  events.notify(
    'info',
    `${report(`${what} to ${placeOf(stop)}`, plan, options.cwd, 'That changed')} /redo reverses this.`,
  )
  if (part !== 'files' && stop.kind !== 'end' && call.questions.attended)
    events.handBack([{ text: stop.turn.text, client: call.scope.command?.client }])
  if (part !== 'chat') await warnOfGit(call, plan.moves, net.stashes)
}

async function askTurn(
  { questions, options, scope }: Call,
  history: History,
  stops: Stop[],
): Promise<number | undefined> {
  if (!questions.attended) throw new UsageError('Name the turn to go back to. Nobody is there to be asked.')
  const { value } = await questions.ask(
    {
      kind: 'select',
      title: 'Go back to before which turn?',
      options: turnsOf(history, stops).map((turn) => choiceOf(turn, options.cwd)),
      initial: String(stops.filter(({ kind }) => kind === 'turn').length),
      preview: (value) => previewOf(history.net(history.since(stops[Number(value) - 1] as Stop)), options.cwd),
    },
    scope.signal,
  )
  return value === null ? undefined : Number(value)
}

export async function rewind(call: Call, { rest, ...given }: Partial<Destination>): Promise<void> {
  const history = await historyOf(call)
  const stops = stopsOf(call.agents.log)
  if (stops.length === 0) throw new UsageError('There is no turn to go back to.')
  const turn = given.turn ?? (await askTurn(call, history, stops))
  if (turn === undefined) return
  const stop = stops[turn - 1]
  if (!stop) throw new UsageError(`There is no turn ${turn}. The last is ${stops.length}.`)
  const net = history.net(history.since(stop))
  const part = given.part ?? (given.turn ? 'both' : await askPart(call, stop, net, filesOf(history, stop).length > 0))
  if (part === 'undo') await undoOnly(call, history, stop, turn, rest)
  else if (part) await goTo(call, history, stop, net, { turn, part, rest })
}
