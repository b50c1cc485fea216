-- Adds a line of JSON to ~/rille-usage.jsonl for each step of the main agent or a sub-agent.
agent.on('step_end', function(step)
  local row = { at = agent.now(), project = agent.get_project().name, agent = step.agent, model = step.model, usage = step.usage }
  assert(agent.fs.append('~/rille-usage.jsonl', agent.json.encode(row) .. '\n'))
end)
