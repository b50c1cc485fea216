import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { ROOT, sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'

const keptIn = (result) => /read or grep on (\S+) for it/.exec(result)[1]

test('a command runs in its cwd, rules resolve from there, and outside the checkout it asks', async () => {
  const box = await sandbox()
  box.write({ 'sub/a': 'A', 'sub/secret': 'S', 'closed/a': '', '~/out/a': 'OUT' })
  box.config("agent.add_permissions { allow = { 'bash:head *' }, deny = { 'read:sub/secret', 'read:closed' } }")
  const results = await box.results(
    [
      { command: 'head a', workdir: 'sub' },
      { command: 'head secret', cwd: 'sub' },
      { command: 'head --version', cwd: 'closed' },
      { command: 'head a', cwd: '~/out' },
      { command: 'head a', cwd: 'nowhere' },
    ].map((args) => call('bash', args)),
  )
  expect(results).toEqual([
    'A',
    ...['denies it', 'denies it', 'outside the checkout', 'no folder nowhere'].map((part) =>
      expect.stringContaining(part),
    ),
  ])
})

test('a command that a signal ends has the exit code that a shell would give', async () => {
  const box = await sandbox()
  box.config("agent.set_options { mode = 'auto' }")
  const results = await box.results(
    ['HUP', 'KILL', 'TERM'].map((name) => call('bash', { command: `kill -${name} $$` })),
  )
  expect(results).toEqual(['129', '137', '143'].map((code) => expect.stringContaining(code)))
})

test('output that was cut is kept as the handlers left it, and the model may search it unasked', async () => {
  const box = await sandbox(call('bash', { command: 'seq 9999; echo key=hunter2; seq 9999' }), ({ results }) =>
    call('grep', { pattern: 'key=', path: keptIn(results[0]) }),
  )
  box.config(`agent.add_permissions { allow = { 'bash' } }
    agent.on('tool_result', function(result)
      if result.name == 'bash' then return { text = (result.text:gsub('hunter2', 'HIDDEN')) } end
    end)`)
  await box.ask('go')
  const [cut, found] = box.model.last.results
  expect(cut.length).toBeLessThan(30_000)
  expect(found).toMatch(/\.txt\n10000:key=HIDDEN$/)
  expect(readFileSync(keptIn(cut), 'utf8').split('\n')).toHaveLength(19_999)
})

test("so is a job's", async () => {
  const box = await sandbox()
  const calls = [call('bash', { command: 'seq 20000', background: true }), call('job', { id: '1', action: 'wait' })]
  await box.results(calls, '--mode', 'auto')
  expect(box.model.last.raw.length).toBeLessThan(50_000)
  expect(readFileSync(keptIn(box.model.last.raw), 'utf8')).toContain('\n10000\n')
})

test('a wait for a job ends at its timeout', async () => {
  const box = await sandbox()
  const results = await box.results(
    [call('bash', { command: 'sleep 300', background: true }), call('job', { id: 1, action: 'wait', timeout: 0.05 })],
    '--mode',
    'auto',
  )
  expect(results[1]).toContain('Job 1: running.')
})

test('the default first request is under 6,400 bytes, in the chat too', async () => {
  const box = await sandbox()
  await box.ask('hi')
  expect(Buffer.byteLength(box.model.last.raw)).toBeLessThan(5600)
  const chat = await openChat(box)
  chat.send('hi')
  await chat.shows('Done.')
  expect(box.model.last.tools).toContain('ask_user')
  // Most chats are also told of the sandbox, which this suite runs without.
  expect(Buffer.byteLength(box.model.last.raw + box.read(`${ROOT}/defaults/prompts/sandbox.md`))).toBeLessThan(6400)
})

test('git goes on with a message that is ready, and stops without one', async () => {
  const box = await sandbox()
  box.write({ '~/.gitconfig': '[user]\nname = A\nemail = a@example.com\n', a: 'one\n' })
  box.commit()
  const commands = [
    'git switch -qc side && echo two > a && git commit -qam side && git switch -q main && echo three > a && git commit -qam main',
    'git switch -q side; git rebase main; echo both > a; git add a; git rebase --continue',
    'git commit --amend && git switch -q main && git merge --no-ff --edit side',
    'echo four > a; git commit -a',
  ]
  const results = await box.results(
    commands.map((command) => call('bash', { command })),
    '--mode',
    'auto',
  )
  expect(results.at(-1)).toContain('empty commit message')
  expect(box.git('log --format=%s --topo-order')).toBe("Merge branch 'side'\nside\nmain\nwork\n")
})
