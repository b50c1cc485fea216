import { expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'

const found = async (box, ...flags) => JSON.parse((await box.run(['sessions', '--json', ...flags])).stdout)

test('a search finds what the user or the model said, and not tool output or the fields of the log', async () => {
  const box = await sandbox(call('read', { path: 'a.txt' }), 'Use "C:\\tmp" (or Überall.*) for it.\nok', 'Done.')
  box.write({ 'a.txt': 'zebra' })
  await box.ask('first')
  await box.ask(`${'padding '.repeat(30)}the Giraffe`)
  const titles = async (text) => (await found(box, `--search=${text}`)).map(({ title }) => title.slice(0, 7))
  expect(await titles('giraffe')).toEqual(['padding'])
  for (const said of ['"c:\\tmp" (', 'überall.*']) expect(await titles(said)).toEqual(['first'])
  for (const unsaid of ['zebra', 'assistant', 'nok', 'U.e', '--help']) expect(await titles(unsaid)).toEqual([])
  expect((await box.run(['sessions', '--search', 'giraffe'])).stdout).toMatch(/\n {4}….*padding the Giraffe\n$/)
  expect((await box.run(['sessions', '--search', 'zebra'])).stdout).toContain('has no such session')
})

test('--all covers every project', async () => {
  const box = await sandbox('About llamas.')
  box.repository('~/other', 'git@github.com:acme/other.git')
  await box.run(['-p', 'elsewhere'], { cwd: '~/other' })
  await box.ask('here')
  expect(await found(box, '--search', 'llamas')).toEqual([])
  expect(await found(box, '--all', '--search', 'llamas')).toMatchObject([
    { title: 'elsewhere', match: 'About llamas.' },
  ])
  expect((await box.run(['sessions', '--all'])).stdout).toMatch(/widgets +here.*\n.*other +elsewhere/)
})

test.each([
  ['typing in its list', [['/resume', '\r'], 'Resume a session'], [['quokka'], 'It is the quokka']],
  ['its argument', [['/resume quokka', '\r'], 'It is the quokka']],
])('/resume finds what was said, by %s', async (_, ...steps) => {
  const box = await sandbox('It is the quokka.', 'Nothing.')
  await box.ask('which animal')
  await box.ask('something else')
  box.model.mayRewrite('config')
  const chat = await openChat(box)
  for (const [keys, shown] of steps) {
    chat.type(...keys)
    await chat.shows(shown)
  }
  chat.type('\r')
  await chat.hides('Resume a session')
  chat.send('go on')
  await expect.poll(() => box.model.last.said).toEqual(['which animal', 'go on'])
})

test.each([
  ['sessions delet abc', 'Did you mean delete?'],
  ['sessions are slow', 'put them in quotes'],
  ['usage today', 'Usage: rille usage'],
  ['--search x', 'needs sessions'],
])('rille %s does not open the chat', async (line, advice) => {
  const { status, stderr } = await (await sandbox()).run(line.split(' '))
  expect([status, stderr]).toEqual([2, expect.stringContaining(advice)])
})

test.each([[['sessions are slow, why?']], [['session', 'cookies', 'expire']], [['--', 'server']]])(
  '%j goes to the model',
  async (words) => {
    const box = await sandbox()
    await openChat(box, words, { ready: 'Done.' })
    expect(box.model.last.said).toEqual([words.join(' ').replace('-- ', '')])
  },
)
