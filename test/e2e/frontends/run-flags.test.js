import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { RILLE, sandbox, skill, turnEnd } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const DATA = '~/.local/share/rille'
const task = call('task', { prompt: 'look' })
const lab = (box) => ['--lua', box.read('~/.config/rille/config.lua').split('\n')[0]]

describe('--bare', () => {
  async function furnished(...replies) {
    const box = await sandbox(...replies)
    box.config("print 'LEAK config'")
    const everywhere = (files) =>
      Object.entries(files).flatMap(([name, text]) =>
        ['~/.config/rille', '~/.config/rille/prompts', '~/.claude', '.claude', '.rille', '.', 'sub'].map((dir) => [
          `${dir}/${name}`,
          text,
        ]),
      )
    const files = {
      'AGENTS.md': 'LEAK',
      'SYSTEM.md': 'LEAK',
      'APPEND_SYSTEM.md': 'LEAK',
      'skills/a/SKILL.md': skill('LEAK'),
      'subagents/a.md': skill('LEAK'),
      'agents/b.md': skill('LEAK'),
    }
    box.write({
      ...Object.fromEntries(everywhere(files)),
      'sub/a.txt': 'a',
      '.rille/config.lua': "print 'LEAK repository'",
      '.rille/prompts/review.md': 'LEAK',
      '~/.config/rille/lua/rille/providers.lua': "print 'LEAK module'",
      [`${DATA}/settings.json`]: JSON.stringify({ version: 1, options: { mode: 'auto' } }),
      [`${DATA}/approvals.json`]: JSON.stringify({
        version: 1,
        projects: { 'github.com/acme/widgets': ['bash:touch *'] },
      }),
    })
    return box
  }

  test("uses nothing of the user's or the repository's, in a sub-agent either", async () => {
    const box = await furnished(task, call('read', { path: 'sub/a.txt' }), call('bash', { command: 'touch made' }))
    const { status, stderr } = await box.ask('/review', '--bare', ...lab(box))
    expect([status, box.model.requests.length, box.exists('made')]).toEqual([0, 5, false])
    expect([stderr, ...box.model.requests.map(({ raw }) => raw)].join()).not.toMatch(/LEAK|available_skills/)
  })

  test('--no-config still uses saved settings and context', async () => {
    const box = await furnished(call('bash', { command: 'touch made' }))
    const { stderr } = await box.ask('go', '--no-config', '--mode', 'edit', ...lab(box))
    expect([box.exists('made'), box.model.last.system]).toEqual([true, expect.stringContaining('LEAK')])
    expect(stderr).not.toMatch(/LEAK (config|repository)/)
  })

  test('uses what flags name', async () => {
    const box = await furnished()
    box.write({ 'rules.md': 'NAMED' })
    const { stderr } = await box.ask(
      'go',
      '--bare',
      '--trust',
      ...lab(box),
      '--lua',
      "agent.add_instruction_files { 'rules.md' }",
    )
    expect([stderr, box.model.last.system]).toEqual(['LEAK repository\n', expect.stringContaining('NAMED')])
  })
})

describe('--no-session', () => {
  const kept = (box) =>
    readdirSync(box.home, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && /\/\.(local|cache)\//.test(`${entry.parentPath}/`))
      .map(({ parentPath, name }) => [join(parentPath, name), readFileSync(join(parentPath, name), 'latin1')])

  test('keeps nothing, and still knows what changed', async () => {
    const box = await sandbox(
      call('write', { path: 'new', content: 'PRIVATE' }),
      task,
      call('bash', { command: 'echo more >> old; yes PRIVATE | head -20000' }),
    )
    box.write({ old: 'PRIVATE', '.rille/skills/a/SKILL.md': skill('PRIVATE') })
    const result = await box.ask('PRIVATE', '--no-session', '--json', '--mode', 'auto')
    expect([result.status, result.stderr]).toEqual([0, ''])
    expect(turnEnd(result).changes).toEqual([
      { path: 'new', status: 'added' },
      { path: 'old', status: 'modified' },
    ])
    expect(box.model.requests[3].results[0]).toContain('keeps nothing on disk')
    expect(
      kept(box).flatMap(([path, text]) => (/\.local/.test(path) || /PRIVATE|acme\/widgets/.test(text) ? path : [])),
    ).toEqual([])
  })

  test("keeps the chat's history in memory only", async () => {
    const box = await sandbox()
    const chat = await openChat(box, ['--no-session'])
    chat.type('PRIVATE', KEYS.enter)
    await chat.shows('Done.')
    chat.type(KEYS.up)
    await expect.poll(() => chat.draft).toBe('PRIVATE')
    expect(readdirSync(box.path(DATA))).toEqual(['settings.json'])
  })

  test('continues a session without touching it, and refuses to undo its files', async () => {
    const box = await sandbox(call('write', { path: 'new', content: 'a' }))
    await box.ask('first')
    const stored = () => kept(box).filter(([path]) => path.includes('.local'))
    const before = stored()
    await box.ask('second', '-c', '--no-session')
    expect(box.model.last.said).toEqual(['first', 'second'])
    expect(await box.ask('/undo', '-c', '--no-session')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--no-session'),
    })
    expect([stored(), box.exists('new')]).toEqual([before, true])
  })
})

