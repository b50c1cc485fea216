import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { cwdOf } from '../../agent/turn.ts'
import type { Effects } from '../../core/effects.ts'
import { UsageError } from '../../core/errors.ts'
import type { Args, ToolOutput } from '../../core/types.ts'
import { RULE, withPlainToolName } from '../../policy/rules.ts'
import type { Callback } from '../../settings/callback.ts'
import type { Command } from '../../settings/settings.ts'
import { checkGlob } from '../../system/glob.ts'
import { expandHome, isInside, realPath } from '../../system/paths.ts'
import type { Runtime } from '../runtime.ts'
import type { LuaFunction, LuaRef } from '../values.ts'
import { screenAt } from '../whereabouts.ts'
import { declare, type Group, type Plugin } from './declare.ts'
import { asSchema } from './schema.ts'
import * as shapes from './shapes.ts'
import { mcpOAuth } from './sign-in.ts'
import * as t from './types.ts'

const toolName = t.matching(/^[\w-]{1,64}$/, 'up to 64 letters, digits, hyphens and underscores')
const commandName = t.matching(/^[^\s/]+$/, 'one word, without the slash')
const rules = t.optional(t.list(t.matching(RULE, "a rule such as 'bash:git diff*' or 'read:**/.env'")))

const host = t.matching(
  /^([\w*.-]+|\[[\da-f:]+\])(:([1-5]?\d{1,4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5]))?$/i,
  "a host such as '*.example.com' or '127.0.0.1:5432'",
)

const commandSource = t.table('CommandSource', {
  terminal: t.described(
    t.boolean,
    'It was given in the chat, and not by a client, so a program may take the terminal.',
  ),
})

/** These must work when the config is what has gone wrong. */
const PERMANENT_COMMANDS = ['reload', 'quit']

function changeableCommand(name: string): string {
  if (PERMANENT_COMMANDS.includes(name.toLowerCase())) throw new Error(`/${name} cannot be replaced or removed.`)
  return name.toLowerCase()
}

/** @param leading arguments that go before the command's own */
export const asCommand =
  ({ host, runtime }: Plugin, run: LuaRef, ...leading: string[]): Command['run'] =>
  async (text, scope) => {
    const from = { terminal: screenAt(host, scope) !== undefined }
    const [value, problem, status] = await runtime.call(run, [...leading, text.trim(), from], scope)
    if (!value && typeof problem === 'string') throw new (status === 'refused' ? UsageError : Error)(problem)
  }

function toolOutput([value, problem]: unknown[]): ToolOutput {
  if ((value === undefined || value === false) && problem !== undefined)
    return { text: String(problem), is_error: true }
  if (value === undefined) return { text: 'Done.' }
  return { text: typeof value === 'string' ? value : JSON.stringify(t.json.check(value, "the tool's result")) }
}

const effectsFrom =
  (runtime: Runtime, touches: LuaFunction): Callback<Args, Effects> =>
  async (args, scope) => {
    const [value, problem] = await runtime.call(touches, [args], scope)
    if (!value && problem !== undefined) throw new Error(String(problem))
    const said = runtime.blaming(touches, () => shapes.touches.check(value ?? {}, 'what touches returned'))
    return shapes.effectsOf(said, cwdOf(scope) ?? '')
  }

