import { isInside } from '../../system/paths.ts'
import type { Turn } from '../turn.ts'

/** Where commands are confined, a file tool's /tmp is the one that commands have. Gives where such a path really lies. */
export async function scratchPathOf({ agent, settings, context }: Turn, path: string): Promise<string | undefined> {
  const mode = agent.host.mode()
  const isConfined = mode === 'sandbox' || ((mode === 'read-only' || agent.options.isReader) && agent.sandbox)
  if (!isConfined || !isInside('/tmp', path)) return undefined
  const { sandboxOf, profileOf } = await import('./sandbox.ts')
  return sandboxOf(agent, context.project).planner.locate(path, profileOf(agent, settings, context))
}