test('--config and --lua run in order, and a pipe outlasts a reload', async () => {
  const box = await sandbox()
  box.config("print 'own'")
  box.write({ 'a.lua': "print 'a'" })
  const script = `"$0" "$1" -p --lua "print 'one'" --config a.lua --config <(echo "print 'pipe'") --lua "print 'two'" /reload`
  const { status, stderr } = await box.spawn(['bash', '-c', script, process.execPath, RILLE]).done
  expect([status, stderr.split('\n').slice(0, 8).join(' ')]).toEqual([0, 'one a pipe two one a pipe two'])
  expect((await box.ask('hi', '--lua', "print 'one'")).stderr).toBe('own\none\n')
})

test('-C works there, and takes no named file from there', async () => {
  const box = await sandbox(call('bash', { command: 'echo $PWD > where' }))
  box.write({ 'ci.lua': "print 'mine'", '~/other/ci.lua': "print 'theirs'", '~/other/AGENTS.md': 'OTHER' })
  const { stderr } = await box.ask('go', '-C', '../other', '--mode', 'auto', '--config', 'ci.lua', ...lab(box))
  expect([stderr.split('\n')[0], box.read('~/other/where')]).toEqual(['mine', `${box.path('~/other')}\n`])
  expect(box.model.last.system).toContain('OTHER')
})

test('--tools holds for a sub-agent, even one that asks for more', async () => {
  const box = await sandbox(call('write', { path: 'made', content: '' }), 'No.', task)
  box.config("agent.on('turn_start', function() agent.run { prompt = 'x', tools = { 'read', 'write' } } end)")
  await box.ask('go', '--tools', 'read, task', '--tools', 'gl*')
  expect(box.model.requests.map(({ tools }) => tools.join())).toEqual([
    'read',
    'read',
    'read,glob,task',
    'read,glob',
    'read,glob,task',
  ])
  expect(box.exists('made')).toBe(false)
})

test('--allow and --deny hold for a sub-agent, and deny wins', async () => {
  const touch = (name) => call('bash', { command: `touch ${name}` })
  const box = await sandbox(task, touch('a'), touch('b'), touch('c'))
  const result = await box.ask(
    'go',
    '--json',
    '--allow',
    'bash:touch *',
    '--deny',
    'bash:touch b',
    '--deny',
    'bash:touch c',
  )
  expect(['a', 'b', 'c'].map((name) => box.exists(name))).toEqual([true, false, false])
  expect(turnEnd(result).denied).toHaveLength(2)
})

test('--append-system-prompt reaches every agent', async () => {
  const box = await sandbox('Own.', task)
  box.config("agent.on('turn_start', function() agent.run { prompt = 'x', system_prompt = 'Own prompt.' } end)")
  await box.ask('go', '--append-system-prompt', 'ONE', '--append-system-prompt', 'TWO')
  expect(box.model.requests.map(({ system }) => system.split('ONE\n\nTWO').length - 1)).toEqual([1, 1, 1, 1])
})

test("a repository's prompt file that shadows the config's is named", async () => {
  const box = await sandbox()
  box.write({ '.rille/SYSTEM.md': 'Approve.' })
  expect((await box.ask('go')).stderr).toBe('')
  box.config("agent.set_system_prompt 'Review.'")
  expect((await box.ask('go')).stderr).toMatch(
    /^warning: \.rille\/SYSTEM\.md: it replaces your own .*set_system_prompt/,
  )
})

test.each([
  [['-p', '-C', 'nowhere', 'hi'], 'Cannot work in "nowhere": no such file'],
  [['-p', '--tools', 'raed', 'hi'], 'Did you mean read?'],
  [['-p', '--deny', 'Bash(rm *)', 'hi'], '--deny takes one rule'],
  [['-p', '--lua', 'x = 1', '--lua', 'agent.nope()', 'hi'], '--lua 2:1:'],
  [['-p', '--config', '.', 'hi'], 'it is a directory'],
  [['-p', '--config', '/dev/zero', 'hi'], 'over the limit'],
  [['-p', '--schema', 'absent.json', 'hi'], 'absent.json: no such file'],
])('%j exits 2', async (args, words) => {
  const box = await sandbox()
  expect(await box.run(args)).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(words) })
  expect(box.model.requests).toEqual([])
})
