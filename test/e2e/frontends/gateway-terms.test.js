import { Client } from 'rille/client'
import { expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { bash, call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { TOKEN } from '../../support/serve.js'

test("a client's prompt and rules add to the gateway's, and outlast a close", async () => {
  const box = await sandbox()
  const api = await gateway(box, ['--mode', 'ask', '--deny', 'bash:touch ours', '--append-system-prompt', 'Ours.'])
  const terms = { appendSystemPrompt: 'Theirs.', allow: ['bash', 'bash:touch ours'], deny: ['bash:touch theirs'] }
  const session = await new Client(api.url, { token: TOKEN }).createSession({ cwd: box.cwd, ...terms })
  for (const name of ['first', 'again']) {
    box.model.reply(bash('touch ours'), bash('touch theirs'), bash(`touch ${name}`))
    await (await session.send('go')).wait()
    expect(['ours', 'theirs', name].map((file) => box.exists(file))).toEqual([false, false, true])
    expect(box.model.last.system).toContain('Ours.\n\nTheirs.')
    await session.close()
  }
  await api.turn(await api.create(), 'another')
  expect(box.model.last.system).not.toContain('Theirs.')
  for (const [field, value] of Object.entries({ deny: ['rm -rf'], max_cost: 0, max_steps: 1.5 })) {
    const { status, body } = await api.post('/v1/sessions', { cwd: box.cwd, [field]: value })
    expect([status, JSON.stringify(body)]).toEqual([400, expect.stringContaining(field)])
  }
})

test.each([
  ['max_cost', { maxCost: 0.3 }],
  ['max_steps', { maxSteps: 3 }],
])('%s counts the whole life of a session', async (stop_reason, cap) => {
  const box = await sandbox('One.')
  box.config('', { facts: 'cost = { input = 1000, output = 0 }' })
  box.model.otherwise = call('glob', { pattern: '*' })
  const api = await gateway(box)
  const session = await new Client(api.url, { token: TOKEN }).createSession({ cwd: box.cwd, ...cap })
  const turn = async () => (await session.send('go')).wait()
  const stopped = {
    status: 'stopped',
    stop_reason,
    error: expect.stringContaining(`the session reached ${stop_reason}`),
  }
  expect((await turn()).status).toBe('done')
  await session.close()
  expect([await turn(), await turn()]).toMatchObject([stopped, stopped])
  await session.close()
  expect(await turn()).toMatchObject(stopped)
  expect(box.model.requests).toHaveLength(3)
})
