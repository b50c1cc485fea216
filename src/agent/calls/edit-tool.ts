// Gives each model the tool for edits that it was trained on.
import { callDetails } from '../../core/messages.ts'
import type { Args } from '../../core/types.ts'
import { resolveModel } from '../../models/resolve.ts'
import { resolvePath } from '../../system/paths.ts'
import { BUILT_IN_TOOLS } from '../../tools/built-in.ts'
import { objectSchema, type Tool } from '../../tools/tool.ts'
import { isTurn, modelOf, type Turn } from '../turn.ts'

const TRAINED_ON_PATCHES = /(^|\/)(gpt-[5-9]|codex)/

const pathsIn = ({ patch }: Args): string[] =>
  [...String(patch).matchAll(/^\*\*\* (?:\w+ File|Move to): (.+)/gm)].map(([, path = '']) => path.trim())

const patchTool = (tools: readonly Tool[]): Tool => ({
  name: 'apply_patch',
  description:
    'Change files. Between "*** Begin Patch" and "*** End Patch" come "*** Add File: PATH" with + lines, "*** Delete File: PATH", or "*** Update File: PATH" with an optional "*** Move to: PATH" and @@ chunks of context, - and + lines.',
  parameters: objectSchema({ patch: { type: 'string' } }),
  synonyms: { patch: ['input'] },
  readOnly: false,
  // Each of its changes is judged as a call of its own.
  unguarded: true,
  effects: (args, cwd) => ({ reads: pathsIn(args).map((path) => resolvePath(cwd, path)) }),
  describe(args, cwd) {
    const paths = pathsIn(args)
    return callDetails('edit', paths.join(', '), paths[0] && resolvePath(cwd, paths[0]))
  },
  async run({ patch }, context) {
    if (!isTurn(context.scope)) throw new Error('A patch can be applied only in a turn.')
    return (await import('./apply-patch.ts')).applyPatch(context.scope, String(patch), tools, context)
  },
})

/** Where a config has removed or replaced `edit`, there is no patch tool either. */
export function withEditTool(turn: Turn, tools: Tool[]): Tool[] {
  const { id, declared } = resolveModel(modelOf(turn), turn.settings.providers)
  const wantsPatches = declared.edit_tool ? declared.edit_tool === 'patch' : TRAINED_ON_PATCHES.test(id)
  if (!wantsPatches || turn.settings.tools.has('apply_patch')) return tools
  return tools.map((tool) => (tool.name === 'edit' && BUILT_IN_TOOLS.includes(tool) ? patchTool(tools) : tool))
}
