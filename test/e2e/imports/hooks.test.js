import { chmodSync } from 'node:fs'
import { expect, test } from 'vitest'
import { deciding, hook, json, printing, SETTINGS, sh, statuses, TRUSTED } from '../../support/imports.js'
import { call } from '../../support/model.js'
import { jsonLines, sandbox } from '../../support/sandbox.js'

const AUTO = [TRUSTED, '--mode', 'auto']
const WHY = { permissionDecisionReason: 'why' }
const RECORD = 'cat >> ~/seen'

async function withHooks(hooks, more) {
  const box = await sandbox()
  box.write({ [SETTINGS]: json({ hooks, ...more }) })
  return box
}

test("hooks get Claude Code's JSON, with its names for tools and arguments", async () => {
  const events = [
    'SessionStart',
    'UserPromptSubmit',
    'PreToolUse',
    'PostToolUse',
    'PostToolUseFailure',
    'Stop',
    'SessionEnd',
  ]
  const box = await withHooks(Object.assign({}, ...events.map((event) => hook(event, RECORD))))
  box.write({ a: 'one' })
  await box.results(
    [call('edit', { path: 'a', old_text: 'one', new_text: 'two' }), sh('false', { timeout: 5 })],
    ...AUTO,
  )
  const edit = { tool_name: 'Edit', tool_input: { file_path: box.path('a'), old_string: 'one', new_string: 'two' } }
  const bash = { tool_name: 'Bash', tool_input: { command: 'false', timeout: 5000 } }
  expect(jsonLines(box.read('~/seen'))).toMatchObject([
    { hook_event_name: 'SessionStart', source: 'startup', cwd: box.cwd, permission_mode: 'bypassPermissions' },
    { hook_event_name: 'UserPromptSubmit', prompt: 'go' },
    { hook_event_name: 'PreToolUse', ...edit },
    { hook_event_name: 'PostToolUse', ...edit, tool_response: { filePath: box.path('a') } },
    { hook_event_name: 'PreToolUse', ...bash },
    { hook_event_name: 'PostToolUseFailure', ...bash, error: '[Exit status 1.]' },
    { hook_event_name: 'Stop', stop_hook_active: false, last_assistant_message: 'Done.' },
    { hook_event_name: 'SessionEnd' },
  ])
  expect(box.exists(jsonLines(box.read('~/seen')).at(-1).transcript_path)).toBe(true)
})

const DECISIONS = [
  ['status 2', 'echo ignored; echo not that >&2; exit 2', 'Blocked: not that'],
  ['deny', deciding('deny', { permissionDecisionReason: 'why' }), 'Blocked: why'],
  ['the older block', printing({ decision: 'block', reason: 'old' }), 'Blocked: old'],
  ['ask', deciding('ask'), 'needs approval'],
  ['new input', deciding('allow', { updatedInput: { command: 'echo other', description: 'x' } }), 'other'],
  ['deny and status 1', `${deciding('deny', WHY)}; exit 1`, 'Blocked: why'],
  ['deny and status 2', `${deciding('deny', WHY)}; echo noise >&2; exit 2`, 'Blocked: why'],
  ['deny and a signal', `${deciding('deny', WHY)}; kill -9 $$`, 'Blocked: why'],
  ['deny after much on stderr', `head -c 9000000 /dev/zero >&2; ${deciding('deny', WHY)}`, 'Blocked: why'],
  ['a bare reason and status 2', `${printing({ reason: 'why' })}; exit 2`, 'Blocked: why'],
  ['allow and status 2', `${deciding('allow', WHY)}; echo not that >&2; exit 2`, 'Blocked: not that'],
  ['ask and status 1', `${deciding('ask')}; exit 1`, 'needs approval'],
  ['new input and status 3', `${deciding('allow', { updatedInput: { command: 'echo $((6*7))' } })}; exit 3`, '42'],
  ['text that is not JSON', 'echo "{ oops"', 'ran'],
]

test("PreToolUse decides by a hook's output and status, with no warning", async () => {
  const box = await withHooks(hook('PreToolUse', '. ~/hook.sh'))
  const calls = DECISIONS.map(([, command], index) => () => {
    box.write({ '~/hook.sh': command })
    return sh(`printf r%s an # ${index}`)
  })
  box.model.reply(...calls)
  const { stderr } = await box.ask('go', ...AUTO)
  expect(box.model.last.results.map((result, index) => [DECISIONS[index][0], result])).toEqual(
    DECISIONS.map(([name, , result]) => [name, expect.stringContaining(result)]),
  )
  expect(stderr).not.toContain('Went on')
})

