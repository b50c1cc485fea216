import { MODES, REASONING_LEVELS } from '../../core/enums.ts'
import { DEFAULT_OPTIONS, type Draft, HANGUP_CHOICES, type Options } from '../../settings/settings.ts'
import { declare } from './declare.ts'
import * as t from './types.ts'

const OPTIONS: { [Name in keyof Options]: [t.Type<Options[Name]>, string] } = {
  mode: [t.oneOf(MODES), 'What runs without asking. The chat starts in `sandbox` where that works.'],
  reasoning: [t.oneOf(REASONING_LEVELS), 'How hard the model thinks; at `default`, a model that can think does.'],
  shell_commands: [t.boolean, 'The `bash` tool, `!` shortcuts and `--verify`.'],
  shell: [t.text, 'The name or path of the shell for the `bash` tool and `!` shortcuts. It is given `-c COMMAND`.'],
  auto_reload: [t.boolean, 'Reload when the config is saved.'],
  auto_compact: [t.boolean, 'Compact when the context window is 80% full.'],
  compact_at_tokens: [t.integer(0), 'Compact at this many tokens, if that comes sooner. 0 sets no such limit.'],
  trim_results: [t.boolean, '[Trim](cost.md#trimming) old, long results out of requests when that saves money.'],
  keep_warm_minutes: [
    t.integer(0),
    "For how long after a turn the provider's cache is [kept warm](cost.md#keeping-the-cache-warm).",
  ],
  checkpoints: [t.boolean, 'Keep what `/undo` needs to restore files.'],
  notifications: [t.boolean, 'Notify when Rille finishes or needs an answer while you are away.'],
  terminal_title: [t.boolean, "Show the session's state in the terminal's title."],
  on_hangup: [
    t.oneOf(HANGUP_CHOICES),
    'What a chat that is working does when [its terminal closes](background.md#when-the-terminal-closes). At `default` it stops only in `auto` mode.',
  ],
  companion: [t.boolean, 'Let [the Companion](companion.md) drive every chat, as `/companion` does for one.'],
  other_tools_dirs: [t.boolean, "Read the `.agents` folders and [Claude Code's setup](switching.md)."],
  mouse: [t.boolean, 'Take the mouse for scrolling, buttons and selecting.'],
  skill_catalog_chars: [t.integer(0), 'The most that the skill catalog may take of the prompt.'],
  tool_catalog_chars: [t.integer(0), 'MCP tools that take more than this of a request are listed by name only.'],
  lua_timeout_ms: [t.integer(50), 'How long Lua may compute without waiting.'],
  lua_tracebacks: [t.boolean, 'An error in Lua comes with the calls that led to it.'],
  stall_timeout_ms: [t.integer(50), 'How long a model may send nothing before the request is retried.'],
  verify_timeout_ms: [t.integer(50), "How long a goal's `--verify` may run."],
  max_retries: [
    t.integer(0),
    'How many times a failed request is retried. Unless you set it, [an outage](models.md#failures) is waited out.',
  ],
  fallback_models: [t.list(t.text), 'The models that finish a turn whose own model keeps failing, in order.'],
  max_agents: [t.integer(1), 'How many sub-agents of one agent run side by side.'],
  catalog_url: [t.webAddress, 'Where `rille models update` gets the catalog of models.'],
}

export const options = t.table(
  'Options',
  Object.fromEntries(
    Object.entries(OPTIONS).map(([name, [type, doc]]) => [
      name,
      t.optional<unknown>(type, `${doc} Default: \`${String(DEFAULT_OPTIONS[name as keyof Options]) || '{}'}\`.`),
    ]),
  ),
) as t.Type<Partial<Options>>

/** Which keys there are depends on the config, so they are checked apart from the other arguments. */
export const anyOptions: t.Type<unknown> = { ...options, check: t.json.check }

export function checkOptions({ addedOptions }: Draft, given: unknown): Partial<Options> {
  const added = [...addedOptions].map(([name, { check }]) => [name, t.optional({ lua: 'any', check })])
  return t.table('Options', { ...options.fields, ...Object.fromEntries(added) }).check(given, 'options')
}

const TYPES = { boolean: t.boolean, string: t.string, integer: t.integer(0, 2 ** 53), number: t.amount }

const specFields = {
  name: t.matching(/^[a-z][a-z\d_]*$/, 'a name in lower case, such as review_depth'),
  type: t.described(
    t.either(
      t.oneOf(['boolean', 'string', 'integer', 'number']),
      t.list(t.text),
      'boolean, string, integer, number or a list of strings',
    ),
    'A list gives the strings to choose from. Numbers start at 0.',
  ),
  default: t.json,
  doc: t.text,
}

export const optionFunctions = [
  declare({
    name: 'set_options',
    doc: 'Merges options by key. Called after loading, they hold for the session.',
    example: "agent.set_options { reasoning = 'high', mouse = false }",
    params: { options: anyOptions },
    run({ draft, host, loading, runtime }, given) {
      const checked = checkOptions(draft, given.options)
      runtime.timeoutMs = checked.lua_timeout_ms ?? runtime.timeoutMs
      if (loading) Object.assign(draft.options, checked)
      else host.choose({ options: checked })
    },
  }),
  declare({
    name: 'get_options',
    doc: 'The options in force.',
    example: 'print(agent.get_options().mode)',
    params: {},
    returns: options,
    run: ({ host, draft, loading }) => host.inForce(loading && draft).options,
  }),
  declare({
    name: 'add_option',
    doc: "Declares an option of your own, which `set_options` and `get_options` then treat like one of Rille's.",
    example:
      "agent.add_option { name = 'review_depth', type = 'integer', default = 2, doc = 'How many passes a review makes.' }",
    params: { option: t.table('Option', specFields) },
    when: 'loading',
    run({ draft }, { option: { name, ...spec } }) {
      if (name in DEFAULT_OPTIONS || name === 'model') throw new Error(`The name ${name} is taken by Rille.`)
      const { check } = typeof spec.type === 'string' ? TYPES[spec.type] : t.oneOf(spec.type)
      draft.addedOptions.set(name, { ...spec, default: check(spec.default, 'option.default'), check })
    },
  }),
  declare({
    name: 'list_options',
    doc: "How every option is declared: Rille's own, then those that were added.",
    example: 'for _, option in ipairs(agent.list_options()) do print(option.name, option.doc) end',
    params: {},
    returns: t.list(t.table('DeclaredOption', { ...specFields, added: t.optional(t.boolean) })),
    run: ({ draft }) => [
      ...Object.entries(OPTIONS).map(([name, [{ lua }, doc]]) => ({
        name,
        type: lua.match(/(?<=')[\w-]+/g) ?? lua,
        default: DEFAULT_OPTIONS[name as keyof Options],
        doc,
      })),
      ...[...draft.addedOptions].map(([name, { check: _, ...spec }]) => ({ name, ...spec, added: true })),
    ],
  }),
]
