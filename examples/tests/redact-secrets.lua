test('keys reach neither the model nor the log', function(t)
  t.write { notes = 'task-list ghp_abc123 sk-live-9' }
  t.start { config = '../redact-secrets.lua' }
  t.reply(t.call('read', { path = 'notes' }), 'Done.')
  t.send 'go'
  t.equal(t.requests[2].results, { 'task-list [redacted] [redacted]' })
  t.equal(t.shell('cat ~/.local/share/rille/sessions/*.jsonl'):find 'abc123', nil)
end)
