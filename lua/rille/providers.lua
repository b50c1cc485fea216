-- With no model set, the first of these that has a key is used.

-- The bundled data does not have these defaults. GPT's window is given as the size up to which this price holds.
local cost = { input = 2, output = 10, cache_read = 0.1, cache_write = 2.5 }
local facts = {
  anthropic = { { id = 'claude-sonnet-5-6', context_window = 1000000, cost = cost } },
  openai = { { id = 'gpt-6.2-sol', context_window = 272000, cost = cost } },
}

---@param name string
---@param api string
---@param base_url string
---@param api_key_env string
---@param default_model string
---@param sign_in? rille.SignIn
local function hosted(name, api, base_url, api_key_env, default_model, sign_in)
  agent.add_provider {
    name = name, api = api, base_url = base_url, api_key_env = api_key_env, default_model = default_model, catalog = name,
    sign_in = sign_in, models = facts[name],
  }
end

hosted('anthropic', 'anthropic', 'https://api.anthropic.com/v1', 'ANTHROPIC_API_KEY', 'claude-sonnet-5-6')
hosted('openai', 'openai-responses', 'https://api.openai.com/v1', 'OPENAI_API_KEY', 'gpt-6.2-sol')
hosted('google', 'google', 'https://generativelanguage.googleapis.com/v1beta', 'GEMINI_API_KEY', 'gemini-3.8-flash')
hosted('openrouter', 'openai-chat', 'https://openrouter.ai/api/v1', 'OPENROUTER_API_KEY', 'anthropic/claude-sonnet-5.5',
  { service = 'openrouter', url = 'https://openrouter.ai/auth' })
hosted('deepseek', 'openai-chat', 'https://api.deepseek.com', 'DEEPSEEK_API_KEY', 'deepseek-v4-pro')
hosted('groq', 'openai-chat', 'https://api.groq.com/openai/v1', 'GROQ_API_KEY', 'openai/gpt-oss-120b')

agent.add_provider {
  name = 'chatgpt',
  api = 'openai-responses',
  base_url = 'https://api.openai.com/v1',
  default_model = 'gpt-6.2-sol',
  sign_in = { service = 'chatgpt', url = 'https://auth.openai.com', resource = 'https://api.openai.com/v1', port = 1455 },
}

agent.add_provider { name = 'ollama', api = 'openai-chat', base_url = 'http://127.0.0.1:11434/v1' }
agent.add_provider { name = 'llamacpp', api = 'openai-chat', base_url = 'http://127.0.0.1:8080/v1' }
agent.add_provider { name = 'lmstudio', api = 'openai-chat', base_url = 'http://127.0.0.1:1234/v1' }

-- These have no default model, since a cloud's variables are often set for other work.
for _, cloud in ipairs { 'bedrock', 'vertex', 'azure' } do agent.add_provider { name = cloud, api = cloud } end

-- Embedded llama.cpp. /login offers these two: the first for 16 GB of memory, the second for 8 GB.
local on_a_laptop = 'unsloth/Qwen3.5-9B-GGUF/Qwen3.5-9B-Q4_K_M.gguf'
agent.add_provider {
  name = 'local',
  api = 'local',
  default_model = on_a_laptop,
  models = { { id = on_a_laptop }, { id = 'unsloth/Qwen3.5-4B-GGUF/Qwen3.5-4B-Q4_K_M.gguf' } },
}
