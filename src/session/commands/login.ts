import { totalmem } from 'node:os'
import { resolveModelAndKey } from '../../agent/request.ts'
import { causeOf, UsageError } from '../../core/errors.ts'
import type { Choice, Question } from '../../core/types.ts'
import { askForModels } from '../../models/listing.ts'
import { environmentKey } from '../../models/resolve.ts'
import type { Provider } from '../../settings/settings.ts'
import { credentials, storedKey } from '../../store/user-data.ts'
import { statOf } from '../../system/files.ts'
import { resolvePath, shortPath } from '../../system/paths.ts'
import type { Invocation } from '../actions/action.ts'

/** Gives the model to use from now on, or nothing if the user backed out. */
type Way = (invocation: Invocation) => Promise<string | undefined>

const OTHER = '…'

async function choose(
  { questions, scope }: Invocation,
  title: string,
  options: Choice[],
  more?: Partial<Question>,
): Promise<string | null> {
  return (await questions.ask({ kind: 'confirm', title, options, ...more }, scope.signal)).value
}

async function enter(
  { questions, scope }: Invocation,
  title: string,
  more?: Partial<Question>,
): Promise<string | undefined> {
  return (await questions.ask({ kind: 'input', title, ...more }, scope.signal)).value?.trim()
}

const providersOf = ({ config }: Invocation): Provider[] => [...config.settings.providers.values()]

const pasteKey: Way = async (invocation) => {
  const { config, events } = invocation
  const keyed = providersOf(invocation).filter(({ api_key_env }) => api_key_env)
  const options = keyed.map(({ name }) => ({ value: name, label: name, hint: storedKey(name) && 'a key is saved' }))
  const provider = config.settings.providers.get((await choose(invocation, 'Whose key?', options)) ?? '')
  if (!provider) return undefined
  const { name } = provider
  const detail = `It is kept in ${shortPath(credentials.path)}, which only you can read.${storedKey(name) ? ' Leave it empty to remove the saved one.' : ''}`
  const key = await enter(invocation, `Paste your ${name} key`, { secret: true, detail })
  if (key === undefined || (key === '' && !storedKey(name))) return undefined
  if (/[^!-~]/.test(key))
    throw new UsageError('That is not a key: it holds a space or an unusual character. Nothing was saved.')
  credentials.update(({ keys }) => (key ? Object.assign(keys, { [name]: key }) : delete keys[name]))
  events.notify('info', `${key ? 'Saved' : 'Removed'} the ${name} key.`)
  if (environmentKey(provider)) events.notify('warning', `${provider.api_key_env} is set, and outranks a saved key.`)
  if (!key || config.settings.model?.startsWith(`${name}/`)) return undefined
  const id = provider.default_model ?? (await enter(invocation, `Which of ${name}'s models?`))
  return id && `${name}/${id}`
}

async function modelsAt(provider: Provider, signal: AbortSignal): Promise<string[]> {
  try {
    const ids = (await askForModels(provider, undefined, signal))?.map(({ id }) => id) ?? []
    if (ids.length === 0) throw new Error('it has none')
    return ids
  } catch (error) {
    signal.throwIfAborted()
    throw new UsageError(
      `Cannot list the models at ${provider.base_url}: ${causeOf(error)}. Check that the server runs and has a model.`,
    )
  }
}

/** `localhost:8000` stands for `http://localhost:8000/v1`. */
function baseUrl(typed: string): string {
  const address = /^https?:\/\//i.test(typed) ? typed : `http://${typed}`
  if (!URL.canParse(address)) throw new UsageError(`"${typed}" is not an address.`)
  const { origin, pathname } = new URL(address)
  return origin + (pathname.replace(/\/$/, '') || '/v1')
}

