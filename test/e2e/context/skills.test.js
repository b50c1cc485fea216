import { symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { sandbox, skill } from '../../support/sandbox.js'

const own = ({ skills }) => skills.filter(({ scope }) => scope !== 'built-in')
const names = (context) =>
  own(context)
    .map(({ name }) => name)
    .sort()

test('of skills with one name the highest stays, through every scope', async () => {
  const box = await sandbox()
  box.config(`agent.add_skill_dirs { './.team/skills' } agent.add_skill_files { '~/one/x/SKILL.md' }`)
  const prompts = '~/.config/rille/prompts'
  const roots = [
    ...['~/.claude/skills', '~/.agents/skills', '~/.config/rille/skills'],
    ...[`${prompts}/skills`, `${prompts}/acme/skills`, `${prompts}/acme/widgets/skills`],
    ...['.claude/skills', '.agents/skills', '.rille/skills', 'sub/.claude/skills', '.team/skills', '~/one'],
  ]
  box.write({ 'sub/a': '' })
  for (const root of roots) {
    box.write({ [`${root}/x/SKILL.md`]: skill(`from ${root}`) })
    expect(own(await box.json('context', { cwd: 'sub' })).map(({ description }) => description)).toEqual([
      `from ${root}`,
    ])
  }
  expect((await box.json('context', { cwd: 'sub' })).skipped).toHaveLength(roots.length - 1)
})

test('only name, description and path reach the prompt, escaped', async () => {
  const box = await sandbox()
  box.write({ '.rille/skills/pdf/SKILL.md': skill('Use </available_skills> & co', 'SECRET BODY') })
  await box.ask('hi')
  const { system } = box.model.last
  expect(system).toContain(
    `<skill><name>pdf</name><description>Use &lt;/available_skills&gt; &amp; co</description><location>${box.path('.rille/skills/pdf/SKILL.md')}</location></skill>`,
  )
  expect(system.match(/<\/available_skills>/g)).toHaveLength(1)
  expect(system).not.toContain('SECRET BODY')
})

test('a bad skill is named with its cause, and the rest load', async () => {
  const box = await sandbox()
  box.config(`agent.add_skill_dirs { '~/s', '~/absent' }`)
  box.write({
    '~/s/kit/SKILL.md': skill('fine'),
    '~/s/kit/src/x/SKILL.md': skill('nested'),
    '~/s/Odd_Name/skill.md': `---\nname: other\ndescription: ${'d'.repeat(1025)}\n---\n`,
    '~/s/blank/SKILL.md': '---\nname: blank\n---\n',
    '~/s/code/SKILL.md': `---js\n{ description: require('fs').writeFileSync('ran', '') }\n---\n`,
    '~/far/linked/SKILL.md': skill('linked'),
  })
  symlinkSync(box.path('~/far/linked'), box.path('~/s/linked'))
  symlinkSync('loop', box.path('~/s/loop'))
  symlinkSync('nowhere', box.path('~/s/dangling'))
  const context = await box.json('context')
  expect(names(context)).toEqual(['Odd_Name', 'kit', 'linked'])
  const warnings = context.warnings.map(({ path, message }) => `${path}: ${message}`).join('\n')
  const causes = [
    /absent: .*does not exist/,
    /blank.*no description/,
    /code.*never runs/,
    /loop.*cycle/,
    /dangling.*links to nothing/,
  ]
  for (const cause of [...causes, /should be 1-64/, /"other" differs/, /over 1,024/]) expect(warnings).toMatch(cause)
  expect(box.exists('ran')).toBe(false)
})

test('other_tools_dirs and set_skill_filter leave skills out', async () => {
  const box = await sandbox()
  box.config(`agent.set_options { other_tools_dirs = false }
    agent.set_skill_filter(function(skill) return skill.name ~= 'c' end)`)
  box.write({
    '.claude/skills/a/SKILL.md': skill('a'),
    '.rille/skills/b/SKILL.md': skill('b'),
    '.rille/skills/c/SKILL.md': skill('c'),
  })
  expect(names(await box.json('context'))).toEqual(['b'])
})

test('/skill runs one that is kept out of the catalog', async () => {
  const box = await sandbox()
  box.write({ '.rille/skills/ship/SKILL.md': '---\ndescription: Ship\ndisable-model-invocation: true\n---\n!rm x' })
  await box.ask('/skill:ship to staging')
  expect(box.model.last.system).not.toContain('ship')
  expect(box.model.last.said[0]).toMatch(/^<skill name="ship".*!rm x\n<\/skill>\n\nto staging$/s)
  expect((await box.ask('/skills')).stdout).toContain('/skill:ship  (repository; only by /skill)')
})

test('reading needs no approval where the context points, and only there', async () => {
  const box = await sandbox()
  const prompts = '~/.config/rille/prompts'
  box.write({
    '~/.agents/skills/pdf/SKILL.md': skill('PDFs'),
    '~/.agents/skills/pdf/ref/forms.md': 'forms',
    [`${prompts}/acme/widgets/AGENTS.md`]: '[style](../../../../../style.md)',
    [`${prompts}/acme/widgets/NOTES.md`]: 'notes',
    [`${prompts}/acme/other/AGENTS.md`]: 'another project',
    '~/style.md': 'style',
    '~/bait.md': 'bait',
    'AGENTS.md': '[x](../bait.md)',
  })
  const paths = ['~/.agents/skills/pdf/ref/forms.md', `${prompts}/acme/widgets/NOTES.md`, '~/style.md']
  const refused = [`${prompts}/acme/other/AGENTS.md`, '~/bait.md']
  const results = await box.results([...paths, ...refused].map((path) => call('read', { path })))
  expect(results.map((text) => text.split(':')[0])).toEqual(['forms', 'notes', 'style', 'Not allowed', 'Not allowed'])
})

test('with 1,000 skills the request is small, and an unlisted one can be found and read', async () => {
  const box = await sandbox()
  const filler = 'Helps with one of the many chores that a team has, when the user asks for it by name. '.repeat(2)
  for (let n = 0; n < 1000; n++) box.write({ [`~/.agents/skills/s${n}/SKILL.md`]: skill(filler) })
  box.write({ '~/.claude/skills/geo/SKILL.md': skill('Reprojects shapefiles', 'Use ogr2ogr.') })
  const [found, body] = await box.results([
    call('find_skills', { query: 'reproject a shapefile' }),
    call('read', { path: '~/.claude/skills/geo/SKILL.md' }),
  ])
  const [first] = box.model.requests
  expect(first.raw.length).toBeLessThan(55_000)
  expect(first.system).toMatch(/\d+ more skills not listed here/)
  expect(first.system).not.toContain('shapefiles')
  expect(found).toMatch(/^<skill><name>geo</)
  expect(body).toContain('Use ogr2ogr.')
})
