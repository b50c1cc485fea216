import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { ownInstallation } from '../support/installation.js'
import { sandbox, skill } from '../support/sandbox.js'

/** Writes down which of Node's slow globals the program touches. */
const PROBE = `
const touched = new Set()
for (const name of ['fetch', 'Headers', 'Response']) {
  const value = globalThis[name]
  Object.defineProperty(globalThis, name, { get: () => (touched.add(name), value) })
}
process.on('exit', () => require('node:fs').writeFileSync('touched.json', JSON.stringify([...touched])))
`

test.each(['anthropic', 'google', 'openai-chat', 'openai-responses'])(
  "a request over %s does not load Node's fetch",
  async (api) => {
    const box = await sandbox('Grüße.')
    box.config('', { api })
    box.write({ '~/probe.cjs': PROBE })
    const { stdout } = await box.run(['-p', 'hi'], { env: { NODE_OPTIONS: `--require ${box.path('~/probe.cjs')}` } })
    expect([stdout, JSON.parse(box.read('touched.json'))]).toEqual(['Grüße.\n', []])
  },
)

test('a start loads neither node:crypto nor the parsers of globs and front matter', async () => {
  const box = await sandbox()
  const probe = `const { readFileSync } = (fs = require('node:fs')), read = []
    fs.readFileSync = (path, ...rest) => (read.push(String(path)), readFileSync(path, ...rest))
    process.on('exit', () => fs.writeFileSync('loaded.txt', [...process.moduleLoadList, ...read].join('\\n')))`
  box.write({ '~/probe.cjs': probe })
  const argv = [...ownInstallation(box), '-p', 'hi']
  const loaded = async () => {
    await box.spawn(argv, { env: { NODE_OPTIONS: `--require ${box.path('~/probe.cjs')}` } }).done
    return box.read('loaded.txt')
  }
  box.write({ '~/.agents/skills/a/SKILL.md': skill('Read once.') })
  // A file is cached only once it is older than a tick of the clock.
  await sleep(50)
  expect(await loaded()).toContain('gray-matter')
  expect(await loaded()).not.toMatch(/gray-matter|picomatch|NativeModule crypto/)
})

test('Lua keeps apart two keys whose bytes spell the same in hexadecimal', async () => {
  const box = await sandbox()
  box.config(String.raw`for _, start in ipairs { '', ('x'):rep(300) } do
    local t = { [start .. '\1\35'] = 'first', [start .. '\18\3'] = 'second' }
    print(t[start .. '\1\35'], t[start .. '\18\3'])
  end`)
  expect((await box.ask('hi')).stderr).toContain('first\tsecond\nfirst\tsecond\n')
})
