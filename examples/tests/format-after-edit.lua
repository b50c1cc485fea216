test('a file that the model writes is formatted', function(t)
  t.program('gofmt', 'echo formatted >> "$3"')
  t.start { config = '../format-after-edit.lua' }
  t.reply(t.call('write', { path = 'a b.go', content = 'x\n' }), 'Done.')
  t.send 'go'
  t.equal(t.read 'a b.go', 'x\nformatted\n')
  t.contains(t.requests[2].results[1], 'It was formatted')
end)
