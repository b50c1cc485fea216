// A sandbox for one read-only program: it sees the checkout and the system's libraries, and can start no process.
import { writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { shellQuoted } from '../core/text.ts'
import type { Checkout } from '../project/checkout.ts'
import { statOf } from '../system/files.ts'
import { isInside, realPath } from '../system/paths.ts'
import { findConfiner } from './availability.ts'
import { bubblewrapArguments, SEALED_ROOT } from './bubblewrap.ts'
import { planMasks } from './masks.ts'
import { keptMounts, maskMounts, readableMounts } from './mounts.ts'
import type { Scratch } from './scratch.ts'
import { noProcessesFilter } from './seccomp.ts'

const SYSTEM = [
  ...['/usr', '/bin', '/lib', '/lib32', '/lib64', '/nix/store', '/etc/ld.so.cache', '/etc/alternatives'],
  ...['/etc/passwd', '/etc/group', '/etc/localtime'],
]

/** The shell words to put before a program that may also read `files`. Undefined where this cannot be done. */
export function readOnlyWrapper(
  { root, git }: Checkout,
  scratch: Scratch,
  hidden: string[],
  program: string,
  files: string[],
): string | undefined {
  const found = findConfiner(root)
  const filter = noProcessesFilter()
  if (process.platform !== 'linux' || !filter || 'problem' in found) return undefined
  const filterFile = join(scratch.dir, 'seccomp')
  if (!statOf(filterFile)) writeFileSync(filterFile, filter)

  const own = [root, git?.commonDir ?? root]
  const libraries = join(dirname(dirname(realPath(program))), 'lib')
  const outside = [program, libraries, ...files].filter((path) => !SYSTEM.some((dir) => isInside(dir, path)))
  const visible = [...new Set([...SYSTEM, ...own, ...outside])].filter(statOf)
  const inside = hidden.filter((path) => own.some((dir) => isInside(dir, path)))
  const masks = planMasks(inside, own)
  const mounts = [...readableMounts(visible), ...keptMounts(masks), ...maskMounts(masks, scratch)]
  const env = { HOME: homedir(), LANG: process.env.LANG, LC_ALL: process.env.LC_ALL, TZ: process.env.TZ }
  const variables = Object.entries(env).flatMap(([name, value]) => (value ? ['--setenv', name, value] : []))
  const args = [...bubblewrapArguments(mounts), '--remount-ro', '/dev', ...SEALED_ROOT, ...variables, '--seccomp', '9']
  return `9<${shellQuoted(filterFile)} /usr/bin/env -i ${[found.program, ...args].map(shellQuoted).join(' ')}`
}
