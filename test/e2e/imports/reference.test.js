// The finer points of Claude Code's formats: each works as it does there, or is named.
import { expect, test } from 'vitest'
import { deciding, hook, json, printing, SETTINGS, sh, statuses, TRUSTED } from '../../support/imports.js'
import { call } from '../../support/model.js'
import { within } from '../../support/plugins.js'
import { sandbox } from '../../support/sandbox.js'

const AUTO = [TRUSTED, '--mode', 'auto']
const read = (path) => call('read', { path })
const write = (path) => call('write', { path, content: 'x' })
const task = (more) => call('task', { prompt: 'p', ...more })
const refused = (results) => results.map((text) => text.startsWith('Not allowed'))
const markdown = (more) => `---\ndescription: Does it.\n${more}\n---\nBody`

async function withSettings(settings, files) {
  const box = await sandbox()
  box.write({ [SETTINGS]: json(settings), ...files })
  return box
}

test.each([
  ['Read(secrets/**)', read('app/secrets/a'), read('app/a')],
  ['Read(app/keys/**)', read('app/keys/a'), read('lib/app/keys/a')],
  ['Bash(run_in_background : true)', sh('true', { background: true }), sh('true')],
  ['Bash(dangerouslyDisableSandbox:*)', sh('true', { unconfined: true }), sh('true')],
  ['Bash(timeout:5000)', sh('true', { timeout: 5 }), sh('true', { timeout: 6 })],
  ['Bash(timeout:*)', sh('timeout 5 true'), sh('true', { timeout: 5 })],
  ['Agent(isolation:worktree)', task({ worktree: true }), read('a')],
  ['Agent(kit:explore)', task({ agent: 'explore' }), read('a')],
  ['Wr*', write('a'), read('a')],
  ['Edit', write('a'), read('a')],
])('deny %s', async (rule, barred, free) => {
  const box = await withSettings({ permissions: { deny: [rule] } })
  const results = await box.results([barred, free], '--mode', 'auto')
  expect(results.map((text) => /rule '.*' denies it|no tool/i.test(text))).toEqual([true, false])
})

test('an ask rule on an argument holds over an allow', async () => {
  const box = await withSettings({ permissions: { allow: ['Bash'], ask: ['Bash(run_in_background:true)'] } })
  expect(refused(await box.results([sh('true', { background: true }), sh('true')], TRUSTED))).toEqual([true, false])
})

test('an allow rule grants no more than in Claude Code, and what is left out is named', async () => {
  const allow = ['Edit(src/**)', 'Write(docs/**)', 'mcp__*', 'mcp__db__get_*', 'WebFetch(domain:example.*)']
  const permissions = { allow, deny: ['Bash(command:rm *)'], denyInsteadOfPrompting: true }
  const box = await withSettings({ permissions })
  const calls = ['src/a', 'lib/src/a', 'docs/a'].map(write)
  expect(refused(await box.results(calls, TRUSTED, '--mode', 'ask'))).toEqual([false, true, true])
  expect(Object.values(await statuses(box, TRUSTED)).join(' ')).toBe('used unused unused used unused broken unused')
})

test('the file tools stay inside the working directories, in auto mode too', async () => {
  const permissions = {
    blockReadsOutsideWorkingDirectories: true,
    blockWritesOutsideWorkingDirectories: true,
    additionalDirectories: ['../docs'],
    allow: ['Edit(~/out)'],
  }
  const box = await withSettings({ permissions }, { '~/notes': 'x' })
  const calls = [read('~/notes'), write('~/out'), write('~/docs/a'), write('a'), read('a')]
  expect(refused(await box.results(calls, ...AUTO))).toEqual([true, true, false, false, false])
})

test.each([
  ['a filter on another tool', 'PreToolUse', deciding('allow'), { if: 'Edit(*.md)' }],
  ['a filter that only may fit', 'PreToolUse', deciding('allow'), { if: 'Bash(git push *)' }],
  ['a filter on a tool that Rille lacks', 'PreToolUse', deciding('allow'), { if: 'WebSearch' }],
  ['a filter on an agent', 'PreToolUse', deciding('allow'), { if: 'Agent(Explore)' }],
  ['a filter that is not understood', 'PreToolUse', deciding('allow'), { if: 'Bash(git' }],
  ['a yes that is not in the format', 'PreToolUse', printing({ decision: 'allow' })],
  ["another event's yes", 'PermissionRequest', deciding('allow')],
])('a hook approves nothing with %s', async (_, event, command, fields) => {
  const box = await withSettings({ hooks: hook(event, command, fields) })
  expect(refused(await box.results([sh('touch "a$X"')], TRUSTED, '--mode', 'ask'))).toEqual([true])
})

test.each([
  ['defers', deciding('defer'), {}, 'answered "defer"'],
  ['prints broken JSON and is to block on failure', 'echo "{oops}"', { onFailure: 'block' }, 'not one JSON object'],
  ['may be meant', 'echo no >&2; exit 2', { if: 'Bash(git push *)' }, 'Blocked: no'],
  ["needs a plugin's option", ['echo $', '{user_config.level}'].join(''), {}, 'user_config.level'],
])('the call does not run if a hook %s', async (_, command, fields, why) => {
  const box = await withSettings({ hooks: hook('PreToolUse', command, fields) })
  expect(await box.results([sh('touch "a$X"')], ...AUTO)).toEqual([expect.stringContaining(why)])
  expect(box.exists('a')).toBe(false)
})

test("unknown output is named once, an async hook's message shows, and onFailure cannot continue a turn", async () => {
  const hooks = {
    ...hook('PreToolUse', printing({ novel: 1, hookSpecificOutput: { sessionTitle: 't' } })),
    ...hook('UserPromptSubmit', printing({ systemMessage: 'from behind' }), { async: true }),
    ...hook('Stop', 'exit 1', { onFailure: 'block' }),
  }
  const box = await withSettings({ hooks })
  box.model.reply(sh('true'), sh('true'))
  const { stderr } = await box.ask('go', ...AUTO)
  expect(stderr.match(/does not use novel, sessionTitle/g)).toHaveLength(1)
  expect(stderr).toContain('from behind')
  expect(stderr).toContain('Went on without the Stop hook')
})

test('a key that Rille has never heard of is named, wherever it stands', async () => {
  const hooks = {
    Stop: [{ inGroup: 1, hooks: [{ command: 'true' }] }],
    ...hook('SessionEnd', 'true', { matcher: 'logout' }),
  }
  const box = await withSettings(
    { hooks },
    {
      '.claude/agents/a.md': markdown('inAgent:\n  deep: 1'),
      '.claude/commands/c.md': markdown('inCommand: 1'),
      '.claude/rules/r.md': markdown('inRule: 1'),
      '.claude/skills/s/SKILL.md': markdown('inSkill: 1\nlicense: MIT'),
      ...within('~/kit', {
        'hooks/hooks.json': json({ description: 'd', hooks: {}, modules: ['./a.js'] }),
        'workflows/a.js': '',
        'SKILL.md': markdown('name: whole'),
      }),
    },
  )
  box.config(`agent.add_plugins { '~/kit' }`)
  const { imports, skills } = await box.json('context')
  expect(imports.flatMap(({ status, what }) => (status === 'unused' ? what : [])).sort()).toEqual([
    'SessionEnd hook on logout `true`',
    'all of it',
    'inAgent',
    'inCommand in 1 command',
    'inGroup in hooks.Stop',
    'inRule',
    'inSkill',
    'modules',
  ])
  expect(skills.map(({ name }) => name)).toContain('whole')
})
