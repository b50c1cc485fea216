// Holds the requests of a test to the rule that each starts with the one before it.

/** What may rewrite earlier bytes, and which parts of a request it may rewrite. */
const CAUSES = {
  compaction: ['messages'],
  trim: ['messages'],
  undo: ['messages'],
  model: ['settings', 'tools', 'system', 'messages'],
  reasoning: ['settings'],
  config: ['settings', 'tools', 'system'],
  handler: ['settings', 'system', 'messages'],
  // A provider that turned an image down would refuse every later request that held it.
  refusal: ['messages'],
  // The provider's structured output ends with the turn that has the schema.
  schema: ['settings'],
  mcp: ['tools'],
  goal: ['tools'],
}

const text = (value) => JSON.stringify(value ?? null, (key, each) => (key === 'cache_control' ? undefined : each))
const isSystem = ({ role }) => role === 'system' || role === 'developer'
const isReply = ({ role, type }) => role === 'assistant' || role === 'model' || /_call$/.test(type)

/** A request of any protocol, as the parts that a provider caches. */
function partsOf({ path, body }) {
  const { tools, system, systemInstruction, messages, input, contents, prompt_cache_key, ...settings } = body
  const all = messages ?? input ?? contents
  const said = all.filter((message) => !isSystem(message))
  return {
    settings: text([path, settings]),
    tools: text(tools),
    system: text([system, systemInstruction, all.filter(isSystem)]),
    messages: said.map(text),
    opensConversation: !said.some(isReply) && !/^[^<]*conversation was compacted/.test(text(said[0])),
    isWarming: settings.max_tokens - (settings.thinking?.budget_tokens ?? 0) === 1,
    standsApart: /Write the summary|<notice kind=\\"aside/.test(text(said.at(-1))),
  }
}

/** The parts of `before` that `after` does not start with. */
const rewritten = (before, after) => [
  ...['settings', 'tools', 'system'].filter((part) => before[part] !== after[part]),
  ...(before.messages.every((message, index) => message === after.messages[index]) ? [] : ['messages']),
]

/** Throws unless each request extends the latest of its conversation, but for what the named causes allow. */
export function checkGrowth(requests, causes) {
  const allowed = causes.flatMap((cause) => CAUSES[cause])
  if (allowed.includes(undefined)) throw new Error(`The causes are: ${Object.keys(CAUSES).join(', ')}.`)
  // Sub-agents and other sessions share the model, so each conversation has a latest request of its own.
  const latest = []
  for (const [index, request] of requests.entries()) {
    const parts = partsOf(request)
    // It repeats an earlier request, which its own tests check.
    if (parts.isWarming) continue
    const changes = latest.map((before) => rewritten(before, parts))
    const extended = changes.findLastIndex(
      (each) => !each.includes('messages') && each.every((part) => allowed.includes(part)),
    )
    const isNew = parts.opensConversation || latest.length === 0
    if (!isNew && !changes.some((each) => each.every((part) => allowed.includes(part)))) {
      const nearest = changes.findLast((each) => !each.includes('messages')) ?? changes.at(-1)
      throw new Error(
        `Request ${index + 1} rewrote the ${nearest.join(' and ')} of the one before. If that is meant, name the cause with model.mayRewrite.`,
      )
    }
    // After a question on the side, or a summary that fails, the conversation goes on from where it was.
    if (parts.standsApart) continue
    if (extended >= 0 && !isNew) latest.splice(extended, 1)
    latest.push(parts)
  }
}
