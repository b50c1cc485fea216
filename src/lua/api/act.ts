import { setTimeout as sleep } from 'node:timers/promises'
import { cwdOf, runningCall } from '../../agent/turn.ts'
import { eitherSignal } from '../../core/async.ts'
import { addSecret } from '../../core/masking.ts'
import { lazyList } from '../values.ts'
import { declare, type Group } from './declare.ts'
import { modeLock } from './mode-lock.ts'
import * as shapes from './shapes.ts'
import { spawn } from './task.ts'
import * as t from './types.ts'

export const act: Group = {
  title: 'Acting',
  functions: [
    declare({
      name: 'send',
      doc: 'Queues a message for the model.',
      example: "agent.send 'Run the tests, and mend what fails.'",
      params: {
        text: t.text,
        options: t.optional(
          t.table('SendOptions', {
            as_typed: t.optional(
              t.boolean,
              "Read `/commands` and `!shortcuts` in it. Never set this for a model's text.",
            ),
            steer: t.optional(t.boolean, "If a turn is running, add it to that turn's next request."),
          }),
        ),
      },
      when: 'live',
      run({ host, scope }, { text, options }) {
        // From a command, it is taken for the text that was typed after the command's name.
        const { client, generated } = scope.command ?? { generated: true }
        queueMicrotask(() =>
          host.send({ text, literal: !options?.as_typed, client, generated }, options?.steer ?? false),
        )
      },
    }),
    declare({
      name: 'stop',
      doc: 'Stops the turn, as Esc does.',
      example: 'if agent.get_session().usage.output > 50000 then agent.stop() end',
      params: {},
      when: 'live',
      run: ({ host }) => queueMicrotask(() => host.stop()),
    }),
    declare({
      name: 'call_tool',
      doc: "Calls a tool through the same handlers and permissions as the model's calls. Returns its text.",
      example: "local text, problem = agent.call_tool('grep', { pattern = 'deprecated' })",
      params: { name: t.text, args: t.optional(t.map(t.json)) },
      returns: t.string,
      when: 'live',
      waits: true,
      fallible: true,
      async run({ host, scope }, { name, args = {} }) {
        const { callTool } = await import('../../agent/calls/tool-call.ts')
        const { message } = await host.within(scope, name, (turn) => callTool(turn, name, args))
        if (message.is_error) throw new Error(message.text)
        return message.text
      },
    }),
    declare({
      name: 'ask_model',
      doc: "Makes one request and returns the reply's text. It passes the `request` handlers and counts towards the usage and the goal's budget. It runs no tool, and adds nothing to the conversation.",
      example:
        "local title, problem = agent.ask_model { prompt = 'Name this work in five words.', conversation = true }",
      params: {
        question: t.table('ModelQuestion', {
          prompt: t.text,
          system_prompt: t.optional(t.text),
          model: t.optional(t.text),
          conversation: t.optional(
            t.boolean,
            "Ask at the end of the conversation so far, even during a turn. The system prompt and tools are those of the agent's last request, so the provider's cache holds.",
          ),
          web_search: t.optional(
            t.boolean,
            "Let [the provider search the web](web-search.md#the-providers-own-search). The text then ends with its sources. Inside a tool's `run`, the policy first judges the provider's host.",
          ),
        }),
      },
      returns: t.string,
      when: 'live',
      waits: true,
      fallible: true,
      run: ({ host, scope }, { question }) => host.askModel(question, scope),
    }),
    declare({
      name: 'mask_secret',
      doc: "Masks a secret of 16 characters or more in what tools return, as providers' keys are. The mask shows `name`.",
      example: "agent.mask_secret(os.getenv 'CI_TOKEN' or '', 'CI_TOKEN')",
      params: { secret: t.string, name: t.text },
      run: (_, { secret, name }) => addSecret(secret, name),
    }),
    declare({
      name: 'authorize',
      doc: "Inside a tool's `run`, asks permission for paths or hosts that `touches` could not foresee. Rille asks the user where needed. What the tool then writes to those paths can be undone.",
      example: "local allowed, why = agent.authorize { write = { 'CHANGELOG.md' } }",
      params: { touches: shapes.touches },
      when: 'live',
      waits: true,
      fallible: true,
      run: ({ scope }, { touches }) =>
        runningCall(scope).authorize(shapes.effectsOf(touches, cwdOf(scope) ?? ''), scope.signal),
    }),
    ...modeLock,
    spawn,
    declare({
      name: 'sleep',
      doc: 'Pauses for this many milliseconds.',
      example: 'agent.sleep(100)',
      params: { ms: t.amount },
      waits: true,
      run: ({ scope, runtime }, { ms }) =>
        eitherSignal(scope.signal, runtime.scope.signal, (signal) =>
          sleep(Math.min(ms, 2 ** 31 - 1), undefined, { signal }),
        ),
    }),
    declare({
      name: 'get_session',
      doc: 'The open session.',
      example: 'print(agent.get_session().title)',
      params: {},
      returns: shapes.session,
      when: 'live',
      run: ({ host }) => ({
        ...host.info(),
        messages: lazyList(host.messages()),
        cache_rebuilds: lazyList(host.rebuilds()),
      }),
    }),
    declare({
      name: 'get_state',
      doc: 'A value kept with the session. At start, before a session is open, it is nil.',
      example: "local count = agent.get_state 'count' or 0",
      params: { key: t.text },
      returns: t.json,
      run: ({ host }, { key }) => host.getState(key),
    }),
    declare({
      name: 'set_state',
      doc: 'Keeps a JSON value with the session, across reloads and resumes; nil removes it.',
      example: "agent.set_state('count', 1)",
      params: { key: t.text, value: t.json },
      run({ host, loading, onceLive }, { key, value }) {
        if (loading) onceLive.push(() => host.setState(key, value))
        else host.setState(key, value)
      },
    }),
  ],
}
