-- The commands that name this session or leave it.
local util = require 'rille.commands.util'
local format, session = agent.text.format, agent.session
local M = {}

function M.new() return session.new_session() end

function M.fork() return session.fork() end

---@param title string
function M.name(title)
  if title == '' then return util.refuse 'Usage: /name NAME' end
  local name, problem = session.rename { title = title }
  if not name then return nil, problem end
  agent.ui.notify(('This session is now "%s".'):format(name))
end

---The project's other sessions, as the items of a list.
---@param search? string
local function others(search)
  local here = agent.get_session()
  return util.map(assert(session.list_sessions { search = search }), function(found)
    local other = found.session
    return other.id ~= here.id and {
      value = other.id,
      label = other.title ~= '' and other.title or other.id,
      hint = found.match or util.join(
        ' · ',
        other.status == 'running' and 'running',
        other.needs and (other.status == 'waiting' and 'waiting: ' or 'needs you: ') .. agent.text.one_line(other.needs, 40),
        format(other.updated_at, 'ago'),
        util.plural(other.message_count, 'message'),
        other.goal and 'goal ' .. other.goal.status,
        other.cwd ~= here.cwd and format(other.cwd, 'path')
      ),
    }
  end)
end

---@param title string
---@param items table[]
---@param options? rille.SelectOptions
local function pick(title, items, options)
  local chosen = agent.ui.select(title, items, options)
  if chosen then return session.resume { id = chosen.value } end
end

---@param text string
function M.resume(text)
  if text == '' then
    if not agent.ui.can_ask then return util.refuse 'Name the session to resume. See: rille sessions' end
    local items = others()
    if #items == 0 then return agent.ui.notify 'This project has no other session.' end
    return pick('Resume a session', items, { search = function(typed) return typed:find '%S' and others(typed) or {} end })
  end
  local id, problem, status = session.find_session { name = text }
  if problem then return nil, problem, status end
  local items = not id and agent.ui.can_ask and others(text) or {}
  if #items == 0 then return session.resume { id = id or text } end
  return pick(('Resume a session in which "%s" was said'):format(text), items)
end

return M
