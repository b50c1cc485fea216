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
