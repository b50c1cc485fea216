import { parseArgs } from 'node:util'
import { MODES, REASONING_LEVELS } from '../../core/enums.ts'
import { UsageError } from '../../core/errors.ts'
import { didYouMean } from '../../core/text.ts'
import type { Mode } from '../../core/types.ts'
import type { Reasoning } from '../../settings/settings.ts'
import { refuseForeign, refuseMistyped } from './mistyped.ts'
import { ACTIONS, isSubcommand, SUBCOMMANDS, type Subcommand } from './subcommands.ts'

export interface Flag {
  type: 'string' | 'boolean'
  short?: string
  multiple?: boolean
  /** How help names its value. */
  value?: string
  /** The only subcommands that take it, or `-p` or `--background`. */
  goesWith?: readonly (Subcommand | '-p' | '--background')[]
  help: string
}

export const FLAGS = {
  print: { type: 'boolean', short: 'p', help: 'Run without the chat, and print the reply on stdout' },
  background: { type: 'boolean', help: "Start the work with no terminal, and print its session's id" },
  json: { type: 'boolean', help: 'Print JSON; with -p, print one event on each line' },
  model: { type: 'string', short: 'm', value: 'PROVIDER/ID', help: 'Use this model' },
  reasoning: { type: 'string', value: 'LEVEL', help: `Think this hard: ${REASONING_LEVELS.join(', ')}` },
  'base-url': { type: 'string', value: 'URL', help: "Reach the model's provider at this address" },
  continue: { type: 'boolean', short: 'c', help: "Continue this checkout's latest session" },
  resume: { type: 'string', value: '[ID]', help: 'Open a session by id or name, or pick one from a list' },
  fork: { type: 'boolean', help: 'With --continue or --resume: work on a copy' },
  name: { type: 'string', value: 'TEXT', help: 'Give the session this name' },
  worktree: { type: 'string', value: 'NAME', help: 'Work in a git worktree, on the branch NAME' },
  mode: { type: 'string', value: 'MODE', help: `Set the mode: ${MODES.join(', ')}` },
  trust: { type: 'boolean', help: "Trust this repository's Lua for this run" },
  'trust-imports': { type: 'boolean', help: "Trust Claude Code's hooks, servers and allow rules for this run" },
  directory: { type: 'string', short: 'C', value: 'DIR', help: 'Work in this directory' },
  'add-dir': { type: 'string', multiple: true, value: 'DIR', help: 'Add a folder to the workspace; may be repeated' },
  config: { type: 'string', multiple: true, value: 'FILE', help: 'Load this in place of config.lua; may be repeated' },
  lua: { type: 'string', multiple: true, value: 'CODE', help: 'Run this as config too; may be repeated' },
  'mcp-config': {
    type: 'string',
    multiple: true,
    value: 'FILE',
    help: 'Add the MCP servers in this JSON file or text',
  },
  'no-config': { type: 'boolean', help: 'Load no config.lua' },
  bare: { type: 'boolean', help: 'Ignore all config and context except what flags name' },
  'no-session': { type: 'boolean', help: 'Do not save the session' },
  tools: { type: 'string', multiple: true, value: 'A,B', help: 'Give the model only these tools' },
  allow: { type: 'string', multiple: true, value: 'RULE', help: 'Allow the calls that match; may be repeated' },
  deny: { type: 'string', multiple: true, value: 'RULE', help: 'Deny the calls that match; may be repeated' },
  'append-system-prompt': { type: 'string', multiple: true, value: 'TEXT', help: 'Add this to the system prompt' },
  schema: { type: 'string', value: 'FILE', goesWith: ['-p'], help: 'Reply in JSON that matches this JSON Schema' },
  'max-cost': { type: 'string', value: 'USD', goesWith: ['-p', '--background'], help: 'Stop once this much is spent' },
  'max-steps': { type: 'string', value: 'N', goesWith: ['-p', '--background'], help: 'Stop after this many requests' },
  timeout: {
    type: 'string',
    value: 'SECONDS',
    goesWith: ['-p', '--background', 'test'],
    help: 'Stop a run or a test after this long',
  },
  'keep-jobs': { type: 'boolean', goesWith: ['-p'], help: 'Leave background jobs running at the end' },
  filter: { type: 'string', value: 'TEXT', goesWith: ['test'], help: 'Run only the tests with this in their names' },
  prompt: { type: 'boolean', goesWith: ['context'], help: 'Print the system prompt' },
  all: { type: 'boolean', goesWith: ['sessions'], help: 'Cover every project' },
  search: { type: 'string', value: 'TEXT', goesWith: ['sessions'], help: 'Find those that contain this text' },
  'older-than': { type: 'string', value: 'AGE', goesWith: ['sessions'], help: 'Select by age, such as 12h, 30d or 8w' },
  by: { type: 'string', value: 'A,B', goesWith: ['usage'], help: 'Group by project, day or model' },
  yes: { type: 'boolean', goesWith: ['plugins', 'worktrees', 'sessions'], help: 'Do not ask first' },
  host: { type: 'string', value: 'HOST', goesWith: ['serve'], help: 'Listen on this address (default 127.0.0.1)' },
  port: { type: 'string', value: 'PORT', goesWith: ['serve'], help: 'Use this port (default 7455; 0 picks one)' },
  'allow-host': { type: 'string', value: 'NAME', goesWith: ['serve'], help: 'Accept requests for this host name too' },
  'public-url': { type: 'string', value: 'URL', goesWith: ['serve'], help: 'The address of your proxy or tunnel' },
  'until-stdin-ends': { type: 'boolean', goesWith: ['serve'], help: 'Stop when standard input closes' },
  help: { type: 'boolean', short: 'h', help: 'Show this help' },
  version: { type: 'boolean', short: 'v', help: 'Show the version' },
} as const satisfies Record<string, Flag>

