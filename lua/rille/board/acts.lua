-- What can be done to a session from the board. Each returns what to tell the user, or nil and what went wrong.
local rows = require 'rille.board.rows'
local util = require 'rille.commands.util'
local sessions, ui = agent.sessions, agent.ui
local M = {}

---@param session rille.ListedSession
---@return string
local function named(session) return ('"%s"'):format(agent.text.one_line(rows.title(session), 50)) end

---Runs Rille in a folder, and gives its output.
---@param cwd string
---@param ... string
---@return string? output, string? problem
local function rille(cwd, ...)
  local argv = { table.unpack(agent.program) }
  for _, word in ipairs { '-C', cwd, ... } do argv[#argv + 1] = word end
  local result, problem = agent.exec(argv)
  if result and result.code == 0 then return result.stdout end
  return nil, result and result.stderr:gsub('^rille: ', ''):gsub('%s+$', '') or problem
end

---@param session rille.ListedSession
function M.attach(session)
  local _, problem = agent.terminal.attach(session.id)
  return nil, problem
end

---@param session rille.ListedSession
function M.answer(session)
  local questions, problem = sessions.get_questions(session.id)
  local question = questions and questions[1]
  if not question then return nil, problem or named(session) .. ' has no question.' end
  if question.secret then return nil, 'It asks for a secret. Attach to it to answer.' end
  local title = ('%s in %s: %s'):format(named(session), session.project, question.title)
  local value
  if question.options then
    local is_list = question.kind == 'select'
    local chosen = ui.select(title, question.options, {
      detail = question.detail,
      diff = question.diff,
      multi = question.multi,
      searchable = is_list,
      deliberate = not is_list,
    })
    value = chosen and (question.multi and util.map(chosen, function(each) return each.value end) or chosen.value)
  else
    value = ui.input(title, question.initial, question.detail)
  end
  -- Esc leaves the question open.
  if not value then return end
  local _, refusal = sessions.answer(session.id, question.id, value)
  return not refusal and 'Answered.' or nil, refusal
end

local DELIVERED = { started = 'It has begun on it.', steered = 'It gets it with its next step.', queued = 'It is queued.' }

---A closed session goes on in the background.
---@param session rille.ListedSession
---@param message string
local function deliver(session, message)
  if not session.open_in then
    -- Its worktree may have been landed since.
    local cwd = agent.fs.stat(session.cwd) and session.cwd or session.checkout or session.cwd
    local started, problem = rille(cwd, '--background', '--resume', session.id, '--', message)
    return started and 'It goes on in the background.', problem
  end
  local sent, problem = sessions.send(session.id, message)
  return sent and (sent.waiting_for and 'It has it, but first waits for an answer.' or DELIVERED[sent.delivery]), problem
end

---What was typed and could not be sent, by session. It is offered again.
---@type table<string, string?>
local unsent = {}

---@param session rille.ListedSession
function M.message(session)
  local message = ui.input('Message to ' .. named(session), unsent[session.id])
  if not message or not message:find '%S' then return end
  -- It may have closed, or opened, while the user typed.
  session.open_in = (util.find(sessions.list({ limit = 0 }).sessions, 'id', session.id) or {}).open_in
  local told, problem = deliver(session, message)
  unsent[session.id] = problem and message
  return told, problem
end

---@param session rille.ListedSession
function M.stop(session)
  local stopped, problem = sessions.stop(session.id)
  if problem then return nil, problem end
  return stopped and ('Stopped %s.'):format(named(session)) or named(session) .. ' is not working.'
end

---@param session rille.ListedSession
function M.dismiss(session)
  if session.status == 'waiting' then return 'It has a question. Answer it, or stop it.' end
  if not session.needs then return named(session) .. ' does not need you.' end
  local _, problem = sessions.dismiss(session.id)
  return nil, problem
end

---For a session in a worktree, that is what landing would bring.
---@param session rille.ListedSession
---@return string? patch, string? problem
local function patch_of(session)
  if session.worktree then return rille(session.cwd, 'worktrees', 'diff', session.worktree) end
  local changes, problem = sessions.get_changes(session.id)
  if not changes then return nil, problem end
  return table.concat(util.map(changes, function(each) return each.note and each.path .. ': ' .. each.note or each.diff end), '\n')
end

---@param session rille.ListedSession
function M.diff(session)
  local patch, problem = patch_of(session)
  if not patch then return nil, problem end
  if not patch:find '%S' then return named(session) .. ' has changed no file.' end
  ui.open { title = 'Changes of ' .. named(session), lines = rows.diff(patch) }
end

---@param session rille.ListedSession
function M.land(session)
  local name = session.worktree
  if not name then return named(session) .. ' has no worktree to land.' end
  if session.status ~= 'idle' then return 'It is still at work. Wait for it, or stop it first.' end
  local choices = { 'Land it', 'Leave it' }
  local options = { detail = named(session) .. ' worked in it.', searchable = false, deliberate = true }
  if ui.select(('Land the worktree %s in %s?'):format(name, session.project), choices, options) ~= choices[1] then return end
  local landed, problem = rille(session.cwd, 'worktrees', 'merge', name, '--yes')
  return landed and landed:gsub('%s+$', ''), problem
end

---A name for a branch, from the first words of a task and the time.
---@param task string
---@return string
local function name_for(task)
  local words = {}
  for word in task:lower():gmatch '%w+' do words[#words + 1] = #words < 3 and word:sub(1, 20) or nil end
  return util.join('-', table.concat(words, '-'), os.date '%H%M%S')
end

---@param session? rille.ListedSession Names the project. Without it, that is this one.
function M.start(session)
  local at = session or agent.get_session()
  local task = ui.input(('New task in %s'):format(at.project), unsent[''])
  if not task or not task:find '%S' then return end
  unsent[''] = task
  local name = ui.input('Name its worktree and branch', name_for(task))
  if not name then return end
  local started, problem = rille(at.checkout or at.cwd, '--background', '--worktree=' .. name, '--', task)
  unsent[''] = problem and task
  return started and ('Started in the worktree %s.'):format(name), problem
end

return M
