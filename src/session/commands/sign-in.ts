// The ways of /login and /mcp login that go through a browser.

import { Cancelled, type User } from '../../auth/authorize.ts'
import { findBrowser } from '../../auth/browser.ts'
import { savedPlan } from '../../auth/saved.ts'
import { whyFailed } from '../../auth/service.ts'
import { abortable } from '../../core/async.ts'
import { UsageError } from '../../core/errors.ts'
import { environmentKey } from '../../models/resolve.ts'
import type { McpServer, Provider, SignIn } from '../../settings/settings.ts'
import { credentials } from '../../store/user-data.ts'
import type { Call } from '../actions/action.ts'

async function userOf({ events, questions, frontEnd, workspace, scope }: Call): Promise<User> {
  const open = findBrowser((await workspace.discover(scope)).project.root)
  return {
    signal: scope.signal,
    hasBrowser: open !== undefined,
    show(address) {
      // Wrapped over several rows, it is hard to take off a terminal.
      const copy = open ? undefined : frontEnd.screen?.copy
      const lead = open ? 'If no browser opens, go to' : 'In a browser on any machine, go to'
      events.notify('info', `${lead} this address${copy ? ', which was sent to your clipboard' : ''}:\n${address}`)
      ;(open ?? copy)?.(address)
    },
    warn: (text) => events.notify('warning', text),
    paste: async (question, signal) => (await questions.ask({ kind: 'input', ...question }, signal)).value,
  }
}

/** Whether the user went through with it. Any failure becomes one sentence. */
async function attempt(call: Call, title: string, work: (user: User) => Promise<void>): Promise<boolean> {
  try {
    await work(await userOf(call))
    return true
  } catch (error) {
    call.scope.signal.throwIfAborted()
    if (error instanceof UsageError) throw error
    if (!(error instanceof Cancelled)) throw new UsageError(`The sign-in to ${title} failed: ${whyFailed(error)}.`)
    call.events.notify('info', `The sign-in to ${title} was cancelled.`)
    return false
  }
}

async function choosePlanModel({ events, questions, scope }: Call, provider: Provider): Promise<string | null> {
  const { findPlanModels } = await import('../../auth/plan.ts')
  const models = await findPlanModels(provider, scope.signal).catch((error) => {
    scope.signal.throwIfAborted()
    events.notify('warning', `The plan's models could not be listed: ${whyFailed(error)}.`)
    return []
  })
  if (models.length < 2) return models[0]?.id ?? provider.default_model ?? null
  const options = models.map(({ id }) => ({ value: id, label: id }))
  return (await questions.ask({ kind: 'select', title: 'Which model?', options }, scope.signal)).value
}

async function toChatGpt(call: Call, provider: Provider, signIn: SignIn, user: User): Promise<void> {
  const { events, questions } = call
  let known = savedPlan(provider).registration
  if (known) {
    // A registration belongs to one account and workspace.
    const options = [
      { value: 'same', label: known.email ?? 'The same as last time' },
      { value: 'other', label: 'Another account or workspace' },
    ]
    const { value } = await questions.ask({ kind: 'confirm', title: 'Which account?', options }, user.signal)
    if (!value) throw new Cancelled()
    if (value === 'other') known = undefined
  }
  const email = await (await import('../../auth/chatgpt.ts')).signInToChatGpt(provider, signIn, user, known)
  events.notify(
    'info',
    `Signed in to ${provider.name}${email ? ` as ${email}` : ''}. Requests count against your plan, whose limits are in ChatGPT's settings.`,
  )
}

async function toOpenRouter({ events }: Call, provider: Provider, signIn: SignIn, user: User): Promise<void> {
  const key = await (await import('../../auth/openrouter.ts')).openRouterKey(provider, signIn, user)
  credentials.update(({ keys }) => Object.assign(keys, { [provider.name]: key }))
  events.notify('info', `Signed in to ${provider.name}, and saved its key.`)
  if (environmentKey(provider)) events.notify('warning', `${provider.api_key_env} is set, and outranks a saved key.`)
}

/** Gives the model to use from now on, if that is to change. */
export async function signIn(call: Call, provider: Provider, how: SignIn): Promise<string | undefined> {
  const { name, default_model } = provider
  const isPlan = how.service === 'chatgpt'
  const flow = isPlan ? toChatGpt : toOpenRouter
  if (!(await attempt(call, name, (user) => flow(call, provider, how, user)))) return undefined
  const isInUse = call.config.settings.model?.startsWith(`${name}/`)
  const id = isPlan ? await choosePlanModel(call, provider) : !isInUse && default_model
  return id ? `${name}/${id}` : undefined
}

export async function signInToServer(call: Call, server: McpServer): Promise<void> {
  const { events, mcp, questions } = call
  const { name } = server
  if (!server.url) throw new UsageError(`The MCP server ${name} runs on stdio, where there is no sign-in.`)
  if ((await import('../../auth/mcp-fetch.ts')).hasOwnAuthorization(server))
    throw new UsageError(`The MCP server ${name} has an Authorization header of its own; remove that to sign in.`)
  if (!questions.attended) throw new UsageError(`/mcp login ${name} needs the chat.`)
  const { signInToMcp } = await import('../../auth/mcp.ts')
  if (!(await attempt(call, name, (user) => signInToMcp(server, user)))) return
  mcp.restart(name)
  const restarted = mcp.all.find(({ config }) => config.name === name)
  if (restarted) await abortable(restarted.started, call.scope.signal)
  events.notify('info', `Signed in to the MCP server ${name}: ${restarted?.state ?? 'it is no longer in the config'}`)
}
