// What a Lua tool says that it touches, before it runs or in mid-run, goes to the policy as effects.

import { abortable } from '../../core/async.ts'
import { oneLine } from '../../core/text.ts'
import type { ToolOutput } from '../../core/types.ts'
import type { Effects } from '../../policy/effects.ts'
import { hostName } from '../../policy/hosts.ts'
import type { Touches } from '../../settings/settings.ts'
import { isProxied } from '../../system/http.ts'
import { resolvePath } from '../../system/paths.ts'
import type { RunningCall, Turn } from '../turn.ts'
import { authorize, type Request } from './approval.ts'
import { trackChanges } from './tracking.ts'

/** One spelling for each host, whatever its case, its final dot or the way its number is written. */
function parseHost(text: string): { host: string; port: number } {
  const address = text.includes('://') ? text : `http://${text}`
  const url = URL.canParse(address) ? new URL(address) : undefined
  // A star would make the rule that a lasting yes adds into a pattern.
  if (!url || !/^([\w.-]+|\[[\da-f:]+\])$/.test(url.hostname)) throw new Error(`"${oneLine(text, 80)}" names no host.`)
  return { host: url.hostname.toLowerCase().replace(/\.+$/, ''), port: Number(url.port || 80) }
}

function nameOf(text: string): string {
  const { host, port } = parseHost(text)
  return hostName(host, port)
}

const unlessEmpty = (items: string[] = []): string[] | undefined => (items.length > 0 ? items : undefined)

export function effectsOf({ read, write, hosts }: Touches, cwd: string): Effects {
  const paths = (given?: string[]): string[] | undefined => unlessEmpty(given)?.map((path) => resolvePath(cwd, path))
  return { reads: paths(read), writes: paths(write), hosts: unlessEmpty(hosts)?.map(nameOf), undeclared: 'configured' }
}

/** The leave that a call has been given so far, so that one yes is not asked for twice. */
export class Leave implements RunningCall {
  private readonly given = new Set<string>()
  private readonly recorders: (() => Promise<void>)[] = []
  /** Absent once the call has given its output. */
  private additions?: Pick<ToolOutput, 'text' | 'diff'>[] = []
  private hasEnded = false

  /** @param call as it was admitted */
  constructor(
    private readonly turn: Turn,
    private readonly call: Request,
  ) {
    this.note(call.effects)
  }

  async authorize(touches: Touches, signal: AbortSignal): Promise<void> {
    const { reads, writes, hosts } = effectsOf(touches, this.turn.agent.cwd)
    const fresh = (kind: string, all?: string[]): string[] | undefined =>
      unlessEmpty(all?.filter((each) => !this.given.has(`${kind} ${each}`)))
    const effects = { reads: fresh('reads', reads), writes: fresh('writes', writes), hosts: fresh('hosts', hosts) }
    if (!(effects.reads ?? effects.writes ?? effects.hosts)) return
    const request = await this.judge(effects, signal)
    if (effects.writes) this.recorders.push(await trackChanges(this.turn, request, () => signal.throwIfAborted()))
    this.note(effects)
  }

  async admitUrl(url: string, signal: AbortSignal): Promise<string[] | undefined> {
    // Before the look-up, since a name can itself carry a secret out.
    await this.authorize({ hosts: [url] }, signal)
    const { host, port } = parseHost(url)
    const { isPrivate } = await import('../../policy/addresses.ts')
    const { lookup } = process.getBuiltinModule('node:dns').promises
    const found = await abortable(lookup(host.replace(/^\[|\]$/g, ''), { all: true }), signal).catch((error) =>
      // Behind a proxy, this machine may know no outside name.
      isProxied(url) && !signal.aborted ? undefined : Promise.reject(error),
    )
    const addresses = found?.toSorted((a, b) => a.family - b.family).map(({ address }) => address)
    const hidden = isPrivate(host) ? undefined : addresses?.find(isPrivate)
    if (!hidden) return addresses
    const privateAddress = hostName(hidden.includes(':') ? `[${hidden}]` : hidden, port)
    if (!this.given.has(`hosts ${privateAddress}`)) await this.judge({ hosts: [nameOf(url)], privateAddress }, signal)
    this.note({ hosts: [privateAddress] })
    return [hidden]
  }

  addToResult(text: string, diff?: string): boolean {
    return this.additions?.push({ text, diff }) !== undefined
  }

  withAdditions(output: ToolOutput): ToolOutput {
    const all = [output, ...(this.additions ?? [])]
    this.additions = undefined
    if (all.length === 1) return output
    const diff = all.flatMap(({ diff }) => diff || []).join('\n')
    return { ...output, text: all.map(({ text }) => text).join('\n\n'), diff: diff || undefined }
  }

  /** Notes what was written, for /undo. */
  async end(): Promise<void> {
    this.hasEnded = true
    for (const record of this.recorders.splice(0).reverse()) await record()
  }

  private async judge(effects: Effects, signal: AbortSignal): Promise<Request> {
    if (this.hasEnded) throw new Error(`The call of ${this.call.name} has ended.`)
    const { id, name, args, details } = this.call
    const request: Request = {
      id,
      name,
      args,
      details,
      readOnly: !effects.writes,
      effects: { ...effects, undeclared: 'configured' },
    }
    await authorize({ ...this.turn, signal }, request)
    return request
  }

  private note(effects: Effects): void {
    for (const kind of ['reads', 'writes', 'hosts'] as const)
      for (const each of effects[kind] ?? []) this.given.add(`${kind} ${each}`)
  }
}
