import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { lazy } from '../../core/async.ts'
import { PRIVATE_FILE, privateDir } from '../../system/data-file.ts'
import { readText, statOf, writeAtomic } from '../../system/files.ts'

interface Token {
  value: string
  /** Where the user can find it. */
  source: string
}

export const TOKEN_VARIABLE = 'RILLE_TOKEN'

/** The one that Rille makes, and keeps for every gateway that is given none. */
export function keptToken(): Token {
  const source = join(privateDir(), 'gateway-token')
  const kept = statOf(source) && readText(source).trim()
  const value = kept || randomBytes(24).toString('base64url')
  if (!kept) writeAtomic(source, `${value}\n`, PRIVATE_FILE)
  return { value, source }
}

export const gatewayToken = lazy((): Token => {
  const given = process.env[TOKEN_VARIABLE]?.trim()
  // So that no program that a session starts inherits it.
  delete process.env[TOKEN_VARIABLE]
  return given ? { value: given, source: TOKEN_VARIABLE } : keptToken()
})
