// Has git take hidden files for binary ones, so that it prints none of their history.

import { deniedGlobs } from '../../policy/pathspecs.ts'
import { escapeGlob, hidingRules } from '../../policy/rules.ts'
import type { Profile } from '../profile.ts'

/**
 * @param roots the checkout's, and those of the checkouts that it is a copy of
 * @param hidden the paths from its root that are hidden now
 */
export function hidingAttributes({ deny, hide }: Profile, roots: string[], hidden: string[]): string {
  const globs = deniedGlobs([...deny, ...hidingRules(hide, roots[0] ?? '/')], roots)
  return [...new Set([...globs, ...hidden.map(escapeGlob)])]
    .flatMap((glob) => [`/${glob}`, `/${glob}/**`])
    .map((glob) => `${JSON.stringify(glob)} -diff\n`)
    .join('')
}
