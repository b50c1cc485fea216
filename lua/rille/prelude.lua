-- Fits Lua's standard library to a host that owns the terminal and must never block. Runs before any config.
---@diagnostic disable: duplicate-set-field
local host = ...

agent = host.agent
package.loaded.agent = agent
package.loaded['rille.write'] = host.write

---@param name string
local function find_module(name)
  if type(package.path) ~= 'string' then error('package.path must be a string', 3) end
  local chunk, done = host.find_module(name, package.path)
  if not done then return chunk end
  return function(...)
    local module = chunk(...)
    done()
    return module
  end
end

local add_plugins = agent.add_plugins
function agent.add_plugins(...)
  add_plugins(...)
  for script, done in host.plugin_scripts() do
    script()
    done()
  end
end

---The host's function only checks the arguments.
---@param owner table
---@param name string
local function shorthand(owner, name)
  local check = owner[name]
  owner[name] = function(...)
    check(...)
    return require('rille.shorthands')[name](...)
  end
end

shorthand(agent, 'inspect')
shorthand(agent, 'get_models')
shorthand(agent.fs, 'exists')
shorthand(agent.ui, 'pick')
shorthand(agent.ui, 'confirm')
shorthand(agent.ui, 'ask')

-- The stock searchers look in the working directory and run JavaScript files.
package.searchers = { package.searchers[1], find_module }
package.path, package.jspath, package.loadlib = '', nil, nil
package.preload.js = host.open_js
debug.debug = nil

local resume, yield, create, WAIT = coroutine.resume, coroutine.yield, coroutine.create, host.WAIT

---Passes the host's waits up, past the code that resumed `co`, which must not take them for its own yields.
---@param co thread
---@param ok boolean
---@return boolean, any ...
local function relay(co, ok, ...)
  if ok and rawequal((...), WAIT) then
    yield(WAIT)
    return relay(co, resume(co))
  end
  host.leave()
  return ok, ...
end

function coroutine.resume(co, ...)
  if type(co) ~= 'thread' then error('coroutine.resume needs a coroutine', 2) end
  host.enter(co)
  return relay(co, resume(co, ...))
end

---@param ok boolean
---@return any ...
local function unwrap(ok, ...)
  if not ok then error(..., 0) end
  return ...
end

function coroutine.wrap(fn)
  local co = create(fn)
  return function(...) return unwrap(coroutine.resume(co, ...)) end
end

function print(...)
  local values = table.pack(...)
  for i = 1, values.n do values[i] = tostring(values[i]) end
  host.write(table.concat(values, '\t') .. '\n')
end

function loadfile(path, _, env)
  local chunk, problem = host.compile_file(path)
  if not chunk then return nil, problem or ('cannot open ' .. tostring(path)) end
  if env then debug.setupvalue(chunk, 1, env) end
  return chunk
end

function dofile(path)
  local chunk, problem = loadfile(path)
  return (chunk or error(problem, 2))()
end

function collectgarbage() return 0 end
function os.exit() error('os.exit would end Rille; return, or raise an error', 2) end

os.remove, os.rename = agent.fs.remove, agent.fs.rename
function os.execute(...) return require('rille.io').execute(...) end
function os.tmpname() return (agent.exec({ 'mktemp' }).stdout:gsub('\n', '')) end

io = setmetatable({}, { __index = function(_, name) return require('rille.io')[name] end })
package.loaded.io = io
