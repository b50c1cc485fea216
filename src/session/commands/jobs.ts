import { asBashOutput } from '../../agent/calls/result-handlers.ts'
import { UsageError } from '../../core/errors.ts'
import { headAndTail, oneLine } from '../../core/text.ts'
import { describePort, type Job } from '../../tools/jobs.ts'
import type { Invocation } from './command.ts'

const stateOf = ({ state, ports }: Job): string => [state, ...ports.map(describePort)].join('; ')

export async function jobs({ agents, config, events, questions, text, scope }: Invocation): Promise<void> {
  const { all } = agents.main.jobs
  const [matched, verb, named] = /^(?:(stop|read)\s+)?(\d*)$/.exec(text) ?? []
  if (matched === undefined) throw new UsageError('Usage: /jobs, /jobs ID or /jobs stop ID')
  if (all.length === 0) return events.notify('info', 'There are no jobs. Start one with !&COMMAND.')

  const options = all
    .map((job) => ({ value: job.id, label: `${job.id}  ${oneLine(job.command)}`, hint: stateOf(job) }))
    .reverse()
  if (!named && !questions.attended)
    return events.report('Jobs', options.map(({ label, hint }) => `${label}  (${hint})`).join('\n'))
  const id = named || (await questions.ask({ kind: 'select', title: 'Jobs', options }, scope.signal)).value
  const job = all.find((candidate) => candidate.id === id)
  if (named && !job) throw new UsageError(`There is no job ${named}.`)
  if (!job) return
  if (verb === 'stop') return job.stop()

  const title = `Job ${job.id}: ${oneLine(job.command)} (${stateOf(job)})`
  const printed = String(job.output) || '(no output yet)'
  const output = config.settings.hooks.has('tool_result', 'bash')
    ? await asBashOutput(await agents.beginTurn(scope), job.command, printed)
    : printed
  if (named || !job.isRunning) return events.report(title, output)
  const choices = [
    { value: 'leave', label: 'Leave it running' },
    { value: 'stop', label: 'Stop it' },
  ]
  const { value } = await questions.ask(
    { kind: 'confirm', title, detail: headAndTail(output, 4000), options: choices },
    scope.signal,
  )
  if (value === 'stop') await job.stop()
}
