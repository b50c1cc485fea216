import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { editor } from '../../support/editor.js'
import { call, never } from '../../support/model.js'
import { ROOT, sandbox } from '../../support/sandbox.js'

test('a plan is accepted and ask_user is answered within one prompt', async () => {
  const box = await sandbox('# Plan\n1. Ask.', call('ask_user', { question: 'Which?', options: ['a', 'b'] }), 'Noted.')
  const zed = await editor(box, ['1', '2'])
  await zed.prompt((await zed.start()).sessionId, '/plan choose')
  expect(zed.asked.map(({ message }) => message)).toEqual([expect.stringContaining('this plan?'), 'Which?'])
  expect([box.model.last.results, zed.text().endsWith('Noted.')]).toEqual([['The user answered: b'], true])
})

test('a turn streams, asks with a diff, and is replayed when its session is loaded', async () => {
  const box = await sandbox(
    { reasoning: 'Hm.', ...call('edit', { path: 'a', old_text: 'two', new_text: '2' }) },
    call('bash', { command: 'touch made' }),
    { text: ['Ed', 'ited.'] },
  )
  box.write({ a: 'one\ntwo' })
  const zed = await editor(box, ['once', 'no'])
  const { sessionId, modes } = await zed.start()
  expect(modes.currentModeId).toBe('edit')
  await zed.agent.request('session/set_mode', { sessionId, modeId: 'ask' })
  expect(await zed.prompt(sessionId, 'go')).toEqual({ stopReason: 'end_turn' })

  const content = [{ type: 'diff', path: box.path('a'), oldText: 'one\ntwo', newText: 'one\n2' }]
  expect(zed.asked[0].toolCall).toMatchObject({ kind: 'edit', content: [...content, { type: 'content' }] })
  expect(zed.asked[1].options.map(({ kind }) => kind)).toEqual(['allow_once', 'allow_always', 'reject_once'])
  expect([box.read('a'), box.exists('made')]).toEqual(['one\n2', false])
  const expectTheTurn = (seen) => {
    expect([seen.text('agent_thought'), seen.text()]).toEqual(['Hm.', 'Edited.'])
    expect(seen.ofKind('tool_call').map(({ title }) => title)).toEqual(['edit a', 'bash touch made'])
    expect(seen.ofKind('tool_call_update')).toMatchObject([{ status: 'completed', content }, { status: 'failed' }])
  }
  expectTheTurn(zed)
  expect((await zed.leave()).status).toBe(0)

  const later = await editor(box)
  expect((await later.agent.request('session/list', { cwd: box.cwd })).sessions).toMatchObject([
    { sessionId, title: 'go' },
  ])
  await later.agent.request('session/load', { sessionId, cwd: box.cwd, mcpServers: [] })
  expectTheTurn(later)
  await later.prompt(sessionId, 'more')
  expect(box.model.last.said).toEqual(['go', 'more'])
})

test('slash commands are announced and run, with their dialogs', async () => {
  const box = await sandbox()
  box.config(`print 'Loading.' agent.add_command { name = 'both', hint = 'WORD', run = function(word)
    print(word, agent.ui.select('Pick', { 'left', 'right' }), agent.ui.input 'Say') end }`)
  const zed = await editor(box, ['right'])
  const { sessionId } = await zed.start()
  const names = () => zed.ofKind('available_commands_update')[0]?.availableCommands.map(({ name }) => name)
  await expect.poll(names).toEqual(expect.arrayContaining(['both', 'goal', 'review', 'skill:rille-config']))
  await zed.prompt(sessionId, '/both hi')
  expect(zed.text()).toMatch(/Loading\.\s+hi\s+right\s+typed/)
  await zed.prompt(sessionId, '!false')
  expect(zed.ofKind('tool_call_update').at(-1)).toMatchObject({ status: 'failed' })
  await expect(zed.prompt(sessionId, '/reveiw')).rejects.toThrow('Did you mean /review?')
})

