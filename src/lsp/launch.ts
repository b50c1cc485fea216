// A server may run outside the sandbox, so nothing that a model can write may decide which program starts.
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path'
import { withoutSecrets } from '../sandbox/environment.ts'
import type { LanguageServer, Settings } from '../settings/settings.ts'
import { isExecutable, statOf } from '../system/files.ts'
import { expandHome, isInside, realPath, resolvePath } from '../system/paths.ts'
import { type Group, spawnGroup } from '../system/process.ts'

/** @param confine gives what to start it through, from the files that it needs */
export function launch(
  { command, args = [] }: LanguageServer,
  root: string,
  settings: Settings,
  confine?: (files: string[]) => { argv: string[]; env: NodeJS.ProcessEnv },
): Group {
  const writable = [root, ...settings.sandbox.write, ...(settings.addedDirs ?? [])].map((dir) =>
    realPath(resolvePath(root, dir)),
  )
  const isTrusted = (path: string): boolean =>
    isAbsolute(path) &&
    ![path, join(realPath(dirname(path)), basename(path)), realPath(path)].some((spelling) =>
      writable.some((dir) => isInside(dir, spelling)),
    )
  const dirs = (process.env.PATH ?? '').split(delimiter).filter(isTrusted)
  const isPath = command.includes('/')
  const candidates = isPath ? [expandHome(command)] : dirs.map((dir) => join(dir, command))
  const program = candidates.filter(isTrusted).find(isExecutable)
  if (!program)
    throw new Error(
      `${command} is not ${isPath ? 'a program' : 'on the PATH'} outside the folders that the model may write`,
    )
  const keyNames = [...settings.providers.values()].flatMap(({ api_key_env }) => api_key_env ?? [])
  const argv = [program, ...args.map(expandHome)]
  const wrapper = confine?.(argv.filter((word) => isTrusted(word) && statOf(word)?.isFile()))
  // An empty PATH would mean the working directory.
  const env = { ...withoutSecrets({ env: [], keyNames }), ...wrapper?.env, PATH: dirs.join(delimiter) || '/usr/bin' }
  // Not in the checkout, where launchers such as npx, rustup and `python -m` would look for what to run.
  return spawnGroup([...(wrapper?.argv ?? []), ...argv], '/', env, 'pipe')
}
