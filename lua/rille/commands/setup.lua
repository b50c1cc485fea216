-- The commands for a session's instructions, rules, folders and servers.
local util = require 'rille.commands.util'
local columns, one_line, session = agent.text.columns, agent.text.one_line, agent.session
local M = { choices = { permissions = function() return { 'remove' } end } }

local PLACES = {
  { value = 'project', label = 'This project, private to you' },
  { value = 'repository', label = 'This repository, shared' },
  { value = 'prompts', label = 'Every project, in the prompts directory' },
  { value = 'user', label = 'Every project, in the config folder' },
}

---@param text string
---@param from rille.CommandSource
function M.memory(text, from)
  local paths = assert(session.get_memory_files())
  if text == '' and agent.ui.can_ask then
    for _, place in ipairs(PLACES) do place.hint = agent.text.format(paths[place.value], 'path') end
    local chosen = agent.ui.select('Which instructions?', PLACES)
    if not chosen then return end
    text = chosen.value
  end
  local path = paths[text]
  if not path then return util.refuse 'Usage: /memory project|repository|prompts|user' end
  if from.terminal then
    local is_edited, problem = agent.terminal.edit_file(path)
    if not is_edited then return nil, problem end
  end
  agent.ui.notify(('What you save in %s applies from the next turn.'):format(agent.text.format(path, 'path')))
end

---@param text string
function M.permissions(text)
  local rules = assert(session.list_rules())
  local removable = util.map(rules, function(each)
    return each.removable and { value = each.rule, label = one_line(each.rule, 200), hint = each.source }
  end)
  if text == '' then
    local rows = util.map(rules, function(each) return { each.kind, one_line(each.rule, 200), each.source } end)
    local hint = #removable > 0 and '/permissions remove takes back a saved or granted rule.'
    return agent.ui.report('Permissions', util.join('\n\n', ('The mode is %s.'):format(agent.get_options().mode), columns(rows), hint))
  end

  local rule = text:match '^remove%s+(.+)'
  if not rule then
    if text ~= 'remove' or not agent.ui.can_ask then return util.refuse 'Usage: /permissions, or /permissions remove RULE' end
    if #removable == 0 then return agent.ui.notify 'There is no saved or granted rule to remove.' end
    rule = (agent.ui.select('Remove which rule?', removable) or {}).value
    if not rule then return end
  end
  local is_removed, problem, status = session.remove_rule { rule = rule }
  if not is_removed then return nil, problem, status end
  agent.ui.notify('Removed the rule ' .. rule)
end

---@param text string
M['add-dir'] = function(text)
  local _, quoted = text:match [[^(['"])(.*)%1$]]
  local path = quoted or text
  if not path:find '%S' then return util.refuse 'Usage: /add-dir DIR' end
  return session.add_dir { path = path }
end

---@param server rille.McpServerInfo
---@return string
local function describe_server(server)
  local rows = util.map(server.tools, function(tool) return { tool.name, one_line(tool.description, 60) } end)
  for _, prompt in ipairs(server.prompts) do
    local about = prompt.shadowed_by and 'Left out: the name belongs to ' .. prompt.shadowed_by or prompt.description
    rows[#rows + 1] = { '/' .. prompt.name, one_line(about, 60) }
  end
  return util.join('\n', server.name .. ': ' .. server.state, columns(rows, '  '))
end

---@param text string
function M.mcp(text)
  local servers = assert(session.list_mcp_servers())
  if #servers == 0 then return agent.ui.notify 'There is no MCP server. Add one with agent.add_mcp_server.' end
  if text == '' then return agent.ui.report('MCP servers', table.concat(util.map(servers, describe_server), '\n\n')) end
  local verb, name = text:match '^(%a+)%s+(.+)'
  if verb ~= 'restart' and verb ~= 'login' or not util.find(servers, 'name', name) then
    local names = util.map(servers, function(server) return server.name end)
    return util.refuse('Usage: /mcp, or /mcp restart|login ' .. table.concat(names, '|'))
  end
  if verb == 'login' then return session.sign_in_mcp_server { name = name } end
  agent.ui.notify(('Restarting the MCP server %s.'):format(name))
  return session.restart_mcp_server { name = name }
end

return M
