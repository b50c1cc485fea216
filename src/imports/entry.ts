import type { ImportedItem } from '../context/imported.ts'
import type { Args } from '../core/types.ts'
import type { Owner } from './places.ts'
import type { Expected } from './variables.ts'

export const HOOK_EVENTS = [
  'PreToolUse',
  'PostToolUse',
  'PostToolUseFailure',
  'PermissionRequest',
  'UserPromptSubmit',
  'Stop',
  'PreCompact',
  'SessionStart',
  'SessionEnd',
] as const

export type HookEvent = (typeof HOOK_EVENTS)[number]

export interface Hook {
  event: HookEvent
  matcher: string
  /** Rille's rules, of which one has to fit the call. */
  only?: string[]
  command: string
  /** With these, the command is a program and no shell reads it. */
  args?: string[]
  timeoutMs: number
  isAsync: boolean
  /** With `block`, a failure counts as status 2. With `continue`, it is only reported. */
  onFailure?: 'block' | 'continue'
  /** Where it runs, if not in the agent's directory. */
  cwd?: string
  env: Record<string, string>
  /** The files that it runs, which are trusted along with it. */
  scripts: string[]
  /** The shell scripts that its command names, whoever owns them. */
  shellScripts: string[]
  /** What it names outside the checkout, and has to see in the sandbox. */
  reads: string[]
  /** The variables that its command and those scripts expand. */
  expects: Expected[]
  /** It runs though its `if` may not fit the call, so it can refuse but not allow. */
  isInDoubt?: boolean
  /** Why it must not be started. */
  unfit?: string
}

export type Effect =
  | { kind: 'allow' | 'ask' | 'deny'; rules: string[] }
  | { kind: 'hook'; hook: Hook }
  | { kind: 'hooks-off'; isOff: boolean }
  | { kind: 'env'; name: string; value: string }
  | { kind: 'directory'; dir: string }
  | { kind: 'fence'; access: 'read' | 'write' }
  /** As it was written, before any variable is expanded. */
  | {
      kind: 'server'
      name: string
      written: Args
      env: Record<string, string>
      cwd?: string
      precedence: number
      scripts: string[]
    }
  | { kind: 'servers-off'; name: string }

/** One thing that a file says. Without an effect it is not used, and has a reason. */
export interface Entry extends Omit<ImportedItem, 'status'> {
  owner: Owner
  effect?: Effect
  /** The text that it was read from. Trust is given to this. */
  written?: string
  /** The file is at fault. `guards` if it may hold a restriction that could not be read. */
  fault?: 'guards' | 'other'
}

export const luaString = (text: string): string => `'${text.replace(/['\\]/g, '\\$&').replaceAll('\n', '\\n')}'`
