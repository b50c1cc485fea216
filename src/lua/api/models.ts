import { APIS } from '../../settings/settings.ts'
import { LuaFunction } from '../values.ts'
import { declare, type Group } from './declare.ts'
import { optionFunctions } from './options.ts'
import { signIn } from './sign-in.ts'
import * as t from './types.ts'

export const cost = t.table('Cost', {
  input: t.amount,
  output: t.amount,
  cache_read: t.optional(t.amount),
  cache_write: t.optional(t.amount),
})

const modelFacts = t.table('ModelFacts', {
  id: t.text,
  context_window: t.optional(t.integer(1), 'In tokens. Automatic compaction goes by it.'),
  max_output: t.optional(t.integer(1), 'The most tokens to ask for in one reply.'),
  cache_minutes: t.optional(t.amount, "How long the provider's cache keeps a request that is not used."),
  images: t.optional(t.boolean, 'If false, the model is sent no images.'),
  edit_tool: t.optional(
    t.oneOf(['edit', 'patch']),
    'With `patch` it gets `apply_patch` in place of `edit`, as GPT-5 and later do by default.',
  ),
  cost: t.optional(cost, 'US dollars per million tokens.'),
})

const provider = t.table('Provider', {
  name: t.matching(/^[\w.-]+$/, 'a name of letters, digits, dots and hyphens'),
  api: t.oneOf(APIS),
  base_url: t.optional(t.webAddress, "The default is the address of the protocol's maker."),
  api_key_env: t.optional(
    t.matching(/^[A-Za-z_]\w*$/, "a variable's name (the key itself goes in api_key)"),
    'The variable that holds the key.',
  ),
  api_key: t.optional(
    t.either(t.text, t.fn('fun(): string'), 'a string or a function'),
    'A function is called once a turn.',
  ),
  sign_in: t.optional(signIn, 'Lets `/login NAME` sign in through a browser.'),
  headers: t.optional(t.map(t.string)),
  models: t.optional(t.list(modelFacts), 'Facts about its models. Any other id works too.'),
  default_model: t.optional(t.text, 'Used when no model is set and this is the first provider with a key.'),
  catalog: t.optional(t.text, 'Its id in [the catalog](models.md#facts-about-a-model) of prices and context windows.'),
  region: t.optional(t.text, 'For `bedrock` and `vertex`.'),
  project: t.optional(t.text, 'For `vertex`.'),
  resource: t.optional(t.text, 'For `azure`.'),
  profile: t.optional(t.text, 'For `bedrock`: a profile in `~/.aws`.'),
  machine_identity: t.optional(
    t.boolean,
    "Lets a cloud's provider get credentials from the machine's metadata address.",
  ),
})

export const models: Group = {
  title: 'Models and options',
  functions: [
    declare({
      name: 'add_provider',
      doc: 'Adds a model server, or replaces the one of that name.',
      example: "agent.add_provider { name = 'desk', api = 'openai-chat', base_url = 'https://llm.example.com/v1' }",
      params: { provider },
      when: 'loading',
      run({ draft, callback, loading }, { provider: { api_key, ...provider } }) {
        if (provider.sign_in && !provider.base_url) throw new Error('sign_in needs a base_url.')
        if (
          provider.sign_in?.service === 'chatgpt' &&
          (provider.api !== 'openai-responses' || api_key || provider.api_key_env)
        )
          throw new Error("a ChatGPT plan needs api = 'openai-responses', and takes no key.")
        draft.providers.set(provider.name, {
          ...provider,
          api_key: api_key instanceof LuaFunction ? callback(api_key) : api_key,
          isPreset: loading === 'defaults',
        })
      },
    }),
    declare({
      name: 'set_model',
      doc: 'Chooses the model, as `provider/id`. Called after loading, it holds for the session, from the next turn.',
      example: "agent.set_model 'ollama/qwen3'",
      params: { model: t.matching(/^[^\s/]+\/\S/, 'of the form PROVIDER/ID') },
      run({ draft, host, loading }, { model }) {
        if (loading) draft.model = model
        else host.choose({ model })
      },
    }),
    declare({
      name: 'get_model',
      doc: 'The model in use, as `provider/id`.',
      example: 'print(agent.get_model())',
      params: {},
      returns: t.optional(t.string),
      run: ({ host, draft, loading }) => host.inForce(loading && draft).model,
    }),
    declare({
      name: 'get_models',
      doc: 'Short for `session.list_models()`.',
      example: "print(table.concat(agent.get_models(), ', '))",
      params: {},
      returns: t.list(t.string),
      when: 'live',
      waits: true,
    }),
    ...optionFunctions,
  ],
}
