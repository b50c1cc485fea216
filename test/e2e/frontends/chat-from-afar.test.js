import { join } from 'node:path'
import { expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { bash } from '../../support/model.js'
import { ROOT, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

async function shared(box, lua = '') {
  box.config(`agent.set_options { companion = true }\n${lua}`)
  const api = await gateway(box)
  const all = await api.subscribe('/v1')
  const chat = await openChat(box, [], { env: { EDITOR: 'touch opened' } })
  const { session } = await all.sees({ session: expect.objectContaining({ open_in: 'terminal' }) })
  const path = `/v1/sessions/${session.id}`
  const stream = await api.subscribe(path)
  const asked = async (title) =>
    (await stream.sees({ question: expect.objectContaining({ title: expect.stringContaining(title) }) })).question
  return { api, chat, path, stream, asked, answer: ({ id }, value) => api.post(`${path}/answers`, { id, value }) }
}

test('a plan is edited where the answer came from', async () => {
  const box = await sandbox('# Plan\n\n1. Write a.', 'Written.')
  const { chat, asked, answer } = await shared(box)
  chat.send('/plan add a')
  await answer(await asked('Carry out this plan?'), '2')
  const field = await asked('Edit the text')
  expect(field).toMatchObject({ kind: 'input', initial: '# Plan\n\n1. Write a.' })
  await answer(field, '# Plan\n\n1. Write b.')
  await chat.shows('as you edited it')
  expect(box.exists('opened')).toBe(false)
  chat.choose(2)
  await expect.poll(() => box.exists('opened')).toBe(true)
  await chat.shows('as you edited it')
  chat.choose(1)
  await chat.shows('Written.')
  expect(box.model.last.said.at(-1)).toContain('1. Write b.')
})

test("a client's command opens nothing in the terminal", async () => {
  const box = await sandbox()
  const { api, path } = await shared(
    box,
    `agent.add_command { name = 'file', run = function() return agent.terminal.edit_file 'a' end }
     agent.add_command { name = 'tool', run = function() return agent.exec({ 'touch', 'opened' }, { terminal = true }) end }`,
  )
  for (const command of ['/file', '/tool']) expect((await api.turn(path, command)).error).toContain('ask for it there')
  expect(box.exists('opened')).toBe(false)
})

test('a lone ESC stops the turn, and an arrow that it began types no junk', async () => {
  const box = await sandbox({ text: 'Working', hang: true })
  const chat = await openChat(box, ['go'], { ready: 'esc to stop' })
  chat.type('ac')
  await expect.poll(() => chat.draft).toBe('ac')
  chat.type('\x1b')
  await chat.hides('esc to stop')
  chat.type('[D', KEYS.left, KEYS.right, 'b')
  await expect.poll(() => chat.draft).toBe('abc')
})

test('a command that became a job has no tick', async () => {
  const box = await sandbox(bash('sleep 30'), 'Waiting.')
  const env = { NODE_OPTIONS: `--require "${join(ROOT, 'test/support/short-foreground.cjs')}"` }
  const chat = await openChat(box, ['--mode', 'auto', 'go'], { env, ready: 'Waiting.' })
  expect(chat.text).toMatch(/sleep 30.*became job 1/)
  expect(chat.text).not.toContain('✓')
  chat.type(KEYS.ctrl('d'))
})
