// An MCP server that refuses every revision before 2026-07-28. Its argument is `stdio`, or `http` to print its address.
import { appendFileSync, existsSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { serve } from '@hono/node-server'
import { createMcpHandler, inputRequired, McpServer } from '@modelcontextprotocol/server'
import { serveStdio } from '@modelcontextprotocol/server/stdio'
import * as z from 'zod'

const said = (text) => ({ content: [{ type: 'text', text }] })
const note = (text) => appendFileSync('server.log', `${text}\n`)
let hasGrown = false
let http

function build() {
  const server = new McpServer({ name: 'current', version: '1' }, { instructions: 'Be current.' })
  const addMore = () => {
    server.registerTool('more', {}, () => said('more'))
    server.registerPrompt('later', {}, () => ({ messages: [] }))
  }
  const region = z.string().meta({ 'x-mcp-header': 'Region' })
  server.registerTool('echo', { inputSchema: z.object({ region }) }, (args) => said(args.region))
  server.registerTool('hang', {}, ({ mcpReq }) => {
    note('hanging')
    return new Promise(() => mcpReq.signal.addEventListener('abort', () => note('cancelled')))
  })
  server.registerTool('slow', {}, async ({ mcpReq: { notify, _meta } }) => {
    for (let progress = 1; progress <= 8; progress++) {
      await notify({
        method: 'notifications/progress',
        params: { progressToken: _meta.progressToken, progress, total: 8 },
      })
      while (!existsSync(`step-${progress}`)) await sleep(10)
    }
    return said('done')
  })
  server.registerTool('grow', {}, () => {
    hasGrown = true
    addMore()
    http?.notify.toolsChanged()
    http?.notify.promptsChanged()
    return said('grown')
  })
  server.registerTool('ask', { inputSchema: z.looseObject({}) }, (params, { mcpReq: { inputResponses } }) =>
    inputResponses
      ? said(JSON.stringify(inputResponses.it))
      : inputRequired({ inputRequests: { it: { method: 'elicitation/create', params } } }),
  )
  server.registerPrompt('greet', {}, () => ({
    messages: [{ role: 'user', content: { type: 'text', text: 'Greetings' } }],
  }))
  server.registerResource('memo', 'memo://one', {}, ({ href }) => ({ contents: [{ uri: href, text: 'A memo' }] }))
  if (hasGrown) addMore()
  return server
}

note('started')
if (process.argv[2] === 'stdio') serveStdio(build, { legacy: 'reject' })
else {
  http = createMcpHandler(build, { legacy: 'reject' })
  serve(
    { fetch: (request) => http.fetch(request), hostname: '127.0.0.1', port: Number(process.argv[3] ?? 0) },
    ({ port }) => console.log(`http://127.0.0.1:${port}/mcp`),
  )
}
