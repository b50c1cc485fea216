// Checkouts that are large enough to be packed, and to be watched.
import { readdirSync, readFileSync, renameSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { bash } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { shell, treeOf } from '../../support/tree.js'

const STORES = '~/.local/share/rille/checkpoints'
const stored = (box) =>
  readdirSync(box.path(STORES), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => `${parentPath}/${name}`)
const packs = (box) => stored(box).filter((path) => path.includes('/packs/'))
const holding = (box, text) => stored(box).filter((path) => readFileSync(path).includes(text))

describe('packs', () => {
  /** The smallest files are stored first, so the named ones end up in a pack. */
  async function packed() {
    const box = await sandbox()
    for (let n = 0; n < 120; n++) box.write({ [`small/${n}`]: `${n}` })
    box.write({ secret: 'a secret text', shared: 'a shared text' })
    return box
  }

  async function running(box, command) {
    box.model.nextSession()
    await box.results([bash(command)], '--mode', 'auto')
    return (await box.json('sessions'))[0].id
  }

  test("deleting a session takes its contents out, even after a sweep or a pack was cut short, and leaves another's", async () => {
    const box = await packed()
    const first = await running(box, 'rm secret')
    const before = treeOf(box.cwd)
    const second = await running(box, 'rm -r shared small')
    const [pack] = packs(box)
    expect(holding(box, 'a secret text')).toEqual([pack])
    box.write({ [pack.replace(/\w+\.pack$/, `${'0'.repeat(64)}.pack.tmp`)]: 'a secret text' })
    renameSync(pack, `${pack}.unused`)

    await box.run(['sessions', 'delete', first])
    expect(holding(box, 'a secret text')).toEqual([])
    await box.ask('/undo', '--resume', second)
    expect(treeOf(box.cwd)).toEqual(before)
    await box.run(['sessions', 'delete', second])
    expect(stored(box).filter((path) => !path.endsWith('/blocks'))).toEqual([])
  })

  test.each([
    ['changed unnoticed', 'sed -i "s/a shared/A shared/" $pack; touch -d @1000000000 $pack'],
    ['cut short', 'truncate -s -7 $pack'],
  ])('one that is %s has its loss named, and later sessions work', async (_, damage) => {
    const box = await packed()
    await running(box, 'rm shared')
    shell(box, `pack=${packs(box)[0]}; ${damage}`)
    expect((await box.ask('/undo', '-c')).stderr).toContain('its checkpoint is damaged or gone')
    box.write({ shared: 'a shared text' })
    const before = treeOf(box.cwd)
    await running(box, 'rm shared secret')
    await box.ask('/undo', '-c')
    expect(treeOf(box.cwd)).toEqual(before)
  })

  test('one that cannot be written is reported and leaves nothing behind, and the command runs', async () => {
    const box = await packed()
    for (const name of ['a', 'b', 'c']) box.write({ [name]: name.repeat(400_000) })
    box.model.reply(bash('touch made'), 'Done.')
    const wrapper = ['bash', '-c', 'ulimit -f 500; exec "$@"', 'bash']
    const { stderr } = await box.run(['-p', '--mode', 'auto', 'go'], { wrapper })
    expect(stderr).toContain('Some files could not be kept for /undo')
    expect([box.exists('made'), packs(box).filter((path) => path.endsWith('.tmp'))]).toEqual([true, []])
  })
})

describe('files that git has already', () => {
  /** Enough files for Rille to ask git, and the ways in which a file can differ from git's object. */
  async function committed() {
    const box = await sandbox()
    box.config("agent.set_options { mode = 'auto' }")
    box.write({ untouched: 'an untouched text', '.gitattributes': 'crlf text eol=crlf\nshifted filter=shift\n' })
    for (const name of ['plain', 'touched', 'staged', 'edited', 'assumed', 'shifted', 'naïve', 'sub/deep'])
      box.write({ [`work/${name}`]: `${name} as committed\n` })
    box.write({ 'work/crlf': 'one\r\ntwo\r\n' })
    box.git(['config', 'filter.shift.clean', 'tr a-y b-z'])
    shell(box, 'ln -s plain work/link; chmod 750 work/plain; mkdir many; (cd many; touch $(seq 5000))')
    // Git reads a recent file again, and would find out.
    shell(box, 'touch -d @1000000000 work/shifted; sleep 0.03')
    box.commit()
    box.git('config --remove-section filter.shift')
    box.git('update-index --assume-unchanged work/assumed')
    shell(box, 'cd work; cp -p assumed ~/old; sed -i s/committed/COMMITTED/ staged edited')
    shell(box, 'cd work; printf A 1<> assumed; touch -r ~/old assumed; sleep 0.03; git add staged')
    return box
  }

  test('are copied only once they change, and come back byte for byte, even after git has lost them', async () => {
    const box = await committed()
    const before = treeOf(box.cwd)
    await box.results([bash('touch work/touched'), bash('rm -r work many/1; echo new > many/2')])
    expect(holding(box, 'an untouched text')).toEqual([])
    shell(box, 'rm -r .git/objects/??')
    expect((await box.ask('/undo', '-c')).status).toBe(0)
    expect(treeOf(box.cwd)).toEqual(before)
  })

  test('fill the worktree of a turn, and one that is only touched has not changed', async () => {
    const box = await committed()
    await box.results([bash('touch work/touched; echo new > work/plain')])
    const { stdout } = await box.ask('/bisect grep untouched untouched && grep committed work/plain', '-c')
    expect(stdout).toContain('It first fails after turn 1:')
    expect((await box.ask('/diff turn', '-c')).stdout.match(/^diff .*/gm)).toEqual([
      'diff --git a/work/plain b/work/plain',
    ])
  })

  test('have their loss named if the command takes the objects too, and are copied in a new repository', async () => {
    const box = await committed()
    await box.results([bash('rm -r .git/objects/?? work/plain work/staged')])
    const { stderr } = await box.ask('/undo', '-c')
    expect(stderr).toMatch(/plain.* it was committed, and could not be copied from git/)
    expect(stderr).not.toContain('staged')

    shell(box, 'rm -r .git; git init -q')
    box.model.nextSession()
    await box.results([bash('rm untouched')])
    await box.ask('/undo', '-c')
    expect(box.read('untouched')).toBe('an untouched text')
  })

  test.each([
    ['is still there', ''],
    ['has been pruned', '; git reflog expire --expire=now --all; git gc -q --prune=now'],
  ])('are copied once HEAD no longer holds them, if its old commit %s', async (_, prune) => {
    const box = await committed()
    await box.results([bash('true')])
    shell(
      box,
      `git rm -q --cached untouched; git -c user.name=T -c user.email=t@example.com commit -q --amend -m x${prune}`,
    )
    box.model.nextSession()
    await box.results([bash('git reflog expire --expire=now --all; git gc -q --prune=now; rm untouched')])
    await box.ask('/undo', '-c')
    expect(box.read('untouched')).toBe('an untouched text')
    expect(holding(box, 'plain as committed')).toEqual([])
  })

  test('are all copied where a filter may have changed them under attributes that are gone', async () => {
    const box = await committed()
    box.git(['config', 'filter.shift.clean', 'tr a-y b-z'])
    shell(box, 'rm .gitattributes; git rm -q --cached .gitattributes')
    await box.results([bash('rm work/shifted')])
    await box.ask('/undo', '-c')
    expect(box.read('work/shifted')).toBe('shifted as committed\n')
  })

  test('are counted first, so that too many are refused without a scan', async () => {
    const box = await sandbox()
    box.write({ '.git/index': Buffer.from('4449524300000002000927c1', 'hex') })
    box.model.reply(bash('true'), 'Done.')
    expect((await box.ask('go', '--mode', 'auto')).stderr).toContain('it has over 600,000 files and folders')
  })
})

test('/diff only lists the files past 50 MB, and shows the edits first', async () => {
  const box = await sandbox()
  shell(box, 'for n in 1 2 3 4 5 6 7; do echo $n > big$n; truncate -s 9000000 big$n; done; echo old > small')
  await box.results([bash('rm big*; echo new > small')], '--mode', 'auto')
  const { stdout, stderr } = await box.ask('/diff', '-c')
  expect(stdout).toContain('-old\n+new')
  expect((stdout + stderr).match(/big\d.*the changed files come to over 50 MB/g)).toHaveLength(1)
})

test('so does /diff git, for files that are deleted, new or only staged, and a mere rename costs nothing', async () => {
  const box = await sandbox()
  const make = (names) => `for name in ${names}; do echo $name > $name; truncate -s 9000000 $name; done`
  shell(box, `${make('moved')}; truncate -s 20000000 gone; echo old > small`)
  box.commit()
  shell(box, `rm gone; git mv moved there; ${make('new1 new2 new3 new4 staged')}; git add staged; rm staged`)
  // No argument can name this one.
  if (process.platform === 'linux') shell(box, `echo x > "$(printf 'odd\\377')"`)
  box.write({ small: 'new\n' })
  const { stdout, stderr } = await box.ask('/diff git')
  expect(stdout.match(/(?<=^diff --git a\/)\w+/gm)).toEqual(['gone', 'new1', 'new2', 'new3', 'small', 'moved'])
  expect(stderr).toMatch(
    process.platform === 'linux' ? /new4, odd\S+, staged have .* 50 MB/ : /new4, staged have .* 50 MB/,
  )
})

test.runIf(process.platform === 'linux')(
  "a write that no watcher hears of goes back if it was a command's, and stays if it was the user's",
  async () => {
    const box = await sandbox()
    box.config("agent.set_options { mode = 'auto' }")
    box.write({ 'a/own': 'old', 'b/mine': 'old', 'c/plain': 'old' })
    shell(box, 'mkdir many; cd many; touch $(seq 5000)')
    const unheard = (path, text) => `ln ${path} ~/link; printf ${text} > ~/link; rm ~/link`
    const watches = 'cat /proc/$PPID/fdinfo/* 2>/dev/null | grep -c ^inotify'
    const served = await gateway(box)
    const path = await served.create()
    const mine = () => {
      // The pauses keep its time apart from those of the commands.
      shell(box, `sleep 0.03; ${unheard('b/mine', 'mine')}; sleep 0.03`)
      return bash('printf new > c/plain')
    }
    // Two calls in one reply leave no time for a full scan between them.
    const pair = { calls: [unheard('a/own', 'new'), watches].flatMap((command) => bash(command).calls) }
    box.model.reply(bash('true'), bash('true'), mine, pair, 'Done.')
    await served.turn(path, 'go')
    expect(Number.parseInt(box.model.last.results.at(-1), 10)).toBeGreaterThanOrEqual(5)
    expect(box.read('a/own')).toBe('new')
    await served.turn(path, '/undo rest')
    expect(['a/own', 'b/mine', 'c/plain'].map((name) => box.read(name))).toEqual(['old', 'mine', 'old'])
  },
)
