import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { call } from '../support/model.js'
import { RILLE } from '../support/sandbox.js'

/** A folder in which the peers were installed with npm. */
const peer = (name) => join(process.env.RILLE_PEERS ?? '/nonexistent', 'node_modules', '.bin', name)

const BARE = `require('node:http').request(process.env.URL + '/chat/completions', { method: 'POST' }, (r) => r.resume()).end('{}')`

const rille = (program) => ({
  program,
  headless: ['-p'],
  chat: [],
  ready: '[Limits]',
  read: (path) => call('read', { path }),
  setUp() {},
})

/** How to start each program headless and as a chat, what its chat shows when ready, and how it reads a file. */
export const CONTENDERS = {
  rille: rille(RILLE),
  ...(process.env.RILLE_BASELINE && { baseline: rille(resolve(process.env.RILLE_BASELINE)) }),

  codex: {
    program: peer('codex'),
    headless: ['exec', '-s', 'danger-full-access'],
    chat: ['--no-daemon'],
    ready: '›',
    read: (path) => call('exec_command', { cmd: `cat ${path}` }),
    setUp(box) {
      box.env.LAB_KEY = 'none'
      const config = `model = "m"
        model_provider = "lab"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        features = { plugins = false, apps = false, daemon_updates = false }
        model_providers.lab = { name = "lab", base_url = "${box.model.url}", env_key = "LAB_KEY", wire_api = "responses" }
        projects."${box.cwd}".trust_level = "trusted"`
      box.write({ '~/.codex/config.toml': config })
    },
  },

  pi: {
    program: peer('pi'),
    headless: ['-p'],
    chat: [],
    ready: '(auto)',
    read: (path) => call('read', { path }),
    setUp(box) {
      Object.assign(box.env, { PI_OFFLINE: '1', PI_TELEMETRY: '0' })
      const lab = { baseUrl: box.model.url, api: 'openai-completions', apiKey: 'none', models: [{ id: 'm' }] }
      box.write({
        '~/.pi/agent/models.json': JSON.stringify({ providers: { lab } }),
        '~/.pi/agent/settings.json': JSON.stringify({ defaultProvider: 'lab', defaultModel: 'm' }),
      })
    },
  },

  'node:http': {
    program: process.execPath,
    headless: ['-e', BARE],
    setUp(box) {
      box.env.URL = box.model.url
    },
  },
}

export const isInstalled = ({ program }) => existsSync(program)
