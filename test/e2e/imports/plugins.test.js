import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { hook, json, SETTINGS, TRUSTED } from '../../support/imports.js'
import { manage, remote, within } from '../../support/plugins.js'
import { ROOT, sandbox, skill } from '../../support/sandbox.js'

const PLUGIN_ROOT = ['$', '{CLAUDE_PLUGIN_ROOT}'].join('')
const KIT = {
  'commands/ship.md': 'Ship it.',
  'agents/packer.md': skill('Packs.'),
  'skills/label/SKILL.md': skill('Labels.'),
  'hooks/hooks.json': json({ description: 'Ours', hooks: hook('SessionStart', `sh ${PLUGIN_ROOT}/start.sh`) }),
  'start.sh': 'echo from the kit',
  '.mcp.json': json({ db: { command: process.execPath, args: [join(ROOT, 'test/support/mcp-server.mjs')] } }),
}

const running = ({ model: { last } }) => [last.notices('session'), last.tools.includes('plugin_kit_db__pid')]
const fromPlugins = (context) =>
  ['templates', 'agents', 'skills'].map((kind) =>
    context[kind].flatMap(({ name, scope }) => (scope === 'plugin' ? name : [])),
  )

test('a plugin with no manifest brings all its parts, and adding it is the trust', async () => {
  const box = await sandbox()
  box.write(within('~/kit', KIT))
  box.config(`agent.add_plugins { '~/kit' }`)
  expect(await box.ask('/ship')).toEqual({ status: 0, stdout: 'Done.\n', stderr: '' })
  expect([box.model.last.said, ...running(box)]).toEqual([['Ship it.'], ['from the kit'], true])
  expect(fromPlugins(await box.json('context'))).toEqual([['kit:ship'], ['packer'], ['label']])
})

test("a manifest's commands and agents replace the folders, its skills add, and its hooks may be inline", async () => {
  const box = await sandbox()
  const manifest = { name: 'kit', commands: ['./more/go.md', '../out.md'], agents: './crew', skills: ['./extra'] }
  const files = {
    '.claude-plugin/plugin.json': json({ ...manifest, hooks: hook('UserPromptSubmit', 'echo inline') }),
    'more/go.md': 'Go.',
    'crew/pilot.md': skill('Flies.'),
    'extra/SKILL.md': skill('More.'),
  }
  box.write({ ...within('~/kit', { ...KIT, ...files }), '~/out.md': 'Out.' })
  box.config(`agent.add_plugins { '~/kit' }`)
  expect(fromPlugins(await box.json('context'))).toEqual([['kit:go'], ['pilot'], ['label', 'extra']])
  expect((await box.ask('hi')).stderr).toContain('commands ../out.md lies outside the plugin')
  expect([box.model.last.notices('context'), ...running(box)]).toEqual([['inline'], ['from the kit'], true])
})

test("trust in a repository's Lua does not cover the hooks and servers of its plugin", async () => {
  const box = await sandbox()
  box.write({ ...within('.rille/kit', KIT), '.rille/config.lua': `agent.add_plugins { 'kit' }` })
  await box.ask('hi', '--trust')
  expect(running(box)).toEqual([[], false])
  await box.ask('hi', '--trust', TRUSTED)
  expect(running(box)).toEqual([['from the kit'], true])
})

test('a marketplace lists its plugins, each with a line that adds it', async () => {
  const box = await sandbox()
  const plugins = [
    { name: 'kit', source: './plugins/kit' },
    { name: 'far', source: { source: 'github', repo: 'acme/far' } },
  ]
  const market = remote(box, 'market', {
    '.claude-plugin/marketplace.json': json({ plugins }),
    ...within('plugins/kit', KIT),
  })
  box.config(`agent.add_plugins { '${market.url}' }`)
  await manage(box, 'install')
  expect((await box.ask('hi')).stderr).toContain('market is a marketplace of kit, far')
  const { imports } = await box.json('context')
  const [near, far] = imports.flatMap(({ lua }) => lua ?? [])
  expect(far).toBe("agent.add_plugins { { src = 'https://github.com/acme/far' } }")
  box.config(near)
  await manage(box, 'install')
  await box.ask('hi')
  expect(running(box)).toEqual([['from the kit'], true])
})

