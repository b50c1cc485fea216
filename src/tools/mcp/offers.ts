// What a server offers the user, and not the model: prompts and resources.
import {
  type GetPromptResult,
  ListPromptsResultSchema,
  ListResourcesResultSchema,
  type Prompt,
  PromptListChangedNotificationSchema,
  type ReadResourceResult,
  type Resource,
  ResourceListChangedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js'
import { eitherSignal } from '../../core/async.ts'
import { OfferList, type Peer } from './offer-list.ts'

const MAX_PROMPTS = 500
const MAX_RESOURCES = 5000
const COMPLETION_TIMEOUT_MS = 5000

export class Offers {
  readonly prompts: OfferList<Prompt>
  readonly resources: OfferList<Resource>

  constructor(private readonly peer: Peer) {
    this.prompts = new OfferList(peer, {
      kind: 'prompts',
      schema: ListPromptsResultSchema.shape.prompts.element,
      keyOf: ({ name }) => name,
      max: MAX_PROMPTS,
    })
    this.resources = new OfferList(peer, {
      kind: 'resources',
      schema: ListResourcesResultSchema.shape.resources.element,
      keyOf: ({ uri }) => uri,
      max: MAX_RESOURCES,
    })
    peer.client.setNotificationHandler(PromptListChangedNotificationSchema, () => this.prompts.invalidate())
    peer.client.setNotificationHandler(ResourceListChangedNotificationSchema, () => this.resources.invalidate())
  }

  getPrompt(name: string, args: Record<string, string>, signal: AbortSignal): Promise<GetPromptResult> {
    return this.ask(signal, (options) => this.peer.client.getPrompt({ name, arguments: args }, options))
  }

  readResource(uri: string, signal: AbortSignal): Promise<ReadResourceResult> {
    return this.ask(signal, (options) => this.peer.client.readResource({ uri }, options))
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

  private async ask<T>(stop: AbortSignal, send: (options: { signal: AbortSignal; timeout: number }) => Promise<T>) {
    const { peer } = this
    try {
      return await peer.inSession(() => eitherSignal(stop, stop, (signal) => send({ signal, timeout: peer.timeout })))
    } catch (error) {
      stop.throwIfAborted()
      throw new Error(`The MCP server ${peer.name} ${peer.explain(error)}`)
    }
  }
}
