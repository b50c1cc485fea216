// The one long-lived program inside a sandbox. Starting each command from here costs far less than a new sandbox would.
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { connect, createServer, type Socket } from 'node:net'
import { PassThrough } from 'node:stream'
import { messageOf } from '../core/errors.ts'
import { runProcess } from '../system/process.ts'
import { Seeder } from './home/seeding.ts'
import type { RunnerRequest, RunnerResponse, Targets } from './protocol.ts'

const stoppers = new Map<number, AbortController>()
const inputs = new Map<number, PassThrough>()
let seeder: Seeder | undefined

/** It waits until Rille has read, so that a flood of output makes its command wait instead of filling the memory. */
const respond = (response: RunnerResponse): void => writeFileSync(1, `${JSON.stringify(response)}\n`)

const connects = (socket: Socket): Promise<unknown> => once(socket, 'connect').finally(() => socket.destroy())

async function reachable({ file, port, socket }: Targets): Promise<(keyof Targets)[]> {
  const attempts = {
    file: (async () => writeFileSync(file, ''))(),
    port: connects(connect(port, '127.0.0.1')),
    socket: connects(connect(socket)),
  }
  const outcomes = await Promise.allSettled(Object.values(attempts))
  return (Object.keys(attempts) as (keyof Targets)[]).filter((_, at) => outcomes[at]?.status === 'fulfilled')
}

async function handle(request: RunnerRequest): Promise<void> {
  const { id } = request
  switch (request.type) {
    case 'seed':
      seeder = new Seeder(request.root, request.seeds)
      return respond({ type: 'done', id })
    case 'prove':
      return respond({ type: 'done', id, reached: await reachable(request.targets) })
    case 'listen': {
      // A network namespace has no route out, so Rille accepts the connections of a socket that listens in here.
      const server = createServer().listen(request.port, request.host)
      await once(server, 'listening')
      return void process.send?.({ id }, server, () => server.close())
    }
    case 'connect': {
      // Paused, so that what a server says first is still unread when Rille takes the socket over.
      const socket = connect(request.port, request.host).pause()
      await once(socket, 'connect')
      return void process.send?.({ id }, socket)
    }
    case 'input':
      return void inputs.get(id)?.write(Buffer.from(request.base64, 'base64'))
    case 'stop':
      return stoppers.get(id)?.abort()
    case 'run': {
      const stopper = new AbortController()
      stoppers.set(id, stopper)
      if (request.hasStdin) inputs.set(id, new PassThrough())
      seeder?.prepare(request.argv, request.options.cwd)
      const exit = await runProcess(
        request.argv,
        { ...request.options, stdin: inputs.get(id), signal: stopper.signal },
        (chunk, stream) => respond({ type: 'output', id, base64: chunk.toString('base64'), stream }),
      ).finally(() => {
        stoppers.delete(id)
        inputs.delete(id)
      })
      return respond({ type: 'done', id, exit })
    }
  }
}

// So that `pkill node` does not end the sandbox along with a server.
process.title = 'rille-sandbox'
process.on('disconnect', () => process.exit())
process.on('message', (request: RunnerRequest) =>
  handle(request).catch((error) => respond({ type: 'failed', id: request.id, message: messageOf(error) })),
)
