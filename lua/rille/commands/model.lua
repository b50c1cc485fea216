-- The commands that show, offer or set one value.
local M = { choices = {} }

---@param name string
---@param label string
---@param choices fun(): string[]
---@param get fun(): string?
---@param set fun(value: string)
local function chooser(name, label, choices, get, set)
  M.choices[name] = choices
  M[name] = function(text)
    local value = text ~= '' and text or agent.ui.select(label, choices(), get())
    if value then
      local ok, problem = pcall(set, value)
      if not ok then return nil, (problem:gsub('^.-agent%.[%w_]+: ', '')) end
    end
    agent.ui.notify(('%s: %s'):format(label, get() or 'none'))
  end
end

---@param name string
---@param label string
---@param values string[]
local function option(name, label, values)
  chooser(
    name,
    label,
    function() return values end,
    function() return agent.get_options()[name] end,
    function(value) agent.set_options { [name] = value } end
  )
end

chooser('model', 'Model', agent.get_models, agent.get_model, agent.set_model)
local choose_model = M.model

---@param text string
function M.model(text)
  if text == 'update' then return agent.session.update_catalog() end
  return choose_model(text)
end

option('mode', 'Mode', { 'read-only', 'ask', 'edit', 'sandbox', 'auto' })
option('reasoning', 'Reasoning', { 'default', 'off', 'low', 'medium', 'high', 'xhigh', 'max' })

return M
