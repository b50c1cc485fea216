import type { Mode } from '../core/types.ts'
import { defaultModel, resolveModel } from '../models/resolve.ts'
import { withPlainToolName } from '../policy/rules.ts'
import type { Hooks } from '../settings/hooks.ts'
import { DEFAULT_OPTIONS, type Draft, type Options, type Settings } from '../settings/settings.ts'
import type { Choices } from '../store/records.ts'
import { type SavedSettings, savedSettings, storedKey } from '../store/user-data.ts'
import type { SessionOptions } from './options.ts'

/** A stored choice can outlive the plugin that declared its option, or that option's type. */
function asDeclared(given: Options, { addedOptions }: Draft): Options {
  const added = [...addedOptions].map(([name, spec]) => {
    try {
      return [name, spec.check(Reflect.get(given, name), name)]
    } catch {
      return [name, spec.default]
    }
  })
  return Object.fromEntries([...Object.entries(given).filter(([name]) => name in DEFAULT_OPTIONS), ...added])
}

/** Lays the sources of settings over each other: defaults, /settings, config.lua, a resumed session's choices, flags, then choices made now. */
export class Preferences {
  private saved: SavedSettings
  /** What was chosen in this run. */
  chosen: Choices
  /** The model that the session had when it was opened. A new one has none, and so follows the config as that changes. */
  resumedModel?: string
  /** Whether the user's guards are missing, because their config did not load. */
  isUnguarded = false

  /** Whether some of their imported rules may be missing, because a file of them is broken. */
  lacksRules = false

  /** Set in the chat once the sandbox is known not to work. */
  lacksSandbox = false

  constructor(
    private readonly flags: SessionOptions,
    /** It holds until a mode is chosen. */
    public defaultMode: Mode,
  ) {
    this.saved = flags.bare ? { options: {}, providers: [] } : savedSettings.read()
    this.chosen = flags.chosen ?? {}
  }

  choose({ model, options }: Choices): void {
    this.chosen = { model: model ?? this.chosen.model, options: { ...this.chosen.options, ...options } }
  }

  forgetChosenModel(): void {
    this.chosen = { options: this.chosen.options }
  }

  save(change: Parameters<typeof savedSettings.update>[0]): void {
    savedSettings.update(change)
    if (this.flags.bare) change(this.saved)
    else this.saved = savedSettings.read()
  }

  settings(draft: Draft, hooks: Hooks, resumed: Choices = {}, isLocked = false): Settings {
    const { flags, saved, chosen } = this
    const beforeChoices: Options = {
      ...DEFAULT_OPTIONS,
      mode: this.defaultMode,
      ...saved.options,
      ...draft.options,
      ...resumed.options,
      ...(flags.mode && { mode: flags.mode }),
      ...(flags.reasoning && { reasoning: flags.reasoning }),
    }
    if ((this.isUnguarded || this.lacksRules) && beforeChoices.mode !== 'read-only') beforeChoices.mode = 'ask'

    const providers = new Map([
      ...saved.providers.map((provider) => [provider.name, provider] as const),
      ...draft.providers,
    ])
    const starting =
      flags.model ?? this.resumedModel ?? draft.model ?? saved.model ?? defaultModel(providers, storedKey)
    const provider = providers.get(starting?.split('/')[0] ?? '')
    if (provider && flags.baseUrl) providers.set(provider.name, { ...provider, base_url: flags.baseUrl })
    for (const { name, models, default_model, catalog } of flags.scriptedAt ? providers.values() : []) {
      const base_url = `${flags.scriptedAt}/${encodeURIComponent(name)}`
      providers.set(name, { name, api: 'openai-chat', base_url, models, default_model, catalog })
    }

    const ref = chosen.model ?? starting
    const model = ref && providers.get(ref)?.default_model ? resolveModel(ref, providers).ref : ref
    const options = asDeclared({ ...beforeChoices, ...chosen.options }, draft)
    if (options.mode === 'sandbox' && this.lacksSandbox) options.mode = 'edit'
    if (isLocked) options.mode = 'read-only'
    if (flags.bare) options.other_tools_dirs = false
    const { bare, appendedPrompt } = flags
    const onlyTools = flags.tools?.map(withPlainToolName)
    return {
      ...draft,
      ...this.withRulesOfFlags(draft),
      tools: this.withOwnTools(draft),
      mcpServers: new Map([
        ...draft.mcpServers,
        ...(flags.namedServers ?? []).map((each) => [each.name, each] as const),
      ]),
      hooks,
      providers,
      model,
      options,
      hasOwnMaxRetries: [saved, draft, resumed, chosen].some((source) => source.options?.max_retries !== undefined),
      bare,
      onlyTools,
      appendedPrompt,
    }
  }

  /** A tool that the config has removed stays removed. */
  private withOwnTools({ tools }: Draft): Draft['tools'] {
    const own = (this.flags.ownTools ?? []).filter(({ name }) => tools.get(name) !== null)
    return new Map([...tools, ...own.map((tool) => [tool.name, tool] as const)])
  }

  private withRulesOfFlags(draft: Draft): Pick<Draft, 'rules' | 'ruleSources'> {
    const [rules, ruleSources] = [{ ...draft.rules }, new Map(draft.ruleSources)]
    for (const kind of ['allow', 'deny'] as const) {
      const given = (this.flags[kind] ?? []).map(withPlainToolName)
      rules[kind] = [...rules[kind], ...given]
      for (const rule of given) ruleSources.set(`${kind} ${rule}`, `--${kind}`)
    }
    return { rules, ruleSources }
  }
}
