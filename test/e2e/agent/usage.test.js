import { expect, test } from 'vitest'
import { sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'

const rows = async (box, by, options) => JSON.parse((await box.run(['usage', '--json', '--by', by], options)).stdout)

test("a fork's inherited usage counts once, with or without its original", async () => {
  const box = await sandbox()
  await box.ask('one')
  const [{ id }] = await box.json('sessions')
  box.model.mayRewrite('undo')
  for (const text of ['two', 'three']) await box.ask(text, '--resume', id, '--fork')
  const expected = [{ model: 'lab/m', requests: 3, input: 300, output: 30 }]
  expect(await rows(box, 'model')).toMatchObject(expected)
  await box.run(['sessions', 'delete', id])
  expect(await rows(box, 'model')).toMatchObject(expected)
})

test('rows go by project, local day and model, and an unknown price is not taken for none', async () => {
  const box = await sandbox()
  box.config('', { facts: 'cost = { input = 10000, output = 100000 }' })
  box.repository('~/other', 'git@github.com:acme/other.git')
  await box.ask('priced')
  await box.run(['-p', '--model', 'lab/unpriced', 'hi'], { cwd: '~/other' })
  // As an older Rille wrote it, with the model only in the reply.
  const log = box.logPath((await box.json('sessions'))[0].id)
  const older = box.read(log).replace(/("type":"usage".*?\}),"model":"lab\/m"/, '$1')
  box.write({ [log]: older.replace(/"at":"[^"]*"/g, '"at":"2026-01-01T23:30:00.000Z"') })

  expect(await rows(box, 'project,day,model', { env: { TZ: 'Asia/Tokyo' } })).toMatchObject([
    { project: expect.stringContaining('other'), model: 'lab/unpriced', cost: null },
    { project: expect.stringContaining('widgets'), day: '2026-01-02', model: 'lab/m', cost: 2 },
  ])
  const { stdout } = await box.run(['usage'])
  expect(stdout).toMatch(/other .* unknown\n.*widgets .* \$2\.00\ntotal +2 +200 +0 +20 +over \$2\.00\n$/)
  await openChat(box, ['usage'], { ready: '████' })
})

test('a bad grouping is refused, and a log that cannot be read is named', async () => {
  const box = await sandbox()
  expect(await box.run(['usage', '--by', 'week'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('"week"'),
  })
  box.write({ [box.logPath('future')]: '{"type":"session","version":99}\n' })
  expect(await box.run(['usage'])).toMatchObject({ status: 0, stderr: expect.stringContaining('future.jsonl') })
})