test("files, images, the editor's MCP servers and its choice of model reach the request", async () => {
  const box = await sandbox()
  box.write({ 'my notes': 'On disk.' })
  const zed = await editor(box)
  const args = [join(ROOT, 'test/support/mcp-server.mjs')]
  const { sessionId } = await zed.start([{ name: 'odd', command: process.execPath, args, env: [] }])
  await zed.agent.request('session/set_config_option', { sessionId, configId: 'model', value: 'lab/other' })
  await zed.prompt(
    sessionId,
    'See',
    { type: 'resource_link', name: 'notes', uri: pathToFileURL(box.path('my notes')).href },
    { type: 'resource', resource: { uri: 'file:///unsaved.txt', text: 'In a buffer.' } },
    { type: 'image', mimeType: 'image/png', data: 'aW1hZ2U=' },
  )
  expect(box.model.last.said[0]).toMatch(/In a buffer\.[\s\S]*On disk\./)
  expect(box.model.last.raw).toContain('data:image/png;base64,aW1hZ2U=')
  expect([box.model.last.body.model, box.model.last.tools]).toEqual(['other', expect.arrayContaining(['odd__pid'])])
})

test('cancel ends a turn, and bad requests say why', async () => {
  const box = await sandbox(() => never)
  const zed = await editor(box)
  const { sessionId } = await zed.start()
  const turn = zed.prompt(sessionId, 'go')
  await expect.poll(() => box.model.requests.length).toBe(1)
  await zed.agent.notify('session/cancel', { sessionId })
  expect(await turn).toEqual({ stopReason: 'cancelled' })
  await expect(zed.prompt(sessionId, 'go', { type: 'image', mimeType: 'image/png', data: '!!' })).rejects.toThrow(
    'base64',
  )
  await expect(zed.agent.request('session/load', { sessionId, cwd: 'nowhere', mcpServers: [] })).rejects.toThrow('cwd')
  expect(await zed.prompt(sessionId, 'on')).toEqual({ stopReason: 'end_turn' })
  await expect(zed.prompt('nope', 'go')).rejects.toThrow('not open')
  await expect(zed.agent.request('session/load', { sessionId: 'nope', cwd: box.cwd, mcpServers: [] })).rejects.toThrow(
    'No session matches',
  )
  box.config('oops(')
  await expect(zed.start()).rejects.toThrow('config.lua:2')
})

test("an MCP server's prompts join the editor's commands", async () => {
  const box = await sandbox()
  const zed = await editor(box)
  const server = join(ROOT, 'node_modules', '@modelcontextprotocol', 'server-everything', 'dist', 'index.js')
  const { sessionId } = await zed.start([{ name: 'all', command: 'node', args: [server], env: [] }])
  await expect
    .poll(() => zed.ofKind('available_commands_update').at(-1)?.availableCommands)
    .toContainEqual(expect.objectContaining({ name: 'all:args-prompt', input: { hint: 'city [state]' } }))
  await zed.prompt(sessionId, '/all:args-prompt Oslo')
  expect(box.model.last.said).toEqual(["What's weather in Oslo?"])
})

test.each([
  ['length', 'max_tokens'],
  ['content_filter', 'refusal'],
])('a reply that ends with %s stops with %s', async (finish, stopReason) => {
  const zed = await editor(await sandbox({ text: 'Half', finish }))
  expect(await zed.prompt((await zed.start()).sessionId, 'go')).toEqual({ stopReason })
})

test('a session is resumed without a replay, forked, and deleted unless another Rille has it', async () => {
  const box = await sandbox('First.')
  const [zed, other] = [await editor(box), await editor(box)]
  const { sessionId } = await zed.start()
  await zed.prompt(sessionId, 'one')
  const place = { sessionId, cwd: box.cwd }
  const fork = await zed.agent.request('session/fork', place)
  await zed.prompt(fork.sessionId, 'two')
  expect(box.model.last.said).toEqual(['one', 'two'])
  await expect(other.agent.request('session/delete', { sessionId })).rejects.toThrow('is open in another Rille')

  await zed.agent.request('session/close', { sessionId })
  box.model.nextSession()
  await other.agent.request('session/resume', place)
  await other.prompt(sessionId, 'three')
  expect([box.model.last.said, other.text()]).toEqual([['one', 'three'], 'Done.'])

  for (const id of [sessionId, sessionId, '../x']) await other.agent.request('session/delete', { sessionId: id })
  expect((await box.json('sessions')).map(({ id }) => id)).toEqual([fork.sessionId])
  await expect(other.prompt(sessionId, 'four')).rejects.toThrow('is not open')
})

