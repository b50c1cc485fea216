import { describe, expect, test } from 'vitest'
import { call, never } from '../../support/model.js'
import { jsonLines, sandbox } from '../../support/sandbox.js'

describe('rille -p', () => {
  test('prints the reply on stdout and all else on stderr', async () => {
    const box = await sandbox({ text: 'Looking.', ...call('read', { path: 'a.txt' }) }, 'It says hello.')
    box.write({ 'a.txt': 'hello\n' })
    const { status, stdout, stderr } = await box.ask('what is in a.txt?')
    expect({ status, stdout }).toEqual({ status: 0, stdout: 'It says hello.\n' })
    expect(stderr).toBe('Looking.\n→ read a.txt\n')
    expect(box.model.last.said).toEqual(['what is in a.txt?'])
    expect(box.model.last.results).toEqual(['hello\n'])
    expect(box.model.last.tools).toEqual(['read', 'write', 'edit', 'bash', 'grep', 'glob', 'job', 'task', 'fetch'])
  })

  test('appends piped input, and never reads it as a command', async () => {
    const box = await sandbox()
    await box.run(['-p', 'explain'], { input: '\ufeffsome diff\n' })
    expect(box.model.last.said).toEqual(['explain\n\nsome diff'])
    await box.run(['-p'], { input: '!touch made' })
    expect(box.model.last.said).toEqual(['!touch made'])
    expect(box.exists('made')).toBe(false)
  })

  test('refuses piped input past the limit', async () => {
    const box = await sandbox()
    const { status, stderr } = await box.run(['-p', 'x'], { input: Buffer.alloc(10_000_001, 'a') })
    expect([status, stderr]).toEqual([2, 'rille: The piped input is over the limit of 10.0 MB.\n'])
  })

  test('--json gives one event a line', async () => {
    const box = await sandbox(call('glob', { pattern: '*' }), 'Nothing.')
    const events = jsonLines((await box.ask('list', '--json')).stdout)
    const types = events.map(({ type }) => type).filter((type) => type !== 'session.updated')
    expect(types.join(' ')).toBe(
      'transcript.reset turn.start message message tool.start message text.delta message turn.end',
    )
    expect(events.find(({ type }) => type === 'turn.end')).toMatchObject({ status: 'done', goal: null })
  })

  test('Ctrl+C exits 130 and keeps what had arrived', async () => {
    const box = await sandbox({ text: ['Half a', ' reply'], until: never })
    const { child, output, done } = box.start(['-p', '--json', 'go'])
    await expect.poll(() => output.stdout).toContain(' reply')
    child.kill('SIGINT')
    expect((await done).status).toBe(130)
    await box.ask('again', '-c')
    expect(box.model.last.texts('assistant')).toEqual(['Half a reply'])
  })

  test('--model and --base-url reach a preset elsewhere, with its key', async () => {
    const box = await sandbox()
    const args = ['-p', '--model', 'groq/some/model', '--base-url', box.model.url, 'hi']
    expect((await box.run(args, { env: { GROQ_API_KEY: 'k-123' } })).status).toBe(0)
    expect(box.model.last.body.model).toBe('some/model')
    expect(box.model.last.headers.authorization).toBe('Bearer k-123')
  })
})

describe('bad usage exits 2 with one sentence, before any request', () => {
  test.each([
    [['-p'], '-p needs a prompt'],
    [['-p', '--modell', 'x', 'hi'], 'Did you mean --model?'],
    [['-p', '--mode', 'yolo', 'hi'], '--mode must be one of'],
    [['-p', '--model', 'lba/m', 'hi'], 'There is no provider "lba"'],
    [['-p', '--no-config', 'hi'], 'No model is set'],
    [['-p', '--config', 'absent.lua', 'hi'], 'There is no config file'],
    [['-p', '--resume', 'nope', 'hi'], 'No session matches "nope"'],
    [['-p', '/reveiw'], 'Did you mean /review?'],
    [['hi'], 'use -p'],
  ])('%j', async (args, advice) => {
    const box = await sandbox()
    const { status, stdout, stderr } = await box.run(args)
    expect({ status, stdout }).toEqual({ status: 2, stdout: '' })
    expect(stderr).toContain(advice)
    expect(stderr.trimEnd().split('\n')).toHaveLength(1)
    expect(box.model.requests).toEqual([])
  })

  test('a missing key', async () => {
    const box = await sandbox()
    const { status, stderr } = await box.ask('hi', '--model', 'anthropic/x', '--base-url', box.model.url)
    expect(status).toBe(2)
    expect(stderr).toContain('set ANTHROPIC_API_KEY')
  })
})

test('a server that is down exits 1 and says what to check', async () => {
  const box = await sandbox()
  box.model.close()
  const { status, stderr } = await box.ask('hi')
  expect(status).toBe(1)
  expect(stderr).toMatch(/^rille: Cannot reach lab at http:.*check that the server is running[^\n]*\n$/)
})

test('--help and --version need no config', async () => {
  const box = await sandbox()
  box.config('this is not Lua')
  expect((await box.run(['--help'])).stdout).toContain('Examples')
  expect((await box.run(['--version'])).stdout).toMatch(/^\d+\.\d+\.\d+\n$/)
})

test('a run with a plugin loads none of what only other features need', async () => {
  const box = await sandbox()
  box.config(`agent.add_plugins { '~/kit' }`)
  box.write({
    '~/kit/plugin/kit.lua': `print 'kit is loaded'`,
    '~/spy.cjs': `const fs = require('fs'), { readFileSync } = fs, paths = []
      fs.readFileSync = (path, ...rest) => (paths.push(path), readFileSync(path, ...rest))
      process.on('exit', () => console.error(process.moduleLoadList.join(), paths.join()))`,
  })
  const { stderr } = await box.run(['-p', 'hi'], { env: { NODE_OPTIONS: `--require ${box.path('~/spy.cjs')}` } })
  expect(stderr).toMatch(/kit is loaded.*NativeModule http\b.*\/openai-chat-/s)
  expect(stderr).not.toMatch(/undici|perf_hooks|\/(chat|serve|connection|agent|local|anthropic)-\w+\.js/)
})
