import { execFileSync } from 'node:child_process'
import { describe, expect, test } from 'vitest'
import { loopback } from '../support/loopback.js'
import { bash, call } from '../support/model.js'
import { sandbox } from '../support/sandbox.js'
import { openChat } from '../support/terminal.js'

const SANDBOX = ['--mode', 'sandbox']
const ASKS = expect.stringContaining('needs approval')

async function site() {
  const hits = []
  const url = await loopback((request, response) => response.end(`hello ${hits.push(request.url)}`))
  return { url, hits, host: new URL(url).host }
}

const direct = (url) => bash(`curl -sS ${url}`)
const proxied = (url, flags = '') => `curl -sS --noproxy '' ${flags} ${url}`

describe('the network', () => {
  test('is closed, and with nobody to ask the model is told which host was refused', async () => {
    const [box, { url, hits, host }] = [await sandbox(), await site()]
    const results = await box.results(
      [direct(url), bash(proxied(url)), bash(proxied(url, '--proxytunnel'))],
      ...SANDBOX,
    )
    const refused = expect.stringMatching(new RegExp(`refused a connection to ${host}.*network:${host}`, 's'))
    expect([...results, hits]).toEqual([expect.stringContaining('unconfined: true'), refused, refused, []])
  })

  test('a listed port is forwarded and proxied, no other is, and a deny rule wins', async () => {
    const [box, listed, other] = [await sandbox(), await site(), await site()]
    box.config(`agent.add_sandbox { hosts = { '${listed.host}' } }`)
    const calls = [
      direct(listed.url),
      bash(proxied(listed.url)),
      bash(proxied(listed.url, '--proxytunnel')),
      direct(other.url),
    ]
    expect((await box.results(calls, ...SANDBOX)).slice(0, 3)).toEqual(['hello 1', 'hello 2', 'hello 3'])
    expect(other.hits).toEqual([])
    box.config(
      `agent.add_sandbox { hosts = { '${listed.host}' } } agent.add_permissions { deny = { 'network:127.0.0.1' } }`,
    )
    await box.results(calls, ...SANDBOX)
    expect(listed.hits).toHaveLength(3)
  })

  test("a listed name goes through Rille's own proxy, whose password stays outside", async () => {
    const asked = []
    const box = await sandbox()
    const upstream = await loopback(undefined, ({ url, headers }, socket) => {
      asked.push([url, headers['proxy-authorization']])
      socket.write('HTTP/1.1 200 OK\r\n\r\n')
      socket.once('data', () => socket.end('HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nhi'))
    })
    box.env.HTTP_PROXY = upstream.replace('//', '//me:pw@')
    box.config(`agent.add_sandbox { hosts = { '*.example.test' } }`)
    const urls = ['a.example.test', 'a.example.test:8080', 'example.test.other.test'].map((host) =>
      direct(`http://${host}`),
    )
    expect(await box.results([...urls, bash('env | grep -c me:pw')], ...SANDBOX)).toEqual([
      'hi',
      ASKS,
      ASKS,
      '0\n[Exit status 1.]',
    ])
    expect(asked).toEqual([['a.example.test:80', `Basic ${btoa('me:pw')}`]])
  })

  test('in the chat, which starts in the sandbox, each host asks once, off the clock of the command', async () => {
    const { url, hits, host } = await site()
    const box = await sandbox(bash(`${proxied(url)} & ${proxied(url)}; wait; ${proxied(url)}`, { timeout: 2 }))
    const chat = await openChat(box, ['go'], { isNew: true })
    await chat.shows(new RegExp(`Let this command reach ${host}.*network:${host}.*· sandbox`, 's'))
    await new Promise((resolve) => setTimeout(resolve, 2200))
    chat.choose(1)
    await chat.settlesOn('Done.')
    expect([hits.length, box.model.last.results[0].includes('Timed out')]).toEqual([3, false])
  })
})

