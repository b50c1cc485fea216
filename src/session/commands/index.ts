// The commands that need more of the host than the actions give. The rest are Lua, in
// lua/rille/commands. Each one's code loads when it is first run.
import { PLUGIN_ACTIONS, WORKTREE_ACTIONS } from '../../core/enums.ts'
import { UsageError } from '../../core/errors.ts'
import type { Command } from '../../settings/settings.ts'
import { isKeeping } from '../../system/keeping.ts'
import type { Invocation } from '../actions/action.ts'
import { type Parts, partsFor } from '../parts.ts'

type Native = Omit<Command, 'run'> & { run(invocation: Invocation): unknown }

const NATIVE: Native[] = [
  {
    name: 'goal',
    description: 'Work until a goal is met, or show or control the goal',
    hint: '[--budget N] [--verify CMD] OBJECTIVE|--pause|--resume|--cancel',
    immediate: (text) => text === '',
    complete: async () => ['--budget', '--verify', '--pause', '--resume', '--cancel'],
    run: async (invocation) => (await import('./goal.ts')).goal(invocation),
  },
  {
    name: 'later',
    description: 'Send a message after the turn has ended',
    hint: 'TEXT',
    postpones: true,
    run() {
      throw new UsageError('Usage: /later TEXT')
    },
  },
  {
    name: 'diff',
    hint: '[turn|session|git]',
    description: 'Review what has changed, revert some of it, or comment on it',
    immediate: true,
    complete: async () => ['turn', 'session', 'git'],
    run: async (invocation) => (await import('./diff.ts')).diff(invocation),
  },
  {
    name: 'plugins',
    description: 'List, install, update or clean the plugins',
    hint: '[list|install|update [NAME]|clean]',
    complete: async () => PLUGIN_ACTIONS,
    run: async (invocation) => (await import('./plugins.ts')).plugins(invocation),
  },
  {
    name: 'worktrees',
    description: 'Review, land or clear worktrees',
    hint: '[list|diff|merge|update|clear [NAME]]',
    complete: async () => WORKTREE_ACTIONS,
    run: async (invocation) => (await import('./worktrees.ts')).worktrees(invocation),
  },
  {
    name: 'login',
    description: 'Sign in, paste a key, use a local server, or run a local model',
    hint: '[chatgpt|openrouter|key|server|local]',
    complete: async () => ['chatgpt', 'openrouter', 'key', 'server', 'local'],
    run: async (invocation) => (await import('./login.ts')).login(invocation),
  },
  {
    name: 'logout',
    description: 'Remove a saved key or sign-in',
    hint: '[PROVIDER|mcp:NAME]',
    run: async (invocation) => (await import('./logout.ts')).logout(invocation),
  },
  {
    name: 'trust',
    description: "Decide whether to trust this repository's Lua and imports",
    run({ config, questions, scope }) {
      if (questions.attended) return config.reload(scope, { askTrust: true })
      throw new UsageError(
        '/trust needs the chat. Pass --trust to trust this repository for one run, and --trust-imports for imported settings.',
      )
    },
  },
  {
    name: 'lua',
    description: 'Evaluate Lua in the running config',
    hint: 'EXPRESSION',
    run: async ({ config, events, text, scope }) => events.report('', await config.current.evaluate(text, scope)),
  },
  { name: 'reload', description: 'Load config.lua again', run: ({ config, scope }) => config.reload(scope) },
  {
    name: 'detach',
    description: 'Leave the session working, and get the shell back',
    immediate: true,
    run({ frontEnd, scope }) {
      if (!frontEnd.screen || scope.command?.client) throw new UsageError('/detach needs the chat, in a terminal.')
      if (!isKeeping()) throw new UsageError('With --no-session there would be no way back, so the session stays here.')
      // Later, so that this command does not pass for work that has to go on.
      setImmediate(frontEnd.screen.detach)
    },
  },
  { name: 'quit', description: 'Leave Rille', immediate: true, run: ({ frontEnd }) => frontEnd.screen?.quit() },
]

export const nativeCommands = (parts: Parts): Command[] =>
  NATIVE.map((command) => ({
    ...command,
    run: async (raw, scope) => command.run({ ...partsFor(parts, scope), scope, raw, text: raw.trim() }),
  }))
