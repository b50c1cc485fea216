import { chmodSync, rmSync } from 'node:fs'
import { describe, expect, test, vi } from 'vitest'
import { committed, confined, diverge, identify, kept, NEWER_GIT, PAUSE, SANDBOX, subjects } from '../support/git.js'
import { loopback } from '../support/loopback.js'
import { bash } from '../support/model.js'
import { sandbox } from '../support/sandbox.js'
import { delegate, isClean, lastOf } from '../support/worktrees.js'

const QUIET = '(no output)'
const COMMIT = 'echo two > a && git commit -qam two'
const CONTINUE = 'git add a && GIT_EDITOR=true git'
const status = (box, cwd) => box.git('status --short', cwd)
const whenPaused = (box) => vi.waitUntil(() => box.exists('waiting'), { timeout: 20_000 })

describe('a confined command', () => {
  test('adds, commits through a hook, branches, tags and switches, and the user sees it', async () => {
    const box = await committed()
    box.write({ '.git/hooks/commit-msg': '#!/bin/sh\necho hooked > "$1"; touch ~/escaped 2>/dev/null; true\n' })
    chmodSync(box.path('.git/hooks/commit-msg'), 0o755)
    const results = await confined(box, [
      'git switch -qc topic && echo new > "c é" && git rm -q b && git add -A',
      'git commit -qm x && git tag -am release v1 && git branch other',
      'echo more >> a && git commit -qa --amend -m y && touch later && git add -N later',
    ])
    expect(results).toEqual([QUIET, QUIET, QUIET])
    expect([subjects(box), status(box), box.exists('~/escaped')]).toEqual([['hooked', 'work'], ' A later\n', false])
    expect([box.git('branch'), box.git('cat-file -t v1'), kept(box)]).toEqual([
      '  main\n  other\n* topic\n',
      'tag\n',
      [],
    ])
    box.git('fsck --strict')
    box.git('switch -q -')
    expect(box.git('branch --show-current')).toBe('main\n')
  })

  test('sees what the user did since the last one', async () => {
    const box = await committed()
    const results = await confined(box, [
      'git status --short',
      () => {
        box.write({ a: 'staged\n' })
        box.git('add a')
      },
      'git status --short',
      () => {
        box.git('stash -q')
        box.git('switch -qc mine')
        box.commit()
        box.git('config my.setting on')
      },
      'git status -sb; git log --format=%s; git config my.setting; git switch -q - && git stash pop -q; git status -sb',
    ])
    expect(results).toEqual([QUIET, 'M  a', expect.stringMatching(/^## mine\nwork\nwork\non\n## main\n M a/)])
  })

  test('stashes and pops, beside the stashes of the user', async () => {
    const box = await committed()
    box.write({ a: 'mine\n' })
    box.git('stash push -qm mine')
    await confined(box, [
      'echo 1 > b; git stash push -qm first; echo 2 > b; git stash push -qm second',
      'git stash pop -q stash@{1}',
    ])
    expect([box.git('stash list --format=%gs'), status(box), kept(box)]).toEqual([
      'On main: second\nOn main: mine\n',
      ' M b\n',
      [],
    ])
  })

  test('makes the first commit of a repository', async () => {
    const box = await sandbox()
    identify(box)
    expect(await confined(box, ['echo > a; git add a', 'git commit -qm first'])).toEqual([QUIET, QUIET])
    expect([subjects(box), status(box)]).toEqual([['first'], ''])
  })

  test("keeps the user's skip-worktree marks, and sets none", async () => {
    const box = await committed()
    box.git('update-index --skip-worktree b')
    await confined(box, [
      'git update-index --cacheinfo 100644,$(echo x | git hash-object -w --stdin),b --skip-worktree a',
    ])
    expect([box.git('ls-files -t'), box.git('show :b')]).toEqual(['H a\nS b\n', 'x\n'])
  })

  test('that does not touch git makes Rille start none', async () => {
    const box = await committed()
    box.write({ '~/bin/git': '#!/bin/sh\necho "$*" >> ~/widgets/.calls; PATH=/usr/bin:/bin exec git "$@"\n' })
    chmodSync(box.path('~/bin/git'), 0o755)
    box.config('agent.set_options { checkpoints = false }')
    const calls = []
    const count = () => calls.push(box.read('.calls'))
    await confined(box, ['true', count, 'touch c', 'true', count], { env: { PATH: `${box.home}/bin:${box.env.PATH}` } })
    expect(calls).toEqual([expect.stringContaining('for-each-ref'), calls[0]])
  })

  test('is told why it cannot push or sign', async () => {
    const box = await committed()
    const url = await loopback((_, response) => response.writeHead(401, { 'www-authenticate': 'Basic' }).end())
    box.config(`agent.add_sandbox { hosts = { '${new URL(url).host}' } }`)
    box.git('config commit.gpgSign true')
    const [pushed, signed] = await confined(box, [`git push ${url}/x main`, COMMIT])
    expect(pushed).toMatch(/git cannot push.*unconfined: true/)
    expect([signed, subjects(box)]).toEqual([expect.stringMatching(/git cannot sign.*unconfined: true/), ['work']])
  })
})

describe('what stops at a conflict', () => {
  const STOPPING = [
    ['merge', 'git merge side'],
    ['cherry-pick', 'git cherry-pick main..side'],
    ['rebase', 'git rebase side'],
    ['rebase', 'git rebase --apply side'],
    ['am', 'git format-patch -1 --stdout side | git am -3'],
  ]

  test.each(STOPPING)('can be continued after a restart: %s, from %s', async (verb, command) => {
    const box = await committed()
    diverge(box)
    await confined(box, [command])
    expect(status(box)).toBe('UU a\n')
    await confined(box, [`echo both > a; ${CONTINUE} ${verb} --continue`])
    expect([box.git('show main:a'), box.git('status')]).toEqual([
      'both\n',
      'On branch main\nnothing to commit, working tree clean\n',
    ])
  })

  test.each(STOPPING)('can be continued by the user: %s, from %s', async (verb, command) => {
    const box = await committed()
    diverge(box)
    await confined(box, [command])
    box.write({ a: 'both\n' })
    box.git('add a')
    box.git(['-c', 'core.editor=true', verb, '--continue'])
    expect([box.git('show main:a'), box.git('status -sb')]).toEqual(['both\n', '## main\n'])
  })

  test.each(['rebase', 'merge'])('gives back its autostash when the user aborts the %s', async (verb) => {
    const box = await committed()
    diverge(box)
    box.write({ b: 'my edit\n' })
    const [, seen] = await confined(box, [
      `git ${verb} --autostash side`,
      () => {
        expect(box.read('b')).toBe('one\n')
        box.git([verb, '--abort'])
      },
      'git status',
    ])
    expect([box.read('b'), subjects(box)]).toEqual(['my edit\n', ['main', 'work']])
    expect(seen).toMatch(/^On branch main\nChanges not staged/)
  })
})

describe('a job', () => {
  test('has its commit carried out when the next command starts, and sees the later ones', async () => {
    const box = await committed()
    const job = bash(`${COMMIT}; ${PAUSE}; git commit -q --allow-empty -m last; touch ended; sleep 300`, {
      background: true,
    })
    const waitFor = (name) => `until [ -e ${name} ]; do sleep 0.02; done`
    await confined(box, [
      job,
      waitFor('waiting'),
      () => {
        expect(subjects(box)).toEqual(['two', 'work'])
        box.git('commit -q --allow-empty -m mine')
      },
      `touch go; ${waitFor('ended')}`,
    ])
    expect([subjects(box), kept(box)]).toEqual([['last', 'mine', 'two', 'work'], []])
  })
})

describe('if the user meanwhile', () => {
  async function race(box, command, act) {
    box.write({ '.git/info/exclude': 'waiting\ngo\n' })
    const running = confined(box, [`${command}; ${PAUSE}`, 'git log -1 --format=%s; git status --short'])
    await whenPaused(box)
    act()
    box.write({ go: '' })
    return running
  }
  const result = (box) => box.git('for-each-ref --format=%(refname) refs/rille/new').trim()

  test("commits, theirs stands and the command's is kept and named", async () => {
    const box = await committed()
    const [told, seen] = await race(box, COMMIT, () => box.git('commit -q --allow-empty -m mine'))
    expect([subjects(box), subjects(box, result(box)), seen]).toEqual([['mine', 'work'], ['two', 'work'], 'mine\n M a'])
    expect(told).toContain(result(box))
  })

  test('stages the same path, theirs stands and the other paths are staged', async () => {
    const box = await committed()
    await race(box, 'echo two | tee a > b; git add a b', () => {
      box.write({ a: 'mine\n' })
      box.git('add a')
    })
    expect(box.git(['show', ':a', ':b', `${result(box)}:a`])).toBe('mine\ntwo\ntwo\n')
  })

  test('holds the lock of the index, the branch stays with it', async () => {
    const box = await committed()
    const [, seen] = await race(box, COMMIT, () => box.write({ '.git/index.lock': '' }))
    expect([subjects(box), subjects(box, result(box)), seen]).toEqual([['work'], ['two', 'work'], 'work\n M a'])
  })
})

test('what a killed Rille had not carried out is carried out by the next', async () => {
  const box = await committed()
  box.write({ b: 'my edit\n' })
  box.model.reply(bash(`git stash -q; ${COMMIT}; ${PAUSE}`))
  const { child, done } = box.start(['-p', ...SANDBOX, 'go'])
  await whenPaused(box)
  child.kill('SIGKILL')
  await done
  expect(subjects(box)).toEqual(['work'])
  expect(await confined(box, ['true'])).toEqual([expect.stringContaining('An earlier Rille')])
  await box.ask('/undo', '--continue', ...SANDBOX)
  expect([subjects(box), box.git('show stash:b')]).toEqual([['two', 'work'], 'my edit\n'])
})

describe('a commit works in', () => {
  const clone = (flags) => (box) => {
    box.commit()
    box.git(`clone -q ${flags.replace('URL', `file://${box.cwd}`)} ../other`)
  }
  test.each([
    ['a linked worktree', (box) => box.git('worktree add -q ../other'), '../other'],
    ['a shallow clone', clone('--depth 1 URL'), '../other'],
    ['a clone that borrows its objects', clone('--shared .'), '../other'],
    [
      'a submodule',
      (box) => {
        box.repository('../super')
        box.git('-c protocol.file.allow=always submodule -q add ../widgets inner', '../super')
      },
      '../super/inner',
    ],
    ['a checkout with a split index', (box) => box.git('update-index --split-index'), '.'],
  ])('%s', async (_, make, cwd) => {
    const box = await committed()
    make(box)
    identify(box, cwd)
    expect(await confined(box, [COMMIT, 'git status --short'], { cwd })).toEqual([QUIET, QUIET])
    expect([subjects(box, 'HEAD', cwd).slice(0, 2), status(box, cwd)]).toEqual([['two', 'work'], ''])
    box.git('fsck', cwd)
  })

  test('a sparse checkout, where a switch brings files that stay out of it', async () => {
    const box = await committed()
    box.git('switch -qc side')
    box.write({ 'far/c': '' })
    box.commit()
    box.git('switch -q main')
    box.git('sparse-checkout set near')
    expect(await confined(box, [`git switch -q side && ${COMMIT}`])).toEqual([QUIET])
    expect([box.git('ls-files -t'), status(box), subjects(box)[0]]).toEqual(['H a\nH b\nS far/c\n', '', 'two'])
  })

  test("a sub-agent's worktree, and its work is merged", async () => {
    const box = await committed()
    delegate(box, { work: [bash(`${COMMIT} && git branch done && git log --format=%s`)] })
    await box.ask('go', ...SANDBOX)
    expect(lastOf(box, 'work').results[0]).toMatch(/^two\n/)
    expect([box.read('a'), subjects(box), subjects(box, 'done')[0], isClean(box)]).toEqual([
      'two\n',
      ['work'],
      'two',
      true,
    ])
  })

  test.runIf(NEWER_GIT)('a repository with reftable', async () => {
    const box = await committed({ git: NEWER_GIT })
    box.git('refs migrate --ref-format=reftable')
    diverge(box)
    box.write({ b: 'mine\n' })
    box.git('stash -q')
    await confined(box, ['git cherry-pick side'])
    expect(box.git('rev-parse CHERRY_PICK_HEAD')).toBe(box.git('rev-parse side'))
    await confined(box, [`echo both > a; ${CONTINUE} cherry-pick --continue; git switch -qc new; git stash pop`])
    expect([subjects(box), box.git('status -sb'), box.git('stash list')]).toEqual([
      ['side', 'main', 'work'],
      '## new\n M b\n',
      '',
    ])
  })

  test.runIf(NEWER_GIT)('a repository with LFS', async () => {
    const box = await committed({ git: NEWER_GIT })
    box.git('lfs install --local')
    box.git('lfs track *.bin')
    box.write({ 'old.bin': 'old' })
    box.commit()
    const command =
      'rm old.bin; git checkout -q old.bin; cat old.bin; printf new > new.bin; git add -A; git commit -qm two'
    expect(await confined(box, [command])).toEqual(['old'])
    rmSync(box.path('new.bin'))
    box.git('checkout new.bin')
    expect([box.read('new.bin'), box.git('show HEAD:new.bin')]).toEqual(['new', expect.stringContaining('oid sha256')])
  })

  test('a repository whose hooks lie outside', async () => {
    const box = await committed()
    box.write({ '~/hooks/commit-msg': '#!/bin/sh\necho hooked > "$1"\n' })
    chmodSync(box.path('~/hooks/commit-msg'), 0o755)
    box.git('config core.hooksPath ~/hooks')
    await confined(box, [COMMIT])
    expect(subjects(box)[0]).toBe('hooked')
  })
})

test('a tracked file that a rule hides is in no diff and in the way of nothing', async () => {
  const box = await committed()
  box.write({ 'app/.env': 'SECRET\n', '.env.gone': 'SECRET\n' })
  box.commit()
  box.git('rm -q .env.gone')
  box.commit()
  box.write({ 'app/.env': 'SECRET too\n' })
  box.config(`agent.add_permissions { deny = { 'read:**/.env*' } }`)
  const [diff, history, rest] = await confined(box, [
    'echo two > a; git diff',
    'git log -p; git show HEAD~1',
    'git stash -q && git stash pop -q && git add -A && git commit -qm two && git status --short',
  ])
  expect([diff, history, rest]).toEqual([expect.stringMatching(/\+two$/), expect.stringContaining('+one'), QUIET])
  expect(diff + history).not.toContain('SECRET')
  expect([status(box), box.read('app/.env'), subjects(box)[0]]).toEqual([' M app/.env\n', 'SECRET too\n', 'two'])
})

describe('/undo', () => {
  const command = (box, text) => box.ask(text, '--continue', ...SANDBOX)
  const everything = (box) =>
    ['status -sb', 'for-each-ref refs/heads refs/tags', 'stash list', 'diff', 'diff --cached'].map((args) =>
      box.git(args),
    )

  test("takes back a turn's commits, branch and popped stash, and /redo brings them back", async () => {
    const box = await committed()
    box.write({ b: 'stashed\n' })
    box.git('stash -q')
    box.write({ a: 'staged\n' })
    box.git('add a')
    box.write({ a: 'staged\nand more\n' })
    const before = everything(box)
    await confined(box, [
      'git commit -qam one; git stash pop',
      'git switch -qc topic; echo > c; git add -A; git commit -qm two',
    ])
    const after = everything(box)
    expect(subjects(box)).toEqual(['two', 'one', 'work'])
    for (const [text, state] of [
      ['/undo', before],
      ['/redo', after],
      ['/undo', before],
      ['/redo', after],
      ['/rewind 1', before],
      ['/redo', after],
    ]) {
      const { status, stderr } = await command(box, text)
      expect([text, status, everything(box)], stderr).toEqual([text, 0, state])
    }
  })

  test('takes back a rebase that has stopped', async () => {
    const box = await committed()
    diverge(box)
    const before = everything(box)
    await confined(box, ['git rebase side'])
    expect(box.exists('.git/rebase-merge')).toBe(true)
    await command(box, '/undo')
    expect([everything(box), box.exists('.git/rebase-merge')]).toEqual([before, false])
  })

  test.each([
    ['was pushed', 'update-ref refs/remotes/origin/main HEAD', 'have been pushed'],
    ['was built on', 'commit -q --allow-empty -m mine', 'main was also moved'],
  ])('changes nothing if the commit %s', async (_, act, why) => {
    const box = await committed()
    await confined(box, [COMMIT])
    box.git(act)
    const before = everything(box)
    const { stderr } = await command(box, '/undo')
    expect([stderr, everything(box)]).toEqual([
      expect.stringMatching(`Nothing was changed.*HEAD moved.*${why}`),
      before,
    ])
  })

  test('rest drops no stash whose edits it could not put back', async () => {
    const box = await committed()
    box.write({ a: 'my edit\n' })
    await confined(box, ['git stash -q'])
    box.write({ a: 'later\n' })
    const { status } = await command(box, '/undo rest')
    expect([status, box.read('a'), box.git('show stash:a')]).toEqual([0, 'later\n', 'my edit\n'])
  })

  test('N moves no ref', async () => {
    const box = await committed()
    await confined(box, [COMMIT])
    await command(box, '/undo 1')
    expect([subjects(box), status(box)]).toEqual([['two', 'work'], ' M a\n'])
  })
})

test("a branch of the user's is kept when it is deleted, even at a commit that the sandbox made", async () => {
  const box = await committed()
  await confined(box, [
    `git switch -qc own && ${COMMIT}`,
    () => box.git('branch backup'),
    'git switch -q main && git branch -qD own backup',
  ])
  expect(kept(box)).toEqual([expect.stringContaining('backup')])
})

test('a hidden file that is not tracked keeps no other from being added', async () => {
  const box = await committed()
  box.config("agent.add_permissions { deny = { 'read:.env' } }")
  box.write({ '.env': 'SECRET', c: '' })
  expect([await confined(box, ['git add -A']), status(box)]).toEqual([[QUIET], 'A  c\n?? .env\n'])
})

test("/undo takes back a commit on a new branch that began at a remote's", async () => {
  const box = await committed()
  diverge(box)
  box.git('update-ref refs/remotes/origin/side side')
  box.git('branch -D side')
  await confined(box, [`git switch -qc look --no-track origin/side && ${COMMIT}`])
  expect([(await box.ask('/undo', '-c')).status, box.git('branch')]).toEqual([0, '* main\n'])
})