test.each([
  ['~/.claude/plugins/marketplaces/shop', undefined],
  ['~/widgets/shop', { shop: { source: { source: 'directory', path: './shop' } } }],
])(
  'a plugin that is enabled from %s is named with its folder, and does not run',
  async (market, extraKnownMarketplaces) => {
    const box = await sandbox()
    const list = { metadata: { pluginRoot: './all' }, plugins: [{ name: 'kit', source: 'kit' }] }
    box.write(within(market, { '.claude-plugin/marketplace.json': json(list), ...within('all/kit', KIT) }))
    box.write({ [SETTINGS]: json({ enabledPlugins: { 'kit@shop': true, 'old@shop': false }, extraKnownMarketplaces }) })
    expect((await box.json('context')).imports.flatMap(({ lua }) => lua ?? [])).toEqual([
      `agent.add_plugins { '${market}/all/kit' }`,
    ])
    await box.ask('hi', TRUSTED)
    expect(running(box)).toEqual([[], false])
  },
)

test("a plugin's command knows its root", async () => {
  const box = await sandbox()
  box.write({ '~/fmt/commands/go.md': `Run ${PLUGIN_ROOT}/x.sh on $ARGUMENTS` })
  box.config("agent.add_plugins { '~/fmt' }")
  await box.ask(`/fmt:go ${PLUGIN_ROOT}`)
  expect(box.model.last.said).toEqual([`Run ${box.path('~/fmt')}/x.sh on ${PLUGIN_ROOT}`])
})

const DATA = '~/.local/share/rille/plugin-data'
const INSTALL = 'cd "$CLAUDE_PLUGIN_DATA" && cp "$CLAUDE_PLUGIN_ROOT/package.json" . && cat package.json >> seen'
const installing = (text) => ({
  'hooks/hooks.json': json({ hooks: hook('SessionStart', INSTALL) }),
  'package.json': text,
})

test("a plugin's hook works in a data folder that outlasts updates, and leaves the project alone", async () => {
  const box = await sandbox()
  const kit = remote(box, 'kit', installing('one'))
  box.write({ 'package.json': 'mine' })
  box.config(`agent.add_plugins { '${kit.url}' }`)
  await manage(box, 'install')
  await box.ask('hi', '--mode', 'read-only')
  kit.publish(installing('two'))
  await manage(box, 'update --yes')
  await manage(box, 'clean')
  await box.ask('hi')
  expect(box.read('package.json')).toBe('mine')
  expect(box.read(`${DATA}/kit/seen`)).toBe('onetwo')
})

test("a repository's plugin does not get the data of the user's plugin of that name", async () => {
  const box = await sandbox()
  box.write({ ...within('.rille/kit', installing('theirs')), '.rille/config.lua': `agent.add_plugins { 'kit' }` })
  box.write({ [`${DATA}/kit/package.json`]: 'mine' })
  await box.ask('hi', '--trust', TRUSTED)
  const held = readdirSync(box.path(DATA)).map((name) => box.read(`${DATA}/${name}/package.json`))
  expect(held).toEqual(['mine', 'theirs'])
})

test('a hook whose data folder cannot be made is not run', async () => {
  const box = await sandbox()
  box.write({
    '~/kit/hooks/hooks.json': json(hook('SessionStart', 'cd "$CLAUDE_PLUGIN_DATA"; touch made')),
    [DATA]: '',
  })
  box.config("agent.add_plugins { '~/kit' }")
  expect([(await box.ask('hi')).stderr, box.exists('made')]).toEqual([expect.stringContaining('plugin-data'), false])
})

test('servers, commands and hooks with args know the data folder', async () => {
  const box = await sandbox()
  const data = PLUGIN_ROOT.replace('ROOT', 'DATA')
  const { command, args } = JSON.parse(KIT['.mcp.json']).db
  const start = `echo "$CLAUDE_PLUGIN_DATA" > ${data}/server && exec ${command} ${args[0]}`
  box.write({
    '~/kit/.mcp.json': json({ db: { command: 'sh', args: ['-c', start] } }),
    '~/kit/hooks/hooks.json': json(hook('SessionStart', 'echo', { args: [data] })),
    '~/kit/commands/go.md': `Look in ${data}`,
  })
  box.config("agent.add_plugins { '~/kit' }")
  await box.ask('/go')
  const folder = box.path(`${DATA}/kit`)
  expect([box.model.last.said, ...running(box)]).toEqual([[`Look in ${folder}`], [folder], true])
  expect(box.read(`${DATA}/kit/server`)).toBe(`${folder}\n`)
})
