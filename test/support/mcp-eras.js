import { join } from 'node:path'
import { expect } from 'vitest'
import { ROOT } from './sandbox.js'

export const CURRENT = join(ROOT, 'test', 'support', 'mcp-current.mjs')
const ASKING = join(ROOT, 'test', 'support', 'mcp-asking.mjs')

export async function serveCurrent(box, port = '0') {
  const { child, output, done } = box.spawn([process.execPath, CURRENT, 'http', port])
  await expect.poll(() => output.stdout).toContain('/mcp')
  return { url: output.stdout.trim(), stop: () => child.kill() && done }
}

/** Configures the server `kit`: the current revision over `stdio` or `http`, or an `old` one. */
export async function addKit(box, kind, more = '') {
  const served = kind === 'http' && (await serveCurrent(box))
  const place = served
    ? `url = '${served.url}'`
    : `command = 'node', args = { '${kind === 'old' ? ASKING : CURRENT}', 'stdio' }`
  box.config(`agent.set_options { mode = 'auto' } agent.add_mcp_server { name = 'kit', ${place}, ${more} }`)
  return served
}
