import { describe, expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const command = (lua) => `agent.add_command { name = 'go', immediate = true, run = function(text) ${lua} end }`

async function chatWith(lua, { replies = [], ...options } = {}) {
  const box = await sandbox(...replies)
  box.config(lua)
  return Object.assign(await openChat(box, [], options), { box })
}

describe('a widget', () => {
  test('shows styled text as text, is clipped, and goes when it is set to nil', async () => {
    const chat = await chatWith(`local lines = { { { 'red \\27[2J{bold}x', 'bold red' }, { ' ok', 'success' } } }
      for n = 2, 50 do lines[n] = 'line ' .. n end
      agent.ui.set_widget('w', lines)
      ${command("agent.ui.set_widget('w', nil)")}`)
    await chat.shows('… 43 more lines')
    expect(chat.text).toContain('red {bold}x ok')
    expect([chat.cellAt('red').getFgColor(), chat.cellAt('red').isBold() > 0, chat.cellAt('ok').getFgColor()]).toEqual([
      1,
      true,
      2,
    ])
    chat.send('/go')
    await chat.hides('line 2')
  })

  test('is at the side of a wide screen, and above the editor of a narrow one', async () => {
    const chat = await chatWith("agent.ui.set_widget('w', { 'SIDE' }, { place = 'side' })", { cols: 120 })
    await chat.shows('SIDE')
    expect(chat.find('SIDE')).toEqual([1, 80])
    chat.resize(80, 24)
    await chat.until(() => chat.text.includes('SIDE') && chat.find('SIDE')[1] === 2, 'moved it')
  })

  test('of the last config goes on a reload', async () => {
    const chat = await chatWith("agent.ui.set_widget('old', { 'OLD' })")
    await chat.shows('OLD')
    chat.box.config("agent.ui.set_widget('new', { 'NEW' })")
    await chat.shows('NEW')
    expect(chat.text).not.toContain('OLD')
  })

  test.each([
    ["error('boom')", /The widget "w" failed, and is off.*config.lua:2: boom/s],
    ["return { { 'text', 'bold' } }", /what it returned\[1\]\[1\] must\s+be\s+a\s+pair/],
    ["return { { { 'text', 'sparkly' } } }", /"sparkly"\s+is\s+not\s+a\s+style/],
    ['for _ = 1, 8000000 do end agent.set_state("n", os.clock())', /The widget "w" is too slow/],
  ])('whose function does %s is named once, and the chat goes on', async (lua, message) => {
    const chat = await chatWith(`agent.ui.set_widget('w', function() ${lua} end)`, {
      replies: ['Still here.'],
      rows: 40,
    })
    await chat.shows(message)
    chat.send('hi')
    await chat.settlesOn('Still here.')
    expect(chat.text.match(/The widget/g)).toHaveLength(1)
  })
})

describe('a renderer', () => {
  const RENDERER = `agent.set_renderer('read', function(call)
    if call.result then return { { { 'DRAWN ' .. call.args.path .. '=' .. call.result.text, 'accent' } } } end
  end)`

  test('draws each call, also in a resumed session, and the model sees none of it', async () => {
    const chat = await chatWith(RENDERER, {
      replies: [call('read', { path: 'a' }), call('read', { path: 'b' }), 'Read.'],
    })
    const { box } = chat
    box.write({ a: 'A', b: 'B' })
    chat.send('go')
    await chat.settlesOn(/DRAWN a=A.*DRAWN b=B.*Read\./s)
    expect(box.model.last.raw).not.toContain('DRAWN')
    chat.send('/quit')
    await chat.exited
    const resumed = await openChat(box, ['--continue'])
    await resumed.shows(/DRAWN a=A.*DRAWN b=B/s)
    box.config('')
    await resumed.hides('DRAWN')
  })

  test('that throws leaves the usual look', async () => {
    const chat = await chatWith("agent.set_renderer('write', function() error 'boom' end)", {
      replies: [call('write', { path: 'a', content: 'fresh\n' }), 'Written.'],
    })
    chat.send('go')
    await chat.settlesOn('Written.')
    expect(chat.text).toMatch(/The renderer of write failed/)
    expect(chat.text).toContain('fresh')
  })
})

describe('a window', () => {
  const LIST = command(`local lines = {} for n = 1, 10000 do lines[n] = 'item ' .. n end
    local chosen = agent.ui.open { title = 'Items', lines = lines, keys = {
      enter = { description = 'take', run = function(line, window) window:close(lines[line]) end },
      D = function(line, window) table.remove(lines, line) window:set(lines, { title = #lines .. ' left' }) end,
      r = function(line, window) lines[line] = agent.ui.input('Rename', lines[line]) window:set(lines) end,
      x = function() error 'boom' end,
    } }:wait()
    print('chose ' .. tostring(chosen))`)

  test('moves its cursor, runs its keys, and gives what it was closed with', async () => {
    const chat = await chatWith(LIST)
    chat.send('/go')
    await chat.shows(/› item 1\n.*D · enter take · r · x · esc close/s)
    chat.type('G', KEYS.up, 'k')
    await chat.shows(/9,998 of 10,000.*› item 9998/s)
    chat.type('D')
    await chat.shows(/9999 left.*› item 9999/s)
    chat.type('x')
    await chat.shows('The key x of the window "9999 left" failed')
    chat.type('r')
    await chat.shows('Rename')
    chat.send('!')
    await chat.shows('› item 9999!')
    chat.type(KEYS.enter)
    await chat.shows('chose item 9999!')
  })

  test('closes on Esc, and a paste presses no key', async () => {
    const chat = await chatWith(LIST)
    chat.send('/go')
    await chat.shows('› item 1')
    chat.type(KEYS.paste('D\r'), KEYS.pageDown)
    await chat.shows(/› item 15\n/)
    expect(chat.text).toContain('Items')
    chat.type(KEYS.escape)
    await chat.shows('chose nil')
  })

  test('keeps an approval behind it, where its keys cannot answer it', async () => {
    const chat = await chatWith(
      `agent.on('turn_start', function() agent.ui.open { title = 'Notes', lines = { 'a', 'b' }, keys = { enter = function() end } } end)`,
      { replies: [call('bash', { command: 'touch made' })] },
    )
    chat.send('go')
    await chat.shows('A question is waiting behind this window.')
    chat.type(KEYS.down, KEYS.enter, KEYS.escape)
    await chat.shows('Run this command?')
    expect(chat.box.exists('made')).toBe(false)
  })

  test('with no lines gives its keys no line, and shows the failure that one returns', async () => {
    const chat = await chatWith(
      command(
        "agent.ui.open { title = 'E', lines = {}, keys = { d = function(line) return nil, 'at ' .. tostring(line) end } }",
      ),
    )
    chat.send('/go')
    await chat.shows('esc close')
    chat.type('d')
    await chat.shows('failed: at nil')
  })

  test('is not closed by the reload that an earlier time-out called for', async () => {
    const chat = await chatWith(`agent.set_options { lua_timeout_ms = 300 }
      agent.add_completion { trigger = '#', complete = function() while true do end end }
      ${command("agent.ui.open { title = 'Later', lines = {}, keys = { d = function() print 'alive' end } }")}`)
    chat.type('#')
    await chat.shows(/The completion for "#".*loaded afresh/s)
    chat.type(KEYS.backspace)
    chat.send('/go')
    await chat.shows('Later')
    chat.type('d')
    await chat.shows('alive')
  })

  test('is printed, and closes at once, where there is no screen', async () => {
    const box = await sandbox()
    box.config(command("print(agent.ui.open { title = 'T', lines = { 'a', { { 'b', 'dim' }, { 2 } } } }:wait())"))
    expect(await box.ask('/go')).toEqual({ status: 0, stdout: 'a\nb2\n', stderr: 'nil\n' })
  })

  test.each([
    ["agent.ui.open { title = 'T', lines = {} }.close()", 'window:close must be called with a colon'],
    ["agent.ui.open { title = 'T', lines = {}, keys = { esc = print } }", 'esc always closes a window'],
    [
      "local l = {} for n = 1, 100001 do l[n] = '' end agent.ui.open { title = 'T', lines = l }",
      'limit of 100,000 lines',
    ],
  ])('%s is refused', async (lua, message) => {
    const box = await sandbox()
    box.config(command(lua))
    expect((await box.ask('/go')).stderr).toContain(message)
  })
})

test('a picker previews the item under its cursor, and gives back the items that were marked', async () => {
  const chat = await chatWith(
    command(`local items = { { label = 'apple', id = 1 }, { label = 'pear', id = 2 }, { label = 'plum', id = 3 } }
      local preview = function(item) assert(item.id ~= 2, 'bruised') return { 'about ' .. item.label } end
      local picked = agent.ui.pick { title = 'Fruit', items = items, preview = preview, multi = true }
      print('picked ' .. picked[1].id .. picked[2].id .. ' of ' .. #picked)`),
  )
  chat.send('/go')
  await chat.shows('│ about apple')
  chat.type(KEYS.tab)
  await chat.shows(/\[x\] apple.*bruised/s)
  chat.type('plu')
  await chat.shows('│ about plum')
  chat.type(KEYS.tab, KEYS.enter)
  await chat.shows('picked 13 of 2')
})

test('rille.todo shows the list until it is done, and keeps it with the session', async () => {
  const list = (status) =>
    call('todo', {
      items: [
        { text: 'Read it', status: 'done' },
        { text: 'Mend it', status },
      ],
    })
  const chat = await chatWith("require 'rille.todo'", {
    replies: [list('active'), 'Begun.', call('todo', {}), list('done'), 'Ended.'],
  })
  chat.send('go')
  await chat.settlesOn(/Begun.*To do {2}1 of 2 done\n {2}✓ Read it\n {2}◐ Mend it/s)
  chat.send('/quit')
  await chat.exited
  const resumed = await openChat(chat.box, ['--continue'])
  await resumed.shows('◐ Mend it')
  resumed.send('on')
  await resumed.settlesOn('Ended.')
  await resumed.hides('Mend it')
  expect(chat.box.model.last.results.slice(1)).toEqual([expect.stringContaining('"text":"Mend it"'), '2 of 2 done.'])
})

test('a client of the gateway gets all that is drawn, even if it joins late, and works a window and a picker', async () => {
  const box = await sandbox(call('glob', { pattern: '*' }), 'Done.')
  box.config(`agent.ui.set_widget('w', function(session) return { session.message_count .. ' messages' } end)
    agent.set_renderer('glob', function(call) return call.result and { 'drawn' } end)
    ${command(`local keys = { d = function(line, window) window:close(line) end }
      local line = agent.ui.open { title = 'T', lines = { 'a', 'b' }, keys = keys }:wait()
      local preview = function(item) return { item:upper() } end
      print(line .. table.concat(agent.ui.pick { title = 'P', items = { 'x', 'y', 'z' }, multi = true, preview = preview }))`)}`)
  const { create, subscribe, turn, get, post } = await gateway(box)
  const path = await create()
  const { sees } = await subscribe(path)
  await turn(path, 'hi')
  await sees({ type: 'widget', lines: [[{ text: '4 messages' }]] })
  await post(`${path}/turns`, { text: '/go' })
  const { window } = await sees({ type: 'window' })
  expect((await get(`${path}/history`)).body.events.slice(-3)).toMatchObject([
    { type: 'call.drawn', message: 1, call: 0, lines: [[{ text: 'drawn' }]] },
    { type: 'widget', key: 'w' },
    { type: 'window', window: { title: 'T', keys: [{ key: 'd' }] } },
  ])

  const press = async (key) => (await post(`${path}/keys`, { window: window.id, key, line: 2 })).status
  expect([await press('x'), await press('d')]).toEqual([409, 202])
  const { id } = (await sees({ type: 'question' })).question
  expect(await press('d')).toBe(409)
  expect((await get(`${path}/preview?question=${id}&value=2`)).body).toEqual({ lines: [[{ text: 'Y' }]] })
  expect((await post(`${path}/answers`, { id, value: '1', values: ['1', '4'] })).status).toBe(400)
  await post(`${path}/answers`, { id, value: '1', values: ['1', '3'] })
  await sees({ type: 'notice', text: '2xz' })
})
