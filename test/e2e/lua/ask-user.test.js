import { expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

test.each([[['Red', 'Blue']], [undefined]])('stray typing is no answer, but a typed one is: %j', async (options) => {
  const box = await sandbox(call('ask_user', { question: 'Which colour?', options }), 'Noted.')
  const chat = await openChat(box)
  chat.send('go')
  await chat.shows('Type an answer')
  chat.type('1', KEYS.enter, 'y', KEYS.enter, KEYS.paste('Red'), KEYS.enter)
  chat.choose((options?.length ?? 0) + 1)
  await chat.shows('enter confirm')
  chat.send('Green')
  await chat.shows('Noted.')
  expect(box.model.last.results).toEqual(['The user answered: Green'])
})

test('only an interactive gateway session has it, also when opened again, and its sub-agents do not', async () => {
  const box = await sandbox()
  const first = await gateway(box)
  await first.turn(await first.create(), 'hi')
  expect(box.model.last.tools).not.toContain('ask_user')
  const path = `/v1/sessions/${(await first.post('/v1/sessions', { cwd: box.cwd, interactive: true })).body.id}`
  first.child.kill()
  await first.done

  const { post, subscribe } = await gateway(box)
  box.model.reply(call('ask_user', { question: 'Which?', options: ['a', 'b'] }), call('task', { prompt: 'help' }))
  const { sees } = await subscribe(path)
  await post(`${path}/turns`, { text: 'go' })
  const { question } = await sees({ type: 'question' })
  await post(`${path}/answers`, { id: question.id, value: question.options[1].value })
  await sees({ type: 'turn.end' })
  expect(box.model.last.results[0]).toBe('The user answered: b')
  expect(box.model.requests.at(-2).tools).toEqual(
    box.model.last.tools.filter((name) => !/^(task|ask_user)$/.test(name)),
  )
})
