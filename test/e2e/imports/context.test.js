import { symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { json, SETTINGS } from '../../support/imports.js'
import { call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'

const agent = (fields, body = 'Be exact.') => `---\ndescription: Helps.\n${fields}\n---\n${body}\n`
const loaded = async (box) => (await box.json('context')).instructions.map(({ path }) => path.replace(box.home, '~'))

const INSTRUCTIONS = {
  '~/.claude/CLAUDE.md': 'mine',
  '~/.claude/rules/tone.md': 'tone',
  'CLAUDE.md': 'top',
  '.claude/CLAUDE.md': 'inner',
  'CLAUDE.local.md': 'local',
  '.claude/rules/deep/style.md': '---\ndescription: unseen\n---\nstyle',
}

test('instructions and rules load in order, and AGENTS.md hides only its stand-ins', async () => {
  const box = await sandbox()
  box.write(INSTRUCTIONS)
  const [rule, mine] = ['~/.claude/rules/tone.md', '~/.claude/CLAUDE.md']
  const [top, inner, local, style] = Object.keys(INSTRUCTIONS)
    .slice(2)
    .map((path) => `~/widgets/${path}`)
  expect(await loaded(box)).toEqual([rule, mine, top, inner, local, style])
  expect((await box.json('context')).system_prompt).not.toContain('unseen')
  box.write({ 'AGENTS.md': 'a', '~/.config/rille/AGENTS.md': 'b' })
  expect(await loaded(box)).toEqual([rule, '~/.config/rille/AGENTS.md', '~/widgets/AGENTS.md', local, style])
})

test('with other_tools_dirs off, only CLAUDE.md is read', async () => {
  const box = await sandbox()
  box.write(INSTRUCTIONS)
  box.config('agent.set_options { other_tools_dirs = false }')
  expect(await loaded(box)).toEqual(['~/widgets/CLAUDE.md'])
})

test.each([
  'paths:\n  - "docs/**"\n  - "src/**/*.{ts,tsx}"',
  'paths:\n- **/*.tsx\n- docs',
  'paths: docs/**, src/**/*.{ts,tsx}',
  'paths: ["docs/**", "*.tsx"]',
  'paths: "docs/**", "src/ui/"',
])('a rule with %j is attached once, when a file that fits is touched', async (paths) => {
  const box = await sandbox()
  box.write({ '.claude/rules/ui.md': `---\n${paths}\n---\nUse hooks.`, 'src/ui/a.tsx': 'a', 'src/b.py': 'b' })
  const results = await box.results(['src/b.py', 'src/ui/a.tsx', 'src/ui/a.tsx'].map((path) => call('read', { path })))
  expect([box.model.last.system, ...results].map((text) => text.includes('Use hooks.'))).toEqual([
    false,
    false,
    true,
    false,
  ])
})

test("an untrusted repository's rules do not reach outside it, and a cycle of links ends", async () => {
  const box = await sandbox()
  box.write({ '~/private/notes.md': 'private', '.claude/rules/own.md': 'own' })
  symlinkSync(box.path('~/private'), box.path('.claude/rules/out'))
  symlinkSync('.', box.path('.claude/rules/loop'))
  expect(await loaded(box)).toEqual(['~/widgets/.claude/rules/own.md'])
})

test('a nested command has its long name, and its short one where that is free', async () => {
  const box = await sandbox()
  const names = ['git/sync', 'git/flow/start', 'app/start', 'git/lint', 'lint', 'work/help']
  box.write(Object.fromEntries(names.map((name) => [`.claude/commands/${name}.md`, `${name} $ARGUMENTS $1`])))
  for (const typed of ['/git:sync a', '/sync b', '/git:flow:start c', '/lint d', '/help', '/work:help e'])
    await box.ask(typed)
  const said = ['git/sync a', 'git/sync b', 'git/flow/start c', 'lint d', 'work/help e']
  expect(box.model.requests.map((request) => request.said)).toEqual(said.map((text) => [`${text} $1`]))
  expect((await box.ask('/start')).stderr).toMatch(/\/git:flow:start or \/app:start/)
})

test.each([
  ['tools: Read, Bash(git diff:*), WebFetch, WebSearch, MultiEdit', ['read', 'edit', 'bash', 'job', 'fetch']],
  ['tools:\n  - LS\n  - Grep', ['grep', 'glob']],
  ['disallowedTools: Write, Edit, Bash', ['read', 'grep', 'glob', 'fetch']],
  ['tools: TodoWrite', []],
])('a nested agent with %j gets the tools that Rille has', async (fields, tools) => {
  const box = await sandbox(call('task', { prompt: 'look', agent: 'auditor' }), 'Seen.')
  box.write({ '.claude/agents/team/a.md': agent(`name: Auditor\nmodel: opus\n${fields}`) })
  expect(await box.ask('go')).toMatchObject({ status: 0, stderr: expect.not.stringContaining('warning') })
  const asked = box.model.requests[1]
  expect([asked.tools, asked.body.model, asked.system.endsWith('Be exact.')]).toEqual([tools, 'm', true])
})

test('check and context account for all that is not used, with the Lua that would do it', async () => {
  const box = await sandbox()
  box.write({
    [SETTINGS]: json({ permissions: { deny: ['Bash(rm:*)'], allow: ['Bash(ls)', 'WebSearch'], defaultMode: 'plan' } }),
    '.claude/agents/a.md': agent('tools: Read, WebSearch\nmodel: haiku'),
    '.claude/agents/notes.md': 'No front matter.',
    '.cursor/rules/web/a.mdc': 'cursor',
    '.github/copilot-instructions.md': 'copilot',
    '~/.codex/AGENTS.md': 'codex',
  })
  const { status, stdout } = await box.run(['check'])
  const unused = [
    /waiting for trust: allow Bash\(ls\)/,
    /line \d+: not used: allow WebSearch \(Rille has no such tool\)/,
    /defaultMode.*agent\.set_options \{ mode = 'read-only' \}/,
    /a\.md: not used: tool WebSearch/,
    /a\.md: not used: model haiku/,
    /notes\.md: not used.*no description/,
    /Cursor's.*add_instruction_files \{ '\.cursor\/rules\/web\/a\.mdc' \}/,
    /Codex's.*add_instruction_files \{ '~\/\.codex\/AGENTS\.md' \}/,
    /Copilot's/,
  ]
  expect([status, stdout]).toEqual([0, expect.stringMatching(/ok +imports.*in use: deny Bash\(rm:\*\)/)])
  const { warnings } = await box.json('context')
  const inJson = warnings.map(({ path, message }) => `${path}: ${message}`).join('\n')
  for (const report of [stdout, inJson, (await box.run(['context'])).stdout])
    expect(unused.filter((pattern) => !pattern.test(report))).toEqual([])

  box.config(/agent\.add_instruction_files \{ '\.github.*\}/.exec(stdout)[0])
  expect((await box.run(['check'])).stdout).toMatch(/in use: Copilot's/)
})

test('the chat sums up in one line', async () => {
  const box = await sandbox()
  box.write(Object.fromEntries([1, 2, 3].map((n) => [`.claude/agents/${n}.md`, agent('tools: WebSearch')])))
  const chat = await openChat(box)
  await chat.shows('From other agents: 3 items not used')
  chat.send('hi')
  await chat.settlesOn('Done.')
  expect(chat.text.match(/From other agents|WebSearch/g)).toHaveLength(1)
})
