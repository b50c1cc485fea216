// Takes connections from one network to a server in an instance.
import { once } from 'node:events'
import { createServer, type Server, type Socket } from 'node:net'
import { codeOf, messageOf } from '../core/errors.ts'
import { listeningPorts } from './listening.ts'
import { join } from './proxy.ts'
import type { RunnerLink } from './runner-link.ts'

/** A port that something listens on in an instance. */
export interface Target {
  runner: RunnerLink
  port: number
  hosts: string[]
}

const IN_USE = 'another program on this machine has that port'
/** A command can stop its runner, and no other may wait for that one. */
const PATIENCE_MS = 3000

async function connectTo({ runner, port, hosts }: Target, preferred: string): Promise<Socket | undefined> {
  for (const host of hosts.toSorted((a, b) => Number(b === preferred) - Number(a === preferred))) {
    const socket = await runner.connect(host, port).catch(() => undefined)
    if (socket) return socket
  }
  return undefined
}

/** Listeners that lead to one target. A connection outlasts them, as it would outlast the server's own listener. */
export class Relay {
  /** The addresses that it listens on. */
  readonly hosts: string[] = []
  private readonly listeners: Server[] = []
  private isClosed = false

  constructor(private readonly target: Target) {}

  /** Gives the port the same addresses in another instance. One that is taken there stays that instance's own. */
  async openIn(runner: RunnerLink): Promise<void> {
    const { hosts, port } = this.target
    const opening = Promise.allSettled(hosts.map(async (host) => this.serve(await runner.listen(host, port), host)))
    await Promise.race([opening, once(AbortSignal.timeout(PATIENCE_MS), 'abort')])
  }

  /**
   * Takes the port on both of the machine's loopback addresses, so that `localhost` means one server.
   * Gives why not, if it cannot have both.
   */
  async openOutside(): Promise<string | undefined> {
    const { port } = this.target
    if (listeningPorts('self').some((listener) => listener.port === port)) return IN_USE
    for (const host of ['127.0.0.1', '::1']) {
      const listener = createServer()
      try {
        await once(listener.listen(port, host), 'listening')
        this.serve(listener, host)
      } catch (error) {
        const lacksIPv6 = host === '::1' && ['EADDRNOTAVAIL', 'EAFNOSUPPORT'].includes(String(codeOf(error)))
        if (lacksIPv6) continue
        this.close()
        return codeOf(error) === 'EADDRINUSE' ? IN_USE : messageOf(error)
      }
    }
    return undefined
  }

  close(): void {
    this.isClosed = true
    this.hosts.length = 0
    for (const listener of this.listeners.splice(0)) listener.close()
  }

  private serve(listener: Server, host: string): void {
    if (this.isClosed) return void listener.close()
    this.listeners.push(listener)
    this.hosts.push(host)
    // Failing to accept one connection, as for want of file descriptors, leaves it listening.
    listener.on('error', () => {})
    listener.on('connection', async (client) => {
      client.allowHalfOpen = true
      client.setNoDelay().on('error', () => {})
      const server = await connectTo(this.target, host)
      if (server && !client.destroyed) return join(client, server.setNoDelay())
      server?.destroy()
      client.destroy()
    })
  }
}
