-- The commands that shorten the conversation, or take some of it back.
local util = require 'rille.commands.util'
local session = agent.session
local M = {}

local REWIND_USAGE =
  'Use /rewind, or /rewind N [chat|files], where 1 is the first turn. /undo N takes back the files of turn N alone.'

---Reads `[N] [WORD] [rest]`. It returns nothing if more than that is there.
---@param text string
---@return { turn: integer?, word: string?, rest: boolean? }?
local function parse(text)
  local words = util.words(text)
  local rest = words[#words] == 'rest' and table.remove(words) and true or nil
  local digits = (words[1] or ''):find '^%d+$' and #words[1] < 10 and table.remove(words, 1)
  if #words <= 1 then return { turn = digits and tonumber(digits) or nil, word = words[1], rest = rest } end
end

---@param focus string
function M.compact(focus) return session.compact { focus = focus } end

---@param text string
function M.undo(text)
  local given = parse(text)
  if not given or given.word and (given.turn or given.word ~= 'revert') then
    return util.refuse 'Use /undo, /undo N for the files of turn N alone, or /undo revert. Add rest to skip what is in the way.'
  end
  return session.undo { turn = given.turn, revert = given.word ~= nil, rest = given.rest }
end

---@param text string
function M.redo(text)
  if text ~= '' and text ~= 'rest' then return util.refuse 'Use /redo, or /redo rest to skip what is in the way.' end
  return session.redo { rest = text == 'rest' }
end

---@param turn rille.TurnInfo
---@param cwd string
local function item_of(turn, cwd)
  if turn.kind == 'end' then return { label = turn.number .. '  ↳ the end of that branch', hint = 'abandoned' } end
  local names = util.map(turn.files, function(path)
    return path:sub(1, #cwd + 1) == cwd .. '/' and path:sub(#cwd + 2) or agent.text.format(path, 'path')
  end)
  return {
    label = turn.number .. '  ' .. agent.text.one_line(turn.text, 70),
    hint = util.join(
      ' · ',
      turn.kind == 'abandoned' and 'abandoned',
      turn.at and agent.text.format(turn.at, 'ago'),
      #names > 2 and util.plural(#names, 'file') or table.concat(names, ', ')
    ),
  }
end

---@param text string
function M.rewind(text)
  local given = parse(text)
  local part = given and given.word
  if not given or text ~= '' and not given.turn or part and part ~= 'chat' and part ~= 'files' then
    return util.refuse(REWIND_USAGE)
  end
  local turns = text == '' and not agent.ui.can_ask and assert(session.list_turns()) or {}
  if #turns == 0 then return session.rewind { turn = given.turn, part = part, rest = given.rest } end
  local cwd = agent.get_session().cwd
  util.report_items('Turns', util.map(turns, function(turn) return item_of(turn, cwd) end), REWIND_USAGE)
end

return M
