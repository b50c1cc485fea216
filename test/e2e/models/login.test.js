import { execFileSync } from 'node:child_process'
import { statSync } from 'node:fs'
import { expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const KEY = 'sk-made-up-4711'
const CREDENTIALS = '~/.local/share/rille/credentials.json'

test('a pasted key serves this run and the next, and is in no other file, screen or shell', async () => {
  const box = await sandbox(
    call('bash', { command: 'env' }),
    call('bash', { command: `cat ${CREDENTIALS}` }),
    call('grep', { pattern: 'sk-', path: '~' }),
  )
  const lab = `name = 'lab', api = 'openai-chat', base_url = '${box.model.url}', api_key_env = 'LAB_KEY', default_model = 'm'`
  box.write({ '~/.config/rille/config.lua': `agent.add_provider { ${lab} }` })
  const chat = await openChat(box, ['--mode', 'auto'])
  await chat.shows('/login local')
  chat.send('my first message')
  await chat.shows('How should Rille reach a model?')
  chat.type('1')
  await chat.shows('Whose key?')
  chat.type('7')
  await chat.shows('Paste your lab key')
  chat.type(KEYS.paste(`${KEY}\n`), KEYS.enter)
  await chat.settlesOn('Done.')
  expect([box.model.last.said, box.model.last.headers.authorization]).toEqual([['my first message'], `Bearer ${KEY}`])
  expect(chat.raw).not.toContain(KEY)
  expect(execFileSync('grep', ['-rl', KEY, box.home], { encoding: 'utf8' }).trim()).toBe(box.path(CREDENTIALS))
  expect(statSync(box.path(CREDENTIALS)).mode & 0o777).toBe(0o600)
  expect((await box.ask('again')).stdout).toBe('Done.\n')
})

test('a key that is typed after /login stays out of the history', async () => {
  const box = await sandbox()
  const chat = await openChat(box)
  chat.send(`/login ${KEY}`)
  await chat.shows('Usage: /login')
  chat.send('hello')
  await chat.settlesOn('Done.')
  expect(JSON.parse(box.read('~/.local/share/rille/history.json')).entries).toEqual(['hello'])
})

test('a server is asked for its models, and remembered', async () => {
  const box = await sandbox({ events: [JSON.stringify({ data: [{ id: 'small' }, { id: 'large' }] })] })
  const chat = await openChat(box, ['--no-config'])
  chat.send('/login server')
  await chat.shows('Another address')
  chat.type('4')
  await chat.shows('The address of')
  chat.send(new URL(box.model.url).host)
  await chat.shows('Which model?')
  chat.send('larg')
  await chat.shows('Model: server/large')
  await box.ask('hi', '--no-config')
  expect([box.model.requests[0].path, box.model.last.body.model]).toEqual(['/v1/models', 'large'])
})
