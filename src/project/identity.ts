import { basename } from 'node:path'
import { escapeRegExp } from '../core/text.ts'
import { isInside, realPath, resolvePath } from '../system/paths.ts'
import type { Checkout } from './checkout.ts'
import { nameOfAddress, remoteAddress, safeSegments } from './remote.ts'

export type Aliases = ReadonlyMap<string, string>

/** The facts that a name follows from. Sessions store them, so a later alias can rename their project. */
export type CheckoutLocation = Pick<Checkout, 'cwd' | 'root' | 'mainRoot' | 'remotes'>

export interface Identity {
  name: string
  source: 'remote' | 'alias' | 'folder'
}

export type Project = Checkout & Identity

const isDirectoryKey = (key: string): boolean => /^(~|\.{1,2})?(\/|$)/.test(key)

/** Whether an alias key, which may hold `*`, covers an address or a name. */
function covers(key: string, subject: string): boolean {
  const pattern = remoteAddress(key).replace(/^\//, '')
  const source = pattern.split(/\*+/).map(escapeRegExp).join('.*')
  return new RegExp(`^/?${source}$`, 'i').test(subject)
}

function findAlias(at: CheckoutLocation, derived: string, aliases: Aliases): string | undefined {
  // An exact key before a pattern, then the longer before the shorter.
  const keys = [...aliases.keys()].sort((a, b) => +a.includes('*') - +b.includes('*') || b.length - a.length)
  const holdsCheckout = (key: string): boolean => {
    const dir = realPath(resolvePath(at.cwd, key))
    return isInside(dir, at.cwd) || isInside(dir, at.mainRoot)
  }
  const subjects = [...at.remotes.map(({ address }) => address), derived]
  const key = [
    ...keys.filter((key) => isDirectoryKey(key) && holdsCheckout(key)),
    ...keys.filter((key) => !key.includes('*') && subjects.some((subject) => covers(key, subject))),
    ...subjects.flatMap((subject) => keys.filter((key) => covers(key, subject))),
  ][0]
  return key === undefined ? undefined : aliases.get(key)
}

export function identify(at: CheckoutLocation, aliases: Aliases): Identity {
  const [remote] = at.remotes
  const derived = remote ? nameOfAddress(remote.address) : (safeSegments(basename(at.mainRoot))[0] ?? 'root')
  const alias = findAlias(at, derived, aliases)
  if (alias) return { name: alias, source: 'alias' }
  return { name: derived, source: remote ? 'remote' : 'folder' }
}

export const projectOf = (checkout: Checkout, aliases: Aliases): Project => ({
  ...checkout,
  ...identify(checkout, aliases),
})

/** What remembered approvals go by. Never the name, which a stranger's repository can share. */
export const approvalKey = (checkout: Checkout): string => checkout.remotes[0]?.address ?? checkout.mainRoot
