-- The model keeps notes on each project, and later sessions start with them.
local function path() return ('~/.local/share/rille-memory/%s.md'):format(agent.get_project().name) end

agent.add_tool {
  name = 'remember',
  description = 'Keep one short fact about this project for later sessions.',
  parameters = { properties = { fact = { type = 'string' } }, required = { 'fact' } },
  run = function(args)
    local notes = agent.fs.exists(path()) and assert(agent.fs.read(path())) or ''
    assert(agent.fs.write(path(), notes .. '- ' .. args.fact:gsub('%s+', ' ') .. '\n', { private = true }))
  end,
}

agent.add_prompt_section {
  name = 'memory',
  text = function()
    local notes = agent.fs.read(path())
    return notes and 'Your notes from earlier sessions:\n' .. notes
  end,
}
