-- Runs a command that index.json lists. Given no `from`, it gives the choices for the command's argument instead.
local module, name, text, from = ...
local commands = require('rille.commands.' .. module)
if from then return commands[name](text, from) end
local choices = (commands.choices or {})[name]
return choices and choices() or {}
