// The actions on what is running or waiting: sub-agents, jobs and the queue.
import { UsageError } from '../../core/errors.ts'
import { headAndTail } from '../../core/text.ts'
import * as t from '../../lua/api/types.ts'
import { eventsOf } from '../../store/replay.ts'
import { describePort, type Job } from '../../tools/jobs.ts'
import { submit } from '../input/dispatch.ts'
import { action, type Call } from './action.ts'

const subAgent = t.table('AgentInfo', {
  id: t.string,
  name: t.described(t.string, 'Its kind and its number in the session, as `explore 2`.'),
  task: t.string,
  status: t.oneOf(['running', 'done', 'failed', 'refused', 'stopped']),
  tokens: t.amount,
  error: t.optional(t.string),
})

const job = t.table('JobInfo', {
  id: t.string,
  command: t.string,
  running: t.boolean,
  tty: t.described(t.boolean, 'It has a terminal.'),
  state: t.described(t.string, 'In words, with the ports that it listens on.'),
})

const waiting = t.table('QueueItem', {
  turn: t.described(t.string, 'The id that its turn will have.'),
  text: t.string,
  state: t.described(
    t.oneOf(['queued', 'steering', 'held']),
    '`steering` joins the running turn, and `held` waits for `send_queue`.',
  ),
})

const screen = t.table('JobScreen', {
  lines: t.list(t.list(t.table('ScreenSpan', { text: t.string, style: t.optional(t.string) }))),
  cursor: t.table('ScreenCursor', { row: t.described(t.integer(0), 'From 0, as `column` is.'), column: t.integer(0) }),
  columns: t.integer(1),
  rows: t.integer(1),
  running: t.boolean,
  hidden_input: t.described(t.boolean, 'The program reads a line without echoing it, as for a password.'),
})

/** What the `tool_result` handlers made of each job's latest screen, so that polling does not run them again. */
const reviewedScreens = new WeakMap<Job, { text: string; reviewed: string }>()

async function reviewed(call: Call, { command }: Job, text: string): Promise<string> {
  if (!text || !call.config.settings.hooks.has('tool_result', 'bash')) return text
  const { asBashOutput } = await import('../../agent/calls/result-handlers.ts')
  return asBashOutput(await call.agents.beginTurn(call.scope), command, text)
}

function jobOf({ agents }: Call, id: string): Job {
  const found = agents.main.jobs.all.find((job) => job.id === id)
  if (!found) throw new UsageError(`There is no job ${id}.`)
  return found
}

