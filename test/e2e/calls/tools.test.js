import { chmodSync, lstatSync, statSync, symlinkSync, truncateSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { isRunning, sandbox } from '../../support/sandbox.js'

const AUTO = ['--mode', 'auto']
const PNG = Buffer.from('\x89PNG\r\n\x1a\n\0\0', 'latin1')

describe('files', () => {
  test('an edit through a symlink keeps the link and the mode', async () => {
    const box = await sandbox()
    box.write({ 'real.sh': 'echo a\r\necho b\r\n' })
    chmodSync(box.path('real.sh'), 0o750)
    symlinkSync('real.sh', box.path('link.sh'))
    await box.results([call('edit', { path: 'link.sh', old_text: 'a\necho b', new_text: 'a\necho c' })])
    expect(box.read('real.sh')).toBe('echo a\r\necho c\r\n')
    expect(lstatSync(box.path('link.sh')).isSymbolicLink()).toBe(true)
    expect(statSync(box.path('real.sh')).mode & 0o777).toBe(0o750)
  })

  test("the user's change since the read is not overwritten", async () => {
    const box = await sandbox()
    box.write({ a: 'one\n' })
    const afterUserEdits = () => {
      box.write({ a: 'one\nmine\n' })
      return call('edit', { path: 'a', old_text: 'one', new_text: 'two' })
    }
    const results = await box.results([
      call('read', { path: 'a' }),
      afterUserEdits,
      call('write', { path: 'a', content: '' }),
    ])
    expect(results[2]).toContain('has changed since you read it')
    expect(box.read('a')).toBe('two\nmine\n')
  })

  test('read gives a part, and bounds a huge or binary file', async () => {
    const box = await sandbox()
    box.write({ lines: '1\n2\n3\n4\n', big: `${'row\n'.repeat(6_000_000)}END`, sparse: '' })
    truncateSync(box.path('sparse'), 2e9)
    const [part, big, sparse] = await box.results(
      [{ path: 'lines', offset: 2, limit: 2 }, { path: 'big' }, { path: 'sparse' }].map((args) => call('read', args)),
    )
    expect(part).toMatch(/^2\n3\n\n\[Lines 2-3.*offset 4/)
    expect(big).toMatch(/^row\n.*The rest is left out.*END$/s)
    expect(big.length).toBeLessThan(50_000)
    expect(sparse).toContain('2.0 GB are left out')
  })

  test('an image reaches a model that takes them, and only such a model', async () => {
    const box = await sandbox()
    box.model.mayRewrite('model')
    box.write({ 'a.png': PNG })
    await box.results([call('read', { path: 'a.png' })])
    expect(box.model.last.raw).toContain(`data:image/png;base64,${PNG.toString('base64')}`)
    box.config('', { facts: 'images = false' })
    await box.ask('see @a.png', '-c')
    expect(box.model.last.raw).not.toContain('base64')
    expect(box.model.last.said.at(-1)).toContain('An image is left out')
  })

  test('grep and glob keep to .gitignore, and take a pattern that looks like a flag', async () => {
    const box = await sandbox()
    box.write({ '.gitignore': 'out\n', 'src/a.ts': 'x\n--files here\n', 'out/b.ts': '--files' })
    const results = await box.results([
      call('grep', { pattern: '--files' }),
      call('glob', { pattern: '**/*.ts' }),
      call('grep', { pattern: '(' }),
    ])
    expect(results).toEqual(['src/a.ts\n2:--files here', 'src/a.ts', expect.stringContaining('unclosed group')])
  })

  test('reads run side by side, and their results keep their order', async () => {
    const box = await sandbox()
    box.config(`local arrived = 0
      agent.add_tool { name = 'meet', description = 'x', read_only = true, run = function(args)
        arrived = arrived + 1
        while arrived < 2 do agent.sleep(5) end
        return args.who
      end }`)
    const calls = ['a', 'b'].map((who) => ({ name: 'meet', args: { who } }))
    expect(await box.results([{ calls }])).toEqual(['a', 'b'])
  })
})

describe('bash', () => {
  const pids = (box) => box.read('pids').trim().split(/\s+/).map(Number)

  test('returns when the shell exits, and leaves nothing running', async () => {
    const box = await sandbox()
    const [result] = await box.results(
      [call('bash', { command: 'sleep 100 & echo $! > pids; echo out; echo err >&2; exit 3' })],
      ...AUTO,
    )
    expect(result).toMatch(/^out\nerr\n\[Exit status 3\.\]/)
    await expect.poll(() => pids(box).some(isRunning)).toBe(false)
  })

  const STUBBORN = "trap '' TERM; sleep 300 & echo $$ $! > p; mv p pids; sleep 300"

  test('a time-out ends the whole group', async () => {
    const box = await sandbox()
    expect(await box.results([call('bash', { command: STUBBORN, timeout: 1 })], ...AUTO)).toEqual([
      '[Timed out after 1.0s.]',
    ])
    await expect.poll(() => pids(box).some(isRunning)).toBe(false)
  })

  test.each([
    ['SIGINT', 'Rille got SIGINT'],
    ['SIGKILL', 'interrupted'],
  ])('%s ends the whole group, and the history stays valid', async (signal, result) => {
    const box = await sandbox(call('bash', { command: STUBBORN }))
    const { child, done } = box.start(['-p', ...AUTO, 'go'])
    await expect.poll(() => box.exists('pids')).toBe(true)
    child.kill(signal)
    await done
    await expect.poll(() => pids(box).some(isRunning)).toBe(false)
    await box.ask('again', '-c')
    expect(box.model.last.results).toEqual([expect.stringContaining(result)])
    expect(box.model.last.isValid).toBe(true)
  })

  test('long output keeps its head and tail', async () => {
    const box = await sandbox()
    const [result] = await box.results([call('bash', { command: 'seq 3000000' })], ...AUTO)
    expect(result).toMatch(/^1\n2\n.*The middle is left out.*\n3000000$/s)
    expect(result.length).toBeLessThan(31_000)
  })

  test('an editor, a pager or a prompt cannot hang it', async () => {
    const box = await sandbox()
    box.commit()
    const commands = [
      'git -c user.name=a -c user.email=a@b commit --allow-empty',
      'git -p log --format=%s',
      'read x < /dev/tty',
      'cat',
    ]
    const results = await box.results(
      commands.map((command) => call('bash', { command })),
      ...AUTO,
    )
    expect(results).toEqual([
      expect.stringContaining('Exit status 1'),
      'work',
      expect.stringContaining('Exit status 1'),
      '(no output)',
    ])
  })

  test('a background job can be waited for, and ends with Rille', async () => {
    const box = await sandbox()
    const results = await box.results(
      [
        call('bash', { command: 'echo $$ > pids; exec sleep 300', background: true }),
        call('bash', { command: 'until [ -s pids ]; do sleep 0.05; done; echo ready', background: true }),
        call('job', { id: '2', action: 'wait' }),
      ],
      ...AUTO,
    )
    expect(box.model.requests.map(({ tools }) => tools.includes('job'))).toEqual([true, true, true, true])
    expect(results[2]).toMatch(/^Job 2: exited with status 0\./)
    expect(box.model.last.raw.match(/\\nready/g)).toHaveLength(1)
    expect(pids(box).some(isRunning)).toBe(false)
  })
})

test('a file that was attached with @ and then changed is not overwritten', async () => {
  const box = await sandbox(() => {
    box.write({ f: 'mine' })
    return call('write', { path: 'f', content: 'theirs' })
  })
  box.write({ f: 'old' })
  await box.ask('rewrite @f')
  expect([box.model.last.results[0], box.read('f')]).toEqual([expect.stringContaining('has changed'), 'mine'])
})
