test('the turn goes on until the tests pass', function(t)
  t.program('npm', 'grep -q right a || { echo 1 failing; exit 1; }')
  t.start { config = '../test-before-finish.lua' }
  local function write(content) return t.call('write', { path = 'a', content = content }) end
  t.reply(write 'wrong', 'Done.', write 'right', 'Now done.')
  t.equal(t.send('go').reply, 'Now done.')
  t.equal(t.requests[4].said, { 'go', 'The tests fail:\n1 failing\n' })
end)
