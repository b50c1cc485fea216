test("a mirror gets the team's instructions", function(t)
  t.shell 'git remote add origin https://gitlab.example.com/infra/dns'
  t.write { ['~/team-prompts/infra/AGENTS.md'] = 'Plan before you apply.' }
  t.start { config = '../team-prompts.lua' }
  t.reply 'Done.'
  t.send 'hi'
  t.contains(t.requests[1].system, 'Plan before you apply.')
end)
