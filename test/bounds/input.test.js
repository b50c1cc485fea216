import { expect, test } from 'vitest'
import { runCapped } from '../support/capped.js'
import { call } from '../support/model.js'
import { sandbox } from '../support/sandbox.js'

test.each([
  ['8,000 nested list marks', `${'- '.repeat(8000)}x`],
  ['200,000 nested quotes', `${'> '.repeat(200_000)}x`],
  ['360 KB of lists', '- a\n  - [b](c.md) `@d`\n'.repeat(15_000)],
  ['an item of 120,000 lines', `- ${'a\n'.repeat(120_000)}`],
  ['a quote with unmarked lines', '> a\nb\n'.repeat(40_000)],
  ['brackets', `${'['.repeat(100_000)}${']'.repeat(100_000)}`],
  ['links that never close', '[a]('.repeat(50_000)],
  ['a title that never closes', `[a]: b "${'c\n'.repeat(200_000)}`],
  ['an import of dots', `@${'.'.repeat(400_000)}x`],
])('instructions with %s load, and what follows them still counts', async (_, text) => {
  const box = await sandbox()
  box.write({ 'AGENTS.md': `${text}\n\nSee [this](last.md) and @more.md\n`, 'more.md': 'Imported.' })
  const { stdout } = await runCapped(box, ['context', '--prompt'], { seconds: 6 })
  expect([stdout.includes(`[this](${box.path('last.md')})`), stdout.includes('Imported.')]).toEqual([true, true])
})

const ALIASES = `&a "${'x'.repeat(30_000)}"${', *a'.repeat(10_000)}`

test.each([
  ['a list', `description: d\nallowed-tools: [${ALIASES}]`],
  ['a key', `{ description: d, ? [${ALIASES}] : 1 }`],
])('a skill that multiplies an alias in %s is skipped by name', async (_, head) => {
  const box = await sandbox()
  box.write({
    '.agents/skills/huge/SKILL.md': `---\n${head}\n---\nBody`,
    '.agents/skills/fine/SKILL.md': '---\ndescription: d\nallowed-tools: [&a read, *a]\n---\nBody',
  })
  const { skills, warnings } = JSON.parse((await runCapped(box, ['context', '--json'], { megabytes: 250 })).stdout)
  expect(skills.find(({ name }) => name === 'fine').allowed_tools).toBe('read, read')
  expect(warnings).toEqual([{ path: expect.stringContaining('huge'), message: expect.stringContaining('YAML alias') }])
})

test('front matter with 400,000 blank lines loads', async () => {
  const box = await sandbox()
  box.write({
    '.agents/skills/airy/SKILL.md': `---\nargument-hint:${'\n'.repeat(400_000)}description: Airy\n---\nBody`,
  })
  expect((await runCapped(box, ['context', '--prompt'], { seconds: 6 })).stdout).toContain('>Airy<')
})

test.each([
  `${'*a'.repeat(14)}b`,
  `${'*?'.repeat(14)}b`,
  `${'{a,aa}'.repeat(40)}b`,
  `${'@(*a|!(b))'.repeat(14)}b`,
  `${'**/a/'.repeat(14)}*ab`,
  '+(a|b|ab)c',
  '(a+)+c',
  `${'[a]?'.repeat(40)}b`,
  `${'(a)?'.repeat(40)}b`,
])('the glob %s is refused before it can try every way', async (pattern) => {
  const box = await sandbox(call('glob', { pattern }))
  box.write({ [`${'a/'.repeat(50)}${'a'.repeat(70)}c`]: '' })
  await runCapped(box, ['-p', 'go'], { seconds: 6 })
  expect(box.model.last.results).toEqual([expect.stringContaining(`The glob ${pattern.slice(0, 50)}`)])
})

test('a deny rule whose glob is refused lets no call through', async () => {
  const box = await sandbox(call('read', { path: 'a' }))
  box.write({ a: 'secret' })
  const { stderr } = await box.run(['--deny', 'read:+(a|b)', '-p', 'go'])
  const said = stderr + JSON.stringify(box.model.requests.map(({ results }) => results))
  expect([said.includes('repeats a group'), said.includes('secret')]).toEqual([true, false])
})

test("a repository's rule whose glob is refused is named, and holds no call up", async () => {
  const box = await sandbox()
  box.write({ a: 'text', '.claude/rules/odd.md': '---\npaths: "+(a|b)"\n---\nOdd.' })
  expect(await box.results([call('read', { path: 'a' })])).toEqual(['text'])
  expect((await box.run(['context'])).stdout).toContain('repeats a group')
})
