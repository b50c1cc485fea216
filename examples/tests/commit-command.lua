test('/commit uses the message as you have edited it', function(t)
  t.write { a = 'new line\n' }
  t.shell 'git add a'
  t.start { config = '../commit-command.lua' }
  t.reply 'Add $(a)'
  t.answer(function(question) return question.initial .. ' now' end)
  t.send '/commit'
  t.contains(t.requests[1].said[1], '+new line')
  t.equal(t.shell 'git log -1 --format=%s', 'Add $(a) now\n')
  t.contains(t.notices[1], '1 file changed')
  t.contains(t.try('/commit').error, 'Nothing is staged.')
end)
