-- The tool `web_search`: require('rille.search').setup { service = 'brave' }
local M = {}

local MAX_BYTES = 2000000
local MAX_RESULTS = 8
local FIELDS = { service = true, url = true, api_key = true, api_key_env = true, model = true }
local INSTRUCTIONS = 'Search the web for what the user writes. Report briefly what the pages say, and nothing else.'

---@class rille.SearchOptions
---@field service string # A key of `services`, or 'provider' for the model provider's own search.
---@field url? string # The address that queries go to.
---@field api_key? string|fun(): string
---@field api_key_env? string
---@field model? string # For 'provider'. Default: the model in use.

---@class rille.SearchService
---@field url? string
---@field api_key_env? string
---@field request fun(query: string, key?: string): { query?: table, headers?: table<string, string>, body?: table }
---@field results fun(answer: table): { title?: string, url: string, content?: string }[]?, string?
---@field hints? table<integer, string> # By status.

--- Add an entry before `setup` to use another service.
---@type table<string, rille.SearchService>
M.services = {
  brave = {
    url = 'https://api.search.brave.com/res/v1/web/search',
    api_key_env = 'BRAVE_API_KEY',
    request = function(query, key)
      return {
        query = { q = query, count = MAX_RESULTS, text_decorations = false },
        headers = { ['x-subscription-token'] = key, ['cache-control'] = 'no-cache' },
      }
    end,
    results = function(answer)
      -- With nothing found, `web` is left out.
      if not answer.web then return answer.type == 'search' and {} or nil end
      for _, result in ipairs(answer.web.results or {}) do result.content = result.description end
      return answer.web.results
    end,
  },
  tavily = {
    url = 'https://api.tavily.com/search',
    api_key_env = 'TAVILY_API_KEY',
    request = function(query, key)
      return { body = { query = query, max_results = MAX_RESULTS }, headers = { authorization = 'Bearer ' .. key } }
    end,
    results = function(answer) return answer.results end,
  },
  searxng = {
    request = function(query, key)
      return { query = { q = query, format = 'json' }, headers = { authorization = key and 'Bearer ' .. key } }
    end,
    results = function(answer)
      local failed = answer.unresponsive_engines
      if answer.results and not answer.results[1] and failed and failed[1] then
        return nil, 'found nothing, and these engines failed: ' .. agent.json.encode(failed)
      end
      return answer.results
    end,
    hints = { [403] = 'SearXNG needs json among the search.formats of its settings.yml.' },
  },
}

---@param options rille.SearchOptions
---@return string? key
---@return string? problem
local function key_of(options)
  local key = options.api_key or options.api_key_env and os.getenv(options.api_key_env)
  if type(key) == 'function' then key = key() end
  key = type(key) == 'string' and key:match '%S+' or nil
  if key then
    agent.mask_secret(key, 'the key of ' .. options.service)
    return key
  end
  if options.api_key then return nil, ('The api_key for %s in config.lua gave no key.'):format(options.service) end
  if options.api_key_env then return nil, ('%s needs a key: set %s.'):format(options.service, options.api_key_env) end
end

---@param value any
---@param max integer
---@return string
local function line(value, max) return type(value) == 'string' and agent.text.one_line(value, max) or '' end

---@param results table[]
---@return string
local function as_text(results)
  local entries = {}
  for _, result in ipairs(results) do
    if #entries < MAX_RESULTS and type(result) == 'table' and type(result.url) == 'string' then
      local title, url, content = line(result.title, 200), line(result.url, 2000), line(result.content, 1000)
      entries[#entries + 1] = ('%d. %s\n%s\n%s'):format(#entries + 1, title, url, content)
    end
  end
  return entries[1] and table.concat(entries, '\n\n') or 'Nothing was found.'
end

---Redirects are not followed, since the key would go with them.
---@param options rille.SearchOptions
---@param query string
---@return string? text
---@return string? problem
local function ask_service(options, query)
  local name, url, service = options.service, options.url, M.services[options.service]
  local key, problem = key_of(options)
  if problem then return nil, problem end
  local request = service.request(query, key)
  local headers = { accept = 'application/json', ['user-agent'] = 'Rille/' .. agent.version }
  for header, value in pairs(request.headers or {}) do headers[header] = value end
  if request.body then headers['content-type'] = 'application/json' end
  if request.query then url = url .. (url:find('?', 1, true) and '&' or '?') .. agent.url.query(request.query) end
  local body = request.body and agent.json.encode(request.body)

  local response, failure =
    agent.http.request { url = url, headers = headers, body = body, max_bytes = MAX_BYTES, authorize = true }
  if not response then return nil, ('Cannot search with %s: %s'):format(name, failure) end
  if response.location then
    return nil, ('%s redirects to %s, so its url in config.lua has to change.'):format(name, response.location:match '^[^?]*')
  end
  if response.status >= 300 then
    -- Before it is cut short, since half a key would pass the mask.
    local said = response.body:sub(1, 10000)
    if key then said = said:gsub(key:gsub('%p', '%%%0'), '[the key]') end
    local hint = service.hints and service.hints[response.status]
    return nil, ('%s answered with status %d. %s'):format(name, response.status, hint or line(said, 500))
  end

  local answer = agent.json.decode(response.body)
  local results
  if type(answer) == 'table' then results, problem = service.results(answer) end
  if type(results) == 'table' then return as_text(results) end
  return nil, ('%s %s.'):format(name, problem or 'did not answer with search results; check its url in config.lua')
end

---@param options any
---@return string? problem
local function unfit(options)
  if type(options) ~= 'table' then return "setup takes a table, such as { service = 'brave' }." end
  for field, value in pairs(options) do
    if not FIELDS[field] then return ('setup has no field %s.'):format(field) end
    if type(value) ~= 'string' and not (field == 'api_key' and type(value) == 'function') then
      return ('%s must be a string.'):format(field)
    end
    if field ~= 'service' and options.service and (field == 'model') ~= (options.service == 'provider') then
      return ('%s does not go with the service %s.'):format(field, options.service)
    end
  end
  if options.service == 'provider' then return end
  local service = M.services[options.service or '']
  if not service then
    local known = { 'provider' }
    for name in pairs(M.services) do known[#known + 1] = name end
    table.sort(known)
    return ('service must be one of: %s.'):format(table.concat(known, ', '))
  end
  if not (options.url or service.url or ''):find '^https?://' then
    return ('%s needs a url that starts with http:// or https://.'):format(options.service)
  end
end

---@param given rille.SearchOptions
function M.setup(given)
  local problem = unfit(given)
  if problem then error(problem, 2) end
  local service = M.services[given.service]
  ---@type rille.SearchOptions
  local options = setmetatable({}, { __index = function(_, field) return given[field] or service and service[field] end })
  -- At once, since a command could print the key before the first search.
  if type(options.api_key) ~= 'function' then key_of(options) end

  agent.add_tool {
    name = 'web_search',
    description = 'Search the web. Gives excerpts with their URLs.',
    parameters = { properties = { query = { type = 'string' } }, required = { 'query' }, additionalProperties = false },
    read_only = true,
    offered_with = 'bash',
    -- ask_model has the provider's host judged itself.
    touches = service and function() return { hosts = { options.url } } end,
    run = function(args)
      if not args.query:find '%S' then return nil, 'The query is empty.' end
      if service then return ask_service(options, args.query) end
      return agent.ask_model { prompt = args.query, system_prompt = INSTRUCTIONS, model = options.model, web_search = true }
    end,
  }
end

return M
