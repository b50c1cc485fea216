import { readdirSync, renameSync, truncateSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { bash, call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'
import { GIT, shell, treeOf } from '../../support/tree.js'

const STORES = '~/.local/share/rille/checkpoints'
const COMMIT = `${GIT} add -A; ${GIT} commit -qm work`
const install = (folder) => `mkdir -p ${folder} && (cd ${folder} && touch $(seq 1001))`
const undo = (box, text = '/undo') => box.ask(text, '-c')

/** A turn of commands, with the tree as it was before and after. */
async function turn(setUp, ...commands) {
  const box = await sandbox()
  shell(box, setUp)
  const before = treeOf(box.cwd)
  await box.results(
    commands.map((command) => (command.calls ? command : bash(command))),
    '--mode',
    'auto',
  )
  const after = treeOf(box.cwd)
  expect(after).not.toEqual(before)
  return { box, before, after }
}

async function expectExact(box, text, tree) {
  const { status, stderr } = await undo(box, text)
  expect(status, stderr).toBe(0)
  expect(treeOf(box.cwd)).toEqual(tree)
  return stderr
}

async function expectRefused(box, said, text = '/undo') {
  const tree = treeOf(box.cwd)
  expect(await undo(box, text)).toMatchObject({ status: 1, stderr: expect.stringContaining(said) })
  expect(treeOf(box.cwd)).toEqual(tree)
}

test.each([
  ['a moved ignored file', 'echo .env > .gitignore; echo key > .env', 'mv .env .env.bak'],
  ['a file that is un-ignored and edited', 'echo .env > .gitignore; echo key > .env', ': > .gitignore; echo x >> .env'],
  ['a moved folder', 'mkdir -p old/empty; echo a > old/a', 'mv old new'],
  ['a folder replaced by a link', 'mkdir d e; echo a > d/a; echo other > e/a', 'rm -r d; ln -s e d'],
  ['a file replaced by a folder', 'echo b > b', 'rm b && mkdir b'],
  ['an edit in a nested repository', `git init -q in; cd in; echo a > a; ${COMMIT}`, 'echo b > in/a'],
  [
    'an edit in a submodule',
    `git init -q ~/lib; (cd ~/lib; echo a > a; ${COMMIT}); ${GIT} submodule add -q ~/lib`,
    'echo b > lib/a',
  ],
  [
    'a tracked file in a large ignored folder',
    `${install('out')}; echo out > .gitignore; git add -f out/1`,
    'echo b > out/1',
  ],
  ['a name that is not UTF-8', "mkdir $'\\xfe'; echo a > $'\\xfe/caf\\xe9'", "rm -r $'\\xfe'"],
  ['modes', 'echo key > key.pem; chmod 600 key.pem; mkdir -m 700 d', 'rm key.pem; chmod 777 d'],
  ['a read-only folder', 'echo a > a', 'mkdir d; mv a d; chmod 555 d'],
  ['a file in a folder that stays read-only', 'mkdir d; echo a > d/a; chmod 555 d', 'echo b > d/a'],
  ['an earlier empty folder', 'mkdir empty', call('write', { path: 'empty/new/a', content: 'a' })],
])('undo and redo are exact for %s', async (_, setUp, command) => {
  const { box, before, after } = await turn(setUp, command)
  await expectExact(box, '/undo', before)
  await expectExact(box, '/redo', after)
  await expectExact(box, '/undo', before)
})

test.each([
  ['big cannot be put back, because it is over 10 MB', 'truncate -s 11M big', 'gzip big'],
  ['big cannot be put back', 'truncate -s 11M big', 'echo more >> big; touch made'],
  ['log could not be saved for /redo', 'echo a > log', 'truncate -s 11M log'],
  ['data cannot be put back', `${install('data')}; echo data > .gitignore`, 'tar czf all.tgz data; rm -r data'],
  ['in/.git cannot be put back', 'git init -q in; touch in/a', 'rm -rf in'],
  ['no longer has the stash', `echo a > a; ${COMMIT}; echo wip > a; ${GIT} stash -q`, 'git stash pop'],
  ['thesis was moved here from elsewhere', 'echo only > ~/thesis; sleep 0.05', 'mv ~/thesis .'],
  [
    'HEAD moved from main at',
    `echo a > a; ${COMMIT}; git checkout -qb other; echo b > a; ${COMMIT}; git checkout -q main`,
    'git checkout other',
  ],
])('undo changes nothing, and says: %s', async (said, setUp, command) => {
  await expectRefused((await turn(setUp, command)).box, said)
})

test('a person may take back the rest, and what was made from a lost file stays', async () => {
  const { box } = await turn('truncate -s 11M big; echo old > a', 'gzip big; echo new > a')
  const chat = await openChat(box, ['-c', '/undo'])
  await chat.shows('/undo cannot put everything back')
  chat.type('1')
  await chat.shows('Took back')
  expect([box.read('a'), box.exists('big.gz')]).toEqual(['old\n', true])
})

test('a file that cannot go back to its place is not removed from where it is', async () => {
  const { box } = await turn('echo first > a', 'mv a b')
  box.write({ a: 'mine' })
  expect((await undo(box, '/undo rest')).stderr).toContain('b may hold the only copy')
  expect([box.read('a'), box.read('b')]).toEqual(['mine', 'first\n'])
})

test('installs and builds are named, and keep no edit from being undone', async () => {
  const { box } = await turn(
    `printf 'target\\napp\\n__pycache__\\n' > .gitignore; echo old > a; ${install('target')}`,
    `${install('node_modules')}; rm -r target; mkdir __pycache__; touch __pycache__/a.pyc; truncate -s 11M app`,
    `${install('target')}; truncate -s 12M app; echo new > a`,
  )
  const { status, stderr } = await undo(box)
  expect([status, box.read('a'), box.exists('__pycache__'), box.exists('node_modules/1')]).toEqual([
    0,
    'old\n',
    false,
    true,
  ])
  expect(stderr).toContain('Left alone, with whatever changed there: app, node_modules, target.')
})

test('redo brings back what the user let undo overwrite', async () => {
  const { box, before } = await turn('echo old > a', 'echo new > a')
  box.write({ a: 'mine' })
  const chat = await openChat(box, ['-c', '/undo'])
  await chat.shows('1 file changed since then')
  chat.type('2')
  await chat.shows('Took back')
  expect(treeOf(box.cwd)).toEqual(before)
  chat.type('/redo', '\r')
  await chat.shows('Brought back')
  expect(box.read('a')).toBe('mine')
  chat.type('/undo', '\r')
  await chat.shows('1 file changed since then')
})

test('a stash that the turn made and popped is in nobody’s way', async () => {
  const { box, before } = await turn(`echo a > a; ${COMMIT}; echo wip > a`, `${GIT} stash`, 'git stash pop; touch made')
  await expectExact(box, '/undo', before)
})

test('a large folder that is no longer ignored is in nobody’s way', async () => {
  const { box, before } = await turn(`${install('data')}; echo data > .gitignore`, ': > .gitignore')
  await expectExact(box, '/undo', before)
})

test('redo outlasts later turns, and keeps them', async () => {
  const { box, after } = await turn('echo old > a', 'echo new > a')
  box.model.mayRewrite('undo')
  await undo(box)
  await box.ask('something else', '-c')
  await expectExact(box, '/redo', after)
  await box.ask('last', '-c')
  expect(box.model.last.said).toEqual(['something else', 'go', 'last'])
})

test('what redo had to skip can be brought back later', async () => {
  const { box, after } = await turn('echo old > a; echo old > b', 'echo new > a; echo new > b')
  await undo(box)
  box.write({ b: 'mine' })
  expect((await undo(box, '/redo rest')).stderr).toContain('To try those again')
  box.write({ b: 'old\n' })
  await undo(box)
  await expectExact(box, '/redo', after)
})

test('undo refuses a word that it does not know', async () => {
  const { box, after } = await turn('echo old > a', 'echo new > a')
  expect((await undo(box, '/undo all')).stderr).toContain('Use /undo, /undo N')
  expect(treeOf(box.cwd)).toEqual(after)
})

test.each([
  ['d is no longer a folder', 'rmdir d; ln -s ~/outside d'],
  ['d/a may have later changes', 'ln -s ~/outside/a d/a'],
  ['d/a may have later changes', 'mkdir d/a; touch d/a/mine'],
])('what now stands in the way is named: %s', async (said, later) => {
  const { box } = await turn('mkdir d ~/outside; echo a > d/a; echo b > b', 'rm b d/a')
  shell(box, later)
  await expectRefused(box, said)
  await undo(box, '/undo rest')
  expect([box.read('b'), readdirSync(box.path('~/outside'))]).toEqual(['b\n', []])
})

test('a restore that fails part-way is taken back', async () => {
  const { box, after } = await turn('echo a > a; head -c 900000 /dev/zero > z', 'echo new > a; rm z; touch made')
  const wrapper = ['bash', '-c', 'ulimit -f 500; exec "$@"', 'bash']
  expect((await box.run(['-p', '-c', '/undo'], { wrapper })).stderr).toMatch(
    /Cannot restore .*z: .* Nothing was changed/,
  )
  expect(treeOf(box.cwd)).toEqual(after)
})

describe('where it works', () => {
  test('from another worktree, it touches only the one that the turn worked in', async () => {
    const { box, before } = await turn(
      `touch a; ${COMMIT}; git worktree add -q ~/other; echo new > ~/other/b`,
      'echo new > b',
    )
    const [{ id }] = await box.json('sessions')
    expect(await box.run(['-p', '--resume', id, '/undo'], { cwd: '~/other' })).toMatchObject({ status: 0 })
    expect([treeOf(box.cwd), box.read('~/other/b')]).toEqual([before, 'new\n'])
  })

  test('it follows a checkout that was moved', async () => {
    const { box, before } = await turn('echo old > a', 'echo new > a')
    renameSync(box.cwd, box.path('~/moved'))
    box.cwd = box.path('~/moved')
    await expectExact(box, '/undo', before)
  })
})

describe('work that overlaps', () => {
  const job = (command) => call('bash', { command, background: true })
  const waitFor = (path) => `until [ -e ${path} ]; do sleep 0.02; done`

  test("a job's writes after an edit of the same file go back once the user agrees", async () => {
    const { box, before, after } = await turn(
      'echo old > a',
      job(`${waitFor('go')}; echo job >> a; touch made`),
      call('write', { path: 'a', content: 'edit\n' }),
      call('write', { path: 'go', content: '' }),
      call('job', { id: '1', action: 'wait' }),
    )
    await expectRefused(box, 'a may have later changes of yours')
    const chat = await openChat(box, ['-c', '/undo'])
    await chat.shows('2 files changed since then')
    chat.type('2')
    await chat.shows('Took back')
    expect(treeOf(box.cwd)).toEqual(before)
    chat.send('/quit')
    await chat.exited
    await expectExact(box, '/redo', after)
  })

  test('a job that is still running when Rille ends', async () => {
    const { box, before } = await turn(
      'true',
      job(`${waitFor('~/go')}; touch made; sleep 300`),
      `touch ~/go; ${waitFor('made')}`,
    )
    box.write({ mine: '' })
    await undo(box)
    expect(Object.keys(treeOf(box.cwd))).toEqual([...Object.keys(before), 'mine'])
  })

  test("while a server runs, the user's edits between turns are not taken for its work", async () => {
    const box = await sandbox(job('sleep 300'), 'Started.', bash('touch made'))
    box.config("agent.set_options { mode = 'auto' }")
    const served = await gateway(box)
    const path = await served.create()
    await served.turn(path, 'one')
    box.write({ mine: '' })
    for (const text of ['two', '/undo']) await served.turn(path, text)
    expect([box.exists('made'), box.exists('mine')]).toEqual([false, true])
  })

  test('a command that Rille was killed in', async () => {
    const box = await sandbox(bash('echo new > a; touch made; kill -9 $PPID'))
    box.write({ a: 'old' })
    const before = treeOf(box.cwd)
    await box.ask('go', '--mode', 'auto')
    const killed = treeOf(box.cwd)
    expect(await expectExact(box, '/undo', killed)).toContain('Not put back: Each of a, made may have changes of yours')
    await undo(box, '/redo')
    const chat = await openChat(box, ['-c', '/undo'])
    await chat.shows('These changes may be yours')
    chat.type('2')
    await chat.shows('Took back')
    expect(treeOf(box.cwd)).toEqual(before)
  })

  const edits = ['one', 'two'].map((content) => call('write', { path: 'a', content }))

  test('a sub-agent of a Lua tool', async () => {
    const box = await sandbox(call('helper'), ...edits, bash('echo three >> a'))
    box.config(
      "agent.add_tool { name = 'helper', description = 'Helps.', run = function() return agent.run { prompt = 'help' } end }",
    )
    const before = treeOf(box.cwd)
    await box.ask('go', '--mode', 'auto')
    expect(box.read('a')).toBe('twothree\n')
    await expectExact(box, '/undo', before)
  })

  test('the sub-agents of a Lua command are one turn of their own', async () => {
    const box = await sandbox(bash('touch earlier'), 'Done.', edits[0], 'Done.', bash('touch b'))
    box.config(
      "agent.add_command { name = 'fix', description = 'Fixes.', run = function() agent.run { prompt = 'one' } agent.run { prompt = 'two' } end }",
    )
    await box.ask('go', '--mode', 'auto')
    const before = treeOf(box.cwd)
    await box.ask('/fix', '-c', '--mode', 'auto')
    expect([box.read('a'), box.exists('b')]).toEqual(['one', true])
    await expectExact(box, '/undo', before)
  })
})

describe('the store', () => {
  test.each([
    ['overwritten', 'find . -type f -exec sh -c \'tr -c "" x < "$0" > ~/x; cat ~/x > "$0"\' {} \\;'],
    ['without its small files', 'find . -type f -size -9c -delete'],
    ['replaced by a file', 'for store in *; do rm -r $store; touch $store; done'],
  ])('%s, it names what is lost, and later sessions work', async (_, damage) => {
    const { box, after } = await turn('echo old > a; echo kept > b; sleep 0.05', 'echo new > a')
    shell(box, `cd ${STORES}; ${damage}`)
    await expectRefused(box, 'a cannot be put back, because its checkpoint is damaged or gone')
    box.model.nextSession()
    await box.results([bash('rm a b')], '--mode', 'auto')
    await expectExact(box, '/undo', after)
  })

  test('several Rilles share it', async () => {
    const box = await sandbox()
    box.model.otherwise = ({ results }) => (results.length > 0 ? 'Done.' : bash('rm -r files'))
    const folders = ['~/a', '~/b', '~/c']
    for (const cwd of folders)
      shell(box, `mkdir -p ${cwd}/files; cd ${cwd}/files; for n in $(seq 200); do echo $n > $n; done`)
    const before = treeOf(box.path('~/a'))
    const inAll = (...args) => Promise.all(folders.map((cwd) => box.run(['-p', ...args], { cwd })))
    await inAll('--mode', 'auto', 'go')
    expect(folders.filter((cwd) => box.exists(`${cwd}/files`))).toEqual([])
    await inAll('-c', '/undo')
    for (const cwd of folders) expect(treeOf(box.path(cwd))).toEqual(before)
  })

  test('a full one gives way to a new one, and two are kept', async () => {
    const { box } = await turn('echo 0 > a', 'echo 1 > a')
    box.model.mayRewrite('undo')
    const stores = () => readdirSync(box.path(STORES))
    for (const n of [2, 3]) {
      truncateSync(box.path(`${STORES}/${stores().at(-1)}/blocks`), Math.ceil(1e9 / 4096))
      await box.results([bash(`echo ${n} > a`)], '-c', '--mode', 'auto')
    }
    expect(stores().map((name) => Number(name.split('.')[1]))).toEqual([2, 3])
    for (const _ of [3, 2]) await undo(box)
    expect(box.read('a')).toBe('1\n')
    await expectRefused(box, 'a cannot be put back')
  })
})
