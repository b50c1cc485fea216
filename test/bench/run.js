// npm run bench [-- SECTION...]. It prints figures and never fails on one. docs/performance.md gives the method.
import { spawnSync } from 'node:child_process'
import { cpus } from 'node:os'
import { cleanUp } from '../support/sandbox.js'

const SECTIONS = [
  'peers',
  'context',
  'lua',
  'plugins',
  'imports',
  'sessions',
  'rounds',
  'sandbox',
  'checkpoints',
  'worktrees',
  'lsp',
  'terminal',
  'attach',
  'agents',
  'gateway',
  'board',
  'companion',
  'cost',
]
const wanted = process.argv.slice(2)
const unknown = wanted.find((name) => !SECTIONS.includes(name))
if (unknown) throw new Error(`There is no section "${unknown}". The sections are: ${SECTIONS.join(', ')}.`)

// Where the system allows it, nothing that is measured can reach beyond loopback.
const isolated = ['--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh']
if (!process.env.RILLE_BENCH_ISOLATED && spawnSync('unshare', [...isolated, 'true']).status === 0) {
  const env = { ...process.env, RILLE_BENCH_ISOLATED: '1' }
  process.exit(spawnSync('unshare', [...isolated, ...process.argv], { stdio: 'inherit', env }).status)
}

const network = process.env.RILLE_BENCH_ISOLATED ? 'loopback only' : 'not isolated'
console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}, network ${network}`)
for (const name of wanted.length > 0 ? wanted : SECTIONS) {
  console.log(`\n${name}`)
  await (await import(`./${name}.js`)).default()
  await cleanUp()
}