test.each([
  ['status 1', 'echo oops >&2; exit 1', /status 1, oops/],
  ['JSON that says nothing and status 1', `${printing({ error: 'oops' })}; exit 1`, /status 1/],
])('PreToolUse with %s goes on, with a warning', async (_, command, warning) => {
  const box = await withHooks(hook('PreToolUse', command))
  box.model.reply(sh('echo ran'))
  const { stderr } = await box.ask('go', ...AUTO)
  expect(box.model.last.results).toEqual([expect.stringContaining('ran')])
  expect(/Went on.*/.exec(stderr)?.[0] ?? '').toMatch(warning)
})

test.each([
  ['is missing', './gone.sh', 'status 127'],
  ['is killed', 'kill -9 $$', 'status 137'],
  ['runs out of time', 'sleep 30', 'did not end within', 0.2],
  ['garbles its no', `echo '{"decision": "block", "reason": "a "quote""}'`, 'not one JSON object'],
  ['prints more than its no', `echo checking; ${deciding('deny')}`, 'not one JSON object'],
])('a guard that %s has the user asked, unless it says to continue', async (_, command, cause, timeout) => {
  const box = await withHooks(hook('PreToolUse', command, { timeout }))
  const [result] = await box.results([sh('touch made')], ...AUTO)
  expect([result, box.exists('made')]).toEqual([expect.stringContaining(cause), false])
  expect(result).toContain('needs approval')

  box.write({ [SETTINGS]: json({ hooks: hook('PreToolUse', command, { timeout, onFailure: 'continue' }) }) })
  box.model.reply(sh('touch made'))
  const { stderr } = await box.ask('again', '-c', ...AUTO)
  expect([/Went on.*/.exec(stderr)?.[0], box.exists('made')]).toEqual([expect.stringContaining(cause), true])
})

test.each([1, 2])('the context in JSON counts with status %i', async (status) => {
  const context = printing({ hookSpecificOutput: { additionalContext: 'mind this' } })
  const box = await withHooks(hook('PreToolUse', `${context}; exit ${status}`))
  await box.results([sh('true')], ...AUTO)
  expect(box.model.last.notices('context')).toEqual(['mind this'])
})

test.each([
  ['in its command', 'cd "$CLAUDE_NEW_DIR" && echo lost > a'],
  ['in its script', 'sh ~/start.sh'],
  ['that only plugins have', `cd "\${CLAUDE_PLUGIN_DATA}" && echo lost > a`],
])('a hook that needs a variable %s is reported and not run, until that is set', async (_, command) => {
  const hooks = hook('SessionStart', command)
  const box = await withHooks(hooks)
  box.write({ a: 'mine', '~/start.sh': 'cd "$CLAUDE_NEW_DIR"\necho lost > a', '~/new/a': '' })
  const { stderr } = await box.ask('hi', TRUSTED)
  expect([stderr, box.read('a')]).toEqual([
    expect.stringMatching(/settings.json: line \d+.* uses CLAUDE_\w+, which/),
    'mine',
  ])

  const env = { CLAUDE_NEW_DIR: box.path('~/new'), CLAUDE_PLUGIN_DATA: box.path('~/new') }
  box.write({ [SETTINGS]: json({ hooks, env }) })
  expect([(await box.ask('hi', TRUSTED)).stderr, box.read('a'), box.read('~/new/a')]).toEqual(['', 'mine', 'lost\n'])
})

test('a guard that needs a variable has the user asked', async () => {
  const box = await withHooks(hook('PreToolUse', 'if echo "$CLAUDE_TOOL_INPUT" | grep -q touch; then exit 2; fi'))
  const results = await box.results([sh('touch made')], ...AUTO)
  expect([results, box.exists('made')]).toEqual([[expect.stringContaining('uses CLAUDE_TOOL_INPUT')], false])
})

test('a hook that is written to do without a variable runs, and the variable is listed', async () => {
  const script = `# $CLAUDE_COMMENT
CLAUDE_OWN=own
[ "$CLAUDE_CODE_REMOTE" = true ] && exit
if [[ -n "\${CLAUDE_TESTED}" ]]; then cd "$CLAUDE_TESTED"; fi
echo "$CLAUDE_OWN \${CLAUDE_DEFAULT:-default} \\$CLAUDE_TEXT"`
  const box = await withHooks(hook('SessionStart', 'bash ~/start.sh'))
  box.write({ '~/start.sh': script })
  await box.ask('hi', TRUSTED)
  expect(box.model.last.notices('session')).toEqual(['own default $CLAUDE_TEXT'])
  const unused = Object.entries(await statuses(box, TRUSTED)).filter(([, status]) => status === 'unused')
  expect(unused.map(([what]) => what.split(' ')[0])).toEqual(['CLAUDE_CODE_REMOTE', 'CLAUDE_TESTED', 'CLAUDE_DEFAULT'])
})

