-- The commands that only show something.
local util = require 'rille.commands.util'
local columns, format, session = agent.text.columns, agent.text.format, agent.session
local M = {}

local BAR_WIDTH = 12

local OTHER_INPUT = {
  { '/skill:NAME', 'Run a skill' },
  { '/template:NAME', 'Run a template, even if a command has its name' },
  { '@path', 'Attach a file or an image' },
  { '!cmd', 'Run a shell command, and show the model its output' },
  { '!&cmd', 'Run a shell command in the background' },
  { '!!cmd', 'Run a shell command, and hide its output from the model' },
}

---A command that shows what a query returns.
---@param title string
---@param query fun(): any, string?
---@param describe? fun(result: any): string
local function report(title, query, describe)
  return function()
    local result, problem, status = query()
    if not result then return nil, problem, status end
    agent.ui.report(title, describe and describe(result) or result)
  end
end

---Keys that do the same share a row.
---@return string[][]
local function key_rows()
  local rows, by_meaning = {}, {}
  for _, bound in ipairs(assert(session.list_keys())) do
    local row = by_meaning[bound.description]
    if row then
      row[1] = row[1] .. ', ' .. bound.key
    else
      rows[#rows + 1] = { bound.key, bound.description or 'A Lua function' }
      if bound.description then by_meaning[bound.description] = rows[#rows] end
    end
  end
  return rows
end

M.help = report('Help', session.list_commands, function(commands)
  local rows, keys = {}, key_rows()
  for _, command in ipairs(commands) do
    rows[#rows + 1] = { '/' .. command.name, command.description }
    -- On a row of its own, since a column for the longest would leave no room for the descriptions.
    if (command.hint or '') ~= '' then rows[#rows + 1] = { '', ('  /%s %s'):format(command.name, command.hint) } end
  end
  table.move(OTHER_INPUT, 1, #OTHER_INPUT, #rows + 1, rows)
  return util.join('\n\n', 'Commands\n' .. columns(rows, '  '), #keys > 0 and 'Keys\n' .. columns(keys, '  '))
end)

M.context = report('Context', session.explain_context)
M.sandbox = report('Sandbox', session.explain_sandbox)

M.skills = report('Skills', session.list_skills, function(skills)
  if #skills == 0 then return 'No skills. Add a folder of them with agent.add_skill_dirs.' end
  return table.concat(util.map(skills, function(skill)
    local notes = util.join('; ', skill.scope, skill.unlisted, skill.allowed_tools and 'asks for ' .. skill.allowed_tools)
    return ('/skill:%s  (%s)\n  %s'):format(skill.name, notes, agent.text.one_line(skill.description, 200))
  end), '\n')
end)

---@param quota rille.Quota
---@return string[]
local function quota_row(quota)
  local limit, remaining, ms = quota.limit, quota.remaining, quota.resets_in_ms
  local function count(value) return value and format(math.max(0, value), 'count') or '?' end
  local filled = limit and limit > 0 and remaining and math.max(0, math.min(BAR_WIDTH, math.ceil(BAR_WIDTH * remaining / limit)))
  return {
    quota.name,
    filled and ('█'):rep(filled) .. ('░'):rep(BAR_WIDTH - filled) or '',
    ('%s of %s left'):format(count(remaining), count(limit)),
    not ms and '' or ms > 0 and 'resets in ' .. format(ms, 'duration') or 'has reset since',
  }
end

M.limits = report('Limits', session.get_limits, function(limits)
  local provider, quotas = limits.provider, limits.quotas
  if not quotas then return ('Nothing is known yet: %s can report its limits only with a reply.'):format(provider) end
  if #quotas == 0 then return provider .. ' sent no rate-limit headers, so its quota is not known.' end
  return ('As of the last reply from %s:\n\n%s'):format(provider, columns(util.map(quotas, quota_row)))
end)

local CAUSES = {
  compaction = 'the conversation was compacted',
  trim = 'old results were trimmed',
  undo = 'a turn was undone or redone',
  model = 'the model changed',
  reasoning = 'the reasoning level changed',
  context = 'the instructions, the skills or the prompt changed',
  tools = 'the tools changed, as they do with a first goal',
  handler = 'a request handler changed earlier messages',
  expired = 'the provider no longer had it',
}

---@param usage { cost: number? }
---@return string
local function cost_of(usage) return usage.cost and ('$%.4f'):format(usage.cost) or 'not known' end

local WORK = {
  steps = 'Steps',
  sub_agents = 'Sub-agents',
  summaries = 'Compaction',
  warming = 'Keeping the cache warm',
  other = 'Other requests',
}

---@return string[]
local function spending_lines()
  local spending, lines = assert(session.get_spending()), {}
  local costs, saved = spending.costs, spending.trimming_saved
  if costs then
    lines[1] = ('Of that, $%.4f read the cache, $%.4f was new input, and $%.4f was output.'):format(
      costs.cache_reads, costs.new_input, costs.output)
  end
  for _, work in ipairs(#spending.work > 1 and spending.work or {}) do
    lines[#lines + 1] = ('%s: %d request%s, cost %s.'):format(
      WORK[work.kind], work.requests, work.requests == 1 and '' or 's', cost_of(work))
  end
  if spending.trimmed_tokens > 0 then
    local outcome = saved and (saved < 0 and ', and has so far cost about $%.4f more than it saved' or ', and saved about $%.4f')
    lines[#lines + 1] = ('Trimming kept about %d tokens out of requests%s.'):format(
      math.floor(spending.trimmed_tokens), outcome and outcome:format(math.abs(saved)) or '')
  end
  return lines
end

function M.usage()
  local open = agent.get_session()
  local usage, rebuilds = open.usage, open.cache_rebuilds or {}
  local lines = {
    ('%s%d tokens in (%d cached), %d out. Cost: %s.'):format(
      usage.estimated and 'Partly estimated: ' or '',
      usage.input,
      usage.cached,
      usage.output,
      cost_of(usage)
    ),
    table.unpack(spending_lines()),
  }
  lines[#lines + 1] = ('Cache: %.0f%% hits, %s.'):format(
    100 * usage.cached / math.max(1, usage.input),
    ({ [0] = 'never rebuilt', 'rebuilt once' })[#rebuilds] or ('rebuilt %d times'):format(#rebuilds)
  )
  for index, rebuild in ipairs(rebuilds) do
    local uncached = rebuild.usage.input - rebuild.usage.cached
    lines[#lines + 1] = ('%d. Because %s: %d tokens not cached, cost %s.'):format(
      index, CAUSES[rebuild.cause], uncached, cost_of(rebuild.usage))
  end
  agent.ui.notify(table.concat(lines, '\n'))
end

return M