/** The only argument of the process that `--background` starts. */
export const BACKGROUND_PROCESS = '--in-background'

const anyOf = (places: readonly string[]): string => places.join(', ').replace(/, (?=[^,]*$)/, ' or ')

/** A flag's help, for a list that covers every subcommand. */
export function describeFlag({ goesWith, help }: Flag): string {
  return goesWith ? `With ${anyOf(goesWith)}: ${help.charAt(0).toLowerCase()}${help.slice(1)}` : help
}

type ValueOf<Of> = Of extends { multiple: true } ? string[] : Of extends { type: 'string' } ? string : boolean

type Values = { [Name in keyof typeof FLAGS]?: ValueOf<(typeof FLAGS)[Name]> }

export type Flags = Values & { mode?: Mode; reasoning?: Reasoning }

export interface CommandLine {
  flags: Flags
  subcommand?: Subcommand
  words: string[]
  /** Some of the words came after `--`. They may be anyone's, so the prompt is only ever a message. */
  literal: boolean
  /** Each `--config` and `--lua`, in the order given. */
  configs: { name: string; value: string }[]
}

function parse(
  argv: string[],
): { values: Values; positionals: string[]; afterDashes: number } & Pick<CommandLine, 'configs'> {
  const end = argv.includes('--') ? argv.indexOf('--') : argv.length
  // parseArgs has no optional values, so a bare --resume is given an empty one.
  const args = argv.map((arg, at) =>
    at < end && arg === '--resume' && (argv[at + 1] ?? '-').startsWith('-') ? '--resume=' : arg,
  )
  try {
    const { values, positionals, tokens } = parseArgs({ args, options: FLAGS, allowPositionals: true, tokens: true })
    const configs = tokens.flatMap((token) =>
      token.kind === 'option' && (token.name === 'config' || token.name === 'lua') ? token : [],
    )
    return { values, positionals, configs, afterDashes: argv.slice(end + 1).length }
  } catch (error) {
    const { message } = error as Error
    const unknown = /^Unknown option '(-+)([^']*)'/.exec(message)
    const problem = unknown
      ? `Unknown option ${unknown[1]}${unknown[2]}.${didYouMean(unknown[2] ?? '', Object.keys(FLAGS), '--')}`
      : `${message.split('\n')[0]?.replace(/\.$/, '')}.`
    throw new UsageError(`${problem} See rille --help.`)
  }
}

