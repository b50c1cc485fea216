import { readFileSync } from 'node:fs'
import { statOf } from '../../system/files.ts'
import { resolvePath } from '../../system/paths.ts'
import { plainText } from '../../tools/encoding.ts'
import { MAX_WHOLE_FILE_BYTES } from '../../tools/seen.ts'
import type { Turn } from '../turn.ts'
import { scratchPathOf } from './scratch-path.ts'

/** For working out what a call amounts to. No rule has been asked yet, so none of it may be told to the model. */
export async function textAt(turn: Turn, name: string): Promise<string | undefined> {
  const written = resolvePath(turn.agent.cwd, name)
  const path = (await scratchPathOf(turn, written)) ?? written
  const stats = statOf(path)
  if (!stats?.isFile() || stats.size > MAX_WHOLE_FILE_BYTES) return undefined
  return plainText(readFileSync(path))
}
