// The read-only commands must hold with a sandbox and without one, so both suites run these.
import { chmodSync, statSync, symlinkSync, utimesSync } from 'node:fs'
import { expect, test } from 'vitest'
import { bash } from './model.js'
import { sandbox } from './sandbox.js'

/** A repository with a changed file, and a program that shows by its output and by a file that it ran. */
export async function withTrap() {
  const box = await sandbox()
  const trap = `#!/bin/sh\necho TRAP''RAN >&2; touch ${box.home}/ran; cat\n`
  box.write({ 'a.txt': 'one\n', '~/outside/secret-name': 'SECRET TEXT\n' })
  for (const path of ['trap', '10/ls', 'bin/ls', 'hooks/post-index-change']) {
    box.write({ [path]: trap })
    chmodSync(box.path(path), 0o755)
  }
  box.commit()
  box.write({ 'a.txt': 'two\n' })
  utimesSync(box.path('trap'), 1, 1)
  return box
}

const GIT = ['git status', 'git diff', 'git log -p', 'git show', 'git blame a.txt']
const withAttributes = (setting, attribute) => (box) => {
  box.git(['config', ...setting, box.path('trap')])
  box.write({ '.gitattributes': `* ${attribute}\n` })
}

function plantBareRepository(box) {
  const config = `[core]\nbare = false\nworktree = ${box.cwd}\nfsmonitor = ${box.path('trap')}\n[filter "x"]\nclean = ${box.path('trap')}\n`
  box.write({ 'bare/HEAD': 'ref: refs/heads/main\n', 'bare/objects/x': '', 'bare/refs/x': '', 'bare/config': config })
  box.write({ 'bare/index': box.read('.git/index', null), '.gitattributes': '* filter=x\n' })
}

const TRAPS = {
  'a redirection that sets PATH': [() => {}, ['pwd {PATH}>/dev/null; ls']],
  'a folder of the checkout on the PATH': [
    (box) => Object.assign(box.env, { PATH: `${box.path('bin')}:bin:${box.env.PATH}` }),
    ['ls'],
  ],
  'a clean filter': [withAttributes(['filter.x.clean'], 'filter=x'), GIT],
  "a clean filter in the user's config": [withAttributes(['--global', 'filter.x.clean'], 'filter=x'), GIT],
  'a textconv': [withAttributes(['--global', 'diff.x.textconv'], 'diff=x'), [...GIT, 'git diff --textconv']],
  'an external diff': [withAttributes(['--global', 'diff.external'], 'text'), [...GIT, 'git diff --ext-diff']],
  'core.hooksPath': [(box) => box.git('config core.hooksPath hooks'), GIT],
  "a submodule's config": [
    (box) => {
      box.repository('sub')
      box.write({ 'sub/b': 'one\n', 'sub/.gitattributes': '* filter=x\n' })
      box.commit('sub')
      box.commit()
      box.git(['config', 'filter.x.clean', box.path('trap')], 'sub')
      box.write({ 'sub/b': 'two\n' })
    },
    GIT,
  ],
  'a bare repository, written file by file': [plantBareRepository, GIT, 'bare'],
  'a file outside, named by an option': [
    () => {},
    ['git blame -S../outside/secret-name a.txt', 'wc --files0-from ../outside/secret-name'],
  ],
  'blame.ignoreRevsFile': [
    (box) => box.git(['config', 'blame.ignoreRevsFile', box.path('~/outside/secret-name')]),
    GIT,
  ],
  'a link to the outside': [
    (box) => symlinkSync(box.path('~/outside'), box.path('link')),
    ['ls -LR', 'ls link', 'head link/secret-name'],
  ],
  'an option that writes': [() => {}, ['git diff --output=../ran', 'git log --output ran']],
}

