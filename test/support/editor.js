import { Readable, Writable } from 'node:stream'
import { client, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk/unstable'

/** The SDK's client, on `rille acp`. It answers permission requests and forms of choices with `answers`, in turn. Its user has chosen the mode `edit`, unless `isNew`. */
export async function editor(box, answers = [], { isNew } = {}) {
  if (!isNew) box.chooseEdit()
  const { child, done } = box.start(['acp'], { input: null })
  const [updates, asked] = [[], []]
  const output = Readable.toWeb(child.stdout).pipeThrough(new TextEncoderStream())
  const { agent } = client({ name: 'test' })
    .onNotification('session/update', ({ params }) => void updates.push(params.update))
    .onRequest('elicitation/create', ({ params }) => {
      if (!params.requestedSchema.properties.choice) return { action: 'accept', content: { text: 'typed' } }
      asked.push(params)
      return { action: 'accept', content: { choice: answers.shift() } }
    })
    .onRequest('session/request_permission', ({ params }) => {
      asked.push(params)
      return { outcome: { outcome: 'selected', optionId: answers.shift() } }
    })
    .connect(ndJsonStream(Writable.toWeb(child.stdin), output))
  await agent.request('initialize', {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: { elicitation: { form: {} } },
  })
  const ofKind = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind)
  return {
    agent,
    asked,
    ofKind,
    text: (kind = 'agent_message') =>
      ofKind(`${kind}_chunk`)
        .map(({ content }) => content.text)
        .join(''),
    start: (mcpServers = []) => agent.request('session/new', { cwd: box.cwd, mcpServers }),
    prompt: (sessionId, text, ...more) =>
      agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }, ...more] }),
    leave: () => child.stdin.end() && done,
  }
}
