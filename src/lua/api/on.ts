import { didYouMean } from '../../core/text.ts'
import { withPlainToolName } from '../../policy/rules.ts'
import { BUILT_IN_TOOLS } from '../../tools/built-in.ts'
import { nativeProcedure } from '../values.ts'
import { declare, type Group } from './declare.ts'
import { EVENTS, type EventName } from './events.ts'
import * as t from './types.ts'

const CALL_EVENTS: EventName[] = ['tool_call', 'tool_result', 'approval']

/** A guard with a misspelt name would never run, and nobody would notice. MCP servers have not named their tools yet. */
function checkTools(event: EventName, tools: string[], added: string[]): void {
  if (!CALL_EVENTS.includes(event))
    throw new Error(`options.tools is only for ${CALL_EVENTS.join(', ')}, not ${event}.`)
  if (tools.length === 0) throw new Error('options.tools is empty, so the handler would never run.')
  const known = [...BUILT_IN_TOOLS.map(({ name }) => name), 'find_skills', 'find_tools', ...added]
  if (event === 'approval') known.push('network')
  const unknown = tools.find((name) => !known.includes(name) && !/\*|.__./.test(name))
  if (unknown === undefined) return
  const hint =
    unknown === 'apply_patch'
      ? ' A patch reaches handlers as edit and write.'
      : didYouMean(unknown, known) || ' Add a tool before its handlers.'
  throw new Error(`options.tools names "${unknown}", and there is no such tool.${hint}`)
}

export const events: Group = {
  title: 'Events',
  functions: [
    declare({
      name: 'on',
      doc: 'Adds a handler, and returns a function that removes it. Handlers run in order, each seeing the changes of those before.',
      example: `agent.on('tool_call', function(call)
  if call.name == 'bash' and call.args.command:find('--force', 1, true) then return { block = 'Do not force it.' } end
end)`,
      params: {
        event: t.oneOf(Object.keys(EVENTS) as EventName[]),
        handler: t.fn('fun(event: table): table?'),
        options: t.optional(
          t.table('HandlerOptions', {
            tools: t.optional(
              t.list(t.text),
              "For `tool_call`, `tool_result` and `approval`: only calls of these tools reach the handler. `*` matches any text, as in `github__*`. A job's output counts as `bash`.",
            ),
          }),
        ),
      },
      returns: t.fn('fun()'),
      run({ handlers, loading, draft }, { event, handler, options }) {
        if (event === 'reconfigure' && !loading) throw new Error("a 'reconfigure' handler added now would never fire.")
        const tools = options?.tools?.map(withPlainToolName)
        if (tools) checkTools(event, tools, [...draft.tools.keys()])
        return nativeProcedure(handlers.add(event, handler, tools))
      },
    }),
  ],
}
