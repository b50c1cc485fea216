-- The command /settings.
local util = require 'rille.commands.util'

---@class rille.Setting
---@field name string
---@field label string
---@field type string|string[]

---The options that the list offers, beside those that a config adds. Any other can be set by its name.
local LISTED = {
  { 'shell_commands', 'Shell commands' },
  { 'mode', 'Mode' },
  { 'model', 'Model' },
  { 'reasoning', 'Reasoning' },
  { 'auto_compact', 'Compact automatically' },
  { 'checkpoints', 'Checkpoints for /undo' },
  { 'auto_reload', 'Reload on save' },
  { 'other_tools_dirs', 'Read .claude and .agents' },
  { 'mouse', 'Mouse' },
  { 'notifications', 'Notifications' },
  { 'terminal_title', 'State in the title' },
  { 'companion', 'Share with the Companion' },
}

---@type table<string, rille.Setting>, rille.Setting[]
local by_name, listed = { model = { name = 'model', type = 'string' } }, {}
local options = agent.list_options()
for _, option in ipairs(options) do by_name[option.name] = { name = option.name, label = option.name, type = option.type } end
for index, pair in ipairs(LISTED) do
  listed[index] = by_name[pair[1]]
  listed[index].label = pair[2]
end
for _, option in ipairs(options) do listed[#listed + 1] = option.added and by_name[option.name] or nil end

---@param value any
---@return string?
local function as_text(value)
  if type(value) == 'boolean' then return value and 'on' or 'off' end
  if type(value) == 'table' then return #value > 0 and table.concat(value, ' ') or 'none' end
  return value and tostring(value)
end

---@param settings rille.Configured
---@param name string
---@return string?
local function value_in(settings, name)
  if name == 'model' then return settings.model end
  return as_text(settings.options[name])
end

---@return rille.Configured
local function in_force() return { model = agent.get_model(), options = agent.get_options() } end

---@return { value: string, label: string, hint: string }[]
local function items()
  local now, configured = in_force(), assert(agent.session.get_configured())
  return util.map(listed, function(setting)
    local set = value_in(configured, setting.name)
    local hint = util.join('  ', value_in(now, setting.name) or 'none', set and ('(config.lua overrides this: %s)'):format(set))
    return { value = setting.name, label = setting.label, hint = hint }
  end)
end

---@param setting rille.Setting
---@param text string
---@return any value
---@return string? expected
local function parse(setting, text)
  local kind = setting.type
  if kind == 'boolean' then return ({ on = true, off = false })[text], 'one of: on, off' end
  if kind == 'string' then return text ~= '' and text or nil, 'some text' end
  if kind == 'string[]' then
    local words = {}
    for word in (text == 'none' and '' or text):gmatch '[^%s,]+' do words[#words + 1] = word end
    return text ~= '' and words or nil, 'a list of words, or none'
  end
  if type(kind) == 'string' then return tonumber(text), 'a number' end
  return util.map(kind, function(each) return each == text and each end)[1], 'one of: ' .. table.concat(kind, ', ')
end

---@param setting rille.Setting
---@param value string
---@return true?, string?, 'refused'?
local function remember(setting, value)
  local name, parsed, expected = setting.name, parse(setting, value)
  if parsed == nil then return util.refuse(('%s takes %s'):format(name, expected)) end
  local change = name == 'model' and { model = parsed } or { options = { [name] = parsed } }
  local is_saved, problem, status = agent.session.save_settings(change)
  if not is_saved then return nil, problem, status end
  value = assert(as_text(parsed))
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
  if setting.type == 'boolean' then return now == 'on' and 'off' or 'on' end
  if type(setting.type) == 'table' then return agent.ui.select(setting.label, setting.type, now) end
  return (agent.ui.input(setting.label, now) or ''):match '^%s*(.*%S)'
end

---@param initial? string
local function browse(initial)
  local chosen = agent.ui.select('Settings', items(), initial)
  if not chosen then return end
  local setting = by_name[chosen.value]
  local value = ask_value(setting)
  if value then
    local is_saved, problem, status = remember(setting, value)
    if not is_saved then return nil, problem, status end
  end
  return browse(setting.name)
end

local function names()
  return util.map(listed, function(setting) return setting.name end)
end

---@param text string
local function settings(text)
  local name, value = text:match '^(%S+)%s*(.*)'
  if by_name[name] then return remember(by_name[name], value) end
  if name then return util.refuse('Usage: /settings NAME VALUE, where NAME is any option, such as: ' .. table.concat(names(), ', ')) end
  if agent.ui.can_ask then return browse() end
  agent.ui.report('Settings', agent.text.columns(util.map(items(), function(item) return { item.label, item.value, item.hint } end)))
end

return { settings = settings, choices = { settings = names } }
