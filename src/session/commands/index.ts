// The commands that are part of the host. Each one's code loads when it is first run.

import { PLUGIN_ACTIONS, WORKTREE_ACTIONS } from '../../core/enums.ts'
import type { Settings } from '../../settings/settings.ts'
import type { Command } from './command.ts'

const from =
  <Name extends string>(load: () => Promise<Record<Name, Command['run']>>, name: Name): Command['run'] =>
  async (invocation) =>
    (await load())[name](invocation)

const explain = () => import('./explain.ts')
const sessions = () => import('./sessions.ts')
const queue = () => import('./queue.ts')
const undo = () => import('./undo.ts')

const BUILT_IN: Command[] = [
  { name: 'help', description: 'Show the commands and keys', immediate: true, run: from(explain, 'help') },
  {
    name: 'context',
    description: 'Show what the model is given, and from where',
    immediate: true,
    run: from(explain, 'context'),
  },
  { name: 'skills', description: 'List the skills', immediate: true, run: from(explain, 'skills') },
  {
    name: 'limits',
    description: "Show the provider's quota and reset times",
    immediate: true,
    run: from(explain, 'limits'),
  },
  {
    name: 'goal',
    description: 'Work until a goal is met, or show or control the goal',
    hint: '[--budget N] [--verify CMD] OBJECTIVE|--pause|--resume|--cancel',
    immediate: (text) => text === '',
    complete: async () => ['--budget', '--verify', '--pause', '--resume', '--cancel'],
    run: from(() => import('./goal.ts'), 'goal'),
  },
  {
    name: 'later',
    description: 'Send a message after the turn has ended',
    hint: 'TEXT',
    postpones: true,
    run: from(queue, 'later'),
  },
  {
    name: 'queue',
    description: 'Show, send or drop the input that is waiting',
    hint: '[send|drop]',
    immediate: true,
    complete: async () => ['send', 'drop'],
    run: from(queue, 'queue'),
  },
  {
    name: 'new',
    description: 'Start a new session',
    run: from(sessions, 'startNew'),
  },
  {
    name: 'resume',
    description: "Open another of this project's sessions",
    hint: '[id or text]',
    run: from(() => import('./resume.ts'), 'resume'),
  },
  {
    name: 'fork',
    description: 'Continue in a copy of this session',
    run: from(sessions, 'fork'),
  },
  { name: 'name', description: 'Name this session', hint: 'NAME', immediate: true, run: from(sessions, 'name') },
  {
    name: 'export',
    description: 'Write this session to a Markdown file',
    hint: '[path]',
    run: from(sessions, 'exportTo'),
  },
  {
    name: 'compact',
    description: 'Replace the conversation so far with a summary',
    hint: '[focus]',
    run: from(sessions, 'compactNow'),
  },
  {
    name: 'undo',
    hint: '[N|revert] [rest]',
    description: 'Take back the last turn or revert, or the files of turn N alone',
    run: from(undo, 'undo'),
  },
  { name: 'redo', hint: '[rest]', description: 'Bring back what /undo or /rewind took', run: from(undo, 'redo') },
  {
    name: 'rewind',
    hint: '[N [chat|files]]',
    description: 'Go back to before any turn, in the conversation, the files or both',
    run: from(() => import('./rewind.ts'), 'rewind'),
  },
  {
    name: 'diff',
    hint: '[turn|session|git]',
    description: 'Review what has changed, revert some of it, or comment on it',
    immediate: true,
    complete: async () => ['turn', 'session', 'git'],
    run: from(() => import('./diff.ts'), 'diff'),
  },
  {
    name: 'agents',
    hint: '[[stop] N]',
    description: "Read a sub-agent's transcript, or stop one sub-agent",
    immediate: true,
    run: from(() => import('./agents.ts'), 'agents'),
  },
  {
    name: 'jobs',
    description: 'Read or stop background jobs',
    hint: '[stop] [id]',
    immediate: true,
    run: from(() => import('./jobs.ts'), 'jobs'),
  },
  {
    name: 'mcp',
    description: 'Show the MCP servers, restart one, or sign in to one',
    hint: '[restart|login NAME]',
    immediate: (text) => !text.startsWith('login'),
    run: from(() => import('./mcp.ts'), 'mcp'),
  },
  {
    name: 'plugins',
    description: 'List, install, update or clean the plugins',
    hint: '[list|install|update [NAME]|clean]',
    complete: async () => PLUGIN_ACTIONS,
    run: from(() => import('./plugins.ts'), 'plugins'),
  },
  {
    name: 'worktrees',
    description: 'List, merge or clear the worktrees that sub-agents have left',
    hint: '[list|diff|merge|clear [ID]]',
    complete: async () => WORKTREE_ACTIONS,
    run: from(() => import('./worktrees.ts'), 'worktrees'),
  },
  {
    name: 'login',
    description: 'Sign in, paste a key, use a local server, or run a local model',
    hint: '[chatgpt|openrouter|key|server|local]',
    complete: async () => ['chatgpt', 'openrouter', 'key', 'server', 'local'],
    run: from(() => import('./login.ts'), 'login'),
  },
  {
    name: 'logout',
    description: 'Remove a saved key or sign-in',
    hint: '[PROVIDER|mcp:NAME]',
    run: from(() => import('./logout.ts'), 'logout'),
  },
  {
    name: 'memory',
    description: 'Edit an AGENTS.md in $EDITOR',
    hint: '[project|repository|prompts|user]',
    run: from(() => import('./memory.ts'), 'memory'),
  },
  {
    name: 'settings',
    description: 'Change settings, and remember them',
    hint: '[name value]',
    immediate: true,
    run: from(() => import('./settings.ts'), 'settings'),
  },
  {
    name: 'permissions',
    description: 'List the rules and where each comes from, or remove a saved one',
    hint: '[remove [RULE]]',
    immediate: true,
    complete: async () => ['remove'],
    run: from(() => import('./permissions.ts'), 'permissions'),
  },
  {
    name: 'sandbox',
    description: 'Show what confined commands can read, write and reach',
    run: from(() => import('./sandbox.ts'), 'sandbox'),
  },
  {
    name: 'add-dir',
    description: "Add a folder to this session's workspace",
    hint: 'DIR',
    run: from(() => import('./add-dir.ts'), 'addDir'),
  },
  {
    name: 'trust',
    description: "Decide whether to trust this repository's Lua and imports",
    run: from(explain, 'trust'),
  },
  {
    name: 'lua',
    description: 'Evaluate Lua in the running config',
    hint: 'EXPRESSION',
    run: async ({ config, events, text, scope }) => events.report('', await config.current.evaluate(text, scope)),
  },
  { name: 'reload', description: 'Load config.lua again', run: ({ config, scope }) => config.reload(scope) },
  { name: 'quit', description: 'Leave Rille', immediate: true, run: ({ frontEnd }) => frontEnd.screen?.quit() },
]

/** Every command by name: the host's, the front end's, then Lua's over both. */
export function commandsOf(settings: Settings, own: Command[]): Map<string, Command> {
  const commands = new Map([...BUILT_IN, ...own].map((command) => [command.name, command]))
  for (const [name, command] of settings.commands) {
    if (!command) commands.delete(name)
    else
      commands.set(name, {
        ...command,
        description: command.description ?? '',
        run: ({ text, scope }) => command.run(text, scope),
      })
  }
  return commands
}
