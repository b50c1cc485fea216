test('the instructions follow the branch', function(t)
  t.start { config = '../branch-instructions.lua' }
  t.reply('Done.', 'Done.')
  t.send 'hi'
  t.equal(agent.json.encode(t.requests[1].body):find 'release branch', nil)
  t.shell 'git checkout -b release/2'
  t.send 'hi'
  t.contains(agent.json.encode(t.requests[2].body), 'This is a release branch')
end)
