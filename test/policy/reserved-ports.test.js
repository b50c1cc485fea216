import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { reservationOf } from '../../src/policy/reserved-ports.ts'
import { ROOT } from '../support/sandbox.js'

const NONE = { providers: [], mcpServers: [], hosts: [] }

test("the gateway's port and every preset's are reserved, whatever the config says", () => {
  const presets = readFileSync(join(ROOT, 'lua', 'rille', 'providers.lua'), 'utf8')
  const ports = presets.match(/(?<=127\.0\.0\.1:|localhost:|port = )\d+/g).map(Number)
  expect([7455, ...ports, 3000].filter((port) => !reservationOf(port, NONE))).toEqual([3000])
})

test.each([
  ['http://LOCALHOST.:4000/v1', true],
  ['http://[::1]:4000', true],
  ['http://0.0.0.0:4000', true],
  ['https://llm.localhost:4000', true],
  ['http://example.test:4000', false],
  ['http://localhost:4001', false],
])('a provider at %s reserves port 4000: %s', (base_url, isReserved) => {
  expect(reservationOf(4000, { ...NONE, providers: [{ name: 'lab', base_url }] }) !== undefined).toBe(isReserved)
})

test("so do a listed host, an MCP server's sign-in and Rille's own proxy", () => {
  vi.stubEnv('https_proxy', '127.0.0.1:4002')
  const users = { ...NONE, hosts: ['localhost:4000'], mcpServers: [{ name: 'notes', oauth: { port: 4001 } }] }
  const purposes = [4000, 4001, 4002].map((port) => reservationOf(port, users))
  vi.unstubAllEnvs()
  expect(purposes).toEqual(["one of the sandbox's hosts", 'the sign-in to notes', 'the proxy that https_proxy names'])
})
