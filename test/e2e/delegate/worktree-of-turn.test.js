import { rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { bash, call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { GIT, shell, treeOf } from '../../support/tree.js'

const write = (path, content) => call('write', { path, content })
const filesOf = (root) =>
  Object.fromEntries(Object.entries(treeOf(root)).filter(([path]) => !/^(\.git$|secret)/.test(path)))

/** `turn` runs one and notes the files after it. `copyOf` gives the files of a turn's worktree. */
async function session(script) {
  const box = await sandbox()
  box.write({ '.gitignore': 'secret*\n', a: 'a0', 'dir/b': 'b0', run: 'run' })
  box.commit()
  shell(box, `echo mine > untracked; echo key > secret; ${script ?? ''}`)
  box.config(`agent.add_command { name = 'copy', run = function(n)
    local worktree = assert(agent.add_worktree { turn = tonumber(n) })
    agent.exec { 'cp', '-a', worktree:get_path(), '${box.home}/copy' }
    assert(#worktree:get_changes() == 0 and worktree:remove())
  end }`)
  const after = [filesOf(box.cwd)]
  const ask = (text) => box.ask(text, '--mode', 'auto', ...(box.model.requests.length > 0 ? ['--continue'] : []))
  async function turn(...calls) {
    box.model.reply(...calls, 'Done.')
    expect((await ask('go')).status).toBe(0)
    after.push(filesOf(box.cwd))
  }
  async function copyOf(number) {
    rmSync(box.path('~/copy'), { recursive: true, force: true })
    expect(await ask(`/copy ${number}`)).toMatchObject({ status: 0, stderr: '' })
    expect(box.exists('~/copy/secret')).toBe(false)
    return filesOf(box.path('~/copy'))
  }
  return { box, after, ask, turn, copyOf }
}

test("holds each turn's files exactly, and leaves the checkout alone", async () => {
  const { box, after, turn, copyOf } = await session()
  await turn(write('new/deep/c', 'c1'))
  await turn(
    bash("chmod 750 run; ln -s a link; rm untracked; mkdir empty; printf '\\xff' > $'odd\\xe9'"),
    write('d', 'd'),
  )
  await turn()
  await turn(bash(`rm -r dir a link empty; ln -s new dir; mkdir a; echo x > a/x; ${GIT} add -A; ${GIT} commit -qm x`))
  await turn(write('dir/through-link', 'e'), write('last', 'f'))
  const status = box.git('status --porcelain')
  for (const [number, files] of after.entries()) expect(await copyOf(number), `turn ${number}`).toEqual(files)
  expect([filesOf(box.cwd), box.git('status --porcelain')]).toEqual([after.at(-1), status])
}, 60_000)

test('needs no command to have run, and sees through an undo', async () => {
  const { box, after, ask, turn, copyOf } = await session()
  await turn(write('one', '1'))
  await turn(write('new/two', '2'))
  box.model.mayRewrite('undo')
  await ask('/undo 1')
  expect(box.exists('one')).toBe(false)
  for (const [number, files] of after.entries()) expect(await copyOf(number), `turn ${number}`).toEqual(files)
})

test("leaves out what the user did after the turn's checkpoint", async () => {
  const { box, after, turn, copyOf } = await session()
  await turn(bash('echo a1 > a'))
  shell(box, 'echo later > run; echo later > extra; rm dir/b')
  expect(await copyOf(1)).toEqual(after[1])
})

test('copies a large file that is as it was, and names one that is not', async () => {
  const { box, after, ask, turn, copyOf } = await session('truncate -s 11M big secret-big')
  await turn(bash('echo a1 > a; echo more >> secret-big'))
  expect(await copyOf(0)).toEqual(after[0])
  await turn(bash('echo more >> big'))
  expect((await ask('/copy 1')).stderr).toContain('Cannot bring back big: it is over 10 MB.')
  expect((await ask('/copy 3')).stderr).toContain('There is no turn 3. The conversation has 2 turns.')
  expect(box.git('worktree list').trim().split('\n')).toHaveLength(1)
})
