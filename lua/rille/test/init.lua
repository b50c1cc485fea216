-- The Lua side of `rille test`: it loads a file of tests, and then lists them or runs one.
local bridge = require('js').global.rilleTest

---@type { file: string, name: string?, seconds: number }
local job = assert(agent.json.decode(bridge.job))

local function run()
  local names, bodies = assert(agent.json.decode '[]'), {}
  function test(name, body)
    if type(name) ~= 'string' or type(body) ~= 'function' then error('test takes a name and a function.', 0) end
    if bodies[name] then error(('There are two tests named "%s".'):format(name), 0) end
    names[#names + 1], bodies[name] = name, body
  end
  local folder = job.file:match '(.*)/'
  package.path = folder .. '/?.lua'
  local file, problem = loadfile(job.file)
  if not file then return nil, problem end
  file()
  function test() error('A test cannot be inside another.', 0) end
  if not job.name then return agent.ui.report('Tests', agent.json.encode(names)) end

  local t, finish = require 'rille.test.context'(folder, job.seconds)
  bodies[job.name](t)
  return finish()
end

agent.add_command { name = 'test', description = 'Run the test', run = run }
