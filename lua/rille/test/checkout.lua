-- The files and programs of a test's scratch home and checkout.
local M = {}

function M.write(files)
  for path, content in pairs(files) do assert(agent.fs.write(path, content)) end
end

function M.read(path) return (agent.fs.read(path)) end

function M.shell(command)
  local run = assert(agent.exec { 'sh', '-c', command })
  if run.code ~= 0 then error(('The command ended with status %d.\n%s'):format(run.code, run.stdout .. run.stderr), 0) end
  return run.stdout
end

function M.program(name, script)
  local path = os.getenv 'HOME' .. '/bin/' .. name
  M.write { [path] = '#!/bin/sh\n' .. script .. '\n' }
  assert(agent.exec { 'chmod', '+x', path })
end

return M