const nameServer: Way = async (invocation) => {
  const known = providersOf(invocation).filter(
    ({ api, api_key, api_key_env }) => api === 'openai-chat' && !api_key && !api_key_env,
  )
  const options = known.map(({ name, base_url }) => ({ value: name, label: name, hint: base_url }))
  const chosen = await choose(invocation, 'Which server?', [...options, { value: OTHER, label: 'Another address' }])
  const typed = chosen === OTHER && (await enter(invocation, 'The address of an OpenAI-compatible server'))
  const provider: Provider | undefined = typed
    ? { name: 'server', api: 'openai-chat', base_url: baseUrl(typed) }
    : known.find(({ name }) => name === chosen)
  if (!provider?.base_url) return undefined
  const ids = await modelsAt(provider, invocation.scope.signal)
  const models = ids.map((id) => ({ value: id, label: id }))
  const id = ids.length === 1 ? ids[0] : await choose(invocation, 'Which model?', models, { kind: 'select' })
  if (!id) return undefined
  if (typed) {
    invocation.config.preferences.save((saved) => {
      saved.providers = [provider]
    })
  }
  return `${provider.name}/${id}`
}

const runHere: Way = async (invocation) => {
  const { agents, config, scope } = invocation
  const ids = config.settings.providers.get('local')?.models?.map(({ id }) => id) ?? []
  const options = ids.map((id) => ({ value: id, label: id.replace(/^.*\/|\.gguf$/g, '') }))
  const detail = `A model this small explains code and makes small, well-described edits. It loses its way in long tasks, and is slow without a GPU. The first suits 16 GB of memory, the second 8 GB.`
  const chosen = await choose(invocation, 'Which model?', [...options, { value: OTHER, label: 'Another GGUF file' }], {
    detail,
    initial: ids[totalmem() < 12e9 ? 1 : 0],
  })
  const id =
    chosen === OTHER ? await enter(invocation, 'A path, or OWNER/REPOSITORY/FILE.gguf on Hugging Face') : chosen
  if (!id) return undefined
  const path = resolvePath(invocation.options.cwd, id)
  return (await resolveModelAndKey(await agents.beginTurn(scope), `local/${statOf(path) ? path : id}`)).model.ref
}

const explainClaude: Way = async ({ events }) => {
  events.notify(
    'info',
    'Anthropic does not let other programs use a Claude plan, so Claude needs an API key. Make one in the Claude Console, and paste it into /login key.',
  )
  return undefined
}

const SIGN_IN_LABELS = { chatgpt: 'Continue with ChatGPT', openrouter: 'Sign in with OpenRouter' }

function signInWay(provider: Provider): (Choice & { run: Way })[] {
  const { name, sign_in } = provider
  if (!sign_in) return []
  const run: Way = async (invocation) => (await import('./sign-in.ts')).signIn(invocation, provider, sign_in)
  return [{ value: name, label: SIGN_IN_LABELS[sign_in.service], hint: `/login ${name}`, run }]
}

const waysOf = (invocation: Invocation): (Choice & { run: Way })[] => [
  { value: 'key', label: 'Paste an API key', run: pasteKey },
  { value: 'server', label: 'Use a local server', hint: 'Ollama, llama.cpp, LM Studio', run: nameServer },
  { value: 'local', label: 'Run a model on this machine', hint: 'no account', run: runHere },
  ...providersOf(invocation).flatMap(signInWay),
  { value: 'claude', label: 'Use Claude', hint: 'needs a key, not a plan', run: explainClaude },
]

export async function login(invocation: Invocation): Promise<void> {
  const { config, events, questions, text } = invocation
  if (!questions.attended) throw new UsageError('/login needs the chat.')
  const ways = waysOf(invocation)
  // What follows the name is not repeated, in case it is a key.
  if (text && !ways.some(({ value }) => value === text))
    throw new UsageError(`Usage: /login [${ways.map(({ value }) => value).join('|')}]`)
  const chosen =
    text ||
    (await choose(
      invocation,
      'How should Rille reach a model?',
      ways.map(({ run, ...choice }) => choice),
    ))
  const model = await ways.find(({ value }) => value === chosen)?.run(invocation)
  if (!model) return
  config.preferences.save((saved) => {
    saved.model = model
  })
  config.choose({ model })
  const configured = config.current.draft.model
  events.notify('info', `Model: ${model}${configured ? `, for this session. config.lua starts on ${configured}.` : ''}`)
}
