-- The commands for what is running or waiting.
local util = require 'rille.commands.util'
local one_line, session = agent.text.one_line, agent.session
local M = { choices = { queue = function() return { 'send', 'drop' } end } }

---@param text string
function M.queue(text)
  if text ~= '' and text ~= 'send' and text ~= 'drop' then return util.refuse 'Usage: /queue, /queue send or /queue drop' end
  local waiting = assert(session.list_queue())
  if #waiting == 0 then return agent.ui.notify 'Nothing is waiting.' end
  if text == 'send' then return session.send_queue() end
  if text == 'drop' then return agent.ui.notify(('Dropped %s.'):format(util.plural(assert(session.drop_queue()), 'message'))) end
  local items = util.map(waiting, function(item)
    return { label = item.state == 'steering' and 'pending' or item.state, hint = one_line(item.text, 200) }
  end)
  util.report_items('Queue', items, '/queue send sends what is held, and /queue drop drops all of it.')
end

---@param info rille.AgentInfo
---@return string
local function transcript_of(info)
  local parts, place_of_call = {}, {}
  for _, message in ipairs(assert(session.list_messages { agent = info.id })) do
    if message.role == 'user' and not message.origin then
      parts[#parts + 1] = '> ' .. (message.shown or message.text):gsub('\n', '\n> ')
    elseif message.role == 'assistant' and message.text ~= '' then
      parts[#parts + 1] = message.text
    elseif message.is_error and place_of_call[message.id] then
      local at = place_of_call[message.id]
      parts[at] = parts[at] .. '\n  ✗ ' .. one_line(message.text, 400)
    end
    for _, call in ipairs(message.tool_calls or {}) do
      parts[#parts + 1] = util.join(' ', '→', call.name, call.details and call.details.subject)
      place_of_call[call.id] = #parts
    end
  end
  return util.join('\n\n', table.concat(parts, '\n\n'), info.error)
end

---@param text string
---@param from rille.CommandSource
function M.agents(text, from)
  local words = util.words(text)
  local stops, number = words[1] == 'stop' and #words > 1, words[#words]
  if number and (not number:find '^%d+$' or #words > (stops and 3 or 2)) then
    return util.refuse 'Use /agents, /agents N or /agents stop N.'
  end
  local all = assert(session.list_agents())
  if #all == 0 then return agent.ui.notify 'No sub-agent has run in this conversation. /context lists the kinds.' end
  local items = util.map(all, function(info)
    local hint = ('%s · %s tokens'):format(info.status, agent.text.format(info.tokens, 'rough'))
    return { value = info.id, number = info.name:match '%d+$', label = info.name .. '  ' .. one_line(info.task, 100), hint = hint }
  end)
  if not number and not agent.ui.can_ask then return util.report_items('Sub-agents', items) end

  local initial = (util.find(all, 'status', 'running') or all[#all]).id
  local chosen = number and util.find(items, 'number', number) or not number and agent.ui.select('Sub-agents', items, initial)
  if not chosen then
    if number then return util.refuse(('There is no sub-agent %s.'):format(number)) end
    return
  end
  local info = util.find(all, 'id', chosen.value) --[[@as rille.AgentInfo]]
  if stops then
    return agent.ui.notify((session.stop_agent { id = info.id } and 'Stopped %s.' or '%s has already ended.'):format(info.name))
  end
  if from.terminal then return agent.terminal.show_agent(info.id) end
  agent.ui.report(info.name, transcript_of(info))
end

---@param id string
local function stop_job(id) return session.stop_job { id = id } end

---@param id string
---@param offers_stop boolean
local function show_job(id, offers_stop)
  local job = util.find(assert(session.list_jobs()), 'id', id)
  offers_stop = offers_stop and job ~= nil and job.running
  local output, problem, status = session.read_job { id = id, max_chars = offers_stop and 4000 or nil }
  if not (job and output) then return nil, problem, status end
  local title = ('Job %s: %s (%s)'):format(id, one_line(job.command), job.state)
  output = output ~= '' and output or '(no output yet)'
  if not offers_stop then return agent.ui.report(title, output) end
  local choices = { { value = 'leave', label = 'Leave it running' }, { value = 'stop', label = 'Stop it' } }
  local chosen = agent.ui.select(title, choices, { detail = output, searchable = false })
  if chosen and chosen.value == 'stop' then return stop_job(id) end
end

---@param text string
---@param from rille.CommandSource
function M.jobs(text, from)
  local verb, id = text:match '^(%a*)%s*(%d*)$'
  if not id or verb ~= '' and verb ~= 'stop' and verb ~= 'read' then return util.refuse 'Usage: /jobs, /jobs ID or /jobs stop ID' end
  local all = assert(session.list_jobs())
  if #all == 0 then return agent.ui.notify 'There are no jobs. Start one with !&COMMAND.' end
  ---@param job_id string
  ---@param offers_stop boolean
  local function act(job_id, offers_stop)
    if verb == 'stop' then return stop_job(job_id) end
    local job = util.find(all, 'id', job_id)
    if verb == '' and from.terminal and job and job.tty and job.running then return agent.terminal.show_job(job_id) end
    return show_job(job_id, offers_stop)
  end
  if id ~= '' then return act(id, false) end

  local newest_first = util.map(all, function(_, index)
    local job = all[#all + 1 - index]
    return { value = job.id, label = job.id .. '  ' .. one_line(job.command), hint = job.state .. (job.tty and ' · terminal' or '') }
  end)
  if not agent.ui.can_ask then return util.report_items('Jobs', newest_first) end
  local chosen = agent.ui.select('Jobs', newest_first)
  if chosen then return act(chosen.value, true) end
end

return M
