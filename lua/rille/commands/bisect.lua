-- /bisect finds the first turn after which a command fails. Each try runs in a worktree, so the checkout stays as it is.
local util = require 'rille.commands.util'
local M = {}

---As in `git bisect run`: these files cannot be tested.
local SKIP = 125
local SHOWN_LINES = 15

---@param output string
---@return string
local function last_lines(output)
  local lines = {}
  for line in output:gmatch '[^\n]+' do lines[#lines + 1] = agent.text.one_line(line, 300) end
  return table.concat(lines, '\n', math.max(1, #lines - SHOWN_LINES + 1))
end

---@return string? # What a worktree lacks, if the checkout has any of that.
local function about_ignored()
  local listing = { 'git', '-c', 'core.fsmonitor=false', 'ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory' }
  local run, names = agent.exec(listing, { cwd = agent.get_project().root }), {}
  for name in (run and run.stdout or ''):gmatch '[^\0]+' do names[#names + 1] = name end
  if #names == 0 then return end
  return ('The copies lack what git ignores (%s), unless a worktree_start handler provides it.')
    :format(agent.text.one_line(table.concat(names, ', '), 100))
end

---Narrows the turns down, until none is left to try between one that passes and one that fails.
---@param good integer
---@param bad integer
---@param try_after fun(turn: integer): integer Gives the exit status.
---@return integer good, integer bad
local function narrow(good, bad, try_after)
  local skipped = {}
  while true do
    local left = {}
    for turn = good + 1, bad - 1 do left[#left + 1] = not skipped[turn] and turn or nil end
    if #left == 0 then return good, bad end
    local turn = left[#left // 2 + 1]
    local code = try_after(turn)
    if code == SKIP then skipped[turn] = true elseif code == 0 then good = turn else bad = turn end
  end
end

---@param turns rille.TurnInfo[]
---@param try fun(when: string, files: rille.WorktreeOptions): integer Gives the exit status.
---@return string? verdict, string? advice
local function search(turns, try)
  local now = try('as they are now', {})
  if now == 0 then return 'It passes on a copy of the files as they are now, so there is nothing to find.' end
  if now == SKIP then return 'It skips the files as they are now, so there is no failure to look for.' end

  local function try_after(turn) return try(turn == 0 and 'before the first turn' or 'after turn ' .. turn, { turn = turn }) end
  local first = try_after(0)
  if first ~= 0 and first ~= SKIP then
    -- A file of which there is no checkpoint is in every copy as it is now.
    return 'No turn is to blame. It failed even before the first turn, or the cause is a change that no turn made.',
      about_ignored()
  end
  local start = first == 0 and 0 or -1
  local good, bad = narrow(start, #turns + 1, function(turn) return turn == 0 and SKIP or try_after(turn) end)
  local fails = bad > #turns and 'now' or 'after turn ' .. bad
  if bad - good > 1 then
    local passes = good < 0 and 'is not seen to pass' or good == 0 and 'passes before the first turn' or 'passes after turn ' .. good
    return ('It %s and fails %s. It skipped the turns that could tell more.'):format(passes, fails)
  end
  if bad > #turns then
    return ('It passes after the last turn, %d, and fails now. The cause is a change that no turn made.'):format(good)
  end

  local turn = turns[bad]
  -- You may have changed files between the two turns.
  local before = bad > 1 and #turn.files > 0 and try('before turn ' .. bad, { turn = bad, before = true }) or 0
  if #turn.files == 0 or before ~= 0 and before ~= SKIP then
    local why = #turn.files == 0 and 'which changed no file' or 'and also just before it'
    return ('It first fails after turn %d, %s. The cause is a change that no turn made.'):format(bad, why)
  end
  return ('It first fails after turn %d: %s'):format(bad, agent.text.one_line(turn.text, 70)),
    ('To take back the files of that turn, use /undo %d'):format(bad)
end

---@param command string
function M.bisect(command)
  if command == '' then return util.refuse 'Use /bisect COMMAND, with a command that fails now, such as npm test.' end
  local turns = util.map(assert(agent.session.list_turns()), function(turn) return turn.kind == 'turn' and turn end)
  if #turns == 0 then return util.refuse 'There are no turns to search yet.' end

  local failure
  ---What cannot be tried ends the search, by way of the coroutine that it runs in.
  local function try(when, files)
    agent.ui.notify(('Trying the files %s.'):format(when))
    files.label, files.scratch = 'Bisect', true
    local worktree, problem = agent.add_worktree(files)
    if not worktree then return coroutine.yield(nil, problem) end
    local run, refusal = worktree:verify(command)
    worktree:remove()
    if not run then return coroutine.yield(nil, refusal) end
    if run.code ~= 0 and run.code ~= SKIP then failure = ('With the files %s:\n%s'):format(when, last_lines(run.output)) end
    return run.code
  end

  local verdict, detail = coroutine.wrap(search)(turns, try)
  if not verdict then return nil, detail end
  -- The chat's panel closes at the next key.
  if agent.ui.has_screen then agent.ui.notify(util.join('\n', verdict, detail)) end
  agent.ui.report('Bisect', util.join('\n\n', failure, util.join('\n', verdict, detail)))
end

return M