describe('processes', () => {
  const living = (mark) =>
    execFileSync('ps', ['-eo', 'args'], { encoding: 'utf8' })
      .split('\n')
      .filter((line) => line.includes(mark))

  test('a server that one command starts is reachable from the next, and from nowhere else', async () => {
    const box = await sandbox()
    const server = `node -e "require('http').createServer((_, r) => r.end('mine')).listen(8123, '127.0.0.1')"`
    const calls = [
      bash(server, { background: true }),
      bash('until curl -s localhost:8123; do sleep 0.05; done'),
      bash(`kill -0 ${process.pid}`),
    ]
    expect((await box.results(calls, ...SANDBOX)).slice(1)).toEqual([
      'mine',
      expect.stringContaining('No such process'),
    ])
  })

  test('killing Rille leaves none behind', async () => {
    const mark = `300.${process.pid}`
    const box = await sandbox(bash(`setsid sleep ${mark} & nohup sleep ${mark} & touch up; wait`))
    const { child } = box.start(['-p', ...SANDBOX, 'go'])
    await expect.poll(() => box.exists('up') && living(mark).length).toBeGreaterThan(1)
    expect(living(box.cwd)).not.toEqual([])
    child.kill('SIGKILL')
    await expect.poll(() => [...living(mark), ...living(box.cwd)]).toEqual([])
  })

  test('a time-out, a flood of output and a command that kills its sandbox leave it working', async () => {
    const box = await sandbox()
    const calls = [
      bash('sleep 300', { timeout: 0.2 }),
      bash('head -c 50000000 /dev/zero | tr "\\0" x'),
      bash('kill -9 -1; sleep 5'),
      bash('echo well'),
    ]
    const results = await box.results(calls, ...SANDBOX)
    expect(results).toEqual([
      expect.stringContaining('Timed out'),
      expect.stringContaining('The middle is left out'),
      expect.stringContaining('137'),
      'well',
    ])
    const kept = box.read(/grep on (\S+)/.exec(results[1])[1])
    expect(/[\d.]+ MB of output left out/.exec(kept)[0]).toBe('45.0 MB of output left out')
  })
})

describe('leaving the sandbox', () => {
  const commit = bash('git add -A && git -c user.name=T -c user.email=t@example.com commit -qm work', {
    unconfined: true,
  })

  test('asks, whatever the bash: rules allow, unless an unconfined: rule covers it', async () => {
    const box = await sandbox()
    box.write({ a: '' })
    box.config(`agent.add_permissions { allow = { 'bash' } }`)
    expect(await box.results([commit], ...SANDBOX)).toEqual([expect.stringContaining("'unconfined:git add *'")])
    box.config(`agent.add_permissions { allow = { 'unconfined:git *' } }`)
    expect(await box.results([commit, bash('git log && touch ~/x', { unconfined: true })], ...SANDBOX)).toEqual([
      '(no output)',
      ASKS,
    ])
    expect(box.git('log --format=%s')).toBe('work\n')
  })

  test('deny and ask rules hold inside, and an approved command is still confined', async () => {
    const box = await sandbox()
    box.write({ frozen: 'as it was' })
    box.config(`agent.add_permissions { deny = { 'bash:rm *', 'write:frozen' }, ask = { 'bash:touch *', 'bash:make' } }
      agent.on('approval', function(e) return { allow = e.args.command ~= 'make' } end)`)
    const commands = ['true; rm frozen', 'make', 'touch ~/x', 'sed -i s/was/is/ frozen']
    expect(
      (
        await box.results(
          commands.map((each) => bash(each)),
          ...SANDBOX,
        )
      ).slice(0, 2),
    ).toEqual([expect.stringContaining('denies it'), ASKS])
    expect([box.exists('~/x'), box.read('frozen')]).toEqual([false, 'as it was'])
  })

  test("a goal's check and a sub-agent's commands stay in, and a ! command does not", async () => {
    const box = await sandbox(
      call('task', { prompt: 'help' }),
      bash('touch ~/agent inside'),
      'Helped.',
      call('update_goal', { status: 'complete', evidence: 'e' }),
    )
    expect((await box.ask("/goal --verify 'touch ~/check; ls inside' Go", ...SANDBOX)).status).toBe(0)
    await box.ask('!touch ~/mine', ...SANDBOX)
    expect(['~/agent', '~/check', '~/mine'].map((path) => box.exists(path))).toEqual([false, false, true])
  })
})

test('rille check proves the sandbox', async () => {
  expect((await (await sandbox()).run(['check'])).stdout).toMatch(/ok +sandbox/)
})

test('--keep-jobs says that it has no effect', async () => {
  const box = await sandbox()
  expect((await box.ask('go', '--mode', 'sandbox', '--keep-jobs')).stderr).toContain('--keep-jobs has no effect')
  expect((await box.ask('go', '--mode', 'edit', '--keep-jobs')).stderr).not.toContain('--keep-jobs')
})
