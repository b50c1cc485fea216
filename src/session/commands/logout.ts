import { whileLocked } from '../../auth/locked.ts'
import { allSignInFiles, type SignInFile } from '../../auth/saved.ts'
import { whyFailed } from '../../auth/service.ts'
import { messageOf, UsageError } from '../../core/errors.ts'
import { environmentKey } from '../../models/resolve.ts'
import { credentials } from '../../store/user-data.ts'
import type { Invocation } from '../actions/action.ts'

interface Saved {
  name: string
  kind: 'key' | 'sign-in'
  remove(): unknown
}

function removeKey({ config, events }: Invocation, name: string): void {
  credentials.update(({ keys }) => delete keys[name])
  events.notify('info', `Removed the ${name} key. It stays valid until you delete it at the provider.`)
  const provider = config.settings.providers.get(name)
  if (provider && environmentKey(provider))
    events.notify('warning', `${provider.api_key_env} is still set, and is used.`)
}

/** The tokens leave the disk first, so that they are gone whatever the service does. */
async function signOut({ events, mcp, scope }: Invocation, name: string, file: SignInFile): Promise<void> {
  const takeOut = () => {
    const { grant } = file.read()
    file.update((saved) => Object.assign(saved, { grant: undefined, models: undefined, wanted_scope: undefined }))
    return grant
  }
  const grant = await whileLocked(file, takeOut, scope.signal)
  for (const { config } of mcp.all) if (`mcp:${config.name}` === name) mcp.restart(config.name)
  try {
    if (grant) await (await import('../../auth/oauth.ts')).revokeGrant(grant, scope.signal)
    events.notify('info', `Signed out of ${name}.`)
  } catch (error) {
    events.notify(
      'warning',
      `Signed out of ${name} here, but its tokens were not revoked: ${whyFailed(error)}. Disconnect Rille in the service's settings.`,
    )
  }
}

function everythingSaved(invocation: Invocation): Saved[] {
  const keys = Object.keys(credentials.read().keys).map(
    (name): Saved => ({ name, kind: 'key', remove: () => removeKey(invocation, name) }),
  )
  const signIns = allSignInFiles().flatMap((file): Saved[] => {
    try {
      const { name, grant } = file.read()
      return name && grant ? [{ name, kind: 'sign-in', remove: () => signOut(invocation, name, file) }] : []
    } catch (error) {
      // One damaged file must not keep the others from being removed.
      invocation.events.notify('warning', messageOf(error))
      return []
    }
  })
  return [...signIns, ...keys]
}

export async function logout(invocation: Invocation): Promise<void> {
  const { events, questions, scope, text } = invocation
  const saved = everythingSaved(invocation)
  if (saved.length === 0) return events.notify('info', 'No key or sign-in is saved.')
  const options = [...new Map(saved.map(({ name, kind }) => [name, { value: name, label: name, hint: kind }])).values()]
  const chosen = text || (await questions.ask({ kind: 'confirm', title: 'Remove which?', options }, scope.signal)).value
  if (!chosen && questions.attended) return
  const named = saved.filter(({ name }) => name === chosen)
  if (named.length === 0) throw new UsageError(`Usage: /logout ${options.map(({ value }) => value).join('|')}`)
  for (const { remove } of named) await remove()
}
