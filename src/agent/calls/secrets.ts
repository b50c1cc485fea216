// Finds what has to be masked. It is looked for only when a tool or a command runs, so a start pays nothing.
import { readFileSync } from 'node:fs'
import { allSignInFiles } from '../../auth/saved.ts'
import { addSecret, masksIn } from '../../core/masking.ts'
import { environmentKey } from '../../models/resolve.ts'
import { type Call, mayWrite } from '../../policy/policy.ts'
import type { Settings } from '../../settings/settings.ts'
import { credentials } from '../../store/user-data.ts'
import { attempt } from '../../system/attempt.ts'
import type { DataFile } from '../../system/data-file.ts'
import { statOf } from '../../system/files.ts'
import { MAX_WHOLE_FILE_BYTES } from '../../tools/seen.ts'

/** The clouds' own libraries take these, so no provider names them. */
const CLOUD_VARIABLES = ['AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN', 'AZURE_CLIENT_SECRET']
const KEY_HEADER = /(authorization|key|token|secret)$/i

/** A damaged file is reported where its key is needed, and must not fail every tool. */
const contentOf = <T extends object>(file: DataFile<T>): T | undefined => attempt(() => file.read())

/** Each time afresh, since another Rille may have signed in or refreshed a token. */
export function findSecrets({ providers }: Settings): void {
  for (const provider of providers.values()) {
    const { name, api_key, api_key_env = '', headers = {} } = provider
    addSecret(environmentKey(provider), api_key_env)
    addSecret(api_key, `the key of ${name}`)
    for (const [header, value] of Object.entries(headers))
      if (KEY_HEADER.test(header)) addSecret(value.replace(/^(Bearer|Basic) /i, ''), `the key of ${name}`)
  }
  for (const name of CLOUD_VARIABLES) addSecret(process.env[name], name)
  for (const [name, key] of Object.entries(contentOf(credentials)?.keys ?? {})) addSecret(key, `the key of ${name}`)
  for (const grant of allSignInFiles().map((file) => contentOf(file)?.grant))
    for (const token of [grant?.access_token, grant?.refresh_token, grant?.client?.client_secret])
      addSecret(token, 'a sign-in token')
}

function holds(path: string, text: string): boolean {
  const stats = statOf(path)
  return stats?.isFile() === true && stats.size <= MAX_WHOLE_FILE_BYTES && readFileSync(path).includes(text)
}

/** Throws if a call could put a mask where a secret belongs. A file that really holds a mask's text may keep it. */
export function refuseMasks(call: Call): void {
  if (!mayWrite(call)) return
  const files = call.effects.writes ?? []
  const mask = masksIn(JSON.stringify(call.args)).find((each) => !files.some((path) => holds(path, each)))
  if (mask)
    throw new Error(
      `Not run: ${mask} only stands for a secret that you are not shown, and must not be written in its place. Edit the text around it, and leave it out of the call.`,
    )
}