export const WORK = {
  list_agents: action({
    doc: 'The sub-agents that have run in this conversation.',
    params: {},
    returns: t.list(subAgent),
    async run({ agents }) {
      const { EMPTY_VIEW, replay } = await import('../../view/view.ts')
      return replay(EMPTY_VIEW, eventsOf(agents.log))
        .items.filter((item) => item.kind === 'agent')
        .map(({ agentId: id, name, task, status, tokens, error }) => ({ id, name, task, status, tokens, error }))
    },
  }),
  stop_agent: action({
    doc: 'Stops one sub-agent, and leaves the others running. Returns false if it is not at work.',
    params: { id: t.text },
    returns: t.boolean,
    run({ agents }, { id }) {
      const agent = agents.main.descendants.find((each) => each.id === id)
      agent?.stop(new Error('The user stopped this sub-agent before it had finished.'))
      return agent !== undefined
    },
  }),
  list_jobs: action({
    doc: "The main agent's background jobs, oldest first.",
    params: {},
    returns: t.list(job),
    run: ({ agents }) =>
      agents.main.jobs.all.map(({ id, command, isRunning: running, state, ports, terminal }) => ({
        ...{ id, command, running, tty: terminal !== undefined },
        state: [state, ...ports.map(describePort)].join('; '),
      })),
  }),
  read_job: action({
    doc: "A job's output so far, as the `tool_result` handlers leave it.",
    params: { id: t.text, max_chars: t.optional(t.integer(1), 'Leave out the middle of a longer one.') },
    returns: t.string,
    async run(call, { id, max_chars = Number.POSITIVE_INFINITY }) {
      const job = jobOf(call, id)
      return headAndTail(await reviewed(call, job, job.output), max_chars)
    },
  }),
  get_job_screen: action({
    doc: "What a job's terminal shows now. It is plain text where a `tool_result` handler changes it.",
    params: { id: t.text },
    returns: screen,
    async run(call, { id }) {
      const job = jobOf(call, id)
      const { text, lines, cursor, columns, rows, isHidden } = (job.terminal ?? job.openTerminal()).frame
      const known = reviewedScreens.get(job)
      const shown = known?.text === text ? known.reviewed : await reviewed(call, job, text)
      reviewedScreens.set(job, { text, reviewed: shown })
      return {
        lines: shown === text ? lines : shown.split('\n').map((text) => [{ text }]),
        ...{ cursor, columns, rows, running: job.isRunning, hidden_input: isHidden && job.isRunning },
      }
    },
  }),
  write_job: action({
    doc: "Sends the user's keys to a job's terminal. No rule applies, so tools and a turn's handlers may not call it.",
    params: { id: t.text, input: t.described(t.string, 'As a terminal sends them, with a carriage return for Enter.') },
    run(call, { id, input }) {
      if (call.scope.depth > 0 || 'agent' in call.scope)
        throw new UsageError("write_job is for the user's own keys. Call the job tool instead.")
      jobOf(call, id).openTerminal().typeForUser(input)
    },
  }),
  resize_job: action({
    doc: "Sets the size of a job's terminal, up to 400 columns and 200 rows.",
    params: { id: t.text, columns: t.integer(2), rows: t.integer(1) },
    run: (call, { id, columns, rows }) => jobOf(call, id).openTerminal().resize({ columns, rows }),
  }),
  background_command: action({
    doc: "Turns the main agent's running command into a job. Returns false if there is none.",
    params: {},
    returns: t.boolean,
    run({ agents }) {
      const waitedFor = [...agents.main.jobs.foreground]
      for (const moveAside of waitedFor) moveAside()
      return waitedFor.length > 0
    },
  }),
  stop_job: action({
    doc: 'Stops a job, and waits for its end.',
    params: { id: t.text },
    run: (call, { id }) => jobOf(call, id).stop(),
  }),
  list_queue: action({
    doc: 'The input that is waiting.',
    params: {},
    returns: t.list(waiting),
    run: ({ queue }) =>
      queue.backlog.all.map(({ turn, input: { text }, steer, held }) => ({
        ...{ turn, text },
        state: held ? ('held' as const) : steer ? ('steering' as const) : ('queued' as const),
      })),
  }),
  send_queue: action({
    doc: 'Lets the input run that is held.',
    params: {},
    run: ({ queue }) => queue.release(),
  }),
  drop_queue: action({
    doc: 'Removes the input that is waiting, and returns how many items that was.',
    params: {
      turn: t.optional(t.text, 'Only the item with this id.'),
      hand_back: t.optional(t.boolean, "Put its text in the caller's editor, or else in its sender's."),
    },
    returns: t.integer(0),
    run({ queue, events, scope }, { turn, hand_back }) {
      const items = queue.backlog.all.filter((item) => item.turn === (turn ?? item.turn))
      // Nobody typed what a button sent.
      const inputs = queue.drop(items).filter(({ generated, client }) => !(generated && client))
      if (hand_back)
        events.handBack(inputs.map((input) => ({ ...input, client: scope.command?.client ?? input.client })))
      return items.length
    },
  }),
  run_command: action({
    doc: 'Queues a slash command, as a key or a button does, and returns the id of its turn.',
    params: { name: t.text, text: t.optional(t.string, 'What follows its name.') },
    returns: t.string,
    run(call, { name, text = '' }) {
      if (!call.config.settings.commands.has(name)) throw new UsageError(`There is no command /${name}.`)
      return submit(call, { text: `/${name} ${text}`.trim(), client: call.scope.command?.client, generated: true }).turn
    },
  }),
}
