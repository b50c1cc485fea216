-- The command /settings.
local util = require 'rille.commands.util'
local choices = require('rille.commands.model').choices

---@class rille.Setting
---@field name string
---@field label string
---@field values? string[] Absent for free text.

local TOGGLE = { 'on', 'off' }

---@type rille.Setting[]
local SETTINGS = {
  { name = 'shell_commands', label = 'Shell commands', values = TOGGLE },
  { name = 'mode', label = 'Mode', values = choices.mode() },
  { name = 'model', label = 'Model' },
  { name = 'reasoning', label = 'Reasoning', values = choices.reasoning() },
  { name = 'auto_compact', label = 'Compact automatically', values = TOGGLE },
  { name = 'checkpoints', label = 'Checkpoints for /undo', values = TOGGLE },
  { name = 'auto_reload', label = 'Reload on save', values = TOGGLE },
  { name = 'other_tools_dirs', label = 'Read .claude and .agents', values = TOGGLE },
  { name = 'mouse', label = 'Mouse', values = TOGGLE },
  { name = 'notifications', label = 'Notifications', values = TOGGLE },
  { name = 'terminal_title', label = 'State in the title', values = TOGGLE },
  { name = 'companion', label = 'Share with the Companion', values = TOGGLE },
}

---@param settings rille.Configured
---@param name string
---@return string?
local function value_in(settings, name)
  if name == 'model' then return settings.model end
  local value = settings.options[name]
  if type(value) == 'boolean' then return value and 'on' or 'off' end
  return value
end

---@return rille.Configured
local function in_force() return { model = agent.get_model(), options = agent.get_options() } end

---@return { value: string, label: string, hint: string }[]
local function items()
  local now, configured = in_force(), assert(agent.session.get_configured())
  return util.map(SETTINGS, function(setting)
    local set = value_in(configured, setting.name)
    local hint = util.join('  ', value_in(now, setting.name) or 'none', set and ('(config.lua overrides this: %s)'):format(set))
    return { value = setting.name, label = setting.label, hint = hint }
  end)
end

---@param setting rille.Setting
---@param value string
---@return true?, string?, 'refused'?
local function remember(setting, value)
  local name, values = setting.name, setting.values
  if values and #util.map(values, function(each) return each == value end) == 0 then
    return util.refuse(('%s takes one of: %s'):format(name, table.concat(values, ', ')))
  end
  if value == '' then return util.refuse 'Name the model, as PROVIDER/ID.' end
  local change = values and { options = { [name] = values ~= TOGGLE and value or value == 'on' } } or { model = value }
  local is_saved, problem, status = agent.session.save_settings(change)
  if not is_saved then return nil, problem, status end
  local set = value_in(assert(agent.session.get_configured()), name)
  if set and set ~= value then
    local warning = 'Saved, but config.lua overrides it: %s stays %s until you remove that line.'
    agent.ui.notify(warning:format(setting.label, set), 'warning')
  else
    agent.ui.notify(('%s: %s'):format(setting.label, value))
  end
  return true
end

---@param setting rille.Setting
---@return string?
local function ask_value(setting)
  local now = value_in(in_force(), setting.name)
  if setting.values == TOGGLE then return now == 'on' and 'off' or 'on' end
  if setting.values then return agent.ui.select(setting.label, setting.values, now) end
  return util.words(agent.ui.input(setting.label, now) or '')[1]
end

---@param initial? string
local function browse(initial)
  local chosen = agent.ui.select('Settings', items(), initial)
  if not chosen then return end
  local setting = util.find(SETTINGS, 'name', chosen.value) --[[@as rille.Setting]]
  local value = ask_value(setting)
  if value then
    local is_saved, problem, status = remember(setting, value)
    if not is_saved then return nil, problem, status end
  end
  return browse(setting.name)
end

local function names()
  return util.map(SETTINGS, function(setting) return setting.name end)
end

---@param text string
local function settings(text)
  local name, value = table.unpack(util.words(text))
  local setting = util.find(SETTINGS, 'name', name)
  if setting then return remember(setting, value or '') end
  if name then return util.refuse('Usage: /settings NAME VALUE, where NAME is one of: ' .. table.concat(names(), ', ')) end
  if agent.ui.can_ask then return browse() end
  agent.ui.report('Settings', agent.text.columns(util.map(items(), function(item) return { item.label, item.value, item.hint } end)))
end

return { settings = settings, choices = { settings = names } }
