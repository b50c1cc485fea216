// Finds the processes that a program started and that have left its process group, as `timeout` and `setsid` do.

import { readdirSync } from 'node:fs'
import { textOf } from './files.ts'

/** A program that leads a session of its own, and the variable that is in the environment of all that it starts. */
interface Family {
  leader: number
  mark: string
}

interface Row {
  pid: number
  parent: number
  group: number
  session?: number
  environment: string
}

/** Empty if it has ended, or is another user's. */
const readProc = (pid: string, file: string): string => textOf(`/proc/${pid}/${file}`, 'latin1') ?? ''

const fromProc = (): Row[] =>
  readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => {
      const stat = readProc(pid, 'stat')
      const [, parent = 0, group = 0, session] = stat
        .slice(stat.lastIndexOf(')') + 2)
        .split(' ', 4)
        .map(Number)
      return { pid: Number(pid), parent, group, session, environment: readProc(pid, 'environ') }
    })

const fromPs = (): Row[] =>
  process
    .getBuiltinModule('node:child_process')
    .execFileSync('/bin/ps', ['axeww', '-o', 'pid=,ppid=,pgid=,command='], { encoding: 'latin1', maxBuffer: 64e6 })
    .split('\n')
    .flatMap((line) => {
      const [pid, parent = 0, group = 0] = line.trim().split(/ +/, 3).map(Number)
      return pid ? { pid, parent, group, environment: line } : []
    })

let nextTable: Promise<Row[]> | undefined

/** Read once for all who ask at the same moment, as when every job is stopped. */
function processTable(): Promise<Row[]> {
  nextTable ??= new Promise(setImmediate)
    .then(() => {
      nextTable = undefined
      return process.platform === 'linux' ? fromProc() : fromPs()
    })
    // The group itself can still be ended.
    .catch(() => [])
  return nextTable
}

/** @param known those found earlier, which may since have lost the parent that they were found by */
export async function findStrays({ leader, mark }: Family, known: ReadonlySet<number>): Promise<number[]> {
  const rows = await processTable()
  const members = new Set(
    rows.filter(
      ({ pid, group, session, environment }) =>
        group === leader || session === leader || known.has(pid) || environment.includes(`${mark}=`),
    ),
  )
  // A set's iterator also visits what is added meanwhile, so this reaches every descendant.
  for (const { pid } of members) for (const row of rows) if (row.parent === pid) members.add(row)
  return [...members].flatMap(({ pid, group }) => (group === leader ? [] : pid))
}
