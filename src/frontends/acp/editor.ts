import type { AgentContext, ClientCapabilities, SessionUpdate } from '@agentclientprotocol/sdk/unstable'

export interface Editor {
  client: AgentContext
  capabilities: ClientCapabilities
}

/** Where a question is put. */
export interface Asking {
  editor: Editor
  sessionId: string
  update(update: SessionUpdate): void
  /** Aborted once this answer is no longer wanted. */
  signal: AbortSignal
}

export const hasForms = ({ capabilities }: Editor): boolean => Boolean(capabilities.elicitation?.form)
