// The linter finds circles of imports. This finds those that point the wrong way. Both count type-only imports.
import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { ROOT } from './support/sandbox.js'

/** Each folder may import from those before it. */
const LAYERS =
  'core settings system auth view project context models policy sandbox tools lsp store changes worktrees plugins events agent imports lua config goals session tui gateway acp cli'.split(
    ' ',
  )
/** These run outside Rille, and reach it only through the gateway. */
const CLIENTS = { client: ['client'], companion: ['companion', 'client', 'view', 'settings', 'core'], types: [] }
const ONLY_IMPORTER = {
  fengari: 'lua',
  'fengari-interop': 'lua',
  blessed: 'tui',
  'simple-git': 'project',
}

const folderOf = (file) => file.replace(/^frontends\//, '').split('/')[0]

const imports = readdirSync(join(ROOT, 'src'), { recursive: true })
  .filter((file) => /(?<!\.d)\.tsx?$/.test(file))
  .flatMap((file) =>
    [
      ...readFileSync(join(ROOT, 'src', file), 'utf8').matchAll(
        /(?:\bfrom |^import |\b(?:import|require)\()'([^']+)'/gm,
      ),
    ].map(([, name]) => ({ file, name, folder: folderOf(file) })),
  )

test('no folder imports from one that is built on it', () => {
  const own = imports.filter(({ name }) => name.startsWith('.'))
  const isAllowed = ({ file, name, folder }) =>
    (CLIENTS[folder] ?? LAYERS.slice(0, LAYERS.indexOf(folder) + 1)).includes(folderOf(join(dirname(file), name)))
  expect(own.length).toBeGreaterThan(500)
  expect(own.filter((each) => !isAllowed(each))).toEqual([])
})

/** A session's parts, and the doors to them. `reply-schema` only checks a schema. */
const PARTS = /^(session|config|events|goals|agent|lua|imports|lsp)\//
const DOORS =
  /^(session\/(session|chat-session|actions\/(index|openapi))|config\/(options|caps)|agent\/reply-schema)\.ts$/

test("no front end imports a session's parts", () => {
  const reached = imports
    .filter(({ file, name }) => file.startsWith('frontends/') && name.startsWith('.'))
    .map(({ file, name }) => ({ file, path: join(dirname(file), name) }))
    .filter(({ path }) => PARTS.test(path))
  expect(reached.length).toBeGreaterThan(10)
  expect(reached.filter(({ path }) => !DOORS.test(path))).toEqual([])
})

test('core, settings and view touch no file, process or network', () => {
  const pure = imports.filter(({ folder }) => ['core', 'settings', 'view'].includes(folder))
  expect(pure.filter(({ name }) => /^node:(?!events$)|\/system\//.test(name))).toEqual([])
})

test.each(Object.entries(ONLY_IMPORTER))('only one folder imports %s', (library, folder) => {
  const importers = imports.filter(({ name }) => name.split('/')[0] === library).map(({ folder }) => folder)
  expect([...new Set(importers)]).toEqual([folder])
})
