// How a provider and an MCP server say where to sign in.
import { SIGN_IN_SERVICES } from '../../settings/settings.ts'
import * as t from './types.ts'

const address = t.matching(/^https?:\/\/[^\s/]+\S*$/, 'an address that starts with https://')

const browserStep = {
  port: t.optional(
    t.integer(1),
    'The port of the callback, `http://127.0.0.1:PORT/auth/callback`. Default: a free one.',
  ),
  timeout_ms: t.optional(t.integer(50), 'How long to wait for the browser. Default: 10 minutes.'),
}

export const signIn = t.table('SignIn', {
  service: t.oneOf(SIGN_IN_SERVICES),
  url: t.described(address, "ChatGPT's OpenID issuer, or OpenRouter's page for signing in."),
  resource: t.optional(address, "What ChatGPT's tokens are for. Default: `base_url`."),
  ...browserStep,
})

export const mcpOAuth = t.table('McpOAuth', {
  client_id: t.optional(t.text, 'A client that you registered. Without it, Rille registers one.'),
  client_secret: t.optional(t.text),
  scope: t.optional(t.text, 'Scopes with spaces between them. Default: those that the server asks for.'),
  ...browserStep,
})
