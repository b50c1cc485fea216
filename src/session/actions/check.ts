import { accessSync, constants } from 'node:fs'
import { dirname } from 'node:path'
import { serverConfining } from '../../agent/calls/sandbox.ts'
import { idleGuards } from '../../config/warnings.ts'
import { describeItems } from '../../context/imported.ts'
import { causeOf, messageOf } from '../../core/errors.ts'
import { plural } from '../../core/text.ts'
import { userConfigPath } from '../../lua/config.ts'
import { isCloud } from '../../models/cloud/apis.ts'
import { mayBeInNewCatalog, windowServer } from '../../models/facts.ts'
import { isSetUp } from '../../models/local/files.ts'
import { type Model, noModelAdvice, resolveKey, resolveModel } from '../../models/resolve.ts'
import { shortCommit } from '../../plugins/pins.ts'
import { withoutCredentials } from '../../project/remote.ts'
import { storedKey } from '../../store/user-data.ts'
import { statOf } from '../../system/files.ts'
import { dataDir, shortPath } from '../../system/paths.ts'
import { capture } from '../../system/process.ts'
import { ripgrepPath } from '../../tools/search.ts'
import { shadowedPrompts } from '../mcp/offered.ts'
import { sandboxProblem } from '../sandbox-check.ts'
import type { Call } from './action.ts'

interface Finding {
  level: 'ok' | 'warning' | 'error'
  subject: string
  message: string
}

type Say = (level: Finding['level'], message: string) => void
type Check = (say: Say, call: Call) => unknown

const config: Check = (say, { options }) => {
  const { own = true, named = [] } = options.config ?? {}
  const loaded = [
    ...(own && statOf(userConfigPath()) ? [userConfigPath()] : []),
    ...named.map((config) => ('path' in config ? config.path : config.name)),
  ]
  for (const path of loaded) say('ok', `${shortPath(path)} loads`)
  if (loaded.length === 0) say('ok', 'only the defaults are loaded; rille init writes a config.lua')
}

const plugins: Check = (say, { config: { settings } }) => {
  for (const { name, dir, commit, loadMs } of settings.plugins.values())
    say('ok', `${name} (${commit ? shortCommit(commit) : shortPath(dir)}) loaded in ${loadMs.toFixed(1)} ms`)
}

/** A whole declaration, since a provider from `/login` has none in the config to add to. */
function windowExample({ id, provider: { name, api, base_url, api_key_env } }: Model): string {
  const fields = Object.entries({ name, api, base_url: base_url && withoutCredentials(base_url), api_key_env })
    .filter(([, value]) => value)
    .map(([key, value]) => `${key} = '${value}'`)
  return `agent.add_provider { ${fields.join(', ')}, models = { { id = '${id}', context_window = … } } }`
}

const model: Check = async (say, call) => {
  if (!call.config.settings.model) return say('warning', noModelAdvice())
  const model = resolveModel(call.config.settings.model, call.config.settings.providers)
  if (model.provider.api === 'local' && !isSetUp(model.id))
    return say('warning', `${model.ref} will be fetched or set up on first use`)
  const key = await resolveKey(model.provider, storedKey, call.scope)
  say(
    'ok',
    `${model.ref}, ${key.value || isCloud(model.provider.api) ? `with ${key.source}` : 'which needs no key'} (no request was made)`,
  )
  if (windowServer(model.provider) || (await call.config.lookUpWindow())) return
  say(
    'warning',
    `its context window is not known, so it is compacted only once it overflows; ${mayBeInNewCatalog(model) ? 'run rille models update, or ' : ''}declare it in config.lua, as in: ${windowExample(model)}`,
  )
}

const fallbacks: Check = async (say, { config: { settings }, scope }) => {
  for (const name of settings.options.fallback_models) {
    const { ref, provider } = resolveModel(name, settings.providers)
    await resolveKey(provider, storedKey, scope)
    say('ok', `${ref} can take over (no request was made)`)
  }
}

