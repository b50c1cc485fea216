test('/loop ends when the model is done, or after N turns', function(t)
  t.start { config = '../loop.lua' }
  t.reply('One is not DONE yet.', 'DONE')
  t.send '/loop 5 Fix a warning'
  t.contains(t.requests[2].said[2], 'Fix a warning')
  t.equal(t.notices, {})

  t.reply('One more.', 'And another.')
  t.send '/loop 2 Fix a warning'
  t.equal(t.notices, { 'The work is not done after 2 turns.' })
end)

test('a turn that fails ends the loop', function(t)
  t.start { config = '../loop.lua' }
  t.reply { status = 400 }
  t.try '/loop 5 Fix a warning'
  t.equal(#t.requests, 1)
end)
