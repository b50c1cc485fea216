-- Runs before your config.lua, on the same API. Whatever it sets, yours can replace.
require 'rille.providers'
require 'rille.permissions'

if agent.ui.has_screen then
  require 'rille.keys'
  require 'rille.theme'
  require 'rille.status'
  for _, event in ipairs { 'status_change', 'turn_end', 'goal_change' } do
    agent.on(event, function(payload) require('rille.notifications')[event](payload) end)
  end
end

agent.on('request_error', function(failure) return require 'rille.fallback'(failure) end)

agent.add_tool {
  name = 'task',
  description = 'Hand a self-contained task to a sub-agent. It sees only the prompt and returns its final reply. '
    .. 'Tasks in one reply run together if they only read or each has a worktree, whose changes are then merged. '
    .. 'With background, you go on and get the reply later.',
  parameters = {
    properties = {
      prompt = { type = 'string' },
      agent = { type = 'string' },
      worktree = { type = 'boolean' },
      background = { type = 'boolean' },
    },
    required = { 'prompt' },
    additionalProperties = false,
  },
  delegates = true,
  run = function(args)
    local kind = args.agent ~= '' and args.agent or nil
    return agent.run { prompt = args.prompt, agent = kind, worktree = args.worktree, background = args.background }
  end,
}

agent.add_tool {
  name = 'fetch',
  description = 'Get a web page as Markdown. Long pages come in parts.',
  parameters = {
    properties = { url = { type = 'string' }, part = { type = 'integer', minimum = 1 } },
    required = { 'url' },
    additionalProperties = false,
  },
  read_only = true,
  offered_with = 'bash',
  touches = function(args) return require('rille.fetch').touches(args) end,
  run = function(args) return require('rille.fetch').run(args) end,
}

if agent.ui.is_interactive then
  agent.add_tool {
    name = 'ask_user',
    description = 'Ask the user what only they can decide. They pick an option or type an answer.',
    parameters = {
      properties = { question = { type = 'string' }, options = { type = 'array', items = { type = 'string' } } },
      required = { 'question' },
      additionalProperties = false,
    },
    read_only = true,
    sub_agents = false,
    run = function(args) return require 'rille.ask_user'(args) end,
  }
  agent.set_renderer('ask_user', function(call)
    if call.result and not call.result.is_error then return { { { call.result.text, 'dim' } } } end
  end)
end

agent.add_command {
  name = 'plan',
  hint = '[task|--accept|--cancel]',
  description = 'Let the model only look, until you accept its plan',
  run = function(text) return require('rille.plan').run(text) end,
}

for _, event in ipairs { 'session_start', 'turn_end', 'goal_change' } do
  agent.on(event, function(payload)
    local hold = agent.get_hold()
    if hold and hold.label == 'planning' then require('rille.plan')[event](payload) end
  end)
end
