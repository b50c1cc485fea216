import { once } from 'node:events'
import { createServer } from 'node:http'
import { describe, expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { onCleanUp, ROOT, sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'

const page = (type, body, status = 200) => ({ status, headers: { 'content-type': type }, body })
const redirect = (location) => ({ status: 302, headers: { location } })
const fetch = (url, part) => call('fetch', { url, part })

/** Serves pages by path on loopback. `asProxy` has it stand in for every public host too. */
async function site(box, pages = {}, { asProxy = false } = {}) {
  const seen = []
  const server = createServer((request, response) => {
    seen.push(request.url)
    const { status, headers, body } = pages[new URL(request.url, 'http://x').pathname] ?? page('text/plain', 'hello')
    response.writeHead(status, headers).end(body)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onCleanUp(() => server.close())
  const { port } = server.address()
  const url = `http://127.0.0.1:${port}`
  box.env.NODE_OPTIONS = `--require ${ROOT}/test/support/scripted-dns.cjs`
  if (asProxy) box.env.HTTP_PROXY = url
  return { seen, port, url, rule: `fetch:127.0.0.1:${port}` }
}

const allow = (box, ...rules) => box.config(`agent.add_permissions { allow = { ${rules.map((rule) => `'${rule}'`)} } }`)

describe('content', () => {
  async function fetched(pages, ...calls) {
    const box = await sandbox()
    const { url, rule } = await site(box, pages)
    allow(box, rule)
    const results = await box.results(calls.map(([path, part]) => fetch(url + path, part)))
    return results.map((text) => text.replaceAll(url, 'SITE'))
  }
  const each = (pages) => fetched(pages, ...Object.keys(pages).map((path) => [path]))

  test('a page comes as Markdown with full links, and other text as it is', async () => {
    const html = `<script>track()</script><style>p{}</style><h1>Guide</h1><a href="next">Next</a>
      <pre><code>a &lt; b</code></pre><table><tr><th>Key</th></tr><tr><td>one</td></tr></table>`
    const [markdown, json] = await each({
      '/docs/a': page('text/html', html),
      '/json': page('application/json', '{"a": "<b>é</b>"}'),
    })
    expect(markdown).toMatch(/^# Guide\n\n\[Next\]\(SITE\/docs\/next\)\n\n```\na < b\n```\n\n\| Key \|/)
    expect(json).toBe('{"a": "<b>é</b>"}')
  })

  test('a charset is taken from the header, a tag or a byte order mark', async () => {
    const results = await each({
      '/header': page('text/plain; charset=Shift_JIS', Buffer.from([0x93, 0xfa, 0x96, 0x7b])),
      '/tag': page('text/html', Buffer.from('<meta charset="latin1">café', 'latin1')),
      '/bom': page('text/plain', Buffer.from('\ufeffwide', 'utf16le')),
    })
    expect(results).toEqual(['日本', 'café', 'wide'])
  })

  test('what cannot be shown is refused with its cause', async () => {
    const results = await each({
      '/pdf': page('application/pdf', '%PDF-1.7'),
      '/bytes': page('application/octet-stream', Buffer.from([1, 0, 2])),
      '/huge': page('text/plain', 'x'.repeat(5_000_001)),
      '/gone': page('text/html', '<p>No such page</p>', 404),
      '/loop': redirect('/loop'),
      '/file': redirect('file:///notes.txt'),
    })
    const causes = [
      /not text \(application\/pdf/,
      /not text/,
      /over 5 MB/,
      /404\.\nNo such page/,
      /more than 5 times/,
      /Only http/,
    ]
    expect(results).toEqual(causes.map((cause) => expect.stringMatching(cause)))
  })

  test('the parts of a long page add up to all of it', async () => {
    const text = '日'.repeat(20_000)
    const [one, two, three] = await fetched({ '/': page('text/plain', text) }, ['/'], ['/', 2], ['/', 3])
    expect(one).toMatch(/\n\[Part 1 of 2\. Fetch it with part = 2 for more\.\]$/)
    expect(one.split('\n')[0] + two.split('\n')[0]).toBe(text)
    expect(three).toBe('There is no part 3. The last is part 2.')
  })
})

describe('hosts', () => {
  test('each host needs leave, after a redirect too, and is not even looked up without it', async () => {
    const box = await sandbox()
    const pages = { '/in': redirect('http://b.docs.test/'), '/out': redirect('http://other.test/') }
    const { seen } = await site(box, pages, { asProxy: true })
    allow(box, 'fetch:*.docs.test')
    const urls = ['http://a.docs.test/in', 'http://a.docs.test/out', 'http://other.test/a.docs.test']
    const [inside, ...outside] = await box.results(urls.map((url) => fetch(url)))
    expect(inside).toBe('[Redirected to http://b.docs.test/]\nhello')
    for (const result of outside) expect(result).toMatch(/needs approval.*'fetch:other\.test'/)
    expect(seen.join() + box.read('~/lookups')).not.toContain('other.test')
  })

  test('auto mode reaches a public host unless a rule denies it, however it is spelt', async () => {
    const box = await sandbox()
    await site(box, {}, { asProxy: true })
    box.config("agent.add_permissions { deny = { 'fetch:bad.test', 'network:worse.test' } }")
    const urls = ['http://good.test', 'http://BAD.test.:8080/', 'http://good.test@worse.test/']
    const results = await box.results(
      urls.map((url) => fetch(url)),
      '--mode',
      'auto',
    )
    expect(results).toEqual(['hello', expect.stringContaining('denies'), expect.stringContaining('denies')])
  })

  test('a private address needs an exact rule even in auto mode, whatever leads to it', async () => {
    const box = await sandbox()
    const { port, seen } = await site(box)
    allow(box, 'fetch', 'fetch:*', 'fetch:127.*', 'fetch:*.test:*')
    const hosts = ['127.0.0.1', '2130706433', '[::ffff:127.0.0.1]', 'localhost', 'inside.test']
    const results = await box.results(
      hosts.map((host) => fetch(`http://${host}:${port}`)),
      '--mode',
      'auto',
    )
    expect(results).toEqual(
      hosts.map(() => expect.stringMatching(/private address.*To allow it, pass --allow '.*add to config/)),
    )
    expect(seen).toEqual([])
  })

  test('an exact rule allows a private name, and the address that was checked is the one reached', async () => {
    const box = await sandbox()
    const { port } = await site(box)
    allow(box, `fetch:inside.test:${port}`)
    expect(await box.results([fetch(`http://inside.test:${port}`)])).toEqual(['hello'])
  })

  test('a yes to a name is no yes to its private address, and one yes covers a redirect on that host', async () => {
    const box = await sandbox()
    const { port, seen } = await site(box, { '/a': redirect('/b') })
    box.model.reply(fetch(`http://inside.test:${port}/a`), 'Read it.')
    const chat = await openChat(box, [], { cols: 140 })
    chat.send('go')
    await chat.shows(`Allow fetch to reach inside.test:${port}?`)
    chat.choose(2)
    await chat.shows(`leads to the private address 127.0.0.1:${port}`)
    expect(seen).toEqual([])
    chat.choose(1)
    await chat.shows('Read it.')
    expect(seen).toEqual(['/a', '/b'])
  })
})

describe('where bash is withheld', () => {
  test.each([
    "agent.del_tool 'bash'",
    'agent.set_options { shell_commands = false }',
    "agent.add_permissions { deny = { 'bash' } }",
    "agent.add_permissions { deny = { 'bash:*' } }",
  ])('%s', async (lua) => {
    const box = await sandbox()
    box.config("agent.add_permissions { deny = { 'bash:rm *' } }")
    await box.ask('hi')
    expect(box.model.last.tools).toContain('fetch')
    box.config(lua)
    await box.ask('hi')
    expect(box.model.last.tools).not.toContain('fetch')
  })

  test('read-only mode refuses it, whatever the rules allow', async () => {
    const box = await sandbox()
    const { url, rule } = await site(box)
    allow(box, rule)
    expect(await box.results([fetch(url)], '--mode', 'read-only')).toEqual([
      expect.stringContaining('mode is read-only'),
    ])
  })

  test("a user's own fetch takes its place, and stays", async () => {
    const box = await sandbox()
    box.config(`agent.del_tool 'bash'
      agent.add_tool { name = 'fetch', description = 'Mine', run = function() return 'mine' end }`)
    expect(await box.results([fetch('notes')])).toEqual(['mine'])
  })
})
