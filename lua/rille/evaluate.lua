-- What /lua runs: an expression or a statement, with its values written out.
local source = ...

local chunk, problem = load('return ' .. source, '=/lua')
if not chunk then chunk, problem = load(source, '=/lua') end
if not chunk then error(problem, 0) end

local values = table.pack(chunk())
for i = 1, values.n do
  if type(values[i]) ~= 'string' then values[i] = agent.inspect(values[i]) end
end
return table.concat(values, ', ')
