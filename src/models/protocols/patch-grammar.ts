// `apply_patch` as a custom tool of the Responses API: the model writes the patch as plain text, held to a grammar.
// Only the wire differs. The history keeps `{ patch }`, which every protocol can take.
import type { LanguageModelV3Message, LanguageModelV3ProviderTool, LanguageModelV3StreamPart } from '@ai-sdk/provider'
import type { Protocol } from './protocol.ts'

export const PATCH = 'apply_patch'

const LARK = String.raw`start: "*** Begin Patch\n" file+ "*** End Patch" "\n"?
file: "*** Add File: " REST ("+" REST)* | "*** Delete File: " REST | "*** Update File: " REST ("*** Move to: " REST)? line*
line: ("@@" | " " | "-" | "+") REST | "*** End of File\n"
REST: /.*\n/`

export const patchTool: LanguageModelV3ProviderTool = {
  type: 'provider',
  id: 'openai.custom',
  name: PATCH,
  args: {
    name: PATCH,
    description: 'Change files. Write the patch as plain text, not JSON.',
    format: { type: 'grammar', syntax: 'lark', definition: LARK },
  },
}

/** A call goes back in the form that the tool has now. Its item id may be of the other form, which would be refused. */
function withCallsAs(isCustom: boolean, message: LanguageModelV3Message): LanguageModelV3Message {
  if (message.role !== 'assistant') return message
  const content = message.content.map((part) => {
    if (part.type !== 'tool-call' || part.toolName !== PATCH) return part
    const wasCustom = Object.values(part.providerOptions ?? {}).some(({ itemId }) => `${itemId}`.startsWith('ctc_'))
    const text = Object.values(Object(part.input)).find((value) => typeof value === 'string') ?? ''
    return { ...part, ...(isCustom && { input: text }), ...(wasCustom !== isCustom && { providerOptions: undefined }) }
  })
  return { ...message, content }
}

const withArguments = (part: LanguageModelV3StreamPart): LanguageModelV3StreamPart =>
  part.type === 'tool-call' && part.toolName === PATCH && part.input.startsWith('"')
    ? { ...part, input: `{"patch":${part.input}}` }
    : part

export const withPatchesAsText = (model: Protocol['model']): Protocol['model'] => ({
  async doStream(call) {
    const isCustom = call.tools?.includes(patchTool) ?? false
    const reply = await model.doStream({ ...call, prompt: call.prompt.map((each) => withCallsAs(isCustom, each)) })
    const parts = new TransformStream({ transform: (part, out) => out.enqueue(withArguments(part)) })
    return { ...reply, stream: reply.stream.pipeThrough(parts) }
  },
})
