import { textOf } from './files.ts'

interface ProcessState {
  /** It has ended, and its parent has yet to notice. In a container, that may be never. */
  isZombie: boolean
  isSuspended: boolean
  hasTerminal: boolean
  isInForeground: boolean
}

/** Only Linux tells this without the cost of running a program. */
export function processState(pid: number): ProcessState | undefined {
  const stat = textOf(`/proc/${pid}/stat`)
  if (!stat) return undefined
  const [state, , group, , terminal, foreground] = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
  return {
    isZombie: state === 'Z',
    isSuspended: state === 'T',
    hasTerminal: terminal !== '0',
    isInForeground: group === foreground,
  }
}
