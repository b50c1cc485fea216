-- Registers the slash commands that are written in Lua. Each one's module loads when it is first used.

local NOW, QUEUED = true, false

---By module: each command's name, whether it runs during a turn, its description and its arguments.
---@type { [1]: string, [integer]: { [1]: string, [2]: boolean, [3]: string, [4]: string? } }[]
local modules = {
  {
    'inspect',
    { 'help', NOW, 'Show the commands and keys' },
    { 'context', NOW, 'Show what the model is given, and from where' },
    { 'skills', NOW, 'List the skills' },
    { 'limits', NOW, "Show the provider's quota and reset times" },
    { 'usage', NOW, "Show this session's tokens, cost and use of the cache" },
    { 'sandbox', QUEUED, 'Show what confined commands can read, write and reach' },
  },
  {
    'model',
    { 'model', NOW, 'Choose the model for this session', '[provider/id]' },
    { 'mode', NOW, 'Choose what runs without asking', '[read-only|ask|edit|sandbox|auto]' },
    { 'reasoning', NOW, 'Choose how hard the model thinks', '[default|off|low|medium|high]' },
  },
  {
    'sessions',
    { 'new', QUEUED, 'Start a new session' },
    { 'resume', QUEUED, "Open another of this project's sessions", '[id or text]' },
    { 'fork', QUEUED, 'Continue in a copy of this session' },
    { 'name', NOW, 'Name this session', 'NAME' },
  },
  {
    'history',
    { 'compact', QUEUED, 'Replace the conversation so far with a summary', '[focus]' },
    { 'undo', QUEUED, 'Take back the last turn or revert, or the files of turn N alone', '[N|revert] [rest]' },
    { 'redo', QUEUED, 'Bring back what /undo or /rewind took', '[rest]' },
    { 'rewind', QUEUED, 'Go back to before any turn, in the conversation, the files or both', '[N [chat|files]]' },
  },
  { 'bisect', { 'bisect', QUEUED, 'Find the first turn after which a command fails', 'COMMAND' } },
  { 'export', { 'export', QUEUED, 'Write this session to a Markdown file', '[path]' } },
  { 'btw', { 'btw', NOW, 'Ask on the side, without adding to the conversation', 'QUESTION' } },
  {
    'work',
    { 'queue', NOW, 'Show, send or drop the input that is waiting', '[send|drop]' },
    { 'agents', NOW, "Read a sub-agent's transcript, or stop one sub-agent", '[[stop] N]' },
    { 'jobs', NOW, 'Read or stop background jobs', '[stop] [id]' },
  },
  { 'settings', { 'settings', NOW, 'Change settings, and remember them', '[name value]' } },
  {
    'setup',
    { 'memory', QUEUED, 'Edit an AGENTS.md in $EDITOR', '[project|repository|prompts|user]' },
    { 'permissions', NOW, 'List the rules and where each comes from, or remove a saved one', '[remove [RULE]]' },
    { 'add-dir', QUEUED, "Add a folder to this session's workspace", 'DIR' },
    { 'mcp', NOW, 'Show the MCP servers, restart one, or sign in to one', '[restart|login NAME]' },
  },
}
if agent.ui.has_screen then table.insert(modules, { 'export', { 'copy', NOW, 'Copy the last reply' } }) end

for _, listed in ipairs(modules) do
  local module = 'rille.commands.' .. listed[1]
  for index = 2, #listed do
    local name, immediate, description, hint = table.unpack(listed[index], 1, 4)
    agent.add_command {
      name = name,
      immediate = immediate,
      description = description,
      hint = hint,
      run = function(...) return require(module)[name](...) end,
      complete = hint and function()
        local choices = (require(module).choices or {})[name]
        return choices and choices() or {}
      end,
    }
  end
end
