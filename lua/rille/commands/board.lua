-- /board: the sessions of every project, live.
local acts = require 'rille.board.acts'
local rows = require 'rille.board.rows'
local util = require 'rille.commands.util'
local M = {}

---How many closed sessions are drawn at first, and added by each "more".
local PAGE = 50
local MORE = 'more'

---@type table<string, { [1]: string, [2]: function, drives: boolean? }>
local KEYS = {
  enter = { 'attach', acts.attach },
  a = { 'answer', acts.answer, drives = true },
  m = { 'message', acts.message, drives = true },
  s = { 'stop', acts.stop, drives = true },
  d = { 'diff', acts.diff },
  n = { 'new task', acts.start },
  l = { 'land', acts.land, drives = true },
  x = { 'dismiss', acts.dismiss, drives = true },
}

---@param list rille.SessionList
---@return rille.Lines lines, string[] ids
local function draw(list)
  local lines, ids = {}, {}
  for index, session in ipairs(list.sessions) do lines[index], ids[index] = rows.line(session), session.id end
  local left_out = list.total - #lines
  if left_out > 0 then
    lines[#lines + 1], ids[#ids + 1] = { { ('%d more: enter shows them'):format(left_out), 'dim' } }, MORE
  end
  if list.total == 0 then lines[1], ids[1] = { { 'There are no sessions yet. n starts a task.', 'dim' } }, MORE end
  return lines, ids
end

---@param quits boolean Leaving the board leaves Rille.
local function open(quits)
  local limit, here = PAGE, agent.get_session().id
  local list = agent.sessions.list { limit = limit }

  ---@param window rille.Window
  ---@param after? string
  local function refresh(window, after)
    local asked = limit
    local fresh = agent.sessions.list { limit = asked, after = after }
    -- The user may have asked for more meanwhile.
    list = asked == limit and fresh or agent.sessions.list { limit = limit }
    local lines, ids = draw(list)
    return window:set(lines, { title = rows.heading(list), ids = ids })
  end

  ---@param key string
  ---@param window rille.Window
  ---@param press rille.KeyPress
  ---@return string? told, string? problem
  local function act(key, window, press)
    local session = util.find(list.sessions, 'id', press.id)
    if key == 'enter' and press.id == MORE then
      limit = limit * 2
      refresh(window)
      return
    end
    if not session and key ~= 'n' then return end
    if key == 'enter' and press.id == here then return window:close() end
    if not press.terminal and key == 'enter' then return 'Here, open it from the list of sessions.' end
    if not press.terminal and KEYS[key].drives and session and session.view_only then
      return nil, 'That session is open in another Rille, which has not shared it. Run /companion there.'
    end
    return KEYS[key][2](session)
  end

  local keys = {}
  for key, bound in pairs(KEYS) do
    keys[key] = {
      description = bound[1],
      run = function(_, window, press)
        local told, problem = act(key, window, press)
        if problem then return agent.ui.open { title = 'That did not work', lines = { problem } } end
        if told then agent.ui.notify(told) end
      end,
    }
  end

  local lines, ids = draw(list)
  local window = agent.ui.open { title = rows.heading(list), lines = lines, ids = ids, keys = keys }
  -- In tasks, so that the session does not count as working for as long as the board is open.
  local following = agent.spawn(function()
    while refresh(window, list.stamp) do end
  end, { detach = true })
  agent.spawn(function()
    window:wait()
    following:stop()
    if quits then agent.session.run_command { name = 'quit' } end
  end, { detach = true })
end

---@param text string
function M.board(text)
  if text ~= '' and text ~= '--quit' then return util.refuse 'Usage: /board [--quit]' end
  if agent.ui.has_windows then return open(text == '--quit') end
  local list = agent.sessions.list()
  agent.ui.report(rows.heading(list), list.total > 0 and rows.plain(list) or 'There are no sessions yet.')
end

return M
