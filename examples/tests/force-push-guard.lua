test('a push from main needs a yes, and a forced one is always denied', function(t)
  t.start { config = '../force-push-guard.lua', lua = "agent.set_options { mode = 'auto' }" }
  local function result_of(command)
    t.reply(t.call('bash', { command = command }), 'Done.')
    t.send 'go'
    return table.remove(t.requests[#t.requests].results)
  end

  t.answer 'No'
  t.contains(result_of 'git push', 'pushed from main')
  t.shell 'git checkout -b topic'
  for _, forced in ipairs { 'ls && git push --force-with-lease', 'git -C . push origin -f', 'git push origin +topic' } do
    t.contains(result_of(forced), 'denies it')
  end
  t.equal(result_of 'echo push --force', 'push --force')
end)
