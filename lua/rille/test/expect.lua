-- The assertions of a test. Rille puts the line of the test before an error that names none.
local M = {}

local MAX_DIFFERENCES = 10

---@param value any
---@return string
local function show(value) return (agent.inspect(value):gsub('\n', '\n' .. (' '):rep(#'    expected '))) end

---@param a table
---@param b table
---@return any[]
local function keys_of(a, b)
  local keys = {}
  for key in pairs(a) do keys[#keys + 1] = key end
  for key in pairs(b) do
    if a[key] == nil then keys[#keys + 1] = key end
  end
  table.sort(keys, function(x, y)
    if type(x) ~= type(y) then return type(x) < type(y) end
    if type(x) == 'number' then return x < y end
    return tostring(x) < tostring(y)
  end)
  return keys
end

---Of two texts of several lines, only the first line that differs.
---@param actual string
---@param expected string
---@return integer number, string? actual, string? expected
local function first_unequal_line(actual, expected)
  local next_actual, next_expected, number = actual:gmatch '[^\n]*\n?', expected:gmatch '[^\n]*\n?', 1
  while true do
    local a, b = next_actual(), next_expected()
    if a ~= b then return number, a, b end
    number = number + 1
  end
end

---@param actual any
---@param expected any
---@param path string
---@param found string[]
---@param seen table<table, table> The pairs that are being compared, to end a cycle.
local function compare(actual, expected, path, found, seen)
  if actual == expected or seen[actual] and seen[actual] == expected then return end
  if type(actual) == 'table' and type(expected) == 'table' then
    seen[actual] = expected
    for _, key in ipairs(keys_of(actual, expected)) do
      local step = type(key) == 'string' and key:find '^[%a_][%w_]*$' and '.' .. key or '[' .. show(key) .. ']'
      compare(actual[key], expected[key], path .. step, found, seen)
    end
    return
  end
  if type(actual) == 'string' and type(expected) == 'string' and actual:find '\n.' and expected:find '\n.' then
    local number
    number, actual, expected = first_unequal_line(actual, expected)
    path = (path == '' and '' or path .. ', ') .. 'line ' .. number
  end
  local place = path == '' and '' or '  at ' .. path .. '\n'
  found[#found + 1] = ('%s    expected %s\n    got      %s'):format(place, show(expected), show(actual))
end

function M.equal(actual, expected)
  local found = {}
  compare(actual, expected, '', found, {})
  if #found == 0 then return end
  local more = #found > MAX_DIFFERENCES and ('\n  and %d more'):format(#found - MAX_DIFFERENCES) or ''
  error('The values differ.\n' .. table.concat(found, '\n', 1, math.min(#found, MAX_DIFFERENCES)) .. more, 0)
end

function M.contains(text, part)
  if type(text) == 'string' and text:find(part, 1, true) then return end
  error(('The text lacks a part.\n    expected %s\n    in       %s'):format(show(part), show(text)), 0)
end

return M
