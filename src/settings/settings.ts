import type { Effects } from '../core/effects.ts'
import type { REASONING_LEVELS } from '../core/enums.ts'
import type { Args, Lines, Mode, Suggestion, Summary, ToolOutput } from '../core/types.ts'
import type { Callback, NamedCallback } from './callback.ts'
import type { Hooks } from './hooks.ts'

export const APIS = [
  'anthropic',
  'openai-responses',
  'openai-chat',
  'google',
  'local',
  'bedrock',
  'vertex',
  'azure',
] as const

export type Api = (typeof APIS)[number]
export type Reasoning = (typeof REASONING_LEVELS)[number]

export const HANGUP_CHOICES = ['default', 'continue', 'stop'] as const

export const DEFAULT_OPTIONS = {
  mode: 'edit' as Mode,
  reasoning: 'default' as Reasoning,
  shell_commands: true,
  shell: 'bash',
  auto_reload: true,
  auto_compact: true,
  compact_at_tokens: 200_000,
  trim_results: true,
  keep_warm_minutes: 0,
  checkpoints: true,
  other_tools_dirs: true,
  mouse: true,
  notifications: true,
  terminal_title: true,
  on_hangup: 'default' as (typeof HANGUP_CHOICES)[number],
  companion: false,
  skill_catalog_chars: 40_000,
  tool_catalog_chars: 20_000,
  lua_timeout_ms: 2000,
  lua_tracebacks: false,
  stall_timeout_ms: 300_000,
  verify_timeout_ms: 600_000,
  max_retries: 3,
  fallback_models: [] as string[],
  max_agents: 4,
  catalog_url: 'https://models.dev/api.json',
}

/** An option as it is declared, by Rille or by a plugin. */
export interface OptionSpec {
  /** A list gives the strings to choose from. */
  type: string | readonly string[]
  default: unknown
  doc: string
  /** Throws the cause for a value that the option cannot take. */
  check(value: unknown, where: string): unknown
}

export type Options = typeof DEFAULT_OPTIONS

/** Where `rille serve` listens unless it is told otherwise. */
export const GATEWAY_PORT = 7455

export interface ModelFacts {
  id: string
  context_window?: number
  max_output?: number
  cache_minutes?: number
  images?: boolean
  edit_tool?: 'edit' | 'patch'
  /** US dollars per million tokens. */
  cost?: { input: number; output: number; cache_read?: number; cache_write?: number }
}

export const SIGN_IN_SERVICES = ['chatgpt', 'openrouter'] as const

/** How a sign-in waits for the browser. */
export interface BrowserStep {
  port?: number
  timeout_ms?: number
}

export interface SignIn extends BrowserStep {
  service: (typeof SIGN_IN_SERVICES)[number]
  url: string
  resource?: string
}

export interface Provider {
  name: string
  api: Api
  base_url?: string
  api_key_env?: string
  api_key?: string | Callback<undefined>
  sign_in?: SignIn
  headers?: Record<string, string>
  models?: ModelFacts[]
  default_model?: string
  /** Its id in the catalog of prices and context windows. */
  catalog?: string
  /** Rille's defaults added it, and not the user. */
  isPreset?: boolean
  region?: string
  project?: string
  resource?: string
  profile?: string
  /** A cloud's instance metadata address may be asked for credentials. */
  machine_identity?: boolean
}

export interface ToolSpec {
  name: string
  description: string
  parameters: Args
}

export interface LuaTool extends ToolSpec {
  effects?: Callback<Args, Effects>
  offered_with?: string
  sub_agents?: boolean
  read_only: boolean
  delegates: boolean
  run: Callback<Args, ToolOutput>
}

export interface Command {
  name: string
  description?: string
  hint?: string
  /** Whether it runs at once during a turn, instead of waiting in the queue. */
  immediate?: boolean | ((text: string) => boolean)
  /** It only makes what follows it wait for the turn's end. */
  postpones?: boolean
  complete?: Callback<string>
  /** Gets all that follows the name, with any piped text. */
  run: Callback<string>
}

/** Gets the draft, and may give a new one. */
export type KeyFunction = Callback<string> & { description?: string }

export interface Rules {
  allow: string[]
  ask: string[]
  deny: string[]
  /** Those of the config alone, where the lists also hold imported ones. */
  own?: Rules
  /** What the file tools may not do outside the checkout and `dirs`, whatever allows it. */
  fence?: { bars: ('read' | 'write')[]; dirs: string[] }
}

/** What the config adds to the sandbox. */
export interface SandboxSettings {
  read: string[]
  write: string[]
  devices: string[]
  hide: string[]
  hosts: string[]
  /** Variables to let in, though they are named like secrets. */
  env: string[]
}