export const extend: Group = {
  title: 'Tools, commands and permissions',
  functions: [
    declare({
      name: 'add_tool',
      doc: 'Gives the model a tool, or replaces the one of that name. Without `touches`, it runs without approval.',
      example: `agent.add_tool {
  name = 'today',
  description = 'The local date and time.',
  read_only = true,
  run = function() return os.date() end,
}`,
      params: {
        tool: t.table('Tool', {
          name: toolName,
          description: t.text,
          parameters: t.optional(t.map(t.json), 'A JSON Schema for the arguments, which are checked against it.'),
          read_only: t.optional(
            t.boolean,
            'It changes no file, so it runs in `read-only` mode, and beside other reads.',
          ),
          delegates: t.optional(
            t.boolean,
            'It only starts sub-agents, whose own calls are judged, so it runs in every mode. Default: as the tool it replaces.',
          ),
          touches: t.optional(
            t.fn('fun(args: table): rille.Touches?, string?', shapes.touches),
            'Says what a call would read, write and reach. Modes, rules and approvals then apply to that, and what it writes can be undone.',
          ),
          offered_with: t.optional(
            toolName,
            'Another tool. This one is withheld wherever that one is removed, turned off or denied outright.',
          ),
          sub_agents: t.optional(t.boolean, 'If false, sub-agents do not get this tool.'),
          run: t.described(
            t.fn('fun(args: table): (string|table)?, string?'),
            'Returns a string, a table (sent as JSON) or `nil, message`.',
          ),
        }),
      },
      when: 'loading',
      run({ draft, runtime }, { tool }) {
        const { name, parameters = {}, read_only = false, delegates, touches, run } = tool
        if (name === 'update_goal') throw new Error('update_goal belongs to the host and cannot be replaced.')
        if ((parameters.type ?? 'object') !== 'object') throw new Error("tool.parameters must have type = 'object'.")
        draft.tools.set(name, {
          ...tool,
          parameters: asSchema({ type: 'object', properties: {}, ...parameters }) as Args,
          read_only,
          delegates: delegates ?? draft.tools.get(name)?.delegates ?? false,
          effects: touches && effectsFrom(runtime, touches),
          run: async (args, scope) => toolOutput(await runtime.call(run, [args], scope)),
        })
      },
    }),
    declare({
      name: 'del_tool',
      doc: "Removes a tool from the model. This also works for built-in tools and MCP servers' tools.",
      example: "agent.del_tool 'task'",
      params: { name: toolName },
      when: 'loading',
      run: ({ draft }, { name }) => draft.tools.set(name, null),
    }),
    declare({
      name: 'add_command',
      doc: 'Adds a slash command, or replaces the one of that name.',
      example: "agent.add_command { name = 'why', run = function(text) agent.send('Explain why ' .. text) end }",
      params: {
        command: t.table('Command', {
          name: commandName,
          description: t.optional(t.string),
          hint: t.optional(t.string, 'Its arguments, as the command list shows them.'),
          immediate: t.optional(t.boolean, 'Runs at once during a turn, instead of waiting in the queue.'),
          yields: t.optional(t.boolean, 'Has no effect, since a command always wins over a template.'),
          complete: t.optional(
            t.fn('fun(text: string): string[]'),
            'Candidates for its argument, given what is typed so far.',
          ),
          run: t.described(
            t.fn("fun(text: string, from: rille.CommandSource): any, string?, 'refused'?", commandSource),
            "Gets the text after the name. `nil, message` reports a failure. With `'refused'` as a third value, the fault is the user's, and a headless run exits with status 2.",
          ),
        }),
      },
      when: 'loading',
      run(call, { command: { complete, run, ...command } }) {
        const name = changeableCommand(command.name)
        call.draft.commands.set(name, {
          ...command,
          name,
          complete: complete && call.callback(complete),
          run: asCommand(call, run),
        })
      },
    }),
    declare({
      name: 'del_command',
      doc: 'Removes a command. This also works for built-in commands, except `/reload` and `/quit`.',
      example: "agent.del_command 'usage'",
      params: { name: commandName },
      when: 'loading',
      run: ({ draft }, { name }) => draft.commands.delete(changeableCommand(name)),
    }),
    declare({
      name: 'add_mcp_server',
      doc: 'Adds an MCP server, or replaces the one of that name. Its tools are called `name__tool`, and ask unless a rule allows them.',
      example: "agent.add_mcp_server { name = 'docs', url = 'https://mcp.example.com' }",
      params: {
        server: t.table('McpServer', {
          name: t.matching(/^[\w-]{1,32}$/, 'up to 32 letters, digits, hyphens and underscores'),
          command: t.optional(
            t.text,
            'The program of a server on stdio. It runs in the working directory, with no shell.',
          ),
          args: t.optional(t.list(t.string)),
          env: t.optional(t.map(t.string), "Of Rille's own variables it gets only `HOME`, `PATH` and a few like them."),
          url: t.optional(t.webAddress, 'The address of a server on streamable HTTP.'),
          headers: t.optional(t.map(t.string)),
          oauth: t.optional(mcpOAuth, 'For `/mcp login`. Most servers need none of it.'),
          timeout_ms: t.optional(
            t.integer(50),
            'How long it may take to start, or be silent in a call. Default: 60 seconds.',
          ),
        }),
      },
      when: 'loading',
      run({ draft }, { server }) {
        const { command, args, env, url, headers } = server
        if (url ? command || args || env : !command || headers || server.oauth)
          throw new Error('give either command, with args and env, or url, with headers.')
        draft.mcpServers.set(server.name, server)
      },
    }),
    declare({
      name: 'add_permissions',
      doc: 'Adds rules, as `tool` or `tool:pattern`. `deny` wins over `ask`, and `ask` over `allow`.',
      example: "agent.add_permissions { allow = { 'bash:npm test' }, deny = { 'read:**/.env' } }",
      params: { rules: t.table('Permissions', { allow: rules, ask: rules, deny: rules }) },
      when: 'loading',
      run({ draft, loading }, { rules }) {
        const into = loading === 'defaults' ? draft.defaultRules : draft.rules
        for (const kind of ['allow', 'ask', 'deny'] as const) {
          for (const rule of (rules[kind] ?? []).map(withPlainToolName)) {
            const [, glob] = /^(?:read|write|edit|grep|glob):(.*)/s.exec(rule) ?? []
            if (glob) checkGlob(glob)
            into[kind].push(rule)
            if (loading !== 'defaults')
              draft.ruleSources.set(`${kind} ${rule}`, loading === 'user' ? 'your config' : '.rille/config.lua')
          }
        }
      },
    }),
    declare({
      name: 'add_sandbox',
      doc: 'Adds to what commands in the sandbox may read, may write, may not see and may reach. A relative path starts at the root of the checkout.',
      example: "agent.add_sandbox { hosts = { 'registry.npmjs.org' }, hide = { '~/private' } }",
      params: {
        sandbox: t.table('Sandbox', {
          read: t.optional(
            t.list(t.text),
            'Folders and files to make readable. The usual credential files in them stay hidden.',
          ),
          devices: t.optional(
            t.list(t.text),
            "The paths of devices to let in. `'gpu'` names the usual ones of a graphics card.",
          ),
          write: t.optional(t.list(t.text), 'Folders to make writable. They must exist, and may not be home or above.'),
          hide: t.optional(t.list(t.text), 'Files, folders and globs to hide, from the file tools too.'),
          hosts: t.optional(
            t.list(host),
            'Hosts that commands may reach without approval, on ports 80 and 443 unless one is named. A port of this machine is forwarded.',
          ),
          env: t.optional(t.list(t.text), 'Variables to pass in even though they are named like secrets.'),
        }),
      },
      when: 'loading',
      run({ draft }, { sandbox }) {
        const tooWide = [...(sandbox.write ?? []), ...(sandbox.hide ?? [])].find((dir) =>
          isInside(realPath(expandHome(dir)), realPath(homedir())),
        )
        if (tooWide) throw new Error(`${tooWide} is too wide: name folders inside your home, not all of it.`)
        sandbox.hide?.forEach(checkGlob)
        const odd = sandbox.devices?.find((device) => device !== 'gpu' && !resolve(device).startsWith('/dev/'))
        if (odd) throw new Error(`${odd} is no device: name a path under /dev, or 'gpu'.`)
        const shared = sandbox.read?.find((dir) =>
          ['/tmp', '/run', '/proc', '/dev'].some((each) => isInside(realPath(expandHome(dir)), each)),
        )
        if (shared) throw new Error(`${shared} is too wide: name folders inside it.`)
        for (const kind of ['read', 'write', 'devices', 'hide', 'hosts', 'env'] as const)
          draft.sandbox[kind].push(...(sandbox[kind] ?? []))
      },
    }),
  ],
}