test('deleting the only open session removes the checkpoints that it has just made', async () => {
  const box = await sandbox(call('write', { path: 'a.txt', content: 'private' }))
  const zed = await editor(box, ['once'])
  const { sessionId } = await zed.start()
  await zed.prompt(sessionId, 'go')
  const blobs = () =>
    readdirSync(box.path('~/.local/share/rille/checkpoints'), { recursive: true }).filter((name) => name.length > 64)
  expect(blobs()).not.toEqual([])
  await zed.agent.request('session/delete', { sessionId })
  expect(blobs()).toEqual([])
})

test.each(['load', 'resume', 'fork'])("session/%s keeps the session's model", async (how) => {
  const box = await sandbox()
  // An editor's session gains the tool ask_user.
  box.model.mayRewrite('config')
  await box.ask('private', '--model', 'lab/own')
  const [{ id }] = await box.json('sessions')
  const zed = await editor(box)
  const { sessionId = id } = await zed.agent.request(`session/${how}`, { sessionId: id, cwd: box.cwd, mcpServers: [] })
  await zed.prompt(sessionId, 'on')
  expect([box.model.last.body.model, box.model.last.said]).toEqual(['own', ['private', 'on']])
})

test('a template that a command shadows is offered as template:NAME', async () => {
  const box = await sandbox()
  box.write({ '.rille/prompts/plan.md': 'My plan.' })
  const zed = await editor(box)
  await zed.prompt((await zed.start()).sessionId, '/template:plan')
  expect(box.model.last.said).toEqual(['My plan.'])
  const offered = () =>
    zed
      .ofKind('available_commands_update')
      .at(-1)
      ?.availableCommands.map(({ name }) => name)
  await expect.poll(offered).toEqual(expect.arrayContaining(['plan', 'template:plan']))
})

test('a selection keeps its lines, whether it is embedded or linked', async () => {
  const box = await sandbox()
  box.write({ 'my notes': 'one\ntwo\nthree\nfour\n' })
  const zed = await editor(box)
  await zed.prompt(
    (await zed.start()).sessionId,
    'See',
    { type: 'resource', resource: { uri: 'file:///big.rs?symbol=main#L417:419', text: 'Selected.' } },
    { type: 'resource_link', name: 'notes', uri: `${pathToFileURL(box.path('my notes')).href}#L2:3` },
  )
  const [said] = box.model.last.said
  expect(said).toContain('<file path="/big.rs" lines="417-419">\nSelected.')
  expect(said).toMatch(/lines="2-3">.*two.*three/s)
  expect(said).not.toContain('four')
})

test('usage and the reasoning level are offered, and commands that cannot work are not', async () => {
  const box = await sandbox({ text: 'Hi.', usage: { input: 5000, output: 10 } })
  box.config('', { facts: 'context_window = 100000' })
  const zed = await editor(box)
  const { sessionId, configOptions } = await zed.start()
  const { id: configId } = configOptions.find(({ category }) => category === 'thought_level')
  const choose = (value) => zed.agent.request('session/set_config_option', { sessionId, configId, value })
  await expect(choose('ludicrous')).rejects.toThrow('reasoning cannot be ludicrous')
  expect((await choose('low')).configOptions.at(-1).currentValue).toBe('low')
  await zed.prompt(sessionId, 'go')
  expect(box.model.last.body.reasoning_effort).toBe('low')
  expect(zed.ofKind('usage_update').at(-1)).toMatchObject({ used: 5010, size: 100000 })
  const { availableCommands } = zed.ofKind('available_commands_update').at(-1)
  const listed = (name) => availableCommands.some((command) => command.name === name)
  expect(['new', 'resume', 'fork', 'memory', 'quit', 'undo'].filter(listed)).toEqual(['undo'])
})