export interface McpServer {
  name: string
  command?: string
  args?: string[]
  env?: Record<string, string>
  /** Where the command runs, if not in the session's folder. */
  cwd?: string
  url?: string
  headers?: Record<string, string>
  oauth?: BrowserStep & { client_id?: string; client_secret?: string; scope?: string }
  timeout_ms?: number
}

export interface LanguageServer {
  name: string
  command: string
  args?: string[]
  files: string[]
  root_markers?: string[]
  init_options?: Args
  settings?: Args
  timeout_ms?: number
}

export interface LoadedPlugin {
  name: string
  dir: string
  /** Absent for a folder that is used in place. */
  commit?: string
  /** The address of its git repository, without credentials. */
  src?: string
  /** A repository's config added it. The trust hash covers its Lua files, and no others. */
  byRepository: boolean
  /** The time that its scripts and modules have taken to compile and run. */
  loadMs: number
}

/** A kind of sub-agent. */
export interface AgentKind {
  name: string
  description: string
  /** Added to the system prompt. */
  prompt?: string
  model?: string
  tools?: string[]
  read_only?: boolean
  worktree?: boolean
}

export interface SkillInfo {
  name: string
  description: string
  path: string
  scope: string
}

/** The summary, with what only an open session knows. */
export interface SessionInfo extends Summary {
  branch?: string
  context_tokens: number
  context_window?: number
}

export type StatusText = string | Callback<SessionInfo>

export interface Widget {
  place: 'above' | 'side'
  content: Lines | Callback<SessionInfo, Lines | undefined>
}

/** A tool call, as its renderer gets it. */
export interface DrawnCall {
  id: string
  name: string
  args: Args
  result?: { text: string; is_error: boolean; diff?: string; ms?: number }
}

const noRules = (): Rules => ({ allow: [], ask: [], deny: [] })

/** What a config file fills in as it loads. */
export class Draft {
  options: Partial<Options> = {}
  addedOptions = new Map<string, OptionSpec>()
  model?: string
  providers = new Map<string, Provider>()
  promptsDir?: string
  skillDirs: string[] = []
  skillFiles: string[] = []
  templateDirs: string[] = []
  instructionFiles: string[] = []
  systemPrompt?: string
  promptSections = new Map<string, string | Callback<undefined>>()
  /** Says, for each skill in order, whether to keep it. */
  skillFilter?: Callback<readonly SkillInfo[], boolean[]>
  agentKinds = new Map<string, AgentKind>()
  aliases = new Map<string, string>()
  /** Null removes a tool, a built-in one too. */
  tools = new Map<string, LuaTool | null>()
  commands = new Map<string, Command>()
  rules: Rules = noRules()
  /** The rules that ship. They rank below the user's and allow less. */
  defaultRules: Rules = noRules()
  /** Which config added each rule, by its kind and text. */
  ruleSources = new Map<string, string>()
  sandbox: SandboxSettings = { read: [], write: [], devices: [], hide: [], hosts: [], env: [] }
  mcpServers = new Map<string, McpServer>()
  languageServers = new Map<string, LanguageServer>()
  /** By name, in the order that they were added. */
  plugins = new Map<string, LoadedPlugin>()
  keymaps = new Map<string, string | KeyFunction>()
  /** By trigger. */
  completions = new Map<string, NamedCallback<string, Suggestion[]>>()
  theme: Record<string, string> = {}
  statuses = new Map<string, StatusText>()
  /** By the name of the tool. */
  renderers = new Map<string, Callback<DrawnCall, Lines | undefined>>()
}

/** One loaded config. It never changes: a reload makes a new one. */
export interface Settings extends Readonly<Omit<Draft, 'options'>> {
  readonly options: Readonly<Options>
  readonly hooks: Hooks
  /** The user has set `max_retries`, which then limits the wait for an outage too. */
  readonly hasOwnMaxRetries?: boolean
  /** Imported variables, for shell commands. */
  readonly env?: Record<string, string>
  /** The real paths of the folders that were added to this session's workspace. */
  readonly addedDirs?: string[]
  /** From `--bare`: no saved setting is used, and no context is looked for. */
  readonly bare?: boolean
  /** From `--tools`: the only tools that a model is offered. */
  readonly onlyTools?: readonly string[]
  /** From the command line: the end of every agent's system prompt. */
  readonly appendedPrompt?: string
}

/** What the model's commands get on top of Rille's own environment. */
export const commandEnv = ({ env, hooks }: Settings): NodeJS.ProcessEnv => ({ ...env, ...hooks.exported })

export const pluginDirs = ({ plugins }: Pick<Settings, 'plugins'>): string[] =>
  [...plugins.values()].map(({ dir }) => dir)
