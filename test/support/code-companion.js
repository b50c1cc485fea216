import { Readable, Writable } from 'node:stream'
import { client, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk/unstable'
import { never } from './model.js'

const KINDS = { accept: 'allow_once', always: 'allow_always', reject: 'reject_once' }

/**
 * A client that behaves as CodeCompanion.nvim 19 does, with a session open. It has no forms, and ignores what comes between
 * prompts. Of a request it shows the first item if that is a diff, and otherwise the title. Each key picks the last option of its kind.
 * `keys` are pressed in turn: `accept`, `always`, `reject` or `cancel`. `seen` has what was new on the screen at each press.
 */
export async function codeCompanion(box, keys = []) {
  box.chooseEdit()
  const { child } = box.start(['acp'], { input: null })
  const [seen, offered, dropped] = [[], [], []]
  let [text, isPrompting] = ['', false]
  const takeText = () => {
    const taken = text
    text = ''
    return taken
  }
  const { agent } = client({ name: 'test' })
    .onNotification('session/update', ({ params: { update } }) => {
      if (isPrompting && update.sessionUpdate === 'agent_message_chunk') text += update.content.text
    })
    .onRequest('session/request_permission', ({ params: { toolCall, options } }) => {
      if (!isPrompting) return dropped.push(toolCall.title) && never
      const diff = toolCall.content?.[0]?.type === 'diff' ? toolCall.content[0] : undefined
      seen.push({ text: takeText() + (diff ? '' : toolCall.title), diff })
      offered.push(options.map(({ kind }) => kind))
      const key = keys.shift()
      const optionId = options.findLast(({ kind }) => kind === KINDS[key])?.optionId
      return { outcome: optionId ? { outcome: 'selected', optionId } : { outcome: 'cancelled' } }
    })
    .connect(
      ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout).pipeThrough(new TextEncoderStream())),
    )
  await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} })
  const { sessionId } = await agent.request('session/new', { cwd: box.cwd, mcpServers: [] })
  return {
    seen,
    offered,
    dropped,
    /** Sends each text as a block of its own, and gives what was shown after the last key. */
    async say(...texts) {
      isPrompting = true
      await agent.request('session/prompt', { sessionId, prompt: texts.map((text) => ({ type: 'text', text })) })
      isPrompting = false
      return takeText().trim()
    },
  }
}
