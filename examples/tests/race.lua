test('/race merges the attempt that you pick among those that pass', function(t)
  t.program('npm', 'grep -q right answer')
  t.start { config = '../race.lua', lua = "agent.set_options { mode = 'auto' }" }
  local contents = { 'right\n', 'wrong\n', 'right\n' }
  -- The attempts run at once, so their requests come in any order.
  local function step(request)
    return request.results[1] and 'Done.' or t.call('write', { path = 'answer', content = table.remove(contents) })
  end
  t.reply(step, step, step, step, step, step)
  t.answer(function(question)
    t.equal({ #question.options, t.read 'answer' }, { 2 })
    return true
  end)
  t.send '/race 3 solve it'
  t.equal(t.read 'answer', 'right\n')
  t.equal(t.shell 'git worktree list | grep -c .', '1\n')
  t.send '/undo'
  t.equal(t.read 'answer', nil)
end)
