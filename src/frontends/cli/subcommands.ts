import { PLUGIN_ACTIONS, WORKTREE_ACTIONS } from '../../core/enums.ts'

export const SUBCOMMANDS = {
  attach: 'Open the chat of a session that is running, or with no ID the board',
  send: 'Send a message to a session that is running',
  stop: 'Stop the work of a session that is running',
  context: 'Show what the model is given, and where it comes from',
  project: "Show this project's name, and where its private files go",
  sessions: "Manage this project's sessions: list or delete [ID]",
  usage: 'Add up the tokens and cost of all saved sessions',
  models: 'List the models on offer, or update their windows and prices',
  init: 'Write a commented config.lua, and set up editor completion',
  check: 'Check the config, keys, git, skills and servers',
  test: 'Run the Lua tests of a plugin or a config, with scripted replies',
  plugins: 'Manage plugins: install, update [NAME], list or clean',
  worktrees: 'Review and land worktrees: list, diff, merge, update or clear',
  serve: 'Serve sessions over HTTP, for the SDKs and the Companion',
  acp: 'Serve an editor over the Agent Client Protocol',
  completions: 'Print completions for bash, zsh or fish',
} as const

export type Subcommand = keyof typeof SUBCOMMANDS

export const isSubcommand = (word: string): word is Subcommand => Object.hasOwn(SUBCOMMANDS, word)

/** The words that can follow a subcommand. */
export const ACTIONS: Record<string, readonly string[]> = {
  sessions: ['list', 'delete'],
  models: ['list', 'update'],
  plugins: PLUGIN_ACTIONS,
  worktrees: WORKTREE_ACTIONS,
}

/** The ways to call a subcommand that takes more than options. */
const FORMS: Partial<Record<Subcommand, string[]>> = {
  attach: ['[ID]'],
  send: ['ID [--] TEXT'],
  stop: ['ID'],
  sessions: ['[list] [options]', 'delete ID...', 'delete --older-than AGE'],
  models: ['[list] [PROVIDER|WORD]', 'update'],
  plugins: ['install|list', 'update|clean [NAME...]'],
  worktrees: ['[list]', 'diff|merge|update|clear [NAME]'],
  test: ['[options] FILE|FOLDER...'],
  completions: ['bash|zsh|fish'],
}

export const formsOf = (name: Subcommand): string[] =>
  (FORMS[name] ?? ['[options]']).map((form) => `rille ${name} ${form}`)

export const usageOf = (name: Subcommand): string => `Usage: ${formsOf(name).join(', or ')}`
