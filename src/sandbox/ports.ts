// Each instance has a network of its own. This makes them one, and publishes the ports of jobs on the machine's loopback.
import { oneAtATime, randomId } from '../core/async.ts'
import type { JobPort } from '../system/process.ts'
import type { Instance } from './instance.ts'
import { JOB_MARK, listeningPorts, socketMarks } from './listening.ts'
import { Relay, type Target } from './relay.ts'
import type { Supervisor } from './supervisor.ts'

interface Job {
  supervisor: Supervisor
  onPorts(ports: JobPort[]): void
}

/** An instance that has a network. */
interface Member {
  pid: number
  /** By inode, the ports that Rille opened in it: the proxy's and the forwarded ones. */
  own: Map<string, number>
}

/** What listens on one port of one instance. */
interface Service extends Target {
  instance: Instance
  inodes: string[]
  /** That of the job which it belongs to. */
  mark?: string
  /** By the other instance that each listens in. */
  mirrors: Map<Instance, Relay>
  published?: Relay
  /** Why it is not published. It is not tried again, since a port that falls free may be that of a server which restarts. */
  refusal?: string
}

const POLL_MS = 200
/** Each takes a few of Rille's file descriptors. */
const MAX_SERVICES = 64

export class Ports {
  private readonly members = new Map<Instance, Member>()
  private readonly jobs = new Map<string, Job>()
  private services: Service[] = []
  private timer?: NodeJS.Timeout

  /** Call it before anything runs in the instance. */
  async add(instance: Instance): Promise<void> {
    const pid = instance.plan.forwarded && process.platform === 'linux' ? await instance.runner.pid : undefined
    if (!pid) return
    this.members.set(instance, { pid, own: new Map(listeningPorts(pid).map(({ inode, port }) => [inode, port])) })
    void instance.runner.ended.then(() => {
      this.members.delete(instance)
      return this.update()
    })
  }

  /** Publishes a job's ports until `ended` fires. Gives the variables by which its processes are known. */
  follow(job: Job, ended: AbortSignal): NodeJS.ProcessEnv {
    const mark = randomId()
    this.jobs.set(mark, job)
    this.timer ??= setTimeout(this.poll, POLL_MS).unref()
    ended.addEventListener('abort', () => this.jobs.delete(mark))
    return { [JOB_MARK]: mark }
  }

  /** Brings the relays up to date with what listens now. */
  readonly update = oneAtATime(async (): Promise<void> => {
    // With one instance and no job there is nothing to relay, so most commands pay nothing for this.
    const now = this.jobs.size > 0 || this.members.size > 1 ? this.find() : []
    for (const { mirrors, published } of this.services.filter((service) => !now.includes(service)))
      for (const relay of [published, ...mirrors.values()]) relay?.close()
    this.services = now
    for (const service of now) await Promise.all([this.mirror(service), this.publish(service)])
    for (const [mark, { onPorts }] of this.jobs)
      onPorts(
        now
          .filter((service) => service.mark === mark)
          .map(({ port, published, refusal }) => ({ port, hosts: [...(published?.hosts ?? [])], refusal })),
      )
  })

  private readonly poll = async (): Promise<void> => {
    await this.update()
    this.timer = this.jobs.size > 0 ? setTimeout(this.poll, POLL_MS).unref() : undefined
  }

  /** Those that are as they were stay the same objects. */
  private find(): Service[] {
    const found = [...this.members].flatMap(([instance, { pid, own }]) => {
      const isMirror = (port: number, host = ''): boolean =>
        this.services.some((service) => service.port === port && service.mirrors.get(instance)?.hosts.includes(host))
      const listeners = listeningPorts(pid).filter(
        ({ inode, port, hosts }) => hosts.length > 0 && !own.has(inode) && !isMirror(port, hosts[0]),
      )
      let marks: Map<string, string> | undefined
      return [...new Set(listeners.map(({ port }) => port))].map((port): Service => {
        const sockets = listeners.filter((listener) => listener.port === port)
        const inodes = sockets.map(({ inode }) => inode).sort()
        const known = this.services.find(
          (service) => service.instance === instance && `${service.inodes}` === `${inodes}`,
        )
        if (known) return known
        marks ??= this.jobs.size > 0 ? socketMarks(pid) : undefined
        const mark = inodes.map((inode) => marks?.get(inode)).find(Boolean)
        const hosts = [...new Set(sockets.flatMap(({ hosts }) => hosts))]
        return { instance, runner: instance.runner, port, hosts, inodes, mark, mirrors: new Map() }
      })
    })
    const kept = this.services.filter((service) => found.includes(service))
    return [...new Set([...kept, ...found])].slice(0, MAX_SERVICES)
  }

  private async mirror(service: Service): Promise<void> {
    const { mirrors, port } = service
    for (const [instance, relay] of mirrors) if (!this.members.has(instance) && mirrors.delete(instance)) relay.close()
    for (const instance of this.members.keys()) {
      if (mirrors.has(instance) || this.services.some((other) => other.instance === instance && other.port === port))
        continue
      const relay = new Relay(service)
      mirrors.set(instance, relay)
      await relay.openIn(instance.runner)
    }
  }

  private async publish(service: Service): Promise<void> {
    const { port, mark = '' } = service
    const job = this.jobs.get(mark)
    const isOwn = [...this.members.values()].some(({ own }) => [...own.values()].includes(port))
    const purpose = job?.supervisor.reservationOf(port) ?? (isOwn ? "the sandbox's proxy" : undefined)
    if (purpose) service.refusal = `that port is kept for ${purpose}`
    if (job && !service.refusal && !service.published) {
      service.published = new Relay(service)
      service.refusal = await service.published.openOutside()
    }
    if (!job || service.refusal) service.published?.close()
  }
}