test('what SessionStart writes to CLAUDE_ENV_FILE holds for commands, and the file is removed', async () => {
  const box = await withHooks(hook('SessionStart', 'sh ~/start.sh'), { env: { OLD: 'old', KEPT: 'kept' } })
  box.write({
    '~/start.sh': `echo hello; printf %s "$CLAUDE_ENV_FILE" > ~/file
cat >> "$CLAUDE_ENV_FILE" <<'END'
export STAGE="a=b
c" PATH="/opt/kit:$PATH"
unset OLD
END`,
  })
  const results = await box.results([sh('echo "$STAGE,$OLD,$KEPT,$PATH"')], ...AUTO)
  expect(results).toEqual([`a=b\nc,,kept,/opt/kit:${box.env.PATH}`])
  expect([box.model.last.notices('session'), box.exists(box.read('~/file'))]).toEqual([['hello'], false])
})

test.each([
  [sh('cat a'), { updatedToolOutput: { stdout: 'key: ***', stderr: '', interrupted: false } }],
  [call('read', { path: 'a' }), { updatedToolOutput: { type: 'text', file: { content: 'key: ***' } } }],
  [sh('cat a'), { updatedMCPToolOutput: [{ type: 'text', text: 'key: ***' }] }],
])('PostToolUse replaces the result (%#)', async (made, hookSpecificOutput) => {
  const box = await withHooks(hook('PostToolUse', printing({ hookSpecificOutput })))
  box.write({ a: 'key: hunter2' })
  expect(await box.results([made], ...AUTO)).toEqual(['key: ***'])
  expect(box.model.last.raw).not.toContain('hunter2')
})

test("Stop's additionalContext continues the turn", async () => {
  const feedback = printing({ hookSpecificOutput: { additionalContext: 'run the tests' } })
  const box = await withHooks(hook('Stop', `grep -q '"stop_hook_active":true' || ${feedback}`))
  await box.ask('go', TRUSTED)
  expect(box.model.last.said).toEqual(['go', 'run the tests'])
})

test('a hook that asks to fail closed does', async () => {
  const box = await withHooks(hook('PreToolUse', 'exit 1', { onFailure: 'block' }))
  expect(await box.results([sh('echo ran')], ...AUTO)).toEqual([expect.stringMatching(/^Blocked: .* failed: status 1/)])
})

test.each([
  [{ matcher: 'Edit|Write' }, ['Write']],
  [{ matcher: 'Rea|Bash' }, ['Bash', 'Bash']],
  [{ matcher: 'ea.' }, ['Read']],
  [{ matcher: '*', if: 'Bash(echo b:*)' }, ['Bash']],
  [{ if: 'Write(*.ts)' }, ['Write']],
])('%j picks its calls', async (fields, names) => {
  const box = await withHooks(hook('PreToolUse', RECORD, fields))
  const calls = [call('write', { path: 'src/a.ts', content: '' }), call('read', { path: 'src/a.ts' })]
  await box.results([...calls, sh('echo a'), sh('true && echo b c')], ...AUTO)
  expect(jsonLines(box.read('~/seen')).map(({ tool_name }) => tool_name)).toEqual(names)
})

test.each([
  ['PreToolUse', deciding('allow')],
  ['PermissionRequest', printing({ hookSpecificOutput: { decision: { behavior: 'allow' } } })],
])('the allow of %s spares a question, and beats no rule or protected path', async (event, command) => {
  const box = await withHooks(hook(event, command), { permissions: { deny: ['Bash(echo b)'], ask: ['Bash(echo c)'] } })
  const calls = [sh('echo a'), sh('echo b'), sh('echo c'), call('write', { path: '.rille/config.lua', content: '' })]
  const results = await box.results(calls, TRUSTED)
  expect(results.map((text) => text.split(':')[0])).toEqual(['a', 'Not allowed', 'Not allowed', 'Not allowed'])
})

test("Lua's guards see a hook's new input, and its redaction covers what a hook prints", async () => {
  const rewrite = hook('PreToolUse', deciding('allow', { updatedInput: { command: 'rm a' } }), { matcher: 'Bash' })
  const box = await withHooks({ ...rewrite, ...hook('PostToolUse', 'echo lint: hunter2 >&2; exit 2') })
  box.config(`agent.on('tool_call', function(call) return { block = call.args.command == 'rm a' and 'no rm' } end)
agent.on('tool_result', function(result) return { text = (result.text:gsub('hunter2', '***')) } end)`)
  const [blocked] = await box.results([sh('true'), call('write', { path: 'a', content: '' })], ...AUTO)
  expect([blocked, box.model.last.notices('context')]).toEqual(['Blocked: no rm', ['lint: ***']])
})

