// How a file in a store shows, without being read, whether it can be relied on.
import { type Stats, utimesSync } from 'node:fs'

/** Every blob and pack is given this time, so one with any other has been written to since. */
const SEALED_AT_S = 1_000_000_000

/** Ends the name of a file that a sweep is about to remove. */
export const ASIDE = '.unused'

export const seal = (path: string): void => utimesSync(path, SEALED_AT_S, SEALED_AT_S)

export const isSealed = (stats: Stats): boolean => stats.mtimeMs === SEALED_AT_S * 1000

/** Has its contents stored anew by the next session that comes across them. */
export const breakSeal = (path: string): void => utimesSync(path, 0, 0)
