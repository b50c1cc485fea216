-- The command /btw.

local MAX_TITLE_CHARS = 200
local asking = 0

---@param change integer
local function count(change)
  asking = asking + change
  agent.set_status('btw', asking > 0 and 'btw: asking…' or nil)
end

---@param question string
---@return nil
---@return string? problem
local function btw(question)
  if question == '' then return nil, 'Usage: /btw QUESTION' end
  -- Stop ends the command wherever it waits, so the footer is cleared by a task that outlives it.
  local request = agent.spawn(function() return agent.ask_model { prompt = question, conversation = true } end)
  count(1)
  agent.spawn(function()
    request:wait()
    count(-1)
  end, { detach = true })
  local answer, problem = request:wait()
  if not answer then return nil, problem end

  local lines = {}
  for line in (answer .. '\n'):gmatch '(.-)\r?\n' do lines[#lines + 1] = line end
  local title = question:sub(1, (utf8.offset(question, MAX_TITLE_CHARS + 1) or 0) - 1)
  agent.ui.open { title = 'By the way: ' .. title, lines = lines, markdown = true, passive = true }
end

return { btw = btw }
