-- What the commands share.
local M = {}

---How a command ends when the fault is the user's.
---@param message string
---@return nil, string, 'refused'
function M.refuse(message) return nil, message, 'refused' end

---@generic From, To
---@param list From[]
---@param change fun(item: From, index: integer): To? An item for which it returns nil or false is left out.
---@return To[]
function M.map(list, change)
  local changed = {}
  for index, item in ipairs(list) do changed[#changed + 1] = change(item, index) or nil end
  return changed
end

---@generic Item
---@param list Item[]
---@param key string
---@param value any
---@return Item?
function M.find(list, key, value)
  for _, item in ipairs(list) do
    if item[key] == value then return item end
  end
end

---@param separator string
---@param ... string|false|nil Only the strings that are not empty count.
---@return string
function M.join(separator, ...)
  local given, parts = table.pack(...), {}
  for index = 1, given.n do
    if given[index] and given[index] ~= '' then parts[#parts + 1] = given[index] end
  end
  return table.concat(parts, separator)
end

---@param count integer
---@param noun string
---@return string
function M.plural(count, noun) return ('%s %s%s'):format(agent.text.format(count, 'count'), noun, count == 1 and '' or 's') end

---@param text string
---@return string[]
function M.words(text)
  local words = {}
  for word in text:gmatch '%S+' do words[#words + 1] = word end
  return words
end

---Shows the items of a list that nobody is there to choose from.
---@param title string
---@param items { label: string, hint: string }[]
---@param after? string
function M.report_items(title, items, after)
  local rows = M.map(items, function(item) return { item.label, item.hint } end)
  agent.ui.report(title, M.join('\n\n', agent.text.columns(rows), after))
end

return M
