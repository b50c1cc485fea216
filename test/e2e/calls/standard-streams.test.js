import { join } from 'node:path'
import { expect, test } from 'vitest'
import { hook, json, SETTINGS, sh, TRUSTED } from '../../support/imports.js'
import { ROOT, sandbox } from '../../support/sandbox.js'
import { BY_NAME, CALLS, GUARD, IN_ORDER } from '../../support/standard-streams.js'

async function printed(lua) {
  const box = await sandbox()
  box.config(`agent.add_command { name = 'go', run = function() ${lua} end }`)
  return (await box.ask('/go')).stderr
}

test('a command and a job can open their streams by name', async () => {
  const box = await sandbox()
  const [command, ...job] = await box.results(CALLS, '--mode', 'auto')
  expect([command, job.join('\n')]).toEqual([IN_ORDER, expect.stringContaining(IN_ORDER)])
})

test('so can a ! command', async () => {
  const box = await sandbox()
  expect(await box.ask(`!${BY_NAME}`)).toEqual({ status: 0, stdout: `${IN_ORDER}\n`, stderr: '' })
})

test('a guard reads /dev/stdin, and gives its reason on /dev/stderr', async () => {
  const box = await sandbox()
  box.write({ [SETTINGS]: json({ hooks: hook('PreToolUse', GUARD) }) })
  const results = await box.results([sh('echo forbidden'), sh('echo fine')], TRUSTED, '--mode', 'auto')
  expect(results).toEqual(['Blocked: not that', 'fine'])
})

test('agent.exec passes more than a pipe holds, keeps the outputs apart, and gives the status', async () => {
  const script = 'cat /dev/stdin > /dev/stdout; cat /dev/stdin; printf oops > /dev/stderr; exit 3'
  expect(
    await printed(`local input = ('0123456789'):rep(50000)
      local result = agent.exec({ 'sh', '-c', '${script}' }, { stdin = input })
      print(result.stdout == input, result.stderr, result.code)`),
  ).toBe('true\toops\t3\n')
})

test('agent.start is talked to through the names', async () => {
  expect(
    await printed(`local p = agent.start { 'sh', '-c', 'read word < /dev/stdin; echo "got $word" > /dev/stdout' }
      p:write 'it\\n'
      print(p:read_line(), p:wait().code)`),
  ).toBe('got it\t0\n')
})

test('an MCP server starts behind a script that logs to /dev/stderr', async () => {
  const box = await sandbox()
  const server = `exec ${process.execPath} ${join(ROOT, 'test/support/mcp-server.mjs')}`
  box.config(
    `agent.add_mcp_server { name = 'db', command = 'sh', args = { '-c', 'echo up > /dev/stderr && ${server}' } }`,
  )
  await box.ask('hi')
  expect(box.model.last.tools).toContain('db__pid')
})

test.runIf(process.platform === 'linux')('a program gets none of the descriptors that set its streams up', async () => {
  expect(
    await printed(`print(agent.exec({ 'sh', '-c', 'cd /proc/$$/fd; ls -d [0-9]; true' }, { stdin = 'x' }).stdout)`),
  ).toBe('0\n1\n2\n\n')
})
