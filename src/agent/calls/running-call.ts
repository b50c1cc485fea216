import { abortable } from '../../core/async.ts'
import type { Effects } from '../../core/effects.ts'
import type { ToolOutput } from '../../core/types.ts'
import { hostName, hostNameOf, parseHost } from '../../policy/hosts.ts'
import { isProxied } from '../../system/http.ts'
import type { RunningCall, Turn } from '../turn.ts'
import { authorize, type ProposedCall } from './approval.ts'
import { trackChanges } from './tracking.ts'

const ACCESSES = ['reads', 'writes', 'hosts'] as const

/** It remembers what the call has been granted, so that one yes is not asked for twice. */
export class RunningToolCall implements RunningCall {
  answered?: true
  private readonly granted = new Set<string>()
  private readonly recorders: (() => Promise<void>)[] = []
  /** Absent once the call has given its output. */
  private additions?: Pick<ToolOutput, 'text' | 'diff'>[] = []
  private hasEnded = false

  constructor(
    private readonly turn: Turn,
    readonly call: ProposedCall,
  ) {
    this.note(call.effects)
  }

  async authorize(wanted: Effects, signal: AbortSignal): Promise<void> {
    const effects: Effects = {}
    for (const kind of ACCESSES) {
      const fresh = wanted[kind]?.filter((each) => !this.granted.has(`${kind} ${each}`))
      if (fresh?.length) effects[kind] = fresh
    }
    if (Object.keys(effects).length === 0) return
    const call = await this.judge(effects, signal)
    if (effects.writes) this.recorders.push(await trackChanges(this.turn, call, () => signal.throwIfAborted()))
    this.note(effects)
  }

  async authorizeUrl(url: string, signal: AbortSignal): Promise<string[] | undefined> {
    // Before the look-up, since a name can itself carry a secret out.
    await this.authorize({ hosts: [hostNameOf(url)] }, signal)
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
    if (!this.granted.has(`hosts ${privateAddress}`))
      await this.judge({ hosts: [hostNameOf(url)], privateAddress }, signal)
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

  private async judge(effects: Effects, signal: AbortSignal): Promise<ProposedCall> {
    if (this.hasEnded) throw new Error(`The call of ${this.call.name} has ended.`)
    const { id, name, args, details } = this.call
    const call: ProposedCall = {
      id,
      name,
      args,
      details,
      readOnly: !effects.writes,
      effects: { ...effects, undeclared: 'configured' },
    }
    await authorize({ ...this.turn, signal }, call)
    return call
  }

  private note(effects: Effects): void {
    for (const kind of ACCESSES) for (const each of effects[kind] ?? []) this.granted.add(`${kind} ${each}`)
  }
}
