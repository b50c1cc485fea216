import { expect, test } from 'vitest'
import { bash, call, gate } from '../../support/model.js'
import { jsonLines, sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'
import { differences, GIT, shell, treeOf } from '../../support/tree.js'
import { cwdOf, delegate, isClean, lastOf, task, write } from '../../support/worktrees.js'

const AUTO = ['--mode', 'auto']
const LINES = '1\n2\n3\n4\n5\n6\n7\n8\n9\n'

async function committed(files) {
  const box = await sandbox()
  box.write(files)
  box.commit()
  return box
}

test('it starts from all uncommitted work, byte for byte, and runs no hook or filter', async () => {
  const box = await committed({ a: 'old\n', b: 'old\n', gone: '', '.gitignore': 'junk\n' })
  shell(box, 'echo staged > a; git add a; echo unstaged > b; rm gone; printf "new\\r\\n" > c; touch junk')
  box.write({ '.gitattributes': '* text filter=spy\n' })
  shell(box, 'for way in clean smudge; do git config filter.spy.$way "touch ~/ran; cat"; done')
  shell(
    box,
    'cd .git/hooks; for h in post-checkout post-index-change reference-transaction; do echo "touch ~/ran" > $h; chmod +x $h; done',
  )
  const state = () => [box.read('.git/index', 'hex'), box.git('for-each-ref'), box.read('.git/HEAD')]
  const before = state()
  delegate(box, { look: [bash('cat a b; wc -c c; ls'), write('c', 'newer\n')] })
  await box.ask('go', ...AUTO)
  const request = lastOf(box, 'look')
  expect(request.results[0]).toBe('staged\nunstaged\n5 c\na\nb\nc')
  expect(cwdOf(request).startsWith(box.cwd)).toBe(false)
  expect([box.read('c'), state(), box.exists('~/ran'), isClean(box)]).toEqual(['newer\r\n', before, false, true])
})

test.each([
  ['before the first commit', '.', () => {}],
  ['from an empty subfolder', 'sub/dir', (box) => shell(box, 'mkdir -p sub/dir')],
  ['from a linked worktree', '~/linked', (box) => [box.commit(), box.git('worktree add -q ../linked')]],
])('it works %s', async (_, cwd, prepare) => {
  const box = await sandbox()
  prepare(box)
  delegate(box, { make: [write('made', 'x')] })
  await box.run(['-p', 'go'], { cwd })
  expect(box.model.last.results[0]).toMatch(/^Helped\.\n\nMerged .* 1 file .*\nCreated .*made\.$/)
  expect([box.read(`${cwd}/made`), box.git('worktree list').includes('rille/')]).toEqual(['x', false])
})

test('outside git the task fails and says why', async () => {
  const box = await sandbox()
  delegate(box, { make: [] })
  await box.run(['-p', 'go'], { cwd: '~/.config' })
  expect(box.model.last.results).toEqual([expect.stringContaining('needs a git repository')])
})

test('agents run side by side, their edits to one file are merged and shown, and one undo takes all back', async () => {
  const box = await committed({ f: LINES })
  const before = treeOf(box.cwd)
  const [one, two] = [gate(), gate()]
  const meet = (own, other, reply) => () => own.open() ?? other.until.then(() => reply)
  const afterFirst = `until [ -e ${box.path('a')} ]; do sleep 0.02; done`
  delegate(box, {
    first: [meet(one, two, bash('sed -i s/1/one/ f; echo a > a'))],
    second: [meet(two, one, call('edit', { path: 'f', old_text: '9', new_text: 'nine' })), bash(afterFirst)],
  })
  const events = jsonLines((await box.ask('go', '--json', ...AUTO)).stdout)
  expect([box.read('f'), box.read('a'), isClean(box)]).toEqual([
    LINES.replace(1, 'one').replace(9, 'nine'),
    'a\n',
    true,
  ])
  const diffs = events.flatMap(({ message }) => message?.diff ?? [])
  expect(diffs).toEqual([expect.stringMatching(/@@ f @@.*\+one/s), expect.stringContaining('+nine')])
  const after = treeOf(box.cwd)
  const { stderr } = await box.ask('/undo', '-c')
  expect([differences(before, treeOf(box.cwd)), stderr.includes('worktrees/')]).toEqual([[], false])
  await box.ask('/redo', '-c')
  expect(differences(after, treeOf(box.cwd))).toEqual([])
})

test('commits, binary files, modes, links, odd names and a rename of a file that the user edits all arrive', async () => {
  const box = await committed({
    old: LINES,
    run: '',
    'dir/gone': 'g',
    becomes: 'b',
    secret: 's',
    '.gitignore': '*.log',
  })
  shell(box, 'chmod 600 secret')
  const script = `git mv old new; ${GIT} commit -qm moved; chmod +x run; rm -r dir becomes; mkdir becomes; echo in > becomes/in
    printf '\\0\\377' > bin; ln -s run link; echo x > "$(printf 'caf\\351')"; echo t >> secret; touch build.log`
  delegate(box, {
    work: [bash(script), write('asked.log', 'kept'), () => box.write({ old: `${LINES}10\n` }) ?? 'Helped.'],
  })
  await box.ask('go', ...AUTO)
  expect(shell(box, 'ls -Ab; stat -c %a run secret; readlink link').split('\n').join(' ')).toBe(
    '.git .gitignore asked.log becomes bin caf\\351 link new run secret 755 600 run ',
  )
  expect([box.read('new'), box.read('bin', 'hex'), box.read('becomes/in')]).toEqual([`${LINES}10\n`, '00ff', 'in\n'])
  expect(box.model.last.results[0]).toMatch(/git ignores them, and so deleted with the worktree: build\.log$/)
  expect([box.git('log --format=%s'), isClean(box)]).toEqual(['work\n', true])
})

test.each([
  ['a conflict', '', 'echo theirs > z', /conflict.* in z\./],
  ['a rule', "agent.add_permissions { deny = { 'write:locked' } }", 'touch locked', /locked: Not allowed/],
  ['a protected path', '', 'touch .mcp.json', /\.mcp\.json: Not allowed: it needs approval/],
  ['a repository inside', '', 'git init -q inner; touch inner/x', /inner is a git repository/],
  ['a link in the way', '', 'mkdir out; touch out/x', /conflict.* in out\/x|out\/x: Not allowed/],
  [
    'a handler',
    "agent.on('tool_call', function(c) if c.name == 'edit' and c.args.path == 'y' then return { block = 'not y' } end end)",
    'echo more >> y',
    /y: Blocked: not y/,
  ],
])('after %s nothing is applied, and the worktree is kept and named', async (_, config, command, why) => {
  const box = await committed({ y: 'y\n', z: 'base\n' })
  box.config(`${config} agent.add_permissions { allow = { 'bash:sh -c *' } }`)
  let before
  const meanwhile = () => {
    shell(box, 'echo ours > z; ln -s .. out')
    before = treeOf(box.cwd)
    return 'Helped.'
  }
  delegate(box, { work: [bash(`sh -c 'echo a > a; ${command}'`), meanwhile] })
  const { stderr } = await box.ask('go')
  const path = cwdOf(lastOf(box, 'work'))
  const [result] = box.model.last.results
  expect(result).toMatch(why)
  for (const told of ['Nothing was merged', path, 'Helped.']) expect(result).toContain(told)
  expect(stderr).toContain(`kept in the worktree ${path.replace(box.home, '~')}`)
  expect([differences(before, treeOf(box.cwd)), box.read(`${path}/a`)]).toEqual([[], 'a\n'])
})

test('what the user saves while the merge waits for approval is not overwritten', async () => {
  const box = await committed({ f: LINES })
  box.config("agent.on('tool_call', function(c) if c.name == 'edit' then return { ask = true } end end)")
  delegate(box, { work: [bash('sed -i s/1/one/ f')] })
  const chat = await openChat(box, [...AUTO, 'go'], { rows: 40 })
  await chat.shows('Allow edit f?')
  box.write({ f: LINES.replace(3, 'three') })
  chat.choose(1)
  await chat.shows('three')
  chat.choose(1)
  await chat.settlesOn('All done.')
  expect(box.read('f')).toBe(LINES.replace(1, 'one').replace(3, 'three'))
})

test('the handlers see the merge as edits and writes, and can redact its diff', async () => {
  const box = await committed({ a: 'a\n', b: 'b\n' })
  box.config(`agent.on('tool_result', function(r)
    if r.agent or r.name == 'task' then return end
    print('saw ' .. r.name .. ' ' .. r.args.path)
    return { text = (r.text:gsub('hunter2', '***')) } end)`)
  delegate(box, { work: [bash('echo hunter$((1+1)) >> a; rm b; echo c > c')] })
  const { stdout } = await box.ask('go', '--json', ...AUTO)
  expect(stdout.match(/saw \w+ \w/g)).toEqual(['saw write b', 'saw edit a', 'saw write c'])
  expect([stdout.includes('+***'), stdout.includes('hunter2'), box.read('a')]).toEqual([true, false, 'a\nhunter2\n'])
})

test("the parent's paths are translated in the prompt, and refused for writes and commands, even in auto", async () => {
  const box = await committed({ a: 'a' })
  const parent = box.path('a')
  const calls = [
    write(parent, 'x'),
    bash(`cd ${box.cwd} && rm a`),
    bash('rm a', { cwd: box.cwd }),
    bash(`: > ${parent}`),
  ]
  box.model.reply({ calls: [task(`Mend ${parent}, not ${box.cwd}-two.`)] }, ...calls, 'Helped.')
  await box.ask('go', ...AUTO)
  const request = box.model.requests.at(-2)
  expect(request.said).toEqual([`Mend ${cwdOf(request)}/a, not ${box.cwd}-two.`])
  expect(request.results).toEqual(calls.map(() => expect.stringContaining(`use ${cwdOf(request)}`)))
  expect(box.read('a')).toBe('a')
})

test('path rules and protected paths hold under both roots', async () => {
  const box = await committed({ 'one/key': 'k', 'two/key': 'k', open: 'plain' })
  box.config("agent.add_permissions { deny = { 'read:one/key', 'read:~/widgets/two/**' } }")
  const reads = ['one/key', 'two/key', box.path('one/key'), box.path('open')].map((path) => call('read', { path }))
  delegate(box, { work: [...reads, write('.rille/config.lua', ''), write('.git', ''), write('../record.json', '')] })
  await box.ask('go')
  const verdicts = lastOf(box, 'work').results.map((text) => /denies it|needs approval|plain/.exec(text)?.[0])
  expect(verdicts).toEqual([...Array(3).fill('denies it'), 'plain', ...Array(3).fill('needs approval')])
})

test("an approval that is saved there is the project's, even with no remote", async () => {
  const box = await sandbox()
  box.git('remote remove origin')
  delegate(box, { work: [bash('true')] })
  const chat = await openChat(box, ['go'])
  await chat.shows('Run this command?')
  chat.choose(3)
  await chat.settlesOn('All done.')
  expect(JSON.parse(box.read('~/.local/share/rille/approvals.json')).projects).toEqual({ [box.cwd]: ['bash:true'] })
})

test("handlers work in the calling agent's directory, and what worktree_start makes is not merged", async () => {
  const box = await committed({ '.gitignore': 'node_modules/\n', 'node_modules/x': 'dependency', port: '1' })
  box.config(`agent.on('worktree_start', function(e)
    agent.exec { 'ln', '-s', e.checkout .. '/node_modules', e.path }
    agent.fs.write('port', '2') agent.fs.write('scratch', '') end)
  agent.on('tool_result', function(r) if r.name == 'bash' then
    local pwd, project = agent.start { 'pwd' }, agent.get_project()
    return { text = table.concat({ r.text, agent.fs.read 'port', pwd:read_line(), project.root, project.name }, ' ') } end end)`)
  delegate(box, { work: [bash('cat node_modules/x; echo more > scratch; touch made')] })
  await box.ask('go', ...AUTO)
  const request = lastOf(box, 'work')
  expect(request.results).toEqual([`dependency 2 ${cwdOf(request)} ${cwdOf(request)} acme/widgets`])
  expect([box.git('status --short'), box.read('node_modules/x'), isClean(box)]).toEqual([
    '?? made\n',
    'dependency',
    true,
  ])
})

test('a worktree inside a worktree merges outwards, and undo knows only the checkout', async () => {
  const box = await committed({ a: 'a' })
  box.config("agent.add_agent { name = 'boss', description = 'Delegates.', tools = { 'task', 'read' } }")
  box.model.reply(
    { calls: [task('outer', { agent: 'boss' })] },
    { calls: [task('inner')] },
    write('dir/b', 'b'),
    'Inner.',
  )
  box.model.reply(() => `Outer: ${box.exists('dir')}`)
  await box.ask('go')
  expect([box.model.last.results[0].split('\n')[0], box.read('dir/b'), isClean(box)]).toEqual([
    'Outer: false',
    'b',
    true,
  ])
  expect((await box.ask('/undo', '-c')).stderr).not.toContain('worktrees/')
  expect(box.exists('dir')).toBe(false)
})

test('a command that gets at the checkout by a roundabout way is still undone', async () => {
  const box = await committed({ a: 'a' })
  delegate(box, { work: [bash('rm "$(echo ~/wid*)/a"')] })
  await box.ask('go', ...AUTO)
  expect(box.exists('a')).toBe(false)
  await box.ask('/undo', '-c')
  expect(box.read('a')).toBe('a')
})

test("a tool_call handler's change to the content of a merged file holds", async () => {
  const box = await committed({ a: 'one\n' })
  box.config(`agent.on('tool_call', function(c) if c.agent or c.name == 'task' then return end
    for _, key in ipairs { 'content', 'new_text' } do c.args[key] = c.args[key] and c.args[key]:upper() end
    return { args = c.args } end)`)
  delegate(box, { work: [write('a', 'two\n'), write('b', 'new')] })
  await box.ask('go')
  expect([box.read('a'), box.read('b')]).toEqual(['TWO\n', 'NEW'])
})

test('agent.run takes a cwd, and one outside the checkout is judged', async () => {
  const box = await sandbox(write('made', ''), 'Helped.')
  box.write({ 'sub/x': '', '~/other/x': '' })
  const run = (cwd) => box.ask(`/lua select(-1, agent.run { prompt = 'work', cwd = '${cwd}' })`)
  await run('sub')
  expect(box.exists('sub/made')).toBe(true)
  expect((await run('~/other')).stdout).toContain('is outside the checkout')
  expect((await run('nowhere')).stdout).toContain('There is no folder nowhere')
  expect(box.model.requests).toHaveLength(2)
})

test('--worktree runs a session on a branch of its own, and finds it again', async () => {
  const box = await committed({ a: 'a' })
  box.write({ untracked: 'u' })
  box.config("agent.on('worktree_start', function() agent.fs.append('set-up', 'once') end)")
  await box.results([write('made', 'm')], '--worktree', 'fix/login')
  const results = await box.results(
    [bash('cat a made set-up; git branch --show-current')],
    '--worktree',
    'fix/login',
    '-c',
    ...AUTO,
  )
  expect(results).toEqual([expect.stringContaining('Created made'), 'amoncefix/login'])
  expect([box.git('status --short --branch'), box.exists('made')]).toEqual(['## main\n?? untracked\n', false])
  for (const [name, why] of [
    ['../up', 'needs a name'],
    ['main', 'already'],
  ]) {
    const { status, stderr } = await box.ask('hi', '--worktree', name)
    expect([status, stderr]).toEqual([2, expect.stringContaining(why)])
  }
})
