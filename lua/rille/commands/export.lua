-- The commands that take the conversation out of Rille.
local util = require 'rille.commands.util'
local M = {}

-- A session can be larger than Lua's memory, so it is read and written in pages.
local PAGE = 50

---As Markdown code, in a fence longer than any run of backticks inside it.
---@param text string
---@param language? string
local function fenced(text, language)
  local fence = '```'
  local at = text:find(fence, 1, true)
  while at do
    local after = text:find('[^`]', at) or #text + 1
    fence = ('`'):rep(after - at + 1)
    at = text:find(fence, after, true)
  end
  return ('%s%s\n'):format(fence, language or '') .. text .. '\n' .. fence
end

---@param message rille.Message
---@return string
local function as_markdown(message)
  if message.role == 'tool' then
    local heading = ('%s `%s`:\n\n'):format(message.is_error and 'Error from' or 'Result of', message.name)
    return heading .. ((message.diff or '') ~= '' and fenced(message.diff, 'diff') or fenced(message.text))
  end
  local text = message.shown or message.text
  if message.origin == 'shell' then return '## Shell\n\n' .. fenced(text) end
  if message.role == 'user' then return (message.origin and '## Rille\n\n' or '## User\n\n') .. text end
  local calls = util.map(message.tool_calls or {}, function(call)
    return ('Call of `%s`:\n\n'):format(call.name) .. fenced(agent.json.encode(call.args, 2), 'json')
  end)
  return util.join('\n\n', '## Assistant', text, table.concat(calls, '\n\n'))
end

---@param path string
---@return boolean
local function may_replace(path)
  local choices = { { value = 'no', label = 'No' }, { value = 'yes', label = 'Yes, replace it' } }
  return (agent.ui.select(('Replace %s?'):format(path), choices, { searchable = false }) or {}).value == 'yes'
end

---@param path string
---@return true?, string?
local function write_markdown(path)
  local open, page = agent.get_session(), assert(agent.session.list_messages { from = 1, limit = PAGE })
  local title = open.title ~= '' and open.title or open.id
  local heading = ('# %s\n\nSession %s of %s, begun %s.\n'):format(title, open.id, open.project, open.created_at)
  local is_written, problem = agent.fs.write(path, heading, { private = true })
  local from = 1
  while is_written and #page > 0 do
    for _, message in ipairs(page) do
      if is_written then is_written, problem = agent.fs.append(path, '\n' .. as_markdown(message) .. '\n') end
    end
    from = from + PAGE
    page = assert(agent.session.list_messages { from = from, limit = PAGE })
  end
  if not is_written then return nil, 'Cannot write ' .. problem .. '.' end
  return true
end

---@param text string
function M.export(text)
  local rest, flags = (' %s '):format(text):gsub('%s%-%-atif%s', ' ')
  local is_atif, given = flags > 0, rest:match '^%s*(.-)%s*$'
  if given:find '^%-%-' then return util.refuse 'Usage: /export [--atif] [path]' end
  if #assert(agent.session.list_messages { limit = 1 }) == 0 then return util.refuse 'There is nothing to export yet.' end
  local folder = given == '' and agent.data_dir .. '/exports' or (agent.fs.stat(given) or {}).type == 'directory' and given
  local name = agent.get_session().id .. (is_atif and '.json' or '.md')
  local path = agent.text.format(folder and folder .. '/' .. name or given, 'path')
  if given ~= '' and agent.fs.exists(path) and not may_replace(path) then
    return util.refuse(path .. ' exists, and was left as it is.')
  end

  local is_written, problem, status
  if is_atif then
    is_written, problem, status = agent.session.export_atif { path = path }
  else
    is_written, problem = write_markdown(path)
  end
  if not is_written then return nil, problem, status end
  agent.ui.notify('Exported to ' .. path)
end

---@param limit? integer How many of the last messages to look at.
---@return string?
local function last_reply(limit)
  local messages = assert(agent.session.list_messages { limit = limit })
  for index = #messages, 1, -1 do
    if messages[index].role == 'assistant' and messages[index].text ~= '' then return messages[index].text end
  end
end

function M.copy()
  local reply = last_reply(PAGE) or last_reply()
  if not reply then return util.refuse 'There is no reply to copy yet.' end
  local is_copied, problem = agent.clipboard.set(reply)
  if not is_copied then return nil, problem end
  agent.ui.notify 'Copied the last reply.'
end

return M
