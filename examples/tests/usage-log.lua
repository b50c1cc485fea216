test("each step gets a line, and so does a sub-agent's", function(t)
  t.start { config = '../usage-log.lua' }
  local started = agent.now()
  t.reply(t.call('task', { prompt = 'Look.' }), { text = 'Seen.', usage = { input = 7 } }, 'Done.')
  t.send 'go'
  local rows = {}
  for line in t.read('~/rille-usage.jsonl'):gmatch '[^\n]+' do
    local row = agent.json.decode(line)
    rows[#rows + 1] = { row.model, row.usage.input, row.agent ~= nil, row.at >= started }
  end
  -- A step ends after its tools, so the sub-agent's comes first.
  t.equal(rows, { { 'test/model', 7, true, true }, { 'test/model', 100, false, true }, { 'test/model', 100, false, true } })
end)
