-- /loop N PROMPT sends the same prompt up to N times, until the model says that nothing is left.
agent.add_command {
  name = 'loop',
  hint = 'N PROMPT',
  description = 'Repeat a prompt until the work is done',
  run = function(text)
    local times, prompt = text:match '^(%d+)%s+(.+)'
    if not times then return nil, 'Use /loop N PROMPT.' end
    for _ = 1, tonumber(times) do
      local turn = assert(agent.session.run_turn { text = prompt .. '\n\nIf nothing is left to do, reply with only DONE.' })
      if turn.status ~= 'done' or turn.reply:find '^%s*DONE%p?%s*$' then return end
    end
    agent.ui.notify(('The work is not done after %s turns.'):format(times), 'warning')
  end,
}