const context: Check = async (say, call) => {
  const { instructions, skills, templates, warnings } = await call.workspace.discover(call.scope)
  say(
    'ok',
    [
      plural(instructions.length, 'instruction file'),
      plural(skills.length, 'skill'),
      plural(templates.length, 'template'),
    ].join(', '),
  )
  for (const { path, message } of warnings) say('warning', `${shortPath(path)}: ${message}`)
  for (const warning of idleGuards(call.config.settings)) say('warning', warning)
}

const imports: Check = (say, { config, workspace }) => {
  for (const { path, message, status } of describeItems(workspace.context?.imports ?? [])) {
    const stopsARun = status === 'broken' && config.imports.lacksGuardsOf(path)
    say(stopsARun ? 'error' : status === 'used' ? 'ok' : 'warning', `${shortPath(path)}: ${message}`)
  }
}

const mcp: Check = async (say, call) => {
  const { mcp, config } = call
  config.followServers()
  for (const server of mcp.all) {
    await server.started
    const isReady = server.status === 'ready'
    const isOwn = config.current.draft.mcpServers.has(server.config.name)
    const isNamed = call.options.namedServers?.some(({ name }) => name === server.config.name)
    const advice = isNamed ? 'check --mcp-config' : isOwn ? 'check its agent.add_mcp_server' : 'it is imported'
    say(isReady ? 'ok' : 'error', `${server.config.name}: ${server.state}${isReady ? '' : `; ${advice}`}`)
  }
  await mcp.listed('prompts', call.scope.signal)
  for (const { path, message } of shadowedPrompts(call)) say('warning', `${path}: ${message}`)
}

const lsp: Check = async (say, { agents, lsp, config: { settings }, workspace, scope }) => {
  for (const config of settings.languageServers.values()) {
    const context = await workspace.discover(scope)
    const confining = serverConfining(agents.main, settings, context)
    const problem = await (await lsp.serverFor(config, context.project.root, settings, confining))?.probe()
    if (problem) say('warning', `${config.name} ${problem}, so changes to its files are not checked`)
    else say('ok', `${config.name}: ready for ${config.files.join(', ')}`)
  }
}

const sandbox: Check = async (say, call) => {
  const problem = await sandboxProblem(call)
  const level = call.config.settings.options.mode === 'sandbox' ? 'error' : 'warning'
  if (problem) say(level, `it cannot be used: ${problem}`)
  else say('ok', 'a command in it could not write outside, or reach a port or a socket')
}

const program =
  (path: () => string, loss: string): Check =>
  async (say, { options }) => {
    const { code, stdout } = await capture([path(), '--version'], { cwd: options.cwd })
    if (code === 0) say('ok', String(stdout).split('\n')[0] ?? '')
    else say('warning', `it is not installed, so ${loss}; install it`)
  }

const data: Check = (say) => {
  let nearest = dataDir()
  while (!statOf(nearest)) nearest = dirname(nearest)
  try {
    accessSync(nearest, constants.W_OK | constants.X_OK)
    say('ok', `sessions are saved in ${shortPath(dataDir())}`)
  } catch (error) {
    say('error', `cannot write to ${nearest}: ${causeOf(error)}; mend that, or set XDG_DATA_HOME`)
  }
}

const ON_THE_MACHINE: Record<string, Check> = {
  git: program(() => 'git', 'projects are named after their folders'),
  bash: program(() => 'bash', 'no shell command can run'),
  ripgrep: program(ripgrepPath, 'grep and glob fail'),
  data,
}

/** Of a session whose config did not load, only the machine is checked. */
export async function check(call: Call): Promise<Finding[]> {
  const findings: Finding[] = []
  const ofSession = call.agents.current && { config, plugins, model, fallbacks, context, imports, mcp, lsp, sandbox }
  for (const [subject, run] of Object.entries({ ...ofSession, ...ON_THE_MACHINE })) {
    const say: Say = (level, message) => void findings.push({ level, subject, message })
    await (async () => run(say, call))().catch((error) => say('error', messageOf(error)))
  }
  return findings
}
