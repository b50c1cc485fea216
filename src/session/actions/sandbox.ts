import { profileOf, sandboxOf } from '../../agent/calls/sandbox.ts'
import { columns } from '../../core/text.ts'
import type { Mount } from '../../sandbox/mounts.ts'
import { isInside, shortPath } from '../../system/paths.ts'
import { describePort } from '../../tools/jobs.ts'
import { sandboxProblem } from '../sandbox-check.ts'
import type { Call } from './action.ts'

/** A rule can hide thousands of files. */
const MAX_ROWS = 60

function section([title, all]: [string, string[]]): string[][] {
  const rest = all.length > MAX_ROWS ? [`and ${all.length - MAX_ROWS} more`] : []
  const rows = all.length > 0 ? [...all.slice(0, MAX_ROWS), ...rest] : ['none']
  return rows.map((row, index) => [index === 0 ? title : '', row])
}

export async function explainSandbox(call: Call): Promise<string> {
  const { agents, config, workspace, scope } = call
  const { main } = agents
  // Before the context is read, which must hold nothing that a confined job has planted.
  await main.sandbox?.inspect()
  const context = await workspace.discover(scope)
  const problem = await sandboxProblem(call)
  const { mode } = config.settings.options
  if (problem) return `The mode is ${mode}. The sandbox cannot be used: ${problem}`

  const profile = profileOf(main, config.settings, context)
  const own = sandboxOf(main, context.project)
  const { confinement, extra, forwarded = [] } = (await own.prepare(profile)).plan
  await own.ports.update()
  const short = (paths: string[]): string[] => paths.map((path) => shortPath(path)).sort()
  const mounted = (kind: Mount['kind']): string[] =>
    short(
      extra.flatMap((mount) =>
        mount.kind === kind && !(gitDir && isInside(gitDir, mount.target)) ? mount.target : [],
      ),
    )
  const gitDir = context.project.git?.commonDir ?? ''
  const replaced = new Set(extra.map(({ target }) => target))
  const isPlain = (path: string): boolean => !replaced.has(path)
  const readable = confinement.readable.filter((path) => isPlain(path) && !confinement.writable.includes(path))
  const outermost = readable.filter((path) => !readable.some((dir) => dir !== path && isInside(dir, path)))
  const hasOwnGit = extra.some(({ kind, target }) => kind === 'bind' && target === gitDir)
  const sections = {
    Writable: [...short(confinement.writable), 'a private temporary folder, and private caches'],
    Git: [hasOwnGit ? 'commits, branches and stashes are carried to your repository' : 'read-only'],
    'Read-only': short(confinement.readOnly.filter(isPlain)),
    Readable: process.platform === 'linux' ? short(outermost) : ['all that is not hidden'],
    Hidden: short(confinement.hidden),
    Copies: mounted('ro-bind').map((path) => `${path}, without credentials`),
    Private: mounted('bind'),
    Devices: mounted('dev-bind'),
    Hosts: profile.hosts,
    Forwarded: forwarded.map(({ host, port }) => `port ${port} of ${host}`),
    Published: [main, ...main.descendants].flatMap(({ jobs, name }) =>
      jobs.all.flatMap(({ id, ports }) =>
        ports.map((port) => `${name ? `${name}, ` : ''}job ${id}: ${describePort(port)}`),
      ),
    ),
  }
  const use = mode === 'sandbox' ? 'commands run in it' : `the mode is ${mode}. This is what /mode sandbox would give`
  return `The sandbox works, and ${use}.\n\n${columns(Object.entries(sections).flatMap(section))}`
}
