// What `require 'js'` sets going runs outside any handler, and still cannot end or freeze Rille.
import { describe, expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { gate } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'

/** A plugin whose command /go runs this Lua, which is on line 2. */
async function withPlugin(lua, ...replies) {
  const box = await sandbox(...replies)
  box.write({
    '~/clock/plugin/tick.lua': `local js = require 'js' local G = js.global agent.add_command { name = 'go', run = function()\n${lua}\nend }`,
    '~/late.cjs': "setTimeout(() => { throw new Error('boom') })",
  })
  box.config("agent.set_options { lua_timeout_ms = 300 } agent.add_plugins { '~/clock' }")
  return box
}

const STOPPED = 'stopped after computing for 300 ms'
const FAULTS = [
  ['a timer throws', "G:setTimeout(function() error 'boom' end)", 'boom'],
  ['a timer throws a table', 'G:setTimeout(function() error {} end)', 'table'],
  ['a timer waits', "G:setTimeout(function() agent.exec { 'true' } end)", 'agent.exec has to wait'],
  ['a timer yields', 'G:setTimeout(function() coroutine.yield() end)', 'outside a coroutine'],
  ['a timer loops', 'G:setInterval(function() while true do pcall(type, 1) end end)', STOPPED],
  ['promises loop', "local function again() local p = G.Promise:resolve() p['then'](p, again) end again()", STOPPED],
  ['a promise is rejected', "G.Promise:reject 'boom'", 'boom'],
  [
    'a promise’s callback throws',
    "local p = G.Promise:resolve() p['then'](p, function() error('boom', 0) end)",
    'boom',
  ],
  ['a module’s timer throws', "js.require(G.process.env.HOME .. '/late.cjs')", 'boom'],
  ['a stream fails', "js.require('node:fs'):createReadStream 'absent'", 'ENOENT'],
  ['a timer exits', 'G:setTimeout(G.process.exit)', 'process.exit would end Rille'],
  [
    'a signal’s listener throws',
    "G.process:on('SIGUSR2', function() error('boom', 0) end) G.process:kill(G.process.pid, 'SIGUSR2')",
    'boom',
  ],
]

describe('the plugin is named, and work goes on', () => {
  test.each(FAULTS)('in the gateway, when %s', async (_, lua, cause) => {
    const box = await withPlugin(lua)
    const api = await gateway(box)
    const session = await api.create()
    const stream = await api.subscribe(session)
    await api.turn(session, '/go')
    const { text } = await stream.sees({ type: 'notice', level: 'error' })
    expect(text).toContain('clock/plugin/tick.lua:2')
    expect(text).toContain(cause)
    expect(await api.turn(session, 'hi')).toMatchObject({ status: 'done', reply: 'Done.' })
    expect(box.model.requests).toHaveLength(1)
    expect(api.output.stderr).toBe('')
  })

  test.each([FAULTS[0], FAULTS[4], FAULTS[6]])('in the chat, when %s', async (_, lua, cause) => {
    const box = await withPlugin(lua)
    const chat = await openChat(box, ['/go'], { ready: cause, cols: 250 })
    expect(chat.text).toContain('clock/plugin/tick.lua:2')
    chat.send('hi')
    await chat.settlesOn('Done.')
    chat.send('/quit')
    expect(await chat.exited).toBe(0)
  })

  test('in a headless run, once for a timer that fails on every tick', async () => {
    const { until, open } = gate()
    const box = await sandbox({ text: 'Hello.', until })
    box.config("require('js').global:setInterval(function() agent.fs.append('~/ticks', 'x') error 'boom' end, 5)")
    const { done } = box.start(['-p', 'hi'])
    await expect.poll(() => box.read('~/ticks')).toContain('xxx')
    open()
    const { status, stdout, stderr } = await done
    expect([status, stdout, stderr.match(/config\.lua:2: boom/g)]).toEqual([0, 'Hello.\n', ['config.lua:2: boom']])
  })
})

test('a timer that loops stays off in the fresh state, until the config changes', async () => {
  const box = await sandbox()
  box.config(`agent.set_options { lua_timeout_ms = 300 } local G = require('js').global
    G:setInterval(function() agent.fs.append('~/loops', 'x') while true do end end, 50)
    agent.add_command { name = 'tick', run = function()
      require('js').await(require('js').require('node:timers/promises'):setTimeout(50)) end }`)
  const api = await gateway(box)
  const session = await api.create()
  await expect.poll(() => box.exists('~/loops')).toBe(true)
  // Timers of one length fire in order, so the interval has had its turn by the end of each.
  for (const text of ['/tick', '/tick']) expect(await api.turn(session, text)).toMatchObject({ status: 'done' })
  expect(box.read('~/loops')).toBe('x')
  await api.turn(session, '/reload')
  await expect.poll(() => box.read('~/loops')).toBe('xx')
})

test('a reload ends the old config’s callbacks', async () => {
  const box = await sandbox()
  box.config(`local process = require('js').global.process
    process:on('ping', function() agent.fs.append('~/pings', 'x') end)
    agent.add_command { name = 'ping', run = function()
      process:nextTick(process.emit:bind(process, 'ping')) agent.sleep(0) end }`)
  const api = await gateway(box)
  const session = await api.create()
  for (const text of ['/reload', '/ping']) await api.turn(session, text)
  expect(box.read('~/pings')).toBe('x')
})

test('callbacks return values, reject promises and spawn tasks', async () => {
  const box = await withPlugin(`local function after(fn) local p = G.Promise:resolve(20) return p['then'](p, fn) end
    print(js.await(after(function(_, n) return n + 1.5 end)))
    print(js.await(after(function() error('refused', 0) end):catch(function(_, cause) return 'caught ' .. cause end)))
    print(G:Array('a', 'b'):map(function(_, item) return item:upper() end):join '')
    local task
    js.await(after(function() task = agent.spawn(function() return agent.exec({ 'printf', 'ran' }).stdout end) end))
    print(task:wait())`)
  expect(await box.ask('/go')).toMatchObject({ status: 0, stderr: '21.5\ncaught refused\nAB\nran\n' })
})

test("with JavaScript loaded, Rille's own errors are still text, and JavaScript's are its objects", async () => {
  const box = await sandbox()
  box.config(`local js = require 'js'
    agent.add_command { name = 'go', run = function()
      print(select(2, pcall(function() agent.fs.read(1) end)):upper())
      print(select(2, pcall(function() js.global.JSON:parse '{' end)).name)
    end }`)
  expect((await box.ask('/go')).stderr).toMatch(/CONFIG\.LUA:4: AGENT\.FS\.READ: PATH MUST BE.*\nSyntaxError/)
})
