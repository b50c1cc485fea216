// An MCP server behind OAuth, with its authorization server on another port, as the MCP specification describes them.
import { expect } from 'vitest'
import { Authority, json, redirect, strictServer } from './oauth.js'

const TOOLS = ['look', 'change', 'crash'].map((name) => ({ name, inputSchema: { type: 'object' } }))

async function authority() {
  const service = Object.assign(new Authority(), { clients: new Map(), metadata: {} })
  service.url = await strictServer({
    'GET /.well-known/oauth-authorization-server': () =>
      json({
        issuer: service.url,
        authorization_endpoint: `${service.url}/oauth/authorize`,
        token_endpoint: `${service.url}/oauth/token`,
        registration_endpoint: `${service.url}/oauth/register`,
        revocation_endpoint: `${service.url}/oauth/revoke`,
        response_types_supported: ['code'],
        code_challenge_methods_supported: ['S256'],
        ...service.metadata,
      }),
    'POST /oauth/register'({ body }) {
      const client = { ...JSON.parse(body), client_id: `client-${service.clients.size}` }
      expect(client.grant_types).toContain('refresh_token')
      expect(client.application_type).toBe('native')
      service.clients.set(client.client_id, client)
      return json(client, 201)
    },
    'GET /oauth/authorize'({ query }) {
      expect(service.clients.get(query.client_id).redirect_uris).toContain(query.redirect_uri)
      expect(query.resource).toBe(service.resource)
      return redirect(query.redirect_uri, { code: service.issueCode(query), state: query.state, iss: service.url })
    },
    'POST /oauth/token': (request) => service.token(request),
    'POST /oauth/revoke': (request) => service.revoke(request),
  })
  return service
}

/** `sent` holds the Authorization header of each message. `change` needs the scope `write`, and `crash` quotes the token. */
export async function guardedServer() {
  const service = await authority()
  const sent = []
  const challenge = (status, fields) =>
    json({}, status, { 'www-authenticate': `Bearer ${fields}, resource_metadata="${origin}/about"` })
  const origin = await strictServer({
    'GET /about': () => json({ resource: service.resource, authorization_servers: [service.url] }),
    'GET /mcp': () => json({}, 405),
    'POST /mcp'({ headers, body }) {
      sent.push(headers.authorization)
      const grant = service.grantOf(headers)
      if (!grant) return challenge(401, 'scope="read"')
      const { id, method, params } = JSON.parse(body)
      if (id === undefined) return { status: 202 }
      if (params?.name === 'crash') return json(`Failed for ${headers.authorization}`, 500)
      if (params?.name === 'change' && !grant.scope.includes('write'))
        return challenge(403, 'error="insufficient_scope", scope="write"')
      const serverInfo = { name: 'guarded', version: '1' }
      const results = {
        initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
        'tools/list': { tools: TOOLS },
        'tools/call': { content: [{ type: 'text', text: `${params?.name} with ${grant.scope}` }] },
      }
      if (!results[method]) return json({ jsonrpc: '2.0', id, error: { code: -32601, message: 'Method not found' } })
      return json({ jsonrpc: '2.0', id, result: results[method] })
    },
  })
  service.resource = `${origin}/mcp`
  return { url: service.resource, service, sent }
}
