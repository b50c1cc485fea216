-- The command /plan. A session is planning for as long as it has this hold, so there is no second state to go stale.

local HOLD = {
  label = 'planning',
  notice = 'You are planning, until a later notice gives another mode. Study what the task needs, and change nothing. '
    .. 'If something has to be settled first, ask. Otherwise end your turn with the whole plan under the heading '
    .. '"# Plan": the steps in order, the files that they touch, and how to check the result. '
    .. 'The user will then accept, change or refuse it.',
}
-- The user's version of a plan, with the model's that it was made from.
local EDITED = 'rille.plan.edited'
local HOW_TO_END = '/plan --accept starts the work, and /plan --cancel stops planning.'
local REFUSE = 'Refuse it, and stop planning'

local function is_planning() return (agent.get_hold() or {}).label == HOLD.label end

---Whether a reply is a plan, and not a question or a remark.
---@param reply string
local function is_plan(reply) return ('\n' .. reply):lower():find '\n#+ +plan%f[%W]' ~= nil end

---The reply that the conversation ends with. It is read each time, since /rewind may have taken a plan away.
---@return string?
local function last_reply()
  local messages = agent.get_session().messages
  local last = messages[#messages]
  if last and last.role == 'assistant' and not last.tool_calls and not last.cut_off and last.text:find '%S' then
    return last.text
  end
end

---@param plan string
---@return string?
local function edited_from(plan)
  local edited = agent.get_state(EDITED)
  return edited and edited.from == plan and edited.text or nil
end

---As steering, it is part of the turn that a client is waiting for, and goes ahead of queued input.
---@param text string
---@param as_typed? boolean
local function send(text, as_typed) agent.send(text, { steer = true, as_typed = as_typed }) end

---@param why string
local function finish(why)
  agent.set_hold(nil)
  if agent.get_state(EDITED) then agent.set_state(EDITED, nil) end
  agent.ui.notify(('%s Mode: %s'):format(why, agent.get_options().mode))
end

---@param plan string
---@return nil
---@return string? problem
local function accept(plan)
  local edited = edited_from(plan)
  finish 'The plan is accepted.'
  send(edited and 'I have edited the plan. Carry out this version:\n\n' .. edited or 'Carry out the plan.')
end

---@param plan string
local function edit(plan)
  local text, problem
  if agent.ui.has_screen then
    text, problem = agent.terminal.edit(edited_from(plan) or plan)
  else
    text = agent.ui.input('Edit the plan', edited_from(plan) or plan)
  end
  if problem then agent.ui.notify(problem, 'error') end
  if not text then return end
  if not text:find '%S' then return agent.ui.notify('The edited plan was empty, so it is as it was.', 'warning') end
  agent.set_state(EDITED, text ~= plan:gsub('\n$', '') and { from = plan, text = text } or nil)
end

---@param plan string
local function review(plan)
  local edited = edited_from(plan)
  local yes = ('Accept it, and start in the mode %s'):format(agent.get_hold().mode)
  local change = agent.ui.has_screen and 'Edit it in your editor' or 'Edit it'
  local answer = agent.ui.ask(
    edited and 'Carry out the plan as you edited it?' or 'Carry out this plan? To have it changed, type an answer.',
    agent.ui.has_windows and { yes, change, REFUSE } or { yes, REFUSE }
  )
  -- Another client may have chosen a mode in the meantime.
  if not is_planning() then return end
  if answer == yes then return accept(plan) end
  if answer == REFUSE then return finish 'The plan is refused.' end
  if answer == change then
    edit(plan)
    return review(plan)
  end
  if answer then return send(edited and ('%s\n\nStart from my version of the plan:\n\n%s'):format(answer, edited) or answer) end
  agent.ui.notify 'Still planning. Reply to change the plan, or decide on it with /plan.'
end

---@param task string
---@return nil
---@return string? problem
local function begin(task)
  local goal, hold = agent.get_session().goal, agent.get_hold()
  if goal and goal.status == 'active' then return nil, 'A goal is running. Pause it first, with /goal --pause.' end
  if hold and not is_planning() then return nil, ('This session is already held read-only (%s).'):format(hold.label) end
  if not hold then
    agent.set_hold(HOLD)
    agent.ui.notify('Planning: the model can change nothing.' .. (task == '' and ' Describe the task.' or ''))
  end
  -- As typed, so that @paths are attached. Piped text may be anyone's, and a task is never a command.
  if task ~= '' then send(task, agent.ui.is_interactive and not task:find '^[/!]') end
end

local M = {}

---@param text string
---@return nil
---@return string? problem
function M.run(text)
  local flag = text:match '^%-%-%S+'
  if flag and text ~= '--accept' and text ~= '--cancel' then
    return nil, 'Use /plan TASK, /plan --accept or /plan --cancel.'
  end
  if not is_planning() then
    if flag then return nil, 'This session is not planning.' end
    return begin(text)
  end
  if text == '--cancel' then return finish 'Planning is cancelled.' end
  if text ~= '' and not flag then return begin(text) end
  local plan = last_reply()
  if not plan then return nil, 'There is no plan yet. Ask for one, or stop planning with /plan --cancel.' end
  if flag then return accept(plan) end
  if agent.ui.is_interactive then return review(plan) end
  agent.ui.notify('Still planning. ' .. HOW_TO_END)
end

function M.session_start() agent.ui.notify('This session is planning, so the model can change nothing. ' .. HOW_TO_END) end

---@param turn rille.TurnEndEvent
function M.turn_end(turn)
  local plan = turn.status == 'done' and is_plan(turn.reply) and last_reply()
  if not plan then return end
  if agent.ui.is_interactive then return review(plan) end
  agent.ui.notify('Nothing was changed. In this session, ' .. HOW_TO_END)
end

---A goal would spend its turns without being able to change anything.
---@param change rille.GoalChangeEvent
function M.goal_change(change)
  if change.goal.status ~= 'active' then return end
  agent.ui.notify('A goal cannot run while planning. ' .. HOW_TO_END .. ' Then use /goal --resume.', 'warning')
  agent.send('/goal --pause', { as_typed = true })
end

return M
