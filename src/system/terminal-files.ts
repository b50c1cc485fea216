import { dirname } from 'node:path'
import { attempt } from './attempt.ts'
import { shipped } from './paths.ts'

export const terminalHost = (): string => shipped('dist', 'terminal-host.cjs')

/** What a sandbox has to show for a job to have a terminal. node-pty is native, so it is not bundled. */
export function terminalFiles(): string[] {
  const { createRequire } = process.getBuiltinModule('node:module')
  const found = attempt(() => {
    const library = createRequire(terminalHost()).resolve('@lydell/node-pty')
    return [library, createRequire(library).resolve(`@lydell/node-pty-${process.platform}-${process.arch}/pty.node`)]
  })
  return [terminalHost(), ...(found ?? []).map((file) => dirname(file))]
}
