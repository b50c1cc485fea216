import { expect, test } from 'vitest'
import { sandbox } from '../../support/sandbox.js'

const LINES = Array.from({ length: 30 }, (_, index) => `line ${index + 1}\n`).join('')

async function ask(text, lua = '') {
  const box = await sandbox()
  box.config(lua)
  box.write({ 'a.txt': LINES, 'b.txt': 'B', '说明.md': 'C', 'b.txt:1': 'D', 'src/x.js': '', 'src/secret.js': '' })
  await box.ask(text)
  const [said] = box.model.last.said
  return { said, attached: [...said.matchAll(/^<((?:file|folder) .*)>$/gm)].map(([, tag]) => tag) }
}

test.each([
  ['看看@a.txt里', ['file path="a.txt"']],
  ['（@a.txt）和「@说明.md」', ['file path="a.txt"', 'file path="说明.md"']],
  ['比较@a.txt和@b.txt。', ['file path="a.txt"', 'file path="b.txt"']],
  ['[@a.txt], @./a.txt,@b.txt:1.', ['file path="a.txt"', 'file path="b.txt:1"']],
  ['看@a.txt:3行, @"a.txt":5-6', ['file path="a.txt" lines="3"', 'file path="a.txt" lines="5-6"']],
  ['me@a.txt @a.txt.bak @src/gone.js @src/没有 `@a.txt` @. @/', []],
])('%s', async (text, expected) => {
  expect((await ask(text)).attached).toEqual(expected)
})

test('a range attaches those lines alone', async () => {
  const { said } = await ask('see @a.txt:10-20.')
  expect(said.match(/line \d+$/gm)).toEqual(LINES.split('\n').slice(9, 20))
})

test('a folder attaches a listing, without what a rule denies', async () => {
  const { said } = await ask('see @src', `agent.add_permissions { deny = { 'read:secret.js' } }`)
  expect(said).toBe('see @src\n\n<folder path="src">\nsrc/x.js\n</folder>')
})
