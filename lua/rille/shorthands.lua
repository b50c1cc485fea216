-- The functions of the API that are a few lines over another. Their arguments have been checked by the time they run.
local M = {}

local MAX_TITLE_CHARS = 160

---@param items any[]
---@return { label: string, hint: string?, index: integer }[]
local function numbered(items)
  local choices = {}
  for index, item in ipairs(items) do
    local is_text = type(item) == 'string'
    choices[index] = { label = is_text and item or item.label, hint = not is_text and item.hint or nil, index = index }
  end
  return choices
end

---@param picker rille.Picker
function M.pick(picker)
  local items, preview = picker.items, picker.preview
  local chosen = agent.ui.select(picker.title, numbered(items), {
    multi = picker.multi,
    preview = preview and function(choice) return preview(items[choice.index]) end,
  })
  if not (chosen and picker.multi) then return chosen and items[chosen.index] end
  for at, choice in ipairs(chosen) do chosen[at] = items[choice.index] end
  return chosen
end

---@param question string
---@param detail? string
function M.confirm(question, detail)
  local choices = { { value = 'yes', label = 'Yes' }, { value = 'no', label = 'No' } }
  return (agent.ui.select(question, choices, { detail = detail, searchable = false }) or {}).value == 'yes'
end

---@param text string
---@return string?
local function trimmed(text)
  local first = text:find '%S'
  return first and text:match('.*%S', first)
end

---@param question string
---@param labels? string[]
function M.ask(question, labels)
  local title, rest = (trimmed(question) or ''):match '^([^\n]*)(.*)'
  if (utf8.len(title) or #title) > MAX_TITLE_CHARS then title, rest = 'A question for you', question end
  local choices, detail = numbered(labels or {}), trimmed(rest)
  choices[#choices + 1] = { value = 'own', label = 'Type an answer' }
  -- Even with no labels the list comes first, since a field would take what was meant for the editor.
  local chosen = agent.ui.select(title, choices, { detail = detail, searchable = false, deliberate = true })
  if chosen and chosen.value == 'own' then return trimmed(agent.ui.input(title, nil, detail) or '') end
  return chosen and chosen.label
end

---@param path string
function M.exists(path) return agent.fs.stat(path) ~= nil end

function M.inspect(...) return require 'rille.inspect'(...) end

function M.get_models() return assert(agent.session.list_models()) end

return M
