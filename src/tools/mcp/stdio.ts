import type { Readable, Writable } from 'node:stream'
import { ReadBuffer, serializeMessage, type Transport } from '@modelcontextprotocol/client'

/** Messages over the pipes of a program that is already running. Closing it leaves the program for another. */
export function stdioTransport(stdout: Readable, stdin: Writable, ended: Promise<unknown>): Transport {
  const buffer = new ReadBuffer()
  let isOpen = true
  const deliver = (): void => {
    while (isOpen) {
      try {
        const message = buffer.readMessage()
        if (!message) return
        transport.onmessage?.(message)
      } catch {
        // Servers log to stdout by mistake, and such a line costs only itself.
      }
    }
  }
  const read = (chunk: Buffer): void => {
    try {
      buffer.append(chunk)
      deliver()
    } catch {
      // The buffer refuses a message without end.
      void transport.close()
    }
  }
  const transport: Transport = {
    async start() {
      stdout.on('data', read)
      void ended.then(() => transport.close())
    },
    send: async (message) => void stdin.write(serializeMessage(message)),
    async close() {
      if (!isOpen) return
      isOpen = false
      stdout.off('data', read)
      transport.onclose?.()
    },
  }
  return transport
}
