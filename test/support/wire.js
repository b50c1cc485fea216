// A reply as each protocol streams it. A reply is { text, reasoning, calls: [{ name, args, id }], usage: { input, output, cached } }.
// A call to a custom tool of the Responses API has `input` in place of `args`.

const data = (value) => `data: ${JSON.stringify(value)}\n\n`
const named = (value) => `event: ${value.type}\n${data(value)}`
const pieces = (text = '') => (Array.isArray(text) ? text : (text.match(/[\s\S]{1,40}/gu) ?? []))
const argumentText = (args) => (typeof args === 'string' ? args : JSON.stringify(args))

export const chatChunk = (delta, finish_reason = null) => data({ choices: [{ index: 0, delta, finish_reason }] })

function openaiChat({ text, reasoning, calls, usage, finish }) {
  const counts = usage && {
    prompt_tokens: usage.input,
    completion_tokens: usage.output,
    prompt_tokens_details: { cached_tokens: usage.cached ?? 0 },
  }
  return [
    ...pieces(reasoning).map((reasoning_content) => chatChunk({ reasoning_content })),
    ...pieces(text).map((content) => chatChunk({ content })),
    ...calls.map(({ id, name, args }, index) =>
      chatChunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: argumentText(args) } }] }),
    ),
    chatChunk({}, finish ?? (calls.length > 0 ? 'tool_calls' : 'stop')),
    ...(counts ? [data({ choices: [], usage: counts })] : []),
    'data: [DONE]\n\n',
  ]
}

function anthropic({ text, reasoning, calls, usage, finish }) {
  const blocks = [
    reasoning && [
      { type: 'thinking', thinking: '' },
      { type: 'thinking_delta', thinking: reasoning },
      { type: 'signature_delta', signature: 'signed-thought' },
    ],
    text && [{ type: 'text', text: '' }, ...pieces(text).map((text) => ({ type: 'text_delta', text }))],
    ...calls.map(({ id, name, args }) => [
      { type: 'tool_use', id, name, input: {} },
      { type: 'input_json_delta', partial_json: argumentText(args) },
    ]),
  ].filter(Boolean)
  const cached = usage.cached ?? 0
  const counts = { input_tokens: usage.input - cached, cache_read_input_tokens: cached, output_tokens: 1 }
  return [
    { type: 'message_start', message: { id: 'msg_1', role: 'assistant', usage: counts } },
    ...blocks.flatMap(([content_block, ...deltas], index) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    {
      type: 'message_delta',
      delta: { stop_reason: finish ?? (calls.length > 0 ? 'tool_use' : 'end_turn') },
      usage: { output_tokens: usage.output },
    },
    { type: 'message_stop' },
  ].map(named)
}

function openaiResponses({ text, reasoning, calls, usage, finish }) {
  const whole = pieces(text).join('')
  const items = [
    reasoning && { type: 'reasoning', id: 'rs_1', encrypted_content: 'signed-thought', summary: [] },
    text && { type: 'message', id: 'msg_1', role: 'assistant', content: [{ type: 'output_text', text: whole }] },
    ...calls.map(({ id, name, args, input }) => ({
      ...(input === undefined
        ? { type: 'function_call', id: `fc_${id}`, arguments: argumentText(args) }
        : { type: 'custom_tool_call', id: `ctc_${id}`, input }),
      call_id: id,
      name,
      status: 'completed',
    })),
  ].filter(Boolean)
  const counts = {
    input_tokens: usage.input,
    output_tokens: usage.output,
    total_tokens: usage.input + usage.output,
    input_tokens_details: { cached_tokens: usage.cached ?? 0 },
  }
  return [
    { type: 'response.created', response: { id: 'resp_1', created_at: 1, model: 'scripted' } },
    ...items.flatMap((item, output_index) => [
      { type: 'response.output_item.added', output_index, item: item.content ? { ...item, content: [] } : item },
      ...pieces(item.content ? text : '').map((delta) => ({
        type: 'response.output_text.delta',
        item_id: item.id,
        output_index,
        delta,
      })),
      { type: 'response.output_item.done', output_index, item },
    ]),
    {
      type: finish === undefined ? 'response.completed' : 'response.incomplete',
      response: { id: 'resp_1', usage: counts, ...(finish && { incomplete_details: { reason: finish } }) },
    },
  ].map(named)
}

function google({ text, reasoning, calls, usage, finish }) {
  const parts = [
    ...(reasoning ? [{ text: reasoning, thought: true }] : []),
    ...pieces(text).map((text) => ({ text })),
    ...calls.map(({ name, args }) => ({
      functionCall: { name, args },
      ...(reasoning && { thoughtSignature: 'signed-thought' }),
    })),
  ]
  const usageMetadata = {
    promptTokenCount: usage.input,
    candidatesTokenCount: usage.output,
    cachedContentTokenCount: usage.cached ?? 0,
  }
  return [
    ...parts.map((part) => data({ candidates: [{ content: { role: 'model', parts: [part] } }] })),
    data({ candidates: [{ content: { role: 'model', parts: [] }, finishReason: finish ?? 'STOP' }], usageMetadata }),
  ]
}

/** The server-sent events of a reply, in the protocol that a request's path belongs to. */
export function encodeReply(path, reply) {
  if (path.endsWith('/messages')) return anthropic(reply)
  if (path.endsWith('/responses')) return openaiResponses(reply)
  return path.includes(':streamGenerateContent') ? google(reply) : openaiChat(reply)
}

/** Those that the scripted model speaks. */
export const APIS = ['openai-chat', 'anthropic', 'openai-responses', 'google']
