import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { bash, call } from '../../support/model.js'
import { jsonLines, ROOT, sandbox } from '../../support/sandbox.js'

describe('turn.end is the last line of --json', () => {
  const FAREWELL = "agent.on('session_end', function() agent.ui.notify 'Bye.' end)\n"
  const afterTurn = (lua) => `agent.on('turn_end', function() agent.spawn(function() agent.sleep(50) ${lua} end) end)`
  const glob = call('glob', { pattern: '*' })

  test.each([
    ['a task', afterTurn("agent.ui.notify 'Late.'"), [], ['go'], 0, 'Late.'],
    ['a job', '', [bash('sleep 60', { background: true })], ['--mode', 'auto', 'go'], 0, 'Started job'],
    ['a cap', '', [glob], ['--max-steps', '1', 'go'], 3, 'max_steps'],
    [
      'a cap after the turn',
      afterTurn("agent.ask_model { prompt = 'x' }"),
      [],
      ['--max-steps', '1', 'go'],
      3,
      '"type":"error"',
    ],
    ['a goal', '', [call('update_goal', { status: 'complete', evidence: 'Seen.' })], ['/goal win'], 0, 'Seen.'],
  ])('with %s', async (_, lua, replies, args, status, printed) => {
    const box = await sandbox(...replies)
    box.config(FAREWELL + lua)
    const run = await box.run(['-p', '--json', ...args])
    expect([run.status, jsonLines(run.stdout).at(-1).type]).toEqual([status, 'turn.end'])
    for (const text of ['Bye.', printed]) expect(run.stdout).toContain(text)
  })

  test('with a signal', async () => {
    const box = await sandbox({ text: 'Well', hang: true })
    box.config(FAREWELL)
    const { child, done } = box.start(['-p', '--json', 'go'])
    await expect.poll(() => box.model.requests.length).toBe(1)
    child.kill('SIGTERM')
    const { status, stdout } = await done
    expect([status, stdout.includes('Bye.')]).toEqual([143, true])
    expect(jsonLines(stdout).at(-1)).toMatchObject({ type: 'turn.end', status: 'stopped' })
  })
})

test('words after -- are a message', async () => {
  const box = await sandbox()
  box.write({ a: 'The content.' })
  for (const words of [['/goal', '--json', '--name', '@a'], ['!touch', 'b'], ['exec']]) {
    expect((await box.run(['-p', '--', ...words])).stdout).toBe('Done.\n')
    expect(box.model.last.said).toEqual([words.join(' ')])
  }
})

test('--name names a new, a resumed and a forked session', async () => {
  const box = await sandbox()
  const titles = async () =>
    JSON.stringify(await box.json('sessions'))
      .match(/(?<="title":")[^"]*/g)
      .sort()
  await box.ask('go', '--name', 'first')
  expect((await box.ask('go', '--resume', 'first', '--name', 'second')).status).toBe(0)
  await box.ask('go', '-c', '--fork', '--name', 'a\ncopy')
  expect(await titles()).toEqual(['a copy', 'second'])
})

describe('--mcp-config', () => {
  const server = { command: process.execPath, args: [join(ROOT, 'test/support/mcp-server.mjs')] }

  test('takes files and text, with --bare, and outranks the config', async () => {
    const box = await sandbox()
    box.config("agent.add_mcp_server { name = 'one', command = 'absent' }")
    box.write({
      'mcp.json': `\ufeff${JSON.stringify({ mcpServers: { one: server, off: { ...server, disabled: true } } })}`,
    })
    const flags = ['--bare', '--config', box.path('~/.config/rille/config.lua'), '-C', box.home, '--mode', 'auto']
    const text = JSON.stringify({ mcpServers: { two: server } })
    const [pid] = await box.results([call('one__pid')], ...flags, '--mcp-config', 'mcp.json', '--mcp-config', text)
    expect(pid).toMatch(/^\d+$/)
    expect(box.model.last.tools.filter((name) => name.endsWith('__pid'))).toEqual(['one__pid', 'two__pid'])
  })

  test.each([
    ['absent.json', 'Cannot read --mcp-config'],
    ['{"mcpServers":\n{', 'line 2: it is not valid JSON'],
    ['{"a":{}}', 'the MCP server a needs a command or a url'],
    ['{"a":{"type":"sse","url":"x"}}', 'and not sse'],
    // biome-ignore lint/suspicious/noTemplateCurlyInString: Claude Code's syntax
    ['{"a":{"command":"${NOPE}"}}', 'the variable NOPE is not set'],
  ])('refuses %j', async (given, cause) => {
    const box = await sandbox()
    expect(await box.ask('go', '--mcp-config', given)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(cause),
    })
  })
})

test.each([
  [['resume'], 'rille --resume'],
  [['run', 'the', 'tests'], 'needs a terminal'],
  [['resume', 'the', 'work'], 'needs a terminal'],
  [['-c', 'continue'], 'needs a terminal'],
  [['--', 'exec'], 'needs a terminal'],
])("%j is told from another agent's subcommand", async (args, said) => {
  const box = await sandbox()
  expect(await box.run(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(said) })
})
