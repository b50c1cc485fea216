-- The `t` that a test is given. lua/types/test.lua describes it.
local js = require 'js'
local checkout, expect, wire = require 'rille.test.checkout', require 'rille.test.expect', require 'rille.test.wire'
local bridge = js.global.rilleTest

---Runs before the config, which may choose otherwise. The mode is one that needs no sandbox.
local DEFAULTS = [[
agent.add_provider { name = 'test', api = 'openai-chat' }
agent.set_model 'test/model'
agent.set_options { mode = 'edit' }
]]

local START_OPTIONS = { config = 'string', plugin = 'string', lua = 'string', headless = 'boolean', continue = 'boolean' }

---@param options rille.test.Start
---@param folder string That of the test's file.
---@return table options As a session takes them.
local function session_options(options, folder)
  for key, value in pairs(options) do
    if not START_OPTIONS[key] then error(('t.start has no option "%s".'):format(key), 0) end
    if type(value) ~= START_OPTIONS[key] then error(('The %s of t.start must be a %s.'):format(key, START_OPTIONS[key]), 0) end
  end
  local named = { { name = 'rille test', text = DEFAULTS } }
  local function run(name, text) named[#named + 1] = { name = name, text = text } end
  local function resolve(path)
    return js.require('node:path'):resolve(folder, path:find '^~/' and os.getenv 'HOME' .. path:sub(2) or path)
  end
  if options.plugin then run('the plugin of t.start', ('agent.add_plugins { %q }'):format(resolve(options.plugin))) end
  if options.config then
    local path = resolve(options.config)
    local modules = path:match '(.*)/' .. '/lua/'
    run('rille test', ('package.path = %q'):format(modules .. '?.lua;' .. modules .. '?/init.lua'))
    named[#named + 1] = { path = path, isRequired = true }
  end
  if options.lua then run('the lua of t.start', options.lua) end
  local config = { own = false, named = named, repository = true }
  return { config = config, trust = true, headless = options.headless, continue = options.continue }
end

---@param question rille.test.Question
---@param answer rille.test.Answer
---@return { value: string?, values: string[]? }
local function answer_to(question, answer)
  if answer == false then return { value = agent.json.null } end
  if not question.options and type(answer) == 'string' then return { value = answer } end
  local values, labels = {}, {}
  for index, option in ipairs(question.options or {}) do labels[index] = option.label end
  for index, wanted in ipairs(type(answer) == 'table' and answer or { answer }) do
    for at, option in ipairs(question.options or {}) do
      if wanted == option.label or wanted == true and at == 1 then values[index] = values[index] or option.value end
    end
    if not values[index] then
      local offered = labels[1] and 'one of: ' .. table.concat(labels, ' | ') or 'a string.'
      error(('%s does not answer "%s", which takes %s'):format(wanted, question.title, offered), 0)
    end
  end
  return { value = values[1] or agent.json.null, values = question.multi and values[1] and values or nil }
end

---@param folder string That of the test's file.
---@param seconds number
---@return rille.test.Context t
---@return fun(): nil, string? finish Ends the session, and says what the test scripted in vain.
return function(folder, seconds)
  local t = { requests = {}, questions = {}, notices = {}, reports = {}, widgets = {} }
  for _, module in ipairs { checkout, expect } do
    for name, fn in pairs(module) do t[name] = fn end
  end
  local replies, answers, turns, is_open, is_waiting = {}, {}, {}, false, false

  ---@param script any[]
  ---@param prompt table What a function in the script is given.
  local function take(script, prompt)
    local item = table.remove(script, 1)
    if type(item) == 'function' then return item(prompt) end
    return item
  end

  ---@type table<string, fun(event: table)>
  local handlers = {
    request = function(event)
      local request = wire.decode_request(event.path, event.body)
      table.insert(t.requests, request)
      if #replies == 0 then error(('No reply is scripted for request %d. Add one with t.reply.'):format(#t.requests), 0) end
      bridge:respond(event.id, wire.encode_reply(take(replies, request)))
    end,
    question = function(event)
      local question = event.question
      table.insert(t.questions, question)
      if #answers == 0 then error(('No answer is scripted for "%s". Add one with t.answer.'):format(question.title), 0) end
      bridge:answer(question.id, agent.json.encode(answer_to(question, take(answers, question) or false)))
    end,
    notice = function(event)
      table.insert(t.notices, event.text)
      -- Like all that a test prints, it is shown only if the test fails.
      print(event.level .. ': ' .. event.text)
    end,
    report = function(event) table.insert(t.reports, event.text) end,
    widget = function(event)
      local lines = {}
      for index, spans in ipairs(event.lines) do
        lines[index] = ''
        for _, span in ipairs(spans) do lines[index] = lines[index] .. span.text end
      end
      t.widgets[event.key] = lines[1] and lines
    end,
    ['turn.end'] = function(event) turns[event.turn] = event end,
    timeout = function() error(('It did not end within %s s.'):format(seconds), 0) end,
  }

  ---Has the bridge do something, and serves the session until that is done.
  ---@param work 'start'|'send'|'pause'|'close'
  ---@param argument? string
  ---@return any result, string? problem
  local function perform(work, argument)
    if is_waiting then error('A scripted reply or answer cannot wait for the session, which is waiting for it.', 0) end
    is_waiting = true
    bridge[work](bridge, argument)
    while true do
      local event = assert(agent.json.decode(js.await(bridge:next())))
      if event.type == 'done' then
        is_waiting = false
        return event.result, event.error
      end
      if handlers[event.type] then handlers[event.type](event) end
    end
  end

  ---@param script any[]
  local function appending_to(script)
    return function(...) table.move({ ... }, 1, select('#', ...), #script + 1, script) end
  end
  t.reply, t.answer = appending_to(replies), appending_to(answers)

  function t.call(name, args) return { calls = { { name = name, args = args } } } end

  function t.close()
    if is_open then perform 'close' end
    is_open = false
  end

  function t.start(options)
    local json = agent.json.encode(session_options(options or {}, folder))
    t.close()
    local _, problem = perform('start', json)
    if problem then error('The session did not start.\n' .. problem, 0) end
    is_open = true
  end

  function t.try(text)
    if type(text) ~= 'string' then error('The input must be a string. Write t.send, with a dot.', 0) end
    if not is_open then error('There is no session. Call t.start first.', 0) end
    return turns[assert(perform('send', text))]
  end

  function t.send(text)
    local turn = t.try(text)
    if turn.status == 'done' or turn.status == 'stopped' then return turn end
    error(('The input %s.\n%s'):format(turn.status == 'refused' and 'was refused' or 'failed', turn.error or text), 0)
  end

  function t.eval(expression)
    t.send(('/lua agent.json.encode { value = (%s) }'):format(expression))
    return assert(agent.json.decode(table.remove(t.reports))).value
  end

  function t.stop() bridge:stop() end

  function t.wait_until(condition)
    while not condition() do perform 'pause' end
  end

  t.write { ['~/.gitconfig'] = '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n' }
  t.shell 'git init --quiet && git commit --quiet --allow-empty --message Start'

  return t, function()
    t.close()
    if #replies > 0 then return nil, ('The model was not asked for %d of the scripted replies.'):format(#replies) end
    if #answers > 0 then return nil, ('No question came for %d of the scripted answers.'):format(#answers) end
  end
end
