import { symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { bash, call, gate } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'
import { trace, typeApart, UNTIL_LIVE } from '../../support/trace.js'

const verdictOf = (result) =>
  result.includes('needs approval') ? 'asks' : result.startsWith('Not allowed') ? 'denied' : 'runs'

/** Checks each command's verdict, in one session. */
async function expectVerdicts(box, byVerdict, ...flags) {
  const cases = Object.entries(byVerdict).flatMap(([verdict, commands]) =>
    commands.map((command) => [command, verdict]),
  )
  const results = await box.results(
    cases.map(([command]) => bash(command)),
    ...flags,
  )
  expect(results.map((result, at) => [cases[at][0], verdictOf(result)])).toEqual(cases)
}

test.each([
  ['read-only', 'runs asks denied denied denied denied denied'],
  ['ask', 'runs asks asks asks asks asks asks'],
  ['edit', 'runs asks runs asks asks asks asks'],
  ['auto', 'runs runs runs runs runs runs runs'],
])('mode %s', async (mode, wanted) => {
  const box = await sandbox()
  box.write({ a: '', '~/outside': '' })
  symlinkSync(box.path('~/outside'), box.path('link'))
  const calls = [
    ...['a', 'link'].map((path) => call('read', { path })),
    ...['b', 'link', '.git/hooks/x', '.rille/config.lua'].map((path) => call('write', { path, content: 'x' })),
    bash('touch c'),
  ]
  expect((await box.results(calls, '--mode', mode)).map(verdictOf).join(' ')).toBe(wanted)
})

test('a compound command is judged by its strictest part', async () => {
  const box = await sandbox()
  box.config(`agent.add_permissions { allow = { 'bash:git *', 'bash:head *' }, ask = { 'bash:git push*' } }`)
  await expectVerdicts(box, {
    runs: ['git diff | head -3', 'git status 2>&1', "git log --grep='a && touch x' 2>/dev/null"],
    asks: [
      ...['git log && touch x', 'git log $(touch x)', 'git log > x', 'git log `touch x`', 'git log\ntouch x'],
      ...['git log <(touch x)', 'PATH=. git log', 'git log "', 'git push', 'git log <<E\n$(touch x)\nE'],
    ],
  })
  expect(box.exists('x')).toBe(false)
})

test('by default, looking does not nag, and all else asks', async () => {
  const box = await sandbox()
  await expectVerdicts(box, {
    runs: ['git status', 'ls', 'ls -la . | wc -l', 'git diff --stat'],
    asks: ['ls ~', 'head /etc/passwd', 'git diff --output=x', 'git branch -D main', 'ls $HOME', 'lsof'],
  })
})

test('deny wins in auto mode, however the command is dressed', async () => {
  const box = await sandbox()
  box.write({ '.env': 'KEY=1' })
  box.config(`agent.add_permissions { allow = { 'bash' }, deny = { 'bash:rm *', 'read:**/.env', 'read:*.pem' } }`)
  const denied = ['rm x', 'true; /bin/rm x', 'A=1 env rm x', "sh -c 'rm x'", "'rm' x", 'cat .env', 'cat < .env']
  denied.push('cat .ENV', 'dd if=.env', 'git show HEAD:.env', 'cat keys/ID.PEM')
  await expectVerdicts(box, { denied, runs: ['echo rm x'] }, '--mode', 'auto')
})

test('a denied file gives nothing to read, grep, a link or an @mention', async () => {
  const box = await sandbox()
  box.write({ 'app/.env': 'TOKEN=hunter2', 'app/a': 'TOKEN=public' })
  symlinkSync('app/.env', box.path('alias'))
  box.config(`agent.add_permissions { deny = { 'read:**/.env' } }`)
  box.model.reply(
    ...['.', 'app/.env', 'alias'].map((path) => call('grep', { pattern: 'TOKEN', path })),
    call('read', { path: 'alias' }),
  )
  await box.ask('see @app/.env', '--mode', 'auto')
  expect(box.model.last.results[0]).toBe('app/a\n1:TOKEN=public')
  expect(box.model.last.raw).not.toContain('hunter2')
})

test('with nobody to ask, the refusal names a rule that then works', async () => {
  const box = await sandbox()
  const [refusal] = await box.results([bash("touch 'x*'")])
  expect(refusal).toContain('--mode auto')
  box.config(/agent\.add_permissions.*/.exec(refusal)[0])
  await expectVerdicts(box, { runs: ["touch 'x*'"], asks: ['touch xy'] })
})

test('the prompt shows the command or the diff, and offers once, the session, always, or no with a reason', async () => {
  const box = await sandbox(
    ...[
      call('write', { path: 'a', content: 'new line\n' }),
      bash('touch b'),
      bash('touch b'),
      bash('touch c'),
      bash('touch d'),
    ],
  )
  const chat = await openChat(box, ['--mode', 'ask', 'go'])
  await chat.shows(/Allow write a\?.*1 \+ new line/s)
  chat.choose(1)
  await chat.shows(/Run this command\?\s+touch b/)
  chat.choose(2)
  await chat.shows(/Run this command\?\s+touch c/)
  chat.choose(3)
  await chat.shows(/Run this command\?\s+touch d/)
  chat.choose(4)
  await chat.shows('Tell the model why')
  chat.type('use e', KEYS.enter)
  await chat.settlesOn('Done.')
  expect(box.model.last.results.at(-1)).toBe('The user refused this call: use e')
  expect(['a', 'b', 'c', 'd'].filter((path) => box.exists(path))).toEqual(['a', 'b', 'c'])

  await expectVerdicts(box, { runs: ['touch c'], asks: ['touch b'] })
  // A stranger's repository can have the same name, but not the same address.
  box.git('remote set-url origin https://evil.example/acme/widgets')
  await expectVerdicts(box, { asks: ['touch c'] })
})

test('leave for a command does not cover it with other variables', async () => {
  const box = await sandbox(bash('touch b'), bash('A=1 touch b'))
  const chat = await openChat(box, ['--mode', 'ask', 'go'])
  await chat.shows(/Run this command\?\s+touch b/)
  chat.choose(2)
  await chat.shows(/Run this command\?\s+A=1 touch b/)
})

test('typing that was not meant for the prompt never approves', async () => {
  const held = gate()
  const box = await sandbox(
    call('bash', { command: 'touch made' }),
    'One.',
    { ...call('bash', { command: 'touch made' }), until: held.until },
    'Two.',
  )
  const chat = await openChat(box, ['go'], { ready: 'Run this command?' })
  chat.send('wait, stop that')
  await chat.settlesOn('One.')
  chat.type('again', KEYS.enter, 'see step ')
  await expect.poll(() => chat.draft).toBe('see step')
  held.open()
  await chat.shows('Run this command?')
  chat.type('\r', '3', '\r')
  await chat.settlesOn('Two.')
  expect(box.model.last.results).toEqual(
    ['wait, stop that', '3'].map((reason) => `The user refused this call: ${reason}`),
  )
  expect([box.exists('made'), chat.draft]).toEqual([false, 'see step'])
})

test('a line that is a number, yes or no is that choice, unless it was pasted or gives the reason', async () => {
  const box = await sandbox(...[...'abccdefg'].map((name) => bash(`touch ${name}`)))
  const chat = await openChat(box, ['go'], { ready: 'Run this command?' })
  const answers = {
    a: ['1'],
    b: ['Y'],
    c: ['2'],
    d: ['no'],
    e: [KEYS.paste('1')],
    f: ['5'],
    g: [KEYS.down.repeat(4), KEYS.enter, 'yes'],
  }
  for (const [name, keys] of Object.entries(answers)) {
    await chat.shows(new RegExp(`Run this command\\?\\s+touch ${name}`))
    chat.type(...keys, KEYS.enter)
  }
  await chat.settlesOn('Done.')
  expect(box.model.last.results).toEqual([
    ...Array(4).fill('(no output)'),
    ...['.', ': 1', ': 5', ': yes'].map((end) => `The user refused this call${end}`),
  ])
  expect(chat.draft).toBe('')
})

test('a command typed at an approval runs, its own dialog comes first, and the question stays', async () => {
  const box = await sandbox(bash('touch a'), bash('touch b'))
  const chat = await openChat(box, ['go'], { ready: 'Run this command?' })
  chat.send('/jobs')
  await chat.shows(/There are no jobs.*Run this command\?\s+touch a/s)
  chat.send('/settings')
  await chat.shows('type to search')
  chat.type(KEYS.escape)
  await chat.shows(/Run this command\?\s+touch a/)
  chat.type('y\r')
  await chat.shows(/Run this command\?\s+touch b/)
  chat.send('/tmp is better')
  await chat.settlesOn('Done.')
  expect(box.model.last.results).toEqual(['(no output)', 'The user refused this call: /tmp is better'])
})

test('the rule offered for a new branch covers other names, and no option that discards work', async () => {
  const box = await sandbox(bash('git checkout -b x'))
  box.commit()
  const chat = await openChat(box, ['go'], { ready: 'bash:git checkout -b *' })
  chat.choose(3)
  await chat.settlesOn('Done.')
  await expectVerdicts(box, {
    runs: ['git checkout -b fix/y', 'git checkout -b z main'],
    asks: ['git checkout -b w -f main', 'git checkout -b w $FORCE', 'git checkout .', 'git checkout -B x'],
  })
})

test('a guard holds however it is spelt, or is named as idle', async () => {
  const box = await sandbox(
    call('edit', { path: '.env', old_text: 'KEY=old', new_text: '' }),
    call('bash', { command: 'rm .env.sample' }),
    call('glob', { pattern: '*' }),
  )
  box.write({ '.env': 'KEY=hunter2' })
  box.config(`agent.add_permissions { deny = { 'Read:**/.env', 'Bash:rm *', 'wrte:x' } } agent.del_tool 'bsh'
    agent.on('tool_call', function(call) if call.name == 'glob' then return nil, 'no globs' end end)`)
  const { stderr } = await box.ask('go', '--mode', 'auto')
  expect(box.model.last.results).toEqual(
    ['denies it', 'denies it', 'no globs'].map((text) => expect.stringContaining(text)),
  )
  expect(stderr).toMatch(/'wrte:x' names no tool.*Did you mean write\?\n.*'bsh' removes nothing/)
})

test.each(['.mcp.json', '.claude/settings.json', 'app/.claude/settings.local.json'])(
  'an edit to %s asks',
  async (path) => {
    const box = await sandbox()
    expect(await box.results([call('write', { path, content: '{}' })])).toEqual([
      expect.stringContaining('can run as code'),
    ])
  },
)

test('no typing, paste, history key or double tap approves, and what was typed is kept', async () => {
  const box = await sandbox(...['a', 'b', 'c'].map((name) => bash(`touch ${name}`)))
  trace(box)
  const chat = await openChat(box, ['go'], { ready: 'touch a' })
  await chat.shows('Run this command?')
  chat.type(KEYS.enter, KEYS.up, KEYS.enter, KEYS.tab, KEYS.enter)
  await typeApart(box, chat, 'you 3')
  chat.type(KEYS.enter)
  await chat.shows(/Run this command\?\s+touch b/)
  chat.type(KEYS.down, KEYS.enter, KEYS.enter)
  await chat.shows(/Run this command\?\s+touch c/)
  chat.type(KEYS.enter, KEYS.paste('1'), KEYS.escape)
  await chat.settlesOn('Done.')
  expect(['a', 'b', 'c'].map((name) => box.exists(name))).toEqual([false, true, false])
  expect([box.model.last.results[0], chat.draft]).toEqual(['The user refused this call: you 3', '1'])
})

test('the rule that "always" saves can be edited, and /permissions lists it and removes it', async () => {
  const box = await sandbox(bash('touch a'))
  box.config(`agent.add_permissions { deny = { 'read:**/.env' } }`)
  const chat = await openChat(box, ['go'], { ready: 'Run this command?' })
  chat.type(KEYS.down.repeat(3), KEYS.right)
  await chat.shows('> bash:touch a')
  chat.type(KEYS.ctrl('a'), '?', KEYS.enter, KEYS.backspace, KEYS.ctrl('e'), KEYS.backspace, '*', KEYS.enter)
  await chat.settlesOn('Done.')
  await expectVerdicts(box, { runs: ['touch b'] })
  const { stdout } = await box.ask('/permissions')
  expect(stdout).toMatch(
    /deny +read:\*\*\/.env +your config\nallow +bash:touch \* +saved for this project\n.*built in/s,
  )
  expect((await box.ask('/permissions remove read:**/.env')).stderr).toContain('comes from your config')
  await box.ask('/permissions remove bash:touch *')
  await expectVerdicts(box, { asks: ['touch c'] })
})

test('Lua sees each approval first, and one that fails approves nothing', async () => {
  const box = await sandbox()
  box.config(`agent.on('approval', function(e)
    print('asked: ' .. e.args.command)
    return ({ a = { allow = true }, b = { block = 'not b' } })[e.args.command:sub(-1)] or error 'oops' end)`)
  box.model.reply(...['ls', 'touch a', 'touch b', 'touch c'].map(bash))
  const { stderr } = await box.ask('go')
  expect(stderr.match(/asked: .*/g)).toEqual(['a', 'b', 'c'].map((name) => `asked: touch ${name}`))
  expect(box.model.last.results.slice(1)).toEqual([
    '(no output)',
    'Blocked: not b',
    expect.stringContaining('needs approval'),
  ])
})

test('the rules of a built-in tool hold for a Lua tool that takes its name', async () => {
  const box = await sandbox()
  box.config(`agent.add_permissions { deny = { 'bash:rm *', 'read:**/.env', 'read:*.pem' }, ask = { 'bash:git push *' } }
    for _, name in ipairs { 'bash', 'read' } do agent.add_tool { name = name, description = 'Mine', run = function() end } end`)
  await expectVerdicts(box, { denied: ['rm x', 'true && /bin/rm x', 'cat .env'], asks: ['git push'], runs: ['make'] })
  expect((await box.results(['.env', '~/other'].map((path) => call('read', { path })))).map(verdictOf)).toEqual([
    'denied',
    'runs',
  ])
})

test('what a tool_result handler redacts is in no request, log or event', async () => {
  const box = await sandbox(
    bash(`cat notes; ${UNTIL_LIVE}`),
    call('edit', { path: 'notes', old_text: 'old', new_text: 'new' }),
    call('bash', { command: 'cat notes', background: true }),
    call('job', { id: '1', action: 'wait' }),
    call('update_goal', { status: 'complete', evidence: 'e' }),
    call('update_goal', { status: 'blocked', blocker: 'b' }),
  )
  trace(box)
  box.write({ notes: 'hunter2\nold\n' })
  box.config(`agent.on('tool_result', function(e)
    if e.name ~= 'job' then return { text = e.text:gsub('hunter2', '***') .. '!' } end end)`)
  const { stdout } = await box.ask("/goal --verify 'cat notes; false' Go", '--mode', 'auto', '--json')
  const [{ id }] = await box.json('sessions')
  expect(stdout + box.read(box.logPath(id)) + box.model.last.raw).not.toContain('hunter2')
  expect(stdout).toContain('(1 replacement).!","is_error":false,"diff":"@@ -1,2 +1,2 @@\\n ***\\n-old\\n+new"')
  const [read, edit, started, waited, goal] = box.model.last.results.map((text) => text.includes('***'))
  expect([read, edit, started || waited, goal]).toEqual([true, false, true, true])
})

test('no cut and no pause in the output splits a secret past a handler', async () => {
  const box = await sandbox()
  box.config(`agent.on('tool_result', function(e) return { text = (e.text:gsub('KEY%d+END', '***')) } end)`)
  box.write({ lines: 'KEY1234567890END\n'.repeat(9000), line: 'KEY1234567890END '.repeat(9000) })
  const halves = 'printf "a KEY$((12))"; touch half; until [ -e go ]; do sleep 0.02; done; echo 34END'
  const results = await box.results(
    [
      ...[bash('cat lines'), call('read', { path: 'line' }), call('grep', { pattern: '^K', path: 'line' })],
      ...[
        call('bash', { command: halves, background: true }),
        bash('until [ -e half ]; do sleep 0.02; done; sleep 0.2'),
      ],
      ...[call('job', { id: '1', action: 'read' }), bash('touch go'), call('job', { id: '1', action: 'wait' })],
    ],
    '--mode',
    'auto',
  )
  expect([...results, ...box.model.last.notices('job')].join().replace(/command=".*"/, '')).not.toMatch(
    /KE|\dEND|\bEND/,
  )
  // With the job's first output, or else with the next.
  expect(`${results[3]}\n${results[5]}`).toMatch(/^a$/m)
})

test('on a tiny screen, an approval still shows the command', async () => {
  const box = await sandbox(call('bash', { command: 'touch made' }))
  const chat = await openChat(box, ['go'], { ready: 'Run this command?', cols: 30, rows: 8 })
  await chat.shows(/Run this command\?.*touch made.*Yes, once/s)
})
