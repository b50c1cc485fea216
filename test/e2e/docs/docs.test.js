import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { transform } from 'esbuild'
import { expect, test } from 'vitest'
import { blocksOf, MANUAL, proseOf, textOf } from '../../support/manual.js'
import { call } from '../../support/model.js'
import { standIns } from '../../support/samples.js'
import { ROOT, sandbox } from '../../support/sandbox.js'

const blocks = [...MANUAL, 'defaults/skills/rille-config/SKILL.md'].flatMap(blocksOf)
const written = (wanted) => blocks.filter(({ language }) => language === wanted)

test('every code block is in a language that a test covers, or is known to be no sample', () => {
  // docs-commands.test.js has sh, bash and chat, and sdk/python/tests/test_manual.py has python.
  const covered = ['lua', 'json', 'ts', 'markdown', 'sh', 'bash', 'chat', 'python']
  const others = blocks.filter(({ language }) => !covered.includes(language))
  expect(others.map(({ page }) => page)).toEqual([
    'docs/architecture.md', // a diagram
    'docs/architecture.md', // a declaration, out of its table
    'docs/automation.md', // a workflow, which review-gate.test.js runs
    'docs/automation.md', // a crontab, which nightly-fix.test.js runs
    'docs/language-servers.md', // a tool's result
    'docs/projects.md', // a tree of folders
    'docs/terminal.md', // tmux.conf
  ])
})

// The first two have tests of their own, and the Lua of editors.md is Neovim's.
const luaBlocks = written('lua').filter(
  ({ page }) => !['docs/lua-api.md', 'docs/writing-plugins.md', 'docs/editors.md'].includes(page),
)

test.each(luaBlocks)('Lua block $number of $page loads, and serves a turn', async ({ code }) => {
  const box = await sandbox()
  // The scripted model comes last, so that no provider of the block's is ever reached.
  box.write({
    '~/.config/rille/config.lua': `${standIns(box)}\n${code}\n${box.read('~/.config/rille/config.lua')}`,
  })
  expect(await box.ask('hi')).toEqual({ status: 0, stdout: 'Done.\n', stderr: '' })
})

test.each(written('json'))('JSON block $number of $page parses', ({ code }) => {
  expect(JSON.parse(code)).toBeTypeOf('object')
})

test.each(written('ts'))('TypeScript block $number of $page runs a turn that needs an approval', async ({ code }) => {
  const box = await sandbox(call('bash', { command: 'touch ran' }), 'They pass.')
  const client = pathToFileURL(join(ROOT, 'dist/client/index.js')).href
  box.write({ '~/sample.mjs': (await transform(code.replace('rille/client', client), { loader: 'ts' })).code })
  const result = await box.spawn([process.execPath, box.path('~/sample.mjs')]).done
  expect([result, box.exists('ran')]).toEqual([{ status: 0, stdout: 'They pass.\n', stderr: '' }, true])
})

/** Where each page's Markdown sample goes, and the list of `rille context` that should then have it. */
const PLACES = {
  'docs/agents.md': ['subagents/sample.md', 'agents'],
  'docs/skills.md': ['skills/sample/SKILL.md', 'skills'],
  'docs/templates.md': ['prompts/sample.md', 'templates'],
}

test.each(written('markdown'))('Markdown block $number of $page is found, with no warning', async ({ page, code }) => {
  const box = await sandbox()
  const [path, list] = PLACES[page]
  box.write({ [`~/.config/rille/${path}`]: code })
  const context = await box.json('context')
  const [, description] = /^description: (.*)/m.exec(code)
  expect(context[list]).toContainEqual(expect.objectContaining({ name: 'sample', description }))
  expect(context.warnings).toEqual([])
})

const anchorsOf = (page) =>
  [...textOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )

test.each([...MANUAL, 'AGENTS.md'])('the links of %s lead somewhere', (page) => {
  const broken = [...proseOf(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page
    return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor))
  })
  expect(broken.map(([link]) => link)).toEqual([])
})

test("the README's table leads to every page", () => {
  const table = textOf('README.md').split('## Manual')[1]
  expect(MANUAL.filter((page) => page !== 'README.md' && !table.includes(`](${page})`))).toEqual([])
})
