import { createHash } from 'node:crypto'
import { chmodSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { loopback } from '../../support/loopback.js'
import { jsonLines, ROOT, sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'

const WEIGHTS = Buffer.from(Array.from({ length: 3_000_000 }, (_, n) => n % 251))
const ID = 'acme/tiny-GGUF/tiny.gguf'
const SAVED = `~/.local/share/rille/models/${ID}`

/** A sandbox whose npm installs the stand-in engine, and a hub that redirects to its files as the real one does. */
async function withHub(sendFile = (response, rest) => response.end(rest)) {
  const box = await sandbox()
  const hub = { box, gets: [] }
  const files = await loopback(({ method, headers }, response) => {
    const from = Number(/\d+/.exec(headers.range ?? '0')[0])
    response.writeHead(headers.range ? 206 : 200, { 'content-length': WEIGHTS.length - from })
    if (method === 'HEAD') return response.end()
    hub.gets.push({ from, authorization: headers.authorization })
    sendFile(response, WEIGHTS.subarray(from), hub.gets.length)
  })
  const HF_ENDPOINT = await loopback(({ url }, response) => {
    const headers = { location: files, 'x-linked-etag': `"${createHash('sha256').update(WEIGHTS).digest('hex')}"` }
    response.writeHead(url === '/acme/tiny-GGUF/resolve/main/tiny.gguf' ? 302 : 404, headers).end()
  })
  box.write({
    a: 'A',
    b: 'B',
    '~/bin/npm': `#!/bin/sh\ncp '${join(ROOT, 'test/support/stand-in-engine.mjs')}' index.mjs`,
  })
  chmodSync(box.path('~/bin/npm'), 0o755)
  Object.assign(box.env, { HF_ENDPOINT, HF_TOKEN: 'made-up', PATH: `${box.path('~/bin')}:${box.env.PATH}` })
  return hub
}

const sendPart = (response, rest) => response.write(rest.subarray(0, 1_000_000))

test('headless, it states the size, mends a broken download, and runs tools', async () => {
  const { box, gets } = await withHub((response, rest, count) =>
    count === 1 ? response.write(rest.subarray(0, 1000), () => response.socket.end()) : response.end(rest),
  )
  const { stdout, stderr } = await box.ask('read a', '--model', `local/${ID}`)
  expect([stdout, stderr]).toEqual(['Read.\n', expect.stringContaining(`The model: ${ID}, 3.0 MB`)])
  expect(box.read(SAVED, null).equals(WEIGHTS)).toBe(true)
  expect(gets.map(({ authorization }) => authorization)).toEqual([undefined, undefined])
  const { history, functions } = jsonLines(box.read('~/asked.jsonl')).at(-1)
  expect(history.slice(1)).toMatchObject([
    { type: 'user', text: expect.stringMatching(/^read a\n\n<notice/) },
    {
      type: 'model',
      response: [
        { segmentType: 'thought', text: 'Hm.' },
        { type: 'functionCall', name: 'read', result: 'A', startsNewChunk: true },
        { type: 'functionCall', name: 'read', result: 'B', startsNewChunk: false },
      ],
    },
  ])
  expect(functions.read.params.properties.limit).toEqual({ oneOf: [{ type: 'integer' }, { type: 'null' }] })
  expect((await box.ask('again', '--model', `local/${ID}`)).stderr).toBe('→ read a\n→ read b\n')
})

test('the chat asks first, shows progress, and carries on after Stop', async () => {
  const { box, gets } = await withHub((response, rest, count) =>
    count === 1 ? sendPart(response, rest) : response.end(rest),
  )
  const chat = await openChat(box, ['--model', `local/${ID}`, 'go'], { ready: '3.0 MB' })
  chat.type('n')
  await chat.settlesOn('Nothing was downloaded')
  expect([gets, box.exists('~/.local/share/rille/engines'), chat.draft]).toEqual([[], false, 'go'])
  chat.send('')
  await chat.shows('3.0 MB')
  chat.type('y')
  await chat.shows(/█░+ 1.0 MB of 3.0 MB/)
  chat.type('\x1b[27u')
  await expect.poll(() => chat.draft).toBe('go')
  chat.send('')
  await chat.shows('1.0 MB is here already')
  chat.type('y')
  await chat.settlesOn('Read.')
  expect(gets.map(({ from }) => from)).toEqual([0, 1_000_000])
})

test('a damaged download, an unknown name and a failed install each say why, and leave nothing that passes for done', async () => {
  const { box } = await withHub((response, rest) => response.end(Buffer.alloc(rest.length)))
  const failure = async (id) => (await box.ask('hi', '--model', `local/${id}`)).stderr
  expect(await failure('acme/other/x.gguf')).toContain('answered 404')
  expect(await failure('acme/x/../../../y.gguf')).toContain('There is no file')
  const npm = box.read('~/bin/npm')
  box.write({ '~/bin/npm': '#!/bin/sh\necho registry is down >&2; exit 1' })
  expect(await failure(ID)).toContain('registry is down')
  box.write({ '~/bin/npm': npm })
  expect(await failure(ID)).toMatch(/The engine[\s\S]*checksum/)
  expect([box.exists(SAVED), box.exists(`${SAVED}.part`)]).toEqual([false, false])
})
