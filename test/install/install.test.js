// Installs the working tree as users do, with the Node that runs the tests. It needs the npm registry and bubblewrap.
import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { installerEnvironment } from '../support/installer.js'
import { call } from '../support/model.js'
import { remote } from '../support/plugins.js'
import { ROOT, sandbox } from '../support/sandbox.js'
import { Terminal } from '../support/terminal.js'

async function npm(box, ...args) {
  // A compiler that fails, so that no step can lean on one.
  const env = { ...installerEnvironment(), CC: 'false', CXX: 'false' }
  const { status, stdout, stderr } = await box.spawn(['npm', ...args, '--no-audit', '--no-fund'], { env }).done
  expect(status, stderr).toBe(0)
  return stdout.trim().split('\n').at(-1)
}

/** The working tree as one commit of a scratch repository. */
function asRepository(box) {
  box.repository('~/source')
  box.git([`--work-tree=${ROOT}`, 'add', '-A'], '~/source')
  box.git('commit -q -m source', '~/source')
  return `git+file://${box.path('~/source')}`
}

test.each([
  [
    'a packed tarball',
    async (box) => box.path(`~/${await npm(box, 'pack', ROOT, '--ignore-scripts', '--pack-destination', box.home)}`),
  ],
  ['a git URL', asRepository],
])('from %s, it is small and does its job outside the checkout', { timeout: 600_000 }, async (_, source) => {
  const box = await sandbox(
    call('grep', { pattern: 'hello' }),
    call('edit', { path: 'a', old_text: 'hello', new_text: 'bye' }),
    call('shout', { text: 'hey' }),
    call('bash', { command: 'touch inside ~/prefix/outside' }),
    call('bash', { command: 'tty', tty: true }),
  )
  const plugin = `agent.add_tool { name = 'shout', description = 'Shouts.', parameters = { properties = { text = { type = 'string' } } },
    run = function(args) return args.text:upper() end }`
  box.config(`agent.add_plugins { '${remote(box, 'shout', { 'plugin/shout.lua': plugin }).url}' }`)
  box.write({ a: 'hello' })
  await npm(box, 'install', '-g', '--prefix', box.path('~/prefix'), await source(box))
  const [rille, installed] = [box.path('~/prefix/bin/rille'), box.path('~/prefix/lib/node_modules/rille')]
  expect(Number.parseInt(execFileSync('du', ['-sk', `${installed}/`]), 10)).toBeLessThan(25_000_000 / 1024)
  expect(box.exists(`${installed}/dist/.cache`)).toBe(false)
  const notices = box.read(`${installed}/dist/THIRD-PARTY-LICENSES.txt`)
  for (const name of [
    'fengari',
    '@ai-sdk/amazon-bedrock',
    '@smithy/signature-v4',
    'google-auth-library',
    '@azure/identity',
  ])
    expect(notices).toMatch(new RegExp(`^${name} \\d`, 'm'))

  expect(await box.spawn([rille, 'plugins', 'install']).done).toMatchObject({ status: 0 })
  // No mode is named, since the sandbox is the chat's default.
  const chat = new Terminal([rille, 'go'], { cwd: box.cwd, env: box.env })
  await chat.settlesOn('Done.')
  const [found, , shouted, confined, inTerminal] = box.model.last.results
  expect([found, box.read('a'), shouted]).toEqual(['a\n1:hello', 'bye', 'HEY'])
  expect(inTerminal).toContain('/dev/pts/')
  expect(confined).toContain('This ran in the sandbox')
  expect([box.exists('inside'), box.exists('~/prefix/outside')]).toEqual([true, false])

  const script = `import { serve } from 'rille/client'
    const client = await serve()
    console.log((await client.listSessions())[0].title, (await fetch(client.url + '/companion.js')).status)
    await client.close()`
  const { stdout } = await box.spawn(['node', '--input-type=module', '-e', script], { cwd: '~/prefix/lib' }).done
  expect(stdout).toBe('go 200\n')
})