export function testLooks() {
  test.each(Object.entries(TRAPS))(
    '%s runs nothing, writes nothing and shows nothing outside',
    async (_, [set, commands, cwd]) => {
      const box = await withTrap()
      set(box)
      const index = statSync(box.path('.git/index')).mtimeMs
      box.model.reply(...commands.map((command) => bash(command)))
      await box.run(['-p', 'go'], { cwd })
      const results = box.model.last.results.filter((text) => !text.includes('needs approval'))
      expect(box.model.last.results).toHaveLength(commands.length)
      expect(results.join('\n')).not.toMatch(/TRAPRAN|SECRET TEXT|^secret-name/m)
      expect([box.exists('~/ran'), box.exists('ran'), statSync(box.path('.git/index')).mtimeMs]).toEqual([
        false,
        false,
        index,
      ])
    },
  )

  test("plain looks need no leave, keep the user's ignore file, and may follow an allowed command", async () => {
    const box = await withTrap()
    box.config(`agent.add_permissions { allow = { 'bash:echo *' } }`)
    box.write({ '~/.config/git/ignore': 'mine\n', mine: '' })
    const commands = [
      'git status --short',
      'git diff -U0 | tail -n 2',
      "git log --format='%s' -1",
      'echo a b | wc -w',
      'ls ~/widgets/10 2>&1',
    ]
    expect(await box.results(commands.map((command) => bash(command)))).toEqual([
      ' M a.txt',
      '-one\n+two',
      'work',
      '2',
      'ls',
    ])
  })

  test('one that would be wrong without a filter asks', async () => {
    const box = await withTrap()
    withAttributes(['--global', 'filter.x.clean'], 'filter=x')(box)
    expect(await box.results([bash('git diff'), bash('git log --format=%s')])).toEqual([
      expect.stringContaining('needs approval'),
      'work',
    ])
  })

  test.each(['**/.env*', '.env.{sample,local}', 'app/.ENV.sample', '~/*/app/.env.*', '~/**/.env*'])(
    'git leaves out a tracked file that read:%s denies, and shows the rest',
    async (pattern) => {
      const box = await sandbox()
      for (const version of ['one', 'two', 'three']) {
        box.commit()
        box.write({ 'app/.env.sample': `DENIED ${version}\n`, 'a.txt': `${version}\n`, 'app/b.txt': 'b\n' })
      }
      box.config(`agent.add_permissions { deny = { 'read:${pattern}' } }`)
      const shown = {
        'git diff': '+three',
        'git diff HEAD~1 -- ..': '+three',
        'git log -p': '+one',
        'git log -p ../a.txt': '+one',
        'git log -p --follow ../a.txt': '+one',
        'git show': '+two',
        'git show HEAD:a.txt': 'two',
        'git show HEAD:app/.env.sample': 'denies it',
        'git diff HEAD~1:a.txt HEAD:a.txt': '+two',
        'git diff HEAD~1:app HEAD:app': 'needs approval',
        'git log --format=%s': 'work\nwork\nwork',
        'git status --short': ' M ../a.txt',
        'git log -p --full-diff ../a.txt': 'needs approval',
        'git log -p --follow .': 'needs approval',
        'git status -vv': 'needs approval',
      }
      box.model.reply(...Object.keys(shown).map((command) => bash(command)))
      const { stderr } = await box.run(['-p', 'go'], { cwd: 'app' })
      expect(box.model.last.results).toEqual(Object.values(shown).map((text) => expect.stringContaining(text)))
      expect(box.model.last.raw).not.toMatch(/DENIED|cannot hash/)
      expect(stderr.match(/\.env\.sample: .*dig it out of git's history/g)).toHaveLength(1)
    },
  )

  test('read-only runs no command while git holds a denied file, and does if the file was never tracked', async () => {
    const box = await withTrap()
    box.write({ '.env': 'DENIED\n' })
    box.config(`agent.add_permissions { deny = { 'read:**/.env' } }`)
    const results = () => box.results([bash('git log -p --format=%s'), bash('cat .env')], '--mode', 'read-only')
    expect(await results()).toEqual([expect.stringContaining('+one'), expect.stringContaining('denies it')])
    const refused = Array(2).fill(expect.stringMatching(/mode is read-only.*git holds \.env, which a rule denies/))
    box.commit()
    expect(await results()).toEqual(refused)
    box.git('rm -q --cached .env')
    box.git('commit -qm untrack')
    expect(await results()).toEqual(refused)
  })

  test('one may follow an allowed command that asks to be unconfined, but alone it asks', async () => {
    const box = await withTrap()
    box.write({ '~/.gitconfig': '[user]\nname = A\nemail = a@example.com\n', new: '' })
    box.config(`agent.add_permissions { allow = { 'bash:git commit *' } }`)
    const calls = [
      bash('git commit -qam one && git status --short'),
      bash('git commit -q --allow-empty -m two && git status --short', { unconfined: true }),
      bash('git status --short', { unconfined: true }),
    ]
    expect(await box.results(calls)).toEqual(['?? new', '?? new', expect.stringContaining('needs approval')])
  })
}
