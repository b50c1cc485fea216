import { expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { bash, call, gate } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { shell } from '../../support/tree.js'

const block = (value) => `${'same\n'.repeat(4)}value = ${value}\n${'same\n'.repeat(4)}`
const ADDED = 'added\n'.repeat(10)
const BEFORE = `top\n${'gap\n'.repeat(8)}${block(1).repeat(3)}`
const after = (...values) => `${ADDED}top\n${'gap\n'.repeat(8)}${values.map(block).join('')}`

/** A session whose first turn has made these replies. */
async function reviewing(files, ...replies) {
  const box = await sandbox(...replies, 'Done.')
  box.model.mayRewrite('undo')
  box.write(files)
  box.commit()
  const served = await gateway(box, ['--mode', 'auto'])
  const path = await served.create()
  const changes = async (scope) => (await served.get(`${path}/changes?scope=${scope}`)).body.files
  const revert = async (scope, hunk, name = 'a') => {
    const { digest } = (await changes(scope)).find((file) => file.path === name)
    return served.post(`${path}/reverts`, { scope, digest, hunk })
  }
  const turn = (text) => served.turn(path, text)
  if (replies.length > 0) await turn('go')
  return { box, served, path, changes, revert, turn }
}

const changed = () => reviewing({ a: BEFORE }, call('write', { path: 'a', content: after(2, 2, 2) }))

test.each(['turn', 'session', 'git'])(
  'in the scope %s, the last of three like hunks is the one reverted',
  async (scope) => {
    const { box, revert } = await changed()
    expect((await revert(scope, 3)).status).toBe(200)
    expect(box.read('a')).toBe(after(2, 2, 1))
    expect((await revert(scope, 3)).status).toBe(400)
  },
)

test('a revert is no turn: the file can then be reverted whole, and /undo goes back through both', async () => {
  const { box, changes, revert, turn } = await changed()
  await revert('turn', 1)
  expect((await changes('turn'))[0].diff.match(/^@@/gm)).toHaveLength(3)
  await revert('turn')
  expect([box.read('a'), await changes('turn')]).toEqual([BEFORE, []])
  for (const [text, content] of [
    ['/undo', after(1, 2, 2)],
    ['/redo', BEFORE],
    ['/undo', after(1, 2, 2)],
    ['/undo', after(2, 2, 2)],
    ['/undo', BEFORE],
  ])
    expect([(await turn(text)).status, box.read('a')]).toEqual(['done', content])
})

test('a revert during a turn is brought back by /undo, which keeps the turn and its later edit', async () => {
  const held = gate()
  const { box, revert, turn } = await reviewing({ a: BEFORE })
  box.model.replies.splice(0, 1, call('write', { path: 'a', content: after(2, 2, 2) }), {
    ...bash('echo last >> a'),
    until: held.until,
  })
  const ended = turn('go')
  await expect.poll(() => box.model.requests.length).toBe(2)
  await revert('turn', 0)
  held.open()
  await ended
  expect(box.read('a')).not.toContain('added')
  await turn('/undo')
  expect(box.read('a')).toBe(`${after(2, 2, 2)}last\n`)
  await turn('next')
  expect(box.model.last.said).toEqual(['go', 'next'])
})

test('after a later turn, /undo revert still brings it back', async () => {
  const { box, revert, turn } = await changed()
  await revert('session')
  await turn('later')
  await turn('/undo revert')
  expect([box.read('a'), (await turn('/undo revert')).error]).toEqual([after(2, 2, 2), 'There is no revert to undo.'])
})

test("the user's own edit to the same file is neither shown nor reverted", async () => {
  const { box, changes, revert } = await changed()
  const mine = (text) => text.replace('gap\n'.repeat(4), '$&mine\n')
  box.write({ a: mine(box.read('a')) })
  expect((await changes('session'))[0].diff).not.toContain('+mine')
  await revert('session')
  expect(box.read('a')).toBe(mine(BEFORE))
})

test('after the conversation is rewound, the session still shows the files that differ', async () => {
  const { changes, turn } = await changed()
  await turn('/rewind 1 chat')
  expect(await changes('session')).toMatchObject([{ path: 'a' }])
})

test.each([
  ['a staged file', 'echo b > a; git add a', 'a'],
  ['a file that is staged in part', 'echo staged > a; git add a; echo b > a', 'a'],
  ['a new file in a new folder', 'mkdir d; echo b > d/b; git add d', 'd/b'],
  ['a rename', 'git mv a b', 'b'],
  ['a deletion', 'git rm -q a', 'a'],
  ['a link', 'ln -sf elsewhere a; git add a', 'a'],
])('in the scope git, reverting %s unstages it, and /undo stages it again', async (_, script, name) => {
  const { box, revert, turn } = await reviewing({ a: BEFORE })
  shell(box, script)
  const state = () => box.git('ls-files --stage') + box.git('diff HEAD')
  const staged = state()
  expect((await revert('git', undefined, name)).body.files).toEqual([])
  expect([box.git('status --short'), box.read('a'), box.exists('d')]).toEqual(['', BEFORE, false])
  await turn('/undo')
  expect(state()).toBe(staged)
})

test('in the scope git, a hunk is unstaged alone, in a file whose line ends git converts', async () => {
  const crlf = (text) => text.replaceAll('\n', '\r\n')
  const { box, revert } = await reviewing({ '.gitattributes': 'a text eol=crlf\n', a: crlf(BEFORE) })
  box.write({ a: crlf(after(2, 2, 1)) })
  box.git('add a')
  box.write({ a: crlf(after(2, 2, 2)) })
  await revert('git', 1)
  expect([box.read('a'), box.git('show :a')]).toEqual([crlf(after(1, 2, 2)), after(1, 2, 1)])
  await revert('git')
  expect(box.read('a')).toBe(crlf(BEFORE))
})

test("nothing is reverted while the user's git has the index locked", async () => {
  const { box, revert } = await changed()
  shell(box, 'git add a; touch .git/index.lock')
  expect((await revert('git')).body.error.message).toContain('index.lock')
  expect(box.read('a')).toBe(after(2, 2, 2))
})

test('a file that git no longer tracks is tracked again, and keeps what was never shown', async () => {
  const { box, revert } = await reviewing({ a: 'old key' })
  shell(box, 'git rm -q --cached a; echo a > .git/info/exclude; printf "new key" > a')
  await revert('git')
  expect([box.read('a'), box.git('status --short')]).toEqual(['new key', ' M a\n'])
})

test('the scope git has every new file, even an empty one or a link that leads nowhere', async () => {
  const { box, changes } = await reviewing({})
  shell(box, "ln -s nowhere link; touch empty; echo a > $'caf\\xe9'")
  expect((await changes('git')).map(({ remarks, diff }) => remarks[0] ?? diff)).toEqual([
    '@@ -0,0 +1 @@\n+a\n',
    'It is empty.',
    'It is a symbolic link.',
  ])
})

test('what is staged and not in the file is shown, and can be unstaged', async () => {
  const { box, changes, revert, turn } = await changed()
  box.git('add a')
  await turn('/undo')
  expect(await changes('git')).toMatchObject([{ path: 'a', remarks: ['This is staged, but no longer in the file.'] }])
  await revert('git', 0)
  expect([box.read('a'), box.git('show :a')]).toEqual([BEFORE, after(2, 2, 2).replace(ADDED, '')])
  box.write({ a: `${BEFORE}more\n` })
  expect((await changes('git'))[0].remarks).toEqual([expect.stringContaining('Another version is staged')])
})

test("empty lines are shown and kept, whatever git's config says", async () => {
  const { box, changes, revert } = await reviewing({ a: 'one\n\ntwo\n' })
  box.git('config diff.suppressBlankEmpty true')
  box.write({ a: 'one\n\n2\n' })
  expect((await changes('git'))[0].diff).toContain(' one\n \n-two')
  await revert('git', 0)
  expect(box.read('a')).toBe('one\n\ntwo\n')
})

test('a revert that cannot be taken back says so, and can be tried again', async () => {
  const { box, served, path, revert, turn } = await changed()
  await revert('turn')
  box.write({ a: 'mine' })
  const stream = await served.subscribe(path)
  await turn('/undo rest')
  await stream.sees({ text: expect.stringMatching(/^Could not take back "Revert a"/) })
  box.write({ a: BEFORE })
  await turn('/undo revert')
  expect(box.read('a')).toBe(after(2, 2, 2))
})

test.each([
  ['untracked', 'true'],
  ['ignored', 'echo a >> .git/info/exclude'],
])('a file that git rm --cached has left %s is shown, and reverting that leaves its content alone', async (_, more) => {
  const { box, changes, revert } = await reviewing({ a: 'kept\n' })
  shell(box, `git rm -q --cached a; ${more}`)
  expect(await changes('git')).toMatchObject([
    { path: 'a', status: 'deleted', remarks: [expect.stringContaining('staged')] },
  ])
  expect((await revert('git')).status).toBe(200)
  expect([await changes('git'), box.read('a')]).toEqual([[], 'kept\n'])
})

test('a revert in the scope turn says that the change is still staged', async () => {
  const { served, path, revert } = await reviewing({ a: 'old\n' }, bash('echo new > a; git add a'))
  const page = await served.subscribe(path)
  await revert('turn')
  await page.sees({ type: 'notice', text: expect.stringContaining('Changes to a are still staged') })
})

test('/undo brings a reverted hunk back into a file that was edited elsewhere since', async () => {
  const { box, revert, turn } = await changed()
  await revert('turn', 3)
  box.write({ a: after(9, 2, 1) })
  await turn('/undo')
  expect(box.read('a')).toBe(after(9, 2, 2))
})
