-- How the board shows sessions.
local util = require 'rille.commands.util'
local text = agent.text
local M = {}

local WIDTHS = { 9, 12, 12, 26 }

---@param session rille.ListedSession
---@return string status, string style
local function status_of(session)
  if session.status == 'waiting' then return 'waiting', 'warning' end
  if session.needs then return 'needs you', 'error' end
  if session.status == 'running' then return 'working', 'accent' end
  return session.open_in and 'idle' or 'closed', 'dim'
end

---@param session rille.ListedSession
---@return string
function M.title(session) return session.title ~= '' and session.title or session.id end

---Status, project, worktree or branch, title, cost and age.
---@param session rille.ListedSession
---@return string[]
local function cells_of(session)
  local cost = session.usage.cost
  return {
    (status_of(session)),
    session.project,
    session.worktree and '+' .. session.worktree or session.branch or '',
    M.title(session),
    cost and cost > 0 and ('$%.2f'):format(cost) or '',
    text.format(session.updated_at, 'ago'),
  }
end

---@param cell string
---@param width integer
---@return string
local function fit(cell, width)
  local cut = text.one_line(cell, width)
  return cut .. (' '):rep(width + 1 - (utf8.len(cut) or #cut))
end

---@param session rille.ListedSession
---@return table
function M.line(session)
  local cells, _, style = cells_of(session), status_of(session)
  return {
    { fit(cells[1], WIDTHS[1]), style },
    { fit(cells[2]:match '[^/]*$', WIDTHS[2]) .. fit(cells[3], WIDTHS[3]), 'dim' },
    { fit(cells[4], WIDTHS[4]) },
    { ('%6s '):format(cells[5]), 'dim' },
    { ('%-8s'):format(cells[6]), 'dim' },
    session.needs and { '  ' .. text.one_line(session.needs, 76), style } or nil,
  }
end

---@param list rille.SessionList
---@return string
function M.heading(list)
  return util.join(
    ' · ',
    'Board',
    list.needing > 0 and ('%d need%s you'):format(list.needing, list.needing == 1 and 's' or ''),
    list.working > 0 and ('%d working'):format(list.working),
    util.plural(list.total, 'session')
  )
end

---@param list rille.SessionList
---@return string
function M.plain(list)
  return text.columns(util.map(list.sessions, function(session)
    local cells = cells_of(session)
    table.insert(cells, 1, session.id)
    cells[#cells + 1] = session.needs
    return cells
  end))
end

---@param patch string
---@return rille.Lines
function M.diff(patch)
  local styles, lines = { ['+'] = 'success', ['-'] = 'error', ['@'] = 'dim', d = 'heading' }, {}
  for line in patch:gmatch '[^\n]+' do lines[#lines + 1] = { { line, styles[line:sub(1, 1)] } } end
  return lines
end

return M
