-- agent.inspect: any value as text for people.

local DEFAULT_DEPTH, MAX_LINE = 8, 70
local ESCAPES = { ['\n'] = '\\n', ['\r'] = '\\r', ['\t'] = '\\t', ['"'] = '\\"', ['\\'] = '\\\\' }

---@param text string
---@return string
local function quoted(text)
  local special = utf8.len(text) and '[%c"\\]' or '[%c"\\\128-\255]'
  return '"' .. text:gsub(special, function(byte) return ESCAPES[byte] or ('\\%03d'):format(byte:byte()) end) .. '"'
end

---@param value any
---@param indent string
---@param depth number How many more tables may be opened.
---@param open table<table, true> The tables that are being written.
---@return string
local function show(value, indent, depth, open)
  if type(value) == 'string' then return quoted(value) end
  if rawequal(value, agent.json.null) then return 'agent.json.null' end
  local meta = debug.getmetatable(value)
  if type(value) ~= 'table' or meta and rawget(meta, '__tostring') then return tostring(value) end
  if open[value] then return '<cycle>' end
  if depth < 1 then return '{ … }' end

  open[value] = true
  local inner, texts, items, fields = indent .. '  ', {}, {}, {}
  for key, item in pairs(value) do texts[key] = show(item, inner, depth - 1, open) end
  for index, text in ipairs(texts) do items[index], texts[index] = text, nil end
  for key, text in pairs(texts) do
    local isName = type(key) == 'string' and key:find '^[%a_][%w_]*$'
    fields[#fields + 1] = (isName and key or '[' .. show(key, inner, depth - 1, open) .. ']') .. ' = ' .. text
  end
  open[value] = nil

  table.sort(fields)
  table.move(fields, 1, #fields, #items + 1, items)
  local line = table.concat(items, ', ')
  if #line < MAX_LINE and not line:find '\n' then return #items == 0 and '{}' or '{ ' .. line .. ' }' end
  return '{\n' .. inner .. table.concat(items, ',\n' .. inner) .. '\n' .. indent .. '}'
end

---@param value any
---@param depth? integer
---@return string
return function(value, depth)
  if depth ~= nil and type(depth) ~= 'number' then error('agent.inspect: depth must be a number.', 2) end
  return show(value, '', depth or DEFAULT_DEPTH, {})
end
