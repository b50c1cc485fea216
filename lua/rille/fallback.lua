-- The option fallback_models, as a handler of request_error.

local MAX_FAILURES = 3
local LONGEST_WAIT_MS = 60000

---@param failure rille.RequestErrorEvent
---@return rille.RequestErrorResult?
return function(failure)
  local models = agent.get_options().fallback_models
  if #models == 0 or failure.kind ~= 'transient' then return end
  local is_worth_waiting = failure.retry_in_ms and failure.retry_in_ms <= LONGEST_WAIT_MS
  if is_worth_waiting and failure.failures < MAX_FAILURES then return end
  return { models = models }
end
