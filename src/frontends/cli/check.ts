import { accessSync, constants } from 'node:fs'
import { dirname } from 'node:path'
import { serverConfining } from '../../agent/calls/sandbox.ts'
import type { SessionOptions } from '../../config/options.ts'
import { idleGuards } from '../../config/warnings.ts'
import { describeItems } from '../../context/imported.ts'
import { causeOf, messageOf } from '../../core/errors.ts'
import { columns, plural } from '../../core/text.ts'
import { userConfigPath } from '../../lua/config.ts'
import { isCloud } from '../../models/cloud/apis.ts'
import { windowServer } from '../../models/facts.ts'
import { isSetUp } from '../../models/local/files.ts'
import { type Model, noModelAdvice, resolveKey, resolveModel } from '../../models/resolve.ts'
import { shortCommit } from '../../plugins/pins.ts'
import { withoutCredentials } from '../../project/remote.ts'
import { shadowedPrompts } from '../../session/mcp/offered.ts'
import { sandboxProblem } from '../../session/sandbox-check.ts'
import { Session } from '../../session/session.ts'
import { storedKey } from '../../store/user-data.ts'
import { statOf } from '../../system/files.ts'
import { dataDir, shortPath } from '../../system/paths.ts'
import { capture } from '../../system/process.ts'
import { ripgrepPath } from '../../tools/search.ts'
import { EXIT, print } from './exit.ts'

interface Finding {
  level: 'ok' | 'warning' | 'error'
  subject: string
  message: string
}

type Say = (level: Finding['level'], message: string) => void
type Check = (say: Say, session: Session) => unknown

const config: Check = async (say, session) => {
  const stopListening = session.subscribe(
    (event) => event.type === 'notice' && event.level !== 'info' && say(event.level, event.text),
  )
  await session.load().finally(stopListening)
  const { own = true, named = [] } = session.options.config ?? {}
  const loaded = [
    ...(own && statOf(userConfigPath()) ? [userConfigPath()] : []),
    ...named.map((config) => ('path' in config ? config.path : config.name)),
  ]
  for (const path of loaded) say('ok', `${shortPath(path)} loads`)
  if (loaded.length === 0) say('ok', 'only the defaults are loaded; rille init writes a config.lua')
}

const plugins: Check = (say, { settings }) => {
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

const model: Check = async (say, session) => {
  if (!session.settings.model) return say('warning', noModelAdvice())
  const model = resolveModel(session.settings.model, session.settings.providers)
  if (model.provider.api === 'local' && !isSetUp(model.id))
    return say('warning', `${model.ref} will be fetched or set up on first use`)
  const key = await resolveKey(model.provider, storedKey, session.queue.scope)
  say(
    'ok',
    `${model.ref}, ${key.value || isCloud(model.provider.api) ? `with ${key.source}` : 'which needs no key'} (no request was made)`,
  )
  if (windowServer(model.provider) || (await session.config.lookUpWindow())) return
  say(
    'warning',
    `its context window is not known, so it is compacted only once it overflows; declare it in config.lua, as in: ${windowExample(model)}`,
  )
}

const context: Check = async (say, session) => {
  const { instructions, skills, templates, warnings } = await session.workspace.discover(session.queue.scope)
  say(
    'ok',
    [
      plural(instructions.length, 'instruction file'),
      plural(skills.length, 'skill'),
      plural(templates.length, 'template'),
    ].join(', '),
  )
  for (const { path, message } of warnings) say('warning', `${shortPath(path)}: ${message}`)
  for (const warning of idleGuards(session.settings)) say('warning', warning)
}

const imports: Check = (say, { config, workspace }) => {
  for (const { path, message, status } of describeItems(workspace.context?.imports ?? [])) {
    const stopsARun = status === 'broken' && config.imports.lacksGuardsOf(path)
    say(stopsARun ? 'error' : status === 'used' ? 'ok' : 'warning', `${shortPath(path)}: ${message}`)
  }
}

const mcp: Check = async (say, session) => {
  const { mcp, settings, config } = session
  mcp.follow(settings.mcpServers.values())
  for (const server of mcp.all) {
    await server.started
    const isReady = server.status === 'ready'
    const isOwn = config.current.draft.mcpServers.has(server.config.name)
    say(
      isReady ? 'ok' : 'error',
      `${server.config.name}: ${server.state}${isReady ? '' : isOwn ? '; check its agent.add_mcp_server' : '; it is imported'}`,
    )
  }
  await mcp.listed('prompts', session.queue.scope.signal)
  for (const { path, message } of shadowedPrompts(session)) say('warning', `${path}: ${message}`)
}

const lsp: Check = async (say, { agents, lsp, settings, workspace, queue }) => {
  for (const config of settings.languageServers.values()) {
    const context = await workspace.discover(queue.scope)
    const confining = serverConfining(agents.main, settings, context)
    const problem = await (await lsp.serverFor(config, context.project.root, settings, confining))?.probe()
    if (problem) say('warning', `${config.name} ${problem}, so changes to its files are not checked`)
    else say('ok', `${config.name}: ready for ${config.files.join(', ')}`)
  }
}

const sandbox: Check = async (say, session) => {
  const problem = await sandboxProblem(session)
  const level = session.settings.options.mode === 'sandbox' ? 'error' : 'warning'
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

export async function check(options: SessionOptions, json: boolean): Promise<number> {
  const session = new Session(options, { attended: false })
  const findings: Finding[] = []
  const runAll = async (checks: Record<string, Check>): Promise<void> => {
    for (const [subject, run] of Object.entries(checks)) {
      const say: Say = (level, message) => void findings.push({ level, subject, message })
      await (async () => run(say, session))().catch((error) => say('error', messageOf(error)))
    }
  }
  await runAll({ config })
  if (session.agents.current) await runAll({ plugins, model, context, imports, mcp, lsp, sandbox })
  await runAll(ON_THE_MACHINE)
  await session.close()
  print(
    json
      ? JSON.stringify(findings, null, 2)
      : columns(findings.map(({ level, subject, message }) => [level, subject, message])),
  )
  return findings.some(({ level }) => level === 'error') ? EXIT.usage : EXIT.done
}
