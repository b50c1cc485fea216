-- Requests and scripted replies, as OpenAI's chat protocol has them.
local M = {}

local call_count = 0

---@param content string|{ text: string? }[]|nil
---@return string
local function text_of(content)
  if type(content) ~= 'table' then return content or '' end
  local parts = {}
  for _, part in ipairs(content) do parts[#parts + 1] = part.text end
  return table.concat(parts)
end

---@param path string
---@param json string
---@return rille.test.Request
function M.decode_request(path, json)
  local body = assert(agent.json.decode(json))
  local provider = path:match('[^/]+'):gsub('%%(%x%x)', function(hex) return string.char(tonumber(hex, 16)) end)
  local request = { model = provider .. '/' .. body.model, system = '', said = {}, results = {}, tools = {}, body = body }
  for _, message in ipairs(body.messages) do
    local text, list = text_of(message.content), ({ user = request.said, tool = request.results })[message.role]
    if message.role == 'system' then request.system = request.system .. text end
    if list then list[#list + 1] = text:gsub('\n?\n?<notice kind="%w+">\n.-\n</notice>', '') end
  end
  for index, tool in ipairs(body.tools or {}) do request.tools[index] = tool['function'].name end
  return request
end

---@param reply string|rille.test.Reply
---@return integer status, string body
function M.encode_reply(reply)
  if type(reply) == 'string' then reply = { text = reply } end
  if type(reply) ~= 'table' or not (reply.text or reply.calls or reply.status) then
    error('A reply is a string, a table with text, calls or status, or a function that returns one of these.', 0)
  end
  if reply.status then return reply.status, agent.json.encode { error = { message = reply.text or 'Scripted failure' } } end
  local calls = {}
  for index, call in ipairs(reply.calls or {}) do
    call_count = call_count + 1
    local called = { name = call.name, arguments = agent.json.encode(call.args or {}) }
    calls[index] = { index = index - 1, id = 'call_' .. call_count, type = 'function', ['function'] = called }
  end
  local delta, usage = { content = reply.text, tool_calls = calls[1] and calls }, reply.usage or {}
  local chunk = agent.json.encode {
    choices = { { index = 0, delta = delta, finish_reason = calls[1] and 'tool_calls' or 'stop' } },
    usage = { prompt_tokens = usage.input or 100, completion_tokens = usage.output or 10 },
  }
  return 200, 'data: ' .. chunk .. '\n\ndata: [DONE]\n\n'
end

return M
