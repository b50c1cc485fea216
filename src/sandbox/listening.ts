// Who listens on which TCP port, as /proc tells it.

import { readdirSync, readlinkSync } from 'node:fs'
import { endianness } from 'node:os'
import { attempt } from '../system/attempt.ts'
import { textOf } from '../system/files.ts'

export interface Listener {
  port: number
  /** The loopback addresses at which it may answer. */
  hosts: string[]
  /** Its socket's, which tells it from a later listener on the same port. */
  inode: string
}

/** A variable that all of a job's processes inherit. */
export const JOB_MARK = 'RILLE_JOB_MARK'

const LISTENING = /^ *\d+: ([\dA-F]+):([\dA-F]{4}) \S+ 0A (?: *\S+){5} +(\d+) /gm

/** A process may end at any moment. */
const numbersIn = (dir: string): string[] => attempt(() => readdirSync(dir))?.filter((name) => /^\d+$/.test(name)) ?? []

const readProc = (path: string): string => textOf(path, 'latin1') ?? ''

function loopbackHosts(hex: string): string[] {
  const bytes = Buffer.from(hex, 'hex')
  if (endianness() === 'LE') bytes.swap32()
  const address = bytes.toString('hex')
  if (/^0{32}$/.test(address)) return ['::1', '127.0.0.1']
  if (/^0{31}1$/.test(address)) return ['::1']
  // Java listens for IPv4 on an IPv6 socket.
  const ipv4 = address.replace(/^0{20}ffff/, '')
  if (ipv4 === '00000000') return ['127.0.0.1']
  return /^7f.{6}$/.test(ipv4) ? [bytes.subarray(-4).join('.')] : []
}

/** The TCP ports that are listened on in a process's network. Empty where there is no /proc. */
export const listeningPorts = (pid: number | 'self'): Listener[] =>
  ['tcp', 'tcp6'].flatMap((table) =>
    [...readProc(`/proc/${pid}/net/${table}`).matchAll(LISTENING)].map(([, address = '', port = '', inode = '']) => ({
      port: Number.parseInt(port, 16),
      hosts: loopbackHosts(address),
      inode,
    })),
  )

/** By inode, the mark of the job that has each socket open, in the sandbox that this process is the first of. */
export function socketMarks(pid: number): Map<string, string> {
  const proc = `/proc/${pid}/root/proc`
  const processes = numbersIn(proc).map((name) => ({
    dir: `${proc}/${name}`,
    session: /.*\) \S \d+ \d+ (\d+)/s.exec(readProc(`${proc}/${name}/stat`))?.[1],
    mark: new RegExp(`(?:^|\0)${JOB_MARK}=(\\w+)`).exec(readProc(`${proc}/${name}/environ`))?.[1],
  }))
  const marks = new Map<string, string>()
  for (const { dir, session, mark: own } of processes) {
    // A server may clear its environment, or write its title over it.
    const mark = own ?? processes.find((other) => other.mark && other.session === session)?.mark
    if (!mark) continue
    for (const fd of numbersIn(`${dir}/fd`)) {
      const inode = /^socket:\[(\d+)\]$/.exec(attempt(() => readlinkSync(`${dir}/fd/${fd}`)) ?? '')?.[1]
      if (inode) marks.set(inode, mark)
    }
  }
  return marks
}
