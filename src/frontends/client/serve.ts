import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { Client } from './client.ts'
import { RilleError } from './connection.ts'

export interface ServeOptions {
  /** Flags for `rille serve`, such as `['--mode', 'auto']`. */
  args?: string[]
  /** In place of this process's environment. */
  env?: Record<string, string | undefined>
}

export interface ServedClient extends Client {
  /** Ends the gateway, and stops its turns. */
  close(): Promise<void>
}

/** Starts a gateway of its own, which ends with this process at the latest. */
export async function serve({ args = [], env = process.env }: ServeOptions = {}): Promise<ServedClient> {
  const token = randomBytes(24).toString('base64url')
  const rille = fileURLToPath(new URL('../rille.cjs', import.meta.url))
  const child = spawn(process.execPath, [rille, 'serve', '--port', '0', '--until-stdin-ends', ...args], {
    env: { ...env, RILLE_TOKEN: token },
    stdio: 'pipe',
  })
  const ended = once(child, 'close')
  const errors = text(child.stderr)
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), ended])
  const url = /http:\S+/.exec(String(line))?.[0]
  if (!url) throw new RilleError(`The gateway did not start: ${(await errors).trim()}`)
  const client = new Client(url, { token })
  const disconnect = client.close.bind(client)
  return Object.assign(client, {
    async close() {
      await disconnect()
      child.kill()
      await ended
    },
  })
}
