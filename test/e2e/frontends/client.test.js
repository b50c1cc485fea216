import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { Client, serve, Turn } from 'rille/client'
import { expect, test } from 'vitest'
import { call, gate, never } from '../../support/model.js'
import { relay } from '../../support/relay.js'
import { onCleanUp, ROOT, sandbox } from '../../support/sandbox.js'
import { startGateway, TOKEN } from '../../support/serve.js'

async function served(box) {
  const client = await serve({ env: box.env })
  onCleanUp(client.close)
  return [client, await client.createSession({ cwd: box.cwd })]
}

test('a goal arrives unchanged, and every way to read shows the same one', async () => {
  const box = await sandbox(call('update_goal', { status: 'complete', evidence: 'Seen.' }))
  const [client, session] = await served(box)
  const [objective, verify] = ['--pause "it\'s"\n  now ', `test 'a b' = "a b"`]
  const { goal } = await (await session.goal(objective, { tokenBudget: 100_000, verify })).wait()
  expect(goal).toMatchObject({ objective, verify, token_budget: 100_000, status: 'complete', verified: true })
  expect((await session.read()).goal).toEqual(goal)
  expect((await client.listSessions())[0].goal).toEqual(goal)
  expect((await client.readSession(session.id)).session.goal).toEqual(goal)
  expect(await session.send('/goal --pause')).toBeInstanceOf(Turn)
})

test('a refusal reaches the model with its reason, and Stop ends queued turns too', async () => {
  const box = await sandbox(call('bash', { command: 'touch made' }), () => never)
  const [, session] = await served(box)
  const [turn, queued] = [await session.send('go'), await session.send('next')]
  for await (const event of turn.events()) {
    if (event.type === 'question') await session.answer(event.question.id, 'no', { reason: 'use write' })
    if (event.message?.role !== 'tool') continue
    await expect.poll(() => box.model.last.results).toEqual(['The user refused this call: use write'])
    await session.stop()
  }
  expect([(await turn.wait()).status, (await queued.wait()).status]).toEqual(['stopped', 'stopped'])
})

test("a turn's events come once each across a broken connection", async () => {
  const held = gate()
  const box = await sandbox({ text: [...'abcdef'], gapMs: 5, until: held.until })
  const link = await relay((await startGateway(box)).port)
  const session = await new Client(link.url, { token: TOKEN }).createSession()
  const turn = await session.send('go')
  let text = ''
  for await (const event of turn.events()) {
    if (event.type !== 'text.delta') continue
    text += event.text
    if (event.text !== 'b') continue
    link.cut()
    held.open()
    link.isDown = false
  }
  expect([text, (await turn.wait()).reply]).toEqual(['abcdef', 'abcdef'])
})

test('errors name their cause', async () => {
  const box = await sandbox()
  const [client] = await served(box)
  await expect(client.createSession({ cwd: '/absent' })).rejects.toMatchObject({ status: 400, field: 'cwd' })
  await expect(serve({ env: box.env, args: ['--mode', 'yolo'] })).rejects.toThrow('--mode must be')
  await client.close()
  await expect(client.listSessions()).rejects.toThrow('Cannot reach the gateway')
})

test('a turn that is waited on late, behind more than a connection may lag, still gives its reply', async () => {
  const box = await sandbox('First.')
  box.config(`local text = ('x'):rep(4000000)
    agent.add_command { name = 'flood', run = function() for _ = 1, 10 do agent.ui.notify(text) agent.sleep(1) end end }`)
  const [, session] = await served(box)
  const first = await session.send('go')
  const flood = await session.send('/flood')
  await expect.poll(async () => (await session.read()).status).toBe('idle')
  expect([(await flood.wait()).status, (await first.wait()).reply]).toEqual(['done', 'First.'])
})

test('a gateway ends with the program that started it', async () => {
  const box = await sandbox()
  const script = `import { serve } from '${ROOT}/dist/client/index.js'; console.log((await serve()).url)`
  const { child, output } = box.spawn(['node', '--input-type=module', '-e', script])
  await expect.poll(() => output.stdout).toContain('http')
  child.kill('SIGKILL')
  await expect
    .poll(() =>
      fetch(output.stdout.trim()).then(
        () => 'up',
        () => 'down',
      ),
    )
    .toBe('down')
})

test('an action is called by its name, and giving up on it does not stop it', async () => {
  const held = gate()
  const box = await sandbox({ text: 'Slowly.', until: held.until })
  const [client, session] = await served(box)
  expect(await client.listActions()).toContainEqual({ name: 'compact', doc: expect.any(String), button: 'Compact' })
  expect(await session.call('set_mode', { mode: 'ask' })).toBeUndefined()
  expect((await session.read()).mode).toBe('ask')
  await expect(session.call('undo', { turn: -1 })).rejects.toMatchObject({ status: 400, field: 'turn' })

  const leaving = new AbortController()
  const ended = session.call('run_turn', { text: 'go' }, { signal: leaving.signal })
  await expect.poll(() => box.model.requests).toHaveLength(1)
  await session.call('run_command', { name: 'goal', text: '--pause' }, { client: 'a & b' })
  const events = session.events()
  expect((await events.next()).value.queue).toMatchObject([{ text: '/goal --pause', client: 'a & b' }])
  await events.return()
  leaving.abort()
  await expect(ended).rejects.toThrow()
  held.open()
  await expect.poll(async () => (await session.call('list_messages')).at(-1).text).toBe('Slowly.')
})

test('the types that the package ships check the name, the arguments and the result of an action', async () => {
  const box = await sandbox()
  box.write({
    'node_modules/.keep': '',
    'use.mts': `import type { Session } from 'rille/client'
      declare const session: Session
      const numbers: number[] = (await session.call('list_turns')).map((turn) => turn.number)
      await session.call('undo', { turn: numbers[0] }, { client: 'tab' })
      await session.call('absent')
      await session.call('rename')
      await session.call('set_mode', { mode: 'yolo' })
      await session.call('list_jobs', { all: true })
      const id: string = await session.call('find_session', { name: 'a' })`,
  })
  symlinkSync(ROOT, box.path('node_modules/rille'))
  const tsc = [process.execPath, join(ROOT, 'node_modules/typescript/bin/tsc')]
  const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext']
  const { stdout } = await box.spawn([...tsc, ...flags, 'use.mts']).done
  expect(stdout.match(/^\S+\(\d+/gm)).toEqual([5, 6, 7, 8, 9].map((line) => `use.mts(${line}`))
})
