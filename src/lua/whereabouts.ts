// Where the person is whom some Lua serves. Nothing may open in a terminal that they are not at.
import type { Scope } from '../core/types.ts'
import type { Host } from './host.ts'

/** They are where they last answered, or else where they gave the command. */
export const isAtClient = ({ atClient, command }: Scope): boolean =>
  atClient ?? Boolean(command?.client || command?.remote)

/** The chat's screen, if they are at it. */
export const screenAt = ({ screen }: Host, scope: Scope): Host['screen'] =>
  screen?.isAttached() && !isAtClient(scope) ? screen : undefined

/** @param outside what to say where there is no chat */
export function requireScreen(host: Host, scope: Scope, outside: string): NonNullable<Host['screen']> {
  const screen = screenAt(host, scope)
  if (screen) return screen
  if (!host.screen) throw new Error(outside)
  throw new Error(
    isAtClient(scope) ? 'This would open in the terminal, so ask for it there.' : 'No terminal is attached.',
  )
}
