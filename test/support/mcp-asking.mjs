// An MCP server on the SDK from before 2026-07-28, which asks the user whatever a call's arguments say.
import { Server } from '@modelcontextprotocol/sdk/server/index.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import {
  CallToolRequestSchema,
  ListToolsRequestSchema,
  UrlElicitationRequiredError,
} from '@modelcontextprotocol/sdk/types.js'

const server = new Server({ name: 'asking', version: '1' }, { capabilities: { tools: {} } })
const tools = ['ask', 'demand', 'hang'].map((name) => ({ name, inputSchema: { type: 'object' } }))
let demands = 0

server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }))
server.setRequestHandler(CallToolRequestSchema, async ({ params: { name, arguments: args } }) => {
  const request = args.mode === 'url' ? { ...args, elicitationId: 'one' } : args
  if (name === 'demand' && demands++ === 0) throw new UrlElicitationRequiredError([request])
  const answer = name === 'demand' ? 'let in' : await server.elicitInput(request)
  if (name === 'hang') await new Promise(() => {})
  return { content: [{ type: 'text', text: JSON.stringify(answer) }] }
})
await server.connect(new StdioServerTransport())
