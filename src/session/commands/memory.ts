import { mkdirSync, readdirSync, rmdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { projectFacts } from '../../context/explain.ts'
import { UsageError } from '../../core/errors.ts'
import { isStandIn } from '../../imports/context.ts'
import { directoriesDown, shortPath } from '../../system/paths.ts'
import type { Invocation } from './command.ts'

/** An editor cannot save into a folder that is missing. If it saves nothing, the folders that were made for it go again. */
async function inFolder(dir: string, edit: () => Promise<void>): Promise<void> {
  const firstMade = mkdirSync(dir, { recursive: true })
  try {
    await edit()
  } finally {
    for (const made of firstMade ? directoriesDown(firstMade, dir).reverse() : [])
      if (readdirSync(made).length === 0) rmdirSync(made)
  }
}

export async function memory({
  config,
  events,
  frontEnd,
  questions,
  workspace,
  text,
  scope,
}: Invocation): Promise<void> {
  const { project, instructions } = await workspace.discover(scope)
  const { dirs } = projectFacts(project, config.settings)
  // The file in use there, so that a new AGENTS.md does not silently hide its stand-in.
  const fileIn = (dir: string): string =>
    instructions.find(
      ({ path, importedBy }) =>
        dirname(path) === dir && !importedBy && (/\/agents\.md$/i.test(path) || isStandIn(path)),
    )?.path ?? join(dir, 'AGENTS.md')
  const places = [
    { value: 'project', label: `This project, private to you`, path: fileIn(dirs.project) },
    { value: 'repository', label: 'This repository, shared', path: fileIn(project.root) },
    { value: 'prompts', label: 'Every project, in the prompts directory', path: fileIn(dirs.prompts) },
    { value: 'user', label: 'Every project, in the config folder', path: fileIn(dirs.config) },
  ]
  const options = places.map(({ value, label, path }) => ({ value, label, hint: shortPath(path) }))
  const chosen =
    text || (await questions.ask({ kind: 'select', title: 'Which instructions?', options }, scope.signal)).value
  const path = places.find(({ value }) => value === chosen)?.path
  if (!path && (text || !questions.attended))
    throw new UsageError(`Usage: /memory ${places.map(({ value }) => value).join('|')}`)
  if (!path) return
  const { screen } = frontEnd
  if (screen) await inFolder(dirname(path), () => screen.editFile(path))
  events.notify('info', `What you save in ${shortPath(path)} applies from the next turn.`)
}
