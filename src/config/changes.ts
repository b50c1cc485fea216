import { atMost } from '../core/text.ts'
import type { Draft } from '../settings/settings.ts'

/** Each kind of thing that a config sets, as names mapped to something that differs when the thing does. */
function inventory(draft: Draft, handlers: Map<string, number>): Record<string, Map<string, unknown>> {
  const named = (names: (string | undefined)[]): Map<string, unknown> =>
    new Map(names.flatMap((name) => (name ? [[name, true]] : [])))
  const { allow, ask, deny } = draft.rules
  return {
    model: named([draft.model]),
    option: new Map(Object.entries(draft.options)),
    plugin: new Map([...draft.plugins].map(([name, { dir }]) => [name, dir])),
    provider: draft.providers,
    'prompts directory': named([draft.promptsDir]),
    skills: named([...draft.skillDirs, ...draft.skillFiles]),
    templates: named(draft.templateDirs),
    instructions: named(draft.instructionFiles),
    prompt: new Map([
      ...draft.promptSections,
      ...(draft.systemPrompt === undefined ? [] : [['system', draft.systemPrompt] as const]),
    ]),
    alias: draft.aliases,
    tool: draft.tools,
    command: draft.commands,
    handler: handlers,
    rule: named([
      ...allow.map((rule) => `allow ${rule}`),
      ...ask.map((rule) => `ask ${rule}`),
      ...deny.map((rule) => `deny ${rule}`),
    ]),
    sandbox: named(
      Object.entries(draft.sandbox).flatMap(([kind, list]: [string, string[]]) =>
        list.map((each) => `${kind} ${each}`),
      ),
    ),
    'MCP server': draft.mcpServers,
    'language server': draft.languageServers,
    key: draft.keymaps,
    completion: named([...draft.completions.keys()]),
    style: new Map(Object.entries(draft.theme)),
  }
}

const MAX_NAMED = 12

type Loaded = { draft: Draft; handlers: { counts(): Map<string, number> } }

/** One line on what a reload added (+), removed (−) and changed (~). The code inside functions is not compared. */
export function describeChanges(old: Loaded, next: Loaded): string {
  const [before, after] = [old, next].map(({ draft, handlers }) => inventory(draft, handlers.counts()))
  const changes = Object.entries(after ?? {}).flatMap(([kind, now]) => {
    const then = before?.[kind] ?? new Map()
    return [...new Set([...then.keys(), ...now.keys()])].flatMap((name) => {
      if (JSON.stringify(then.get(name)) === JSON.stringify(now.get(name)) && then.has(name) === now.has(name))
        return []
      const isGone = now.get(name) === null || (!now.has(name) && then.get(name) !== null)
      return `${isGone ? '−' : then.has(name) && now.has(name) ? '~' : '+'}${kind} ${name}`
    })
  })
  return changes.length > 0
    ? `Reloaded: ${atMost(changes, MAX_NAMED).join(', ')}.`
    : 'Reloaded: the same settings as before. Any edits inside functions now apply.'
}
