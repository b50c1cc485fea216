import { chmodSync, cpSync, existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { RELEASES } from '../../released/releases.js'
import { blocksOf, textOf } from '../../support/manual.js'
import { call } from '../../support/model.js'
import { ROOT, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

/** Puts a shell script first on the sandbox's PATH. */
function program(box, name, script) {
  box.write({ [`~/bin/${name}`]: `#!/bin/sh\n${script}\n` })
  chmodSync(box.path(`~/bin/${name}`), 0o755)
  box.env.PATH = `${box.path('~/bin')}:${box.env.PATH}`
}

/** For the examples that need a terminal, and the released ones that today's examples no longer have. */
const TRIALS = {
  async lazygit(box) {
    program(box, 'lazygit', 'echo STAGING; read key')
    const chat = await openChat(box)
    chat.type('\x1bg')
    await chat.shows('STAGING')
    chat.send('q')
    await chat.shows('[Limits]')
  },

  async 'issue-completion'(box) {
    box.write({ '.issues.json': '[{"number": 7, "title": "Slow"}, {"number": 123, "title": "Login fails"}]' })
    const chat = await openChat(box)
    chat.type('Fix #12')
    await chat.shows('#123  Login fails')
    chat.type(KEYS.tab)
    await chat.until(() => chat.draft === 'Fix #123 (Login fails)', 'completed it')
  },

  async 'plan-mode'(box) {
    box.model.mayRewrite('handler')
    box.model.reply(call('write', { path: 'a', content: '' }), 'The plan.', call('write', { path: 'a', content: '' }))
    await box.ask('/plan add a')
    expect(box.model.last.system).toContain('You are planning')
    expect(box.exists('a')).toBe(false)
    await box.ask('/plan do it', '-c')
    expect(box.model.last.system).not.toContain('You are planning')
    expect(box.exists('a')).toBe(true)
  },

  async 'todo-tool'(box) {
    const items = [{ text: 'a', done: true }, { text: 'b' }]
    await box.results([call('todo', { items })])
    expect(JSON.parse((await box.results([call('todo')], '-c')).at(-1))).toEqual(items)
    await (await openChat(box, ['-c'])).shows('1 to do')
  },

  async 'notify-when-done'(box) {
    program(box, 'notify-send', 'echo "$2 / $3" > ~/notified')
    await box.ask('hi')
    expect(box.read('~/notified')).toBe('Rille: acme/widgets / Done.\n')
  },
}

test('the recipes in the manual are the examples that are tested', () => {
  const names = ['loop', 'memory', 'usage-log']
  expect(blocksOf('docs/recipes.md').map(({ code }) => code)).toEqual(
    names.map((name) => textOf(`examples/${name}.lua`)),
  )
})

const FOLDERS = ['examples', ...RELEASES.map((release) => `test/released/${release}/examples`)]

const luaTestOf = (file) => join(ROOT, 'examples/tests', file)

describe.each(FOLDERS)('%s', (folder) => {
  const files = readdirSync(join(ROOT, folder)).filter((file) => file.endsWith('.lua'))
  const testedInLua = files.filter((file) => existsSync(luaTestOf(file)))

  test('the Lua tests pass', { timeout: 180_000 }, async () => {
    const box = await sandbox()
    for (const file of testedInLua) {
      cpSync(join(ROOT, folder, file), box.path(file))
      cpSync(luaTestOf(file), box.path(`tests/${file}`))
    }
    const { status, stdout, stderr } = await box.run(['test', 'tests'])
    expect(status, stdout + stderr).toBe(0)
    for (const file of testedInLua) expect(stdout).toContain(`ok   tests/${file}: `)
  })

  test.each(files.filter((file) => !testedInLua.includes(file)))('%s', async (file) => {
    const box = await sandbox()
    box.config(readFileSync(join(ROOT, folder, file), 'utf8'))
    await TRIALS[file.replace('.lua', '')](box)
  })
})
