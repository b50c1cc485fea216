import { expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'

const provider = (box, more = '') =>
  `agent.add_provider { name = 'home', api = 'openai-chat', base_url = '${box.model.url}/home', ${more} }`

/** A session that was begun on home/x, while the config's model is lab/m. */
async function begunAtHome(first = 'private') {
  const box = await sandbox()
  box.config(provider(box))
  await box.ask(first, '--model', 'home/x')
  const [{ id }] = await box.json('sessions')
  return { box, id }
}

const modelsAsked = (box) => box.model.requests.map(({ body }) => body.model)

test('-c, --resume and --fork keep the model, and a new session has the default', async () => {
  const { box, id } = await begunAtHome()
  for (const flags of [['-c'], ['--resume', id], ['-c', '--fork'], []]) await box.ask('on', ...flags)
  expect(modelsAsked(box)).toEqual(['x', 'x', 'x', 'x', 'm'])
  expect(box.model.requests[3].path).toBe('/v1/home/chat/completions')
})

test('a session that holds only the output of a command keeps it too', async () => {
  const { box } = await begunAtHome('!echo private')
  await box.ask('on', '-c')
  expect(modelsAsked(box)).toEqual(['x'])
})

test('a flag moves the session for good, even from a model that was chosen in it', async () => {
  const { box } = await begunAtHome()
  box.model.mayRewrite('model')
  await box.ask('/model lab/chosen', '-c')
  await box.ask('on', '-c')
  await box.ask('on', '-c', '--model', 'home/y')
  await box.ask('on', '-c')
  expect(modelsAsked(box)).toEqual(['x', 'chosen', 'y', 'y'])
})

test("a request handler's detour does not become the session's model", async () => {
  const { box } = await begunAtHome()
  box.model.mayRewrite('model')
  await box.ask('on', '-c', '--lua', "agent.on('request', function() return { model = 'lab/detour' } end)")
  await box.ask('on', '-c')
  expect(modelsAsked(box)).toEqual(['x', 'detour', 'x'])
})

test('a log that names its model only in its replies keeps it', async () => {
  const { box, id } = await begunAtHome()
  box.write({ [box.logPath(id)]: box.read(box.logPath(id)).replace(/^\{"type":"choices".*\n/gm, '') })
  await box.ask('on', '-c')
  expect(modelsAsked(box)).toEqual(['x', 'x'])
})

test.each([
  ['provider', () => '', 'There is no provider "home"'],
  ['key', (box) => provider(box, "api_key_env = 'HOME_KEY'"), 'set HOME_KEY'],
])('with its %s gone, nothing is sent until another model is named', async (_, config, cause) => {
  const { box } = await begunAtHome()
  box.model.mayRewrite('model')
  box.config(config(box))
  const { status, stderr } = await box.ask('on', '-c')
  expect([status, modelsAsked(box)]).toEqual([2, ['x']])
  expect(stderr).toMatch(new RegExp(`${cause}.*This session uses home/x.*--model`))
  await box.ask('on', '-c', '--model', 'lab/m')
  expect(box.model.last.said).toEqual(['private', 'on'])
})

test('/resume leaves behind the model that was chosen for another session, and /fork keeps its own', async () => {
  const { box, id } = await begunAtHome()
  // The chat adds the tool ask_user.
  box.model.mayRewrite('config')
  box.model.reply('Resumed.', 'Copied.')
  const chat = await openChat(box)
  for (const line of ['/model lab/other', `/resume ${id}`, '/later on']) chat.send(line)
  await chat.settlesOn('Resumed.')
  for (const line of ['/fork', '/later more']) chat.send(line)
  await chat.settlesOn('Copied.')
  expect(modelsAsked(box)).toEqual(['x', 'x', 'x'])
})

test('the gateway keeps it', async () => {
  const { box, id } = await begunAtHome()
  await (await gateway(box)).turn(`/v1/sessions/${id}`, 'on')
  expect(modelsAsked(box)).toEqual(['x', 'x'])
})