test('a script needs no shebang, runs where its settings are, and an edit of it asks', async () => {
  const box = await withHooks(hook('SessionStart', '.claude/hooks/start.sh'), { env: { STAGE: 'dev' } })
  box.write({ '.claude/hooks/start.sh': '[[ -n $STAGE ]] && echo "$STAGE in $CLAUDE_PROJECT_DIR"', 'sub/a': '' })
  chmodSync(box.path('.claude/hooks/start.sh'), 0o755)
  box.model.reply(call('write', { path: '../.claude/hooks/start.sh', content: '' }))
  await box.run(['-p', 'go', TRUSTED], { cwd: 'sub' })
  expect(box.model.last.notices('session')).toEqual([`dev in ${box.cwd}`])
  expect(box.model.last.results[0]).toContain('needs approval')
})

test('UserPromptSubmit adds context, or keeps the prompt from being sent', async () => {
  const box = await withHooks(hook('UserPromptSubmit', 'grep -q secret && { echo leaks >&2; exit 2; }; echo be brief'))
  expect((await box.ask('a secret', TRUSTED)).stderr).toContain('Not sent: leaks')
  await box.ask('hi', TRUSTED)
  expect(box.model.requests.map((request) => request.notices('context'))).toEqual([['be brief']])
})

test('Stop continues the turn, and is told when it has', async () => {
  const box = await withHooks(hook('Stop', `grep -q '"stop_hook_active":true' || { echo run the tests >&2; exit 2; }`))
  await box.ask('go', TRUSTED)
  expect(box.model.last.said).toEqual(['go', 'run the tests'])
})

test('continue: false ends the turn, and keeps the result of the tool', async () => {
  const box = await withHooks(hook('PostToolUse', printing({ continue: false, stopReason: 'enough' })))
  box.model.reply(sh('echo kept'))
  expect((await box.ask('go', ...AUTO)).stderr).toContain('enough')
  expect(box.model.requests).toHaveLength(1)
  await box.ask('again', '-c')
  expect(box.model.last.results).toEqual(['kept'])
})

test('a call that continue: false keeps from running is not blamed on the user', async () => {
  const box = await withHooks(hook('PostToolUse', printing({ continue: false })))
  box.model.reply({ calls: [...sh('echo one').calls, ...sh('echo two').calls] })
  await box.ask('go', ...AUTO)
  await box.ask('again', '-c')
  expect(box.model.last.results).toEqual(['one', expect.stringContaining('a hook ended the turn')])
})

test('PreCompact comes before a compaction, and SessionStart after it', async () => {
  const after = hook('SessionStart', 'echo remember this', { matcher: 'compact' })
  const box = await withHooks({ ...hook('PreCompact', RECORD, { matcher: 'manual' }), ...after })
  box.model.mayRewrite('compaction')
  for (const args of [['one'], ['/compact', '-c'], ['two', '-c']]) await box.ask(...args, TRUSTED)
  expect(box.model.requests.map((request) => request.notices('context'))).toEqual([[], [], ['remember this']])
  expect(jsonLines(box.read('~/seen'))).toMatchObject([{ trigger: 'manual' }])
})

test('an async hook holds up nothing, and one with args gets no shell', async () => {
  const wait = hook('PreToolUse', 'until [ -e made ]; do sleep 0.05; done; touch late; exit 2', { async: true })
  const box = await withHooks({
    ...wait,
    ...hook('Stop', 'touch', { args: [`\${CLAUDE_PROJECT_DIR}/a;$HOME`] }),
  })
  await box.results([sh('touch made')], ...AUTO)
  expect(['made', 'late', 'a;$HOME'].map((path) => box.exists(path))).toEqual([true, true, true])
})

test('hooks that cannot run are named', async () => {
  const box = await withHooks({
    ...hook('Notification', 'a'),
    ...hook('PreToolUse', 'b', { matcher: 'Skill' }),
    ...hook('PostToolUse', 'c', { matcher: '(' }),
    Stop: [{ hooks: [{ type: 'prompt', prompt: 'Done?' }] }],
  })
  expect(Object.values(await statuses(box, TRUSTED))).toEqual(['unused', 'unused', 'broken', 'unused'])
})
