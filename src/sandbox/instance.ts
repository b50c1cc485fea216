import { once } from 'node:events'
import { type AddressInfo, createServer, type Server } from 'node:net'
import { messageOf } from '../core/errors.ts'
import type { forwardedPorts } from '../policy/hosts.ts'
import { terminalFiles } from '../system/terminal-files.ts'
import { adviceFor, findConfiner } from './availability.ts'
import { bubblewrapArguments, clearWay, PROC, SEALED_ROOT } from './bubblewrap.ts'
import type { Confinement } from './confinement.ts'
import { PROXY_PORT, proxyVariables, withoutSecrets } from './environment.ts'
import type { Seed } from './home/seeding.ts'
import { planMasks } from './masks.ts'
import { checkMounts, mountPoints, mountTable } from './mount-table.ts'
import { type Mount, mountsFor } from './mounts.ts'
import type { Profile } from './profile.ts'
import { prove } from './proof.ts'
import { type AuthorizeHost, serveForward, serveProxy } from './proxy.ts'
import { RunnerLink, runnerFiles } from './runner-link.ts'
import type { Scratch } from './scratch.ts'
import { seatbeltArguments } from './seatbelt.ts'

/** All that an instance is made from. While it stays the same, commands share that instance. */
export interface Plan {
  confinement: Confinement
  /** Devices, and what stands in for the user's own files. */
  extra: Mount[]
  /** What commands get besides Rille's own variables. */
  env: NodeJS.ProcessEnv
  seeds: Seed[]
  secrets: Pick<Profile, 'env' | 'keyNames'>
  /** Absent where commands have no network. */
  forwarded?: ReturnType<typeof forwardedPorts>
}

/** A running sandbox, whose mounts cannot change. */
export interface Instance {
  plan: Plan
  runner: RunnerLink
  /** What its commands get besides the runner's own environment. */
  env: NodeJS.ProcessEnv
  /** The folders that are hidden whole, because the rules name too many files in them. */
  widened: string[]
  /** False once it has ended, or has lost a mount because a file was replaced. */
  isIntact(): boolean
  /** Those of these hidden paths that its commands can open. */
  exposes(hidden: string[]): string[]
}

/** The sandbox cannot be relied on. The message says why, and how to mend it. */
export class Unavailable extends Error {}

const isLinux = process.platform === 'linux'

/** bubblewrap's arguments for a plan, with the mounts that they make. */
export function layOut({ confinement, extra }: Plan, root: string, scratch: Scratch) {
  const masks = planMasks(confinement.hidden, [root, ...confinement.writable])
  const readable = [...confinement.readable, ...runnerFiles(), ...terminalFiles()]
  const mounts = mountsFor({ ...confinement, readable }, masks, scratch, extra)
  clearWay(mounts, scratch)
  return { args: [...bubblewrapArguments(mounts), ...PROC, ...SEALED_ROOT], mounts, widened: masks.widened }
}

/** Starts a sandbox, and proves it before anything is run in it. */
export async function startInstance(
  plan: Plan,
  root: string,
  scratch: Scratch,
  authorizeHost: AuthorizeHost,
): Promise<Instance> {
  const found = findConfiner(root)
  if ('problem' in found) throw new Unavailable(found.problem)
  const { confinement, forwarded } = plan
  const { NODE_OPTIONS, ...inherited } = withoutSecrets(plan.secrets)
  const listeners: Server[] = []
  const portOf = (server: Server): number => (server.address() as AddressInfo).port
  const closeListeners = (): void => {
    for (const listener of listeners) listener.close()
  }
  let started: RunnerLink | undefined
  try {
    const shared = isLinux || !forwarded ? undefined : createServer().listen(0, '127.0.0.1')
    if (shared) listeners.push(shared)
    if (shared) await once(shared, 'listening')
    const ports = shared ? [portOf(shared), ...(forwarded ?? []).map(({ port }) => port)] : []
    const layout = isLinux ? layOut(plan, root, scratch) : undefined
    const args = layout?.args ?? seatbeltArguments(confinement, scratch, ports)
    const runner = new RunnerLink([found.program, ...args], { ...inherited, TMPDIR: isLinux ? '/tmp' : scratch.tmp })
    started = runner
    void runner.ended.then(closeListeners)
    await prove(runner, scratch.dir)
    const pid = layout && (await runner.pid)
    const table = pid && mountTable(pid)
    if (layout) checkMounts(table || '', layout.mounts, confinement.writable)
    await runner.seed(root, plan.seeds)

    // Nothing inside may listen on a port below 1024, so such a one is reached through the proxy alone.
    for (const { host, port } of (isLinux && forwarded?.filter(({ port }) => port >= 1024)) || []) {
      const listener = await runner.listen(host === 'localhost' ? '127.0.0.1' : host, port)
      listeners.push(listener)
      serveForward(listener, host, port)
    }
    const proxy = forwarded && (shared ?? (await runner.listen('127.0.0.1', PROXY_PORT)))
    if (proxy) listeners.push(proxy)
    if (proxy) serveProxy(proxy, authorizeHost)
    return {
      plan,
      runner,
      env: { NODE_OPTIONS, ...plan.env, ...proxyVariables({ ...inherited, ...plan.env }, proxy && portOf(proxy)) },
      widened: layout?.widened ?? [],
      exposes(hidden) {
        const [now, then] = [pid ? mountPoints(mountTable(pid)) : undefined, new Set(confinement.hidden)]
        const masked = new Set(layout?.mounts.map(({ target }) => target))
        return hidden.filter((path) => now && !now.has(path) && (masked.has(path) || !then.has(path)))
      },
      isIntact: () => !runner.hasEnded && (!pid || mountTable(pid) === table),
    }
  } catch (error) {
    closeListeners()
    await started?.end('it did not start')
    const cause = messageOf(error).replace(/\.$/, '')
    throw new Unavailable(`${cause}.${adviceFor(cause)}`)
  }
}
