// One test of `rille test`. Its Lua, in lua/rille/test, runs in one session and drives another through the bridge here.
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import type { SessionOptions } from '../../config/options.ts'
import { messageOf } from '../../core/errors.ts'
import { Session } from '../../session/session.ts'
import { serveOnce } from './headless.ts'

/** Without a name, it is to list the file's tests. */
export type Job = { file: string; name?: string; seconds: number }

/** Longer than widgets wait to be drawn, so that their timer fires first. */
const PAUSE_MS = 40

export async function serveJob(job: Job): Promise<number> {
  delete process.env.RILLE_TEST_JOB
  const cwd = process.cwd()
  const inbox: string[] = []
  let wake = (): void => {}
  const post = (event: object): void => {
    inbox.push(JSON.stringify(event))
    wake()
  }
  setTimeout(post, job.seconds * 1000, { type: 'timeout' })

  const responders: ((status: number, body: string) => void)[] = []
  const model = createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(404).end()
    const id = responders.push((status, body) => response.writeHead(status).end(body))
    post({ type: 'request', id, path: request.url, body: await text(request) })
  })
  await once(model.listen(0, '127.0.0.1'), 'listening')
  const scriptedAt = `http://127.0.0.1:${(model.address() as AddressInfo).port}`

  let tested: Session | undefined
  /** Lua goes on serving requests and questions until it is told that the work is done. */
  const announcing = (work: (json: string) => Promise<unknown>) => (json: string) =>
    void work(json).then(
      (result) => setTimeout(post, PAUSE_MS, { type: 'done', result }),
      (error) => post({ type: 'done', error: messageOf(error) }),
    )
  const bridge = {
    job: JSON.stringify(job),
    async next(): Promise<string | undefined> {
      if (inbox.length === 0) await new Promise<void>((resolve) => (wake = resolve))
      return inbox.shift()
    },
    start: announcing(async (json) => {
      const { headless, ...options }: Partial<SessionOptions> & { headless?: boolean } = JSON.parse(json)
      const attended = !headless
      tested = new Session({ ...options, cwd, scriptedAt }, { attended, interactive: attended, draws: attended })
      tested.subscribe(post)
      await tested.start()
      await tested.finished()
    }),
    send: announcing(async (text) => {
      const { turn } = tested?.submit({ text }) ?? {}
      await tested?.finished()
      return turn
    }),
    pause: announcing(async () => {}),
    close: announcing(async () => tested?.close()),
    stop: () => tested?.stop(),
    answer: (id: string, json: string) => tested?.answer(id, JSON.parse(json)),
    respond: (id: number, status: number, body: string) => responders[id - 1]?.(status, body),
  }
  Object.assign(globalThis, { rilleTest: bridge })

  const named = [{ name: 'rille test', text: "require 'rille.test'" }]
  const config = { own: false, named, repository: false }
  const driver = new Session({ cwd, bare: true, scriptedAt, config }, { attended: false })
  driver.onClose(async () => tested?.close())
  return serveOnce(driver, { text: '/test' }, false)
}