export function parseCommandLine(argv: string[]): CommandLine {
  const { values, positionals, configs, afterDashes } = parse(argv)
  const literal = afterDashes > 0
  const { mode, reasoning } = values
  const refuseIf = (condition: unknown, message: string): void => {
    if (condition) throw new UsageError(message)
  }
  refuseIf(
    mode !== undefined && !MODES.includes(mode as Mode),
    `--mode must be one of ${MODES.join(', ')}, not "${mode}".`,
  )
  refuseIf(
    reasoning !== undefined && !REASONING_LEVELS.includes(reasoning as Reasoning),
    `--reasoning must be one of ${REASONING_LEVELS.join(', ')}, not "${reasoning}".`,
  )
  refuseIf(
    values['base-url'] !== undefined && !(/^https?:\/\//.test(values['base-url']) && URL.canParse(values['base-url'])),
    '--base-url must be an address that starts with http:// or https://',
  )
  refuseIf(values.config !== undefined && values['no-config'], '--config and --no-config exclude each other.')
  for (const other of ['print', 'no-session'] as const)
    refuseIf(values.background && values[other], `--background and --${other} exclude each other.`)
  refuseIf(values.background && values.resume === '', 'With --background, --resume needs an id. See: rille sessions')
  refuseIf(values.continue && values.resume !== undefined, '--continue and --resume exclude each other.')
  refuseIf(values.fork && !values.continue && !values.resume, '--fork needs --continue or --resume ID.')
  refuseIf(values.name?.trim() === '', '--name needs some text.')
  refuseIf(values.name && values.resume === '', 'With --name, --resume needs an id. See: rille sessions')

  const [first = '', ...rest] = positionals
  /** With this flag, the words are always a prompt. */
  const runner = values.print ? '-p' : values.background && '--background'
  const asksForHelp = first === 'help' && rest.length <= 1 && rest.every(isSubcommand)
  if (asksForHelp && !runner && !literal) return parseCommandLine(['--help', ...rest])
  // `rille check the tests` is a prompt.
  const takesWords =
    ['completions', 'sessions', 'usage', 'test', 'send'].includes(first) ||
    (first === 'stop' && (rest.length === 1 || /^\d{8}-/.test(rest[0] ?? ''))) ||
    (first === 'attach' && rest.length === 1) ||
    (Object.hasOwn(ACTIONS, first) && (rest.length === 1 || ACTIONS[first]?.includes(rest[0] ?? '')))
  const namesSubcommand =
    !runner && afterDashes < positionals.length && isSubcommand(first) && (rest.length === 0 || takesWords)
  if (!runner && !namesSubcommand && !literal) {
    refuseMistyped(positionals, Object.keys(SUBCOMMANDS))
    // In a conversation, one word such as "continue" is an answer.
    if (!values.continue && values.resume === undefined) refuseForeign(positionals)
  }
  refuseIf(values.json && !values.print && !namesSubcommand, '--json needs -p, or a subcommand such as context.')
  const subcommand = namesSubcommand ? first : undefined
  for (const [name, { goesWith }] of Object.entries<Flag>(FLAGS)) {
    // A prompt has always been allowed to follow --prompt.
    if (!goesWith || !(name in values) || name === 'prompt') continue
    refuseIf(!goesWith.some((place) => place === (runner || subcommand)), `--${name} needs ${anyOf(goesWith)}.`)
  }
  // Any other would seem to apply to the tests, and --worktree would touch the user's repository.
  const stray = Object.keys(values).find((name) => !['timeout', 'filter', 'directory', 'help'].includes(name))
  refuseIf(subcommand === 'test' && stray, `rille test does not take --${stray}. Each test sets up its own session.`)
  refuseIf(subcommand && values.name, `rille ${subcommand} does not take --name.`)
  const hasClients = subcommand === 'serve' || subcommand === 'acp'
  refuseIf(
    hasClients && (values.continue || values.resume !== undefined),
    `With ${first}, clients choose their sessions.`,
  )
  refuseIf(hasClients && values.worktree !== undefined, `With ${first}, clients choose their folders.`)
  refuseIf(
    hasClients && values['no-session'],
    `With ${first}, clients read their sessions from disk, so --no-session cannot work.`,
  )
  const flags = values as Flags
  return { flags, configs, literal, subcommand, words: subcommand ? rest : positionals }
}
