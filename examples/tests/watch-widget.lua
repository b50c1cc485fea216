test('/watch keeps the last lines in view, even after a turn is stopped', function(t)
  t.start { config = '../watch-widget.lua' }
  local function shows(line)
    t.wait_until(function() return (t.widgets.watch or {})[5] == line end)
  end
  t.send '/watch seq 7; until [ -e go ]; do sleep 0.02; done; echo LATER; sleep 300'
  shows '7'
  t.equal(t.widgets.watch, { '3', '4', '5', '6', '7' })

  t.reply(function()
    t.stop()
    return 'Too late.'
  end)
  t.equal(t.send('hi').status, 'stopped')
  t.write { go = '' }
  shows 'LATER'
  t.send '/watch'
  t.wait_until(function() return not t.widgets.watch end)
end)
