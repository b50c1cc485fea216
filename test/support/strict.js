// What each protocol's services refuse in a request. The strictest known server sets each rule.

function must(holds, rule) {
  if (!holds) throw new Error(rule)
}

const same = (a, b) => a.join() === b.join()
const isBlank = (text) => !text?.trim()
const unique = (ids) => must(new Set(ids).size === ids.length, 'call ids must be unique')
const named = (name) => must(/^[\w-]{1,64}$/.test(name), `"${name}" is no name for a tool`)

function wellFormed(value) {
  if (typeof value === 'string') must(value.isWellFormed(), 'half a surrogate pair')
  else for (const each of Object.values(value ?? {})) wellFormed(each)
}

function openaiChat({ messages }) {
  let open = []
  let last = 'assistant'
  for (const { role, content, tool_calls = [], tool_call_id } of messages.slice(1)) {
    if (role === 'tool') must(open.shift() === tool_call_id, 'a result must follow its call')
    else must(open.length === 0 && (role === 'user') === (last === 'assistant'), `${role} after ${last}`)
    must(content?.length > 0 || tool_calls.length > 0, 'a message must not be empty')
    for (const { id, function: called } of tool_calls) {
      must(/^[a-z\d]{9}$/i.test(id), `the id ${id} must be nine letters or digits`)
      named(called.name)
      wellFormed(JSON.parse(called.arguments))
    }
    if (role === 'assistant') open = tool_calls.map(({ id }) => id)
    last = role
  }
  must(last !== 'assistant' && open.length === 0, 'there must be something to answer')
  unique(messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id)))
}

function anthropic({ messages, max_tokens, system, tools = [] }) {
  const schemas = tools.flatMap(({ strict, input_schema }) => (strict ? input_schema : []))
  const optional = schemas.flatMap(({ properties, required }) => Object.keys(properties).slice(required.length))
  must(schemas.length <= 20 && optional.length <= 24, 'at most 20 strict tools, with 24 optional parameters')
  for (const schema of schemas)
    must(
      schema.additionalProperties === false && !/(min|max)(imum|Length)"/i.test(JSON.stringify(schema)),
      'a strict schema must be closed, and have no bounds',
    )
  must(max_tokens > 0 && messages.length % 2 === 1, 'a request needs max_tokens, and ends with the user')
  let open = []
  for (const [index, { role, content }] of messages.entries()) {
    must(role === (index % 2 ? 'assistant' : 'user') && content.length > 0, 'roles must alternate, with content')
    const results = content.filter(({ type }) => type === 'tool_result')
    must(
      same(
        open,
        results.map((block) => block.tool_use_id),
      ),
      'each call needs its result in the next message',
    )
    must(
      results.every((block, place) => content[place] === block),
      'results must come first',
    )
    for (const { type, text, signature, id, name } of content) {
      must(type !== 'text' || !isBlank(text), 'a text block must not be blank')
      must(type !== 'thinking' || signature, 'thinking needs its signature')
      if (type === 'tool_use') [id, name].forEach(named)
    }
    open = content.flatMap(({ type, id }) => (type === 'tool_use' ? id : []))
  }
  const blocks = [...system, ...messages.flatMap(({ content }) => content)]
  must(blocks.filter((block) => block.cache_control).length <= 4, 'at most four cache marks')
  unique(blocks.flatMap(({ id }) => id ?? []))
}

function openaiResponses({ input, tools = [] }) {
  for (const { parameters } of tools.filter(({ strict }) => strict)) {
    must(parameters.additionalProperties === false, 'a strict schema must be closed')
    must(same(parameters.required, Object.keys(parameters.properties)), 'a strict schema requires every property')
  }
  const open = new Map()
  const ID_STARTS = { function_call: 'fc_', custom_tool_call: 'ctc_' }
  for (const [index, { type, role, call_id, name, encrypted_content, ...item }] of input.entries()) {
    must(type !== 'item_reference', 'nothing is stored to refer to')
    must(role !== 'user' || open.size === 0, 'each call needs its output')
    if (type?.endsWith('_output'))
      must(type === `${open.get(call_id)}_output` && open.delete(call_id), 'an output needs a call of its kind')
    if (type === 'reasoning')
      must(encrypted_content && input[index + 1]?.role !== 'user', 'reasoning must lead to something')
    if (!ID_STARTS[type]) continue
    open.set(call_id, type)
    must(item.id?.startsWith(ID_STARTS[type]) ?? true, `the id of a ${type} starts with ${ID_STARTS[type]}`)
    for (const each of [call_id, name]) named(each)
    if (type === 'function_call') wellFormed(JSON.parse(item.arguments))
  }
  must(open.size === 0, 'each call needs its output')
  unique(input.flatMap(({ type, call_id }) => (ID_STARTS[type] ? call_id : [])))
}

function google({ contents }) {
  must(contents[0].role === 'user' && contents.at(-1).role === 'user', 'a request starts and ends with the user')
  let open = []
  for (const [index, { role, parts }] of contents.entries()) {
    must(role !== contents[index - 1]?.role && parts.length > 0, 'roles must alternate, with parts')
    must(
      parts.every(({ text }) => text !== ''),
      'a text must not be empty',
    )
    must(
      same(
        open,
        parts.flatMap((part) => part.functionResponse?.name ?? []),
      ),
      'each call needs its response next',
    )
    open = parts.flatMap((part) => part.functionCall?.name ?? [])
    open.forEach(named)
  }
}

/** The rule that a request breaks, if any. */
export function brokenRule({ path, body }) {
  const byEnding = { messages: anthropic, responses: openaiResponses, completions: openaiChat }
  try {
    wellFormed(body)
    ;(byEnding[path.split('/').at(-1)] ?? google)(body)
  } catch (error) {
    return `${path}: ${error.message}`
  }
}
