import { delimiter, isAbsolute, join } from 'node:path'
import { isExecutable } from './files.ts'
import { isInside, realPath } from './paths.ts'

/** A program on the PATH. One inside `untrusted`, where a model can write, does not count. */
export function findProgram(name: string, untrusted?: string): string | undefined {
  const candidates = (process.env.PATH ?? '')
    .split(delimiter)
    .filter(isAbsolute)
    .map((dir) => join(dir, name))
  const isUntrusted = (path: string): boolean =>
    untrusted !== undefined && [path, realPath(path)].some((spelling) => isInside(untrusted, spelling))
  return candidates.find((path) => isExecutable(path) && !isUntrusted(path))
}
