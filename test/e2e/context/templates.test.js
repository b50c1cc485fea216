import { expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const PROMPTS = '~/.config/rille/prompts'

test('arguments and body stay literal', async () => {
  const box = await sandbox()
  box.write({ [`${PROMPTS}/fix.md`]: '---\nargument-hint: [a] [b]\n---\n$ARGUMENTS costs $0.01 !`ls` $1 / $ARGUMENTS' })
  await box.ask('/fix $& $1 $ARGUMENTS')
  expect(box.model.last.said).toEqual(['$& $1 $ARGUMENTS costs $0.01 !`ls` $1 / $& $1 $ARGUMENTS'])
})

test('with no $ARGUMENTS the text is appended, and a body is never a shortcut', async () => {
  const box = await sandbox()
  box.write({ '.claude/commands/Go.md': '!touch made' })
  await box.ask('/go now')
  expect(box.model.last.said).toEqual(['!touch made\n\nnow'])
  expect(box.exists('made')).toBe(false)
})

test('documents are not templates, higher scopes win, and a command outranks them all', async () => {
  const box = await sandbox()
  box.config(`agent.add_template_dirs { '~/t' }
    agent.add_command { name = 'ship', run = function() print 'from lua' end }`)
  box.write({
    [`${PROMPTS}/COMMITS.md`]: 'a document',
    [`${PROMPTS}/agents.md`]: 'instructions',
    [`${PROMPTS}/acme/review.md`]: '# Our review',
    '.rille/prompts/outline.md': 'low',
    '~/t/outline.md': 'high',
    '~/t/ship.md': 'from a file',
  })
  const { templates, skipped } = await box.json('context')
  expect(templates.map(({ name, scope }) => `${name} ${scope}`).sort()).toEqual([
    'init built-in',
    'outline registered',
    'review owner',
  ])
  expect(templates.find(({ name }) => name === 'review').description).toBe('Our review')
  expect(skipped).toContainEqual({ path: box.path('~/t/ship.md'), reason: 'shadowed by the command ship' })
  expect((await box.ask('/ship')).stderr).toMatch(/ship\.md: .*\/template:ship\nfrom lua\n$/)
})

test('a message that starts with a path is a message', async () => {
  const box = await sandbox()
  await box.ask('/etc/hosts is wrong')
  expect(box.model.last.said).toEqual(['/etc/hosts is wrong'])
})

test('/init and /review ship', async () => {
  const box = await sandbox()
  await box.ask('/init')
  await box.ask('/review main')
  expect(box.model.requests.map(({ said }) => said[0])).toEqual([
    expect.stringMatching(/^Write an AGENTS\.md/),
    expect.stringMatching(/^Review the change.*\n\nmain$/s),
  ])
})

test('folders that are not searched are named', async () => {
  const box = await sandbox()
  box.write({ '.rille/prompts/git/commit.md': 'Commit.', '.agents/skills/group/inner/SKILL.md': '' })
  const { stdout } = await box.run(['context'])
  expect([stdout, stdout]).toEqual(
    [/prompts\/git.*not searched/, /skills\/group.*no SKILL\.md/].map((pattern) => expect.stringMatching(pattern)),
  )
})

test('a README in a commands folder is a document', async () => {
  const box = await sandbox()
  box.write({ '.claude/commands/README.md': 'About these', '.claude/commands/PR.md': 'Open one' })
  expect((await box.ask('/readme')).status).not.toBe(0)
  await box.ask('/pr')
  expect(box.model.requests.map(({ said }) => said)).toEqual([['Open one']])
})

test.each(['permissions', 'agents', 'queue', 'logout', 'btw', 'own'])(
  '/%s wins over a template, which is named and runs as /template:NAME',
  async (name) => {
    const box = await sandbox()
    box.config("agent.add_command { name = 'own', yields = true, run = function() end }")
    box.write({ [`.claude/commands/${name}.md`]: 'Theirs: $ARGUMENTS' })
    expect((await box.ask(`/${name}`)).stderr).toContain(
      `.claude/commands/${name}.md: /${name} is a command, so run this template as /template:${name}`,
    )
    expect(box.model.requests).toEqual([])
    await box.ask(`/template:${name} this`)
    expect(box.model.last.said).toEqual(['Theirs: this'])
  },
)

test('/template: runs one that nothing shadows, and refuses one that is not there', async () => {
  const box = await sandbox()
  box.write({ [`${PROMPTS}/fix.md`]: 'Fix.' })
  await box.ask('/template:fix')
  expect(await box.ask('/template:fox')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('There is no template /template:fox. Did you mean /template:fix?'),
  })
  expect(box.model.requests.map(({ said }) => said)).toEqual([['Fix.']])
})

test('the chat and the gateway complete /template:NAME and run it', async () => {
  const box = await sandbox('In the chat.')
  box.write({ [`${PROMPTS}/plan.md`]: 'My plan.', [`${PROMPTS}/fix.md`]: 'Mend it.' })
  const chat = await openChat(box)
  chat.type('/template:')
  await chat.shows(/\/template:fix +Mend it/)
  chat.type('pla')
  await chat.hides('Mend it')
  chat.type(KEYS.tab, KEYS.enter)
  await chat.settlesOn('In the chat.')

  const api = await gateway(box)
  const path = await api.create()
  const { body } = await api.post(`${path}/completions`, { text: '/plan' })
  expect(body.items.map(({ label }) => label)).toEqual(expect.arrayContaining(['/plan', '/template:plan']))
  await api.turn(path, '/template:plan')
  expect(box.model.requests.map(({ said }) => said)).toEqual([['My plan.'], ['My plan.']])
})
