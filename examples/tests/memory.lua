test('a later session starts with what an earlier one noted', function(t)
  t.start { config = '../memory.lua' }
  t.reply(t.call('remember', { fact = 'Use pnpm.' }), t.call('remember', { fact = 'Never\npush.' }), 'Noted.')
  t.send 'Note these'

  t.start { config = '../memory.lua' }
  t.reply 'Hello.'
  t.send 'hi'
  t.contains(t.requests[4].system, '- Use pnpm.\n- Never push.')
end)
