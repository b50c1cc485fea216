// What a server offers the user, and not the model: prompts and resources.
import {
  type GetPromptResult,
  isSpecType,
  type Prompt,
  type ReadResourceResult,
  type Resource,
} from '@modelcontextprotocol/client'
import { OfferList, type Peer } from './offer-list.ts'
import type { Timed } from './requests.ts'

const MAX_PROMPTS = 500
const MAX_RESOURCES = 5000
const COMPLETION_TIMEOUT_MS = 5000

export class Offers {
  readonly prompts: OfferList<Prompt>
  readonly resources: OfferList<Resource>

  constructor(private readonly peer: Peer) {
    this.prompts = new OfferList(peer, {
      kind: 'prompts',
      isValid: isSpecType.Prompt,
      keyOf: ({ name }) => name,
      max: MAX_PROMPTS,
    })
    this.resources = new OfferList(peer, {
      kind: 'resources',
      isValid: isSpecType.Resource,
      keyOf: ({ uri }) => uri,
      max: MAX_RESOURCES,
    })
    peer.client.setNotificationHandler('notifications/prompts/list_changed', () => this.prompts.invalidate())
    peer.client.setNotificationHandler('notifications/resources/list_changed', () => this.resources.invalidate())
  }

  getPrompt(name: string, args: Record<string, string>, signal: AbortSignal): Promise<GetPromptResult> {
    return this.ask(signal, (options) => this.peer.client.getPrompt({ name, arguments: args }, options))
  }

  readResource(uri: string, signal: AbortSignal): Promise<ReadResourceResult> {
    return this.ask(signal, (options) => this.peer.client.readResource({ uri }, { ...options, cacheMode: 'bypass' }))
  }

  /** What the server suggests for an argument. It is asked at every key, so a failure only means no suggestion. */
  async suggest(prompt: string, name: string, value: string, given: Record<string, string>): Promise<string[]> {
    if (!this.peer.client.getServerCapabilities()?.completions) return []
    const ref = { type: 'ref/prompt', name: prompt } as const
    return this.peer.client
      .complete({ ref, argument: { name, value }, context: { arguments: given } }, { timeout: COMPLETION_TIMEOUT_MS })
      .then(({ completion }) => completion.values)
      .catch(() => [])
  }

  private async ask<T>(stop: AbortSignal, send: (options: Timed) => Promise<T>): Promise<T> {
    const { peer } = this
    try {
      return await peer.request(stop, send)
    } catch (error) {
      stop.throwIfAborted()
      throw new Error(`The MCP server ${peer.name} ${peer.explain(error)}`)
    }
  }
}
