test("only a client's code goes to the local model", function(t)
  t.reply('Done.', 'Done.')
  for _, owner in ipairs { 'acme', 'me' } do
    t.shell('git config remote.origin.url https://example.com/' .. owner .. '/widgets')
    t.start { config = '../model-per-project.lua' }
    t.send 'hi'
  end
  t.equal({ t.requests[1].model, t.requests[2].model }, { 'ollama/qwen3-coder', 'test/model' })
end)
