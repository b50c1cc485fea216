import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { bash, call } from '../../support/model.js'
import { jsonLines, sandbox } from '../../support/sandbox.js'

const KEY = 'sk-lab-0123456789abcdefXYZ'
const MASK = '[masked by Rille: LAB_KEY]'
const PROVIDER = `agent.add_provider { name = 'other', api = 'openai-chat', base_url = 'http://127.0.0.1:1', api_key_env = 'LAB_KEY' }`
const DATA = '~/.local/share/rille'

async function withKey(lua = '') {
  const box = await sandbox()
  box.env.LAB_KEY = KEY
  box.config(`${PROVIDER}\n${lua}`)
  box.write({ '.env': `A=1\nKEY=${KEY}\n` })
  return box
}

test('a key is in no result, diff, notice, event, saved output or log', async () => {
  const box = await withKey(
    `agent.add_tool { name = 'tell', description = 'Tells', run = function() error(os.getenv 'LAB_KEY') end }`,
  )
  box.model.reply(
    bash('echo $LAB_KEY'),
    call('read', { path: '.env' }),
    call('grep', { pattern: 'KEY' }),
    bash('grep --color=always 0123 .env'),
    call('tell'),
    call('edit', { path: '.env', old_text: 'A=1', new_text: 'A=2' }),
    bash('seq 9000; echo $LAB_KEY; seq 9000'),
    bash('echo $LAB_KEY', { background: true }),
    call('job', { id: '1', action: 'wait' }),
  )
  const first = await box.ask('see @.env', '--mode', 'auto', '--json')
  expect(box.model.last.results.slice(0, 5)).toEqual(Array(5).fill(expect.stringContaining(MASK)))
  const second = await box.ask('!echo $LAB_KEY', '-c', '--json')
  const [{ id }] = await box.json('sessions')
  const saved = readdirSync(box.path(`${DATA}/output/${id}`)).map((name) => box.read(`${DATA}/output/${id}/${name}`))
  for (const text of [first.stdout, second.stdout, box.model.last.raw, box.read(box.logPath(id)), saved.join()]) {
    expect(text).toContain(MASK)
    expect(text).not.toContain('abcdefXYZ')
  }
  expect(box.read('.env')).toBe(`A=2\nKEY=${KEY}\n`)
})

test('a key that is printed in two pieces is in neither, and what only starts like one is kept', async () => {
  const box = await withKey()
  const halves =
    'printf "begun %.12s" $LAB_KEY; until [ -e go ]; do sleep 0.02; done; echo -n "$LAB_KEY sk-lab-01" | tail -c +13'
  box.model.reply(bash(halves))
  const { output, done } = box.start(['-p', '--mode', 'auto', '--json', 'go'])
  await expect.poll(() => output.stdout).toContain('"text":"begun')
  box.write({ go: '' })
  const live = jsonLines((await done).stdout).flatMap(({ type, text }) => (type === 'tool.output' ? text : []))
  expect([live[0], box.model.last.results]).toEqual(['begun ', [`begun ${MASK} sk-lab-01`]])
})

test('saved keys, sign-in tokens and what a key function gives are masked, but no short key', async () => {
  const box = await sandbox()
  const [saved, access, refresh, made] = ['saved', 'access', 'refresh', 'made'].map(
    (name) => `${name}-0123456789abcdef`,
  )
  box.write({
    [`${DATA}/credentials.json`]: JSON.stringify({ version: 1, keys: { one: saved, two: 'short-key' } }),
    [`${DATA}/sign-ins/a.json`]: JSON.stringify({
      version: 1,
      grant: { access_token: access, refresh_token: refresh },
    }),
    [`${DATA}/sign-ins/damaged.json`]: '{',
    all: [saved, access, refresh, made, 'short-key'].join('\n'),
  })
  box.config(
    `agent.add_provider { name = 'lab', api = 'openai-chat', base_url = '${box.model.url}', api_key = function() return '${made}' end }`,
  )
  const masks = ['the key of one', 'a sign-in token', 'a sign-in token', 'the key of lab']
  expect(await box.results([call('read', { path: 'all' })])).toEqual([
    [...masks.map((name) => `[masked by Rille: ${name}]`), 'short-key'].join('\n'),
  ])
})

test('no mask is written in place of a key, but a file that holds its text can be edited', async () => {
  const box = await withKey()
  box.write({ 'notes.md': `It shows ${MASK}.\n` })
  const calls = [
    call('write', { path: '.env', content: `KEY=${MASK}\n` }),
    call('edit', { path: '.env', old_text: 'A=1', new_text: `A=${MASK}` }),
    bash(`echo 'KEY=${MASK}' > .env`),
    call('edit', { path: 'notes.md', old_text: `shows ${MASK}`, new_text: `prints ${MASK}` }),
  ]
  expect(await box.results(calls, '--mode', 'auto')).toEqual([
    ...Array(3).fill(expect.stringContaining('only stands for a secret')),
    expect.stringContaining('Edited'),
  ])
  expect(box.read('.env')).toBe(`A=1\nKEY=${KEY}\n`)
})
