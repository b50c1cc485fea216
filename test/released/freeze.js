// node test/released/freeze.js NUMBER CHECKOUT freezes the release that is built in CHECKOUT as test/released/NUMBER.
// Add script.ts and script.py by hand: a user's scripts, written against that release's SDKs.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { cleanUp, sandbox } from '../support/sandbox.js'
import { commandLine, luaFields, openApiDocument, toolParameters } from './interfaces.js'
import { observeSessions, recordSessions } from './record-sessions.js'
import { frozenPath, useBuild } from './releases.js'

const [release, checkout] = process.argv.slice(2)
if (!checkout) throw new Error('Usage: node test/released/freeze.js NUMBER CHECKOUT')
if (existsSync(frozenPath(release, 'data'))) throw new Error(`Release ${release} is frozen already.`)

const released = async () => useBuild(await sandbox(), resolve(checkout, 'dist', 'rille.cjs'))
const saveJson = (name, value) => writeFileSync(frozenPath(release, name), `${JSON.stringify(value, null, 2)}\n`)
const copy = (from, to, filter) => cpSync(resolve(checkout, from), frozenPath(release, to), { recursive: true, filter })

async function luaNames() {
  const reference = readFileSync(join(checkout, 'docs', 'lua-api.md'), 'utf8')
  const namesIn = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name)
  const rowsUnder = (heading) => namesIn(reference.split(`\n## ${heading}\n`)[1].split('\n## ')[0], /^\| `([\w.]+)`/gm)
  const fields = luaFields(checkout)
  const { stdout } = await (await released()).ask('/lua agent.json.encode(agent.get_options())')
  return {
    functions: namesIn(reference, /^`([\w.]+)\(/gm),
    constants: rowsUnder('Constants'),
    events: rowsUnder('Event payloads'),
    options: JSON.parse(stdout),
    actions: rowsUnder('Key actions'),
    theme_roles: namesIn(fields.join('\n'), /^rille\.Theme\.(\w+)/gm),
    fields,
  }
}

async function freezeData() {
  const box = await released()
  const portable = (text) => text.replaceAll(box.home, '/home/user')
  await recordSessions(box)
  copy(box.cwd, 'checkout', (path) => !path.endsWith('.git'))
  copy(box.path('~/.local/share/rille'), 'data')
  for (const name of readdirSync(frozenPath(release, 'data', 'sessions'))) {
    const path = frozenPath(release, 'data', 'sessions', name)
    writeFileSync(path, portable(readFileSync(path, 'utf8')))
  }
  saveJson('sessions.json', JSON.parse(portable(JSON.stringify(await observeSessions(box)))))
}

try {
  mkdirSync(frozenPath(release), { recursive: true })
  copy('examples', 'examples')
  saveJson('openapi.json', await openApiDocument(await released()))
  saveJson('interfaces.json', {
    lua: await luaNames(),
    command_line: await commandLine(await released()),
    tools: await toolParameters(await released()),
  })
  await freezeData()
} finally {
  await cleanUp()
}
