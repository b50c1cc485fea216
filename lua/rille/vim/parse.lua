-- Turns the keys typed so far into a command.
local motions = require 'rille.vim.motions'
local objects = require 'rille.vim.objects'

---@class rille.vim.Command
---@field count? integer
---@field operator? string
---@field motion? string
---@field object? string
---@field around? boolean
---@field simple? string a command that takes no range
---@field char? string what f, t or r was given
---@field by_line? boolean a selection is widened to whole lines
---@field extent? { lines: integer, columns: number, mode: string } the size of its selection, for `.`
---@field typed? string what was inserted, for `.`

local MAX_COUNT = 9999

---@param words string
---@return table<string, true>
local function set(words)
  local members = {}
  for word in words:gmatch '%S+' do members[word] = true end
  return members
end

local OPERATORS, ON_SELECTION, TAKE_CHAR = set 'd c y > < g~ gu gU', set 'r J p P', set 'f F t T r'
local SHORT = { x = 'dl', X = 'dh', s = 'cl', S = 'c_', D = 'd$', C = 'c$', Y = 'y_' }
local VISUAL = { x = 'd', s = 'c', u = 'gu', U = 'gU', ['~'] = 'g~' }
local VISUAL_LINES = { X = 'd', D = 'd', S = 'c', C = 'c', R = 'c', Y = 'y' }

---@param keys string[]
---@param is_visual boolean
---@return rille.vim.Command|false|nil command false when the keys mean nothing, and nil when more must come
return function(keys, is_visual)
  local command, at = {}, 0
  local function take()
    at = at + 1
    return keys[at]
  end
  ---The next name, and the count before it.
  local function name()
    local digits, key = '', take()
    while key and key:find(digits == '' and '^[1-9]$' or '^%d$') do digits, key = digits .. key, take() end
    if digits ~= '' then
      command.count = math.min(MAX_COUNT, (command.count or 1) * tonumber(digits))
    end
    if key ~= 'g' then return key end
    key = take()
    return key and 'g' .. key
  end

  local key = name()
  if not key then return nil end
  if is_visual then
    command.by_line = VISUAL_LINES[key] ~= nil
    command.operator = VISUAL[key] or VISUAL_LINES[key] or (OPERATORS[key] or ON_SELECTION[key]) and key or nil
  elseif SHORT[key] then
    command.operator, key = SHORT[key]:match '(.)(.)'
  elseif OPERATORS[key] then
    command.operator, key = key, name()
    if not key then return nil end
    if key == command.operator or key == command.operator:sub(-1) then key = '_' end
  end

  if (key == 'i' or key == 'a') and (is_visual or command.operator) then
    command.around, command.object = key == 'a', take()
    return command.object and objects[command.object] ~= nil and command
  elseif motions[key] then
    command.motion = key
  elseif not command.operator then
    command.simple = key
  elseif not is_visual then
    return false
  end
  if not TAKE_CHAR[key] then return command end
  command.char = take()
  return command.char and command
end
