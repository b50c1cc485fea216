---@meta
-- What a file that `rille test` runs can use, beside `agent.fs`, `agent.exec` and `agent.json`.

---Declares a test. Each one runs in its own process, home folder and git checkout.
---@param name string
---@param body fun(t: rille.test.Context)
function test(name, body) end

---@class rille.test.Start
---@field config? string A config file. This path and the next start at the folder of the test's file.
---@field plugin? string A plugin's folder.
---@field lua? string More config, which runs last.
---@field headless? boolean Nobody is there to answer questions, as with `rille -p`.
---@field continue? boolean Opens the latest session of this test again.

---@class rille.test.Reply
---@field text? string
---@field calls? { name: string, args: table? }[]
---@field usage? { input: integer?, output: integer? } Default: 100 and 10 tokens.
---@field status? integer The request fails with this HTTP status, and with `text` as the message.

---@class rille.test.Request
---@field model string As `provider/id`.
---@field system string The system prompt.
---@field said string[] The user's messages, without the notices that Rille adds.
---@field results string[] The results of tool calls, without those notices.
---@field tools string[] The names of the tools on offer.
---@field body table The whole request, in the form of OpenAI's chat protocol.

---@class rille.test.Question
---@field kind 'approval'|'confirm'|'select'|'input'
---@field title string
---@field detail? string
---@field initial? string
---@field multi? boolean
---@field options? { label: string, value: string, hint: string? }[]

---The text to type, an option's label, or a list of labels. `true` picks the first option, and `false` dismisses.
---@alias rille.test.Answer string|string[]|boolean

---@class rille.test.Turn
---@field status 'done'|'failed'|'refused'|'stopped'
---@field reply string
---@field error? string
---@field usage rille.Usage
---@field changes { path: string, status: 'added'|'modified'|'deleted' }[]
---@field denied { name: string, args: table, reason: string }[]

---@class rille.test.Context
---@field requests rille.test.Request[] What the model has been sent.
---@field questions rille.test.Question[] What the user has been asked.
---@field notices string[] The texts of the notices, with what the config has printed.
---@field reports string[] The texts of the reports.
---@field widgets table<string, string[]> The lines of each widget that is showing, by its key.
local t = {}

---Writes files, making their folders. A path starts at the checkout, or with `~/` at the scratch home.
---@param files table<string, string>
function t.write(files) end

---Returns a file's content, or nil if there is no such file.
---@param path string
---@return string?
function t.read(path) end

---Runs a command in the checkout, and returns its output. The test fails if the command does.
---@param command string
---@return string
function t.shell(command) end

---Puts a shell script first on the PATH, to stand in for a program.
---@param name string
---@param script string
function t.program(name, script) end

---Starts a session, in `edit` mode unless the config says otherwise. It closes the one before.
---@param options? rille.test.Start
function t.start(options) end

---Closes the session, as quitting does.
function t.close() end

---Adds to the replies that the model gives, in order. The test fails if there are too few or too many.
---@param ... string|rille.test.Reply|fun(request: rille.test.Request): string|rille.test.Reply
function t.reply(...) end

---Returns a reply that calls one tool.
---@param name string
---@param args? table
---@return rille.test.Reply
function t.call(name, args) end

---Adds to the answers that the user gives, in order. The test fails if there are too few or too many.
---@param ... rille.test.Answer|fun(question: rille.test.Question): rille.test.Answer
function t.answer(...) end

---Sends a message or a command, and waits until the session is idle. The test fails if the input fails or is refused.
---@param text string
---@return rille.test.Turn
function t.send(text) end

---Works like `t.send`, but returns the turn however it ended.
---@param text string
---@return rille.test.Turn
function t.try(text) end

---Stops the turn, as Esc does. Call it in a function that gives a reply or an answer.
function t.stop() end

---Returns the value of an expression in the session's own Lua state. The value must have a form in JSON.
---@param expression string
---@return any
function t.eval(expression) end

---Serves the session until the condition holds, for work that runs in the background.
---@param condition fun(): any
function t.wait_until(condition) end

---Fails unless the values are equal. Tables are compared by their content.
---@param actual any
---@param expected any
function t.equal(actual, expected) end

---Fails unless the text has this part, which is not a pattern.
---@param text string?
---@param part string
function t.contains(text, part) end
