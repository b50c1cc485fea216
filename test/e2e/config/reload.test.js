import { renameSync, symlinkSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { call, gate } from '../../support/model.js'
import { sandbox, skill } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const CONFIG = '~/.config/rille/config.lua'
const MANUAL = 'agent.set_options { auto_reload = false }'

test('/reload changes the catalog and says what changed', async () => {
  const box = await sandbox()
  box.model.mayRewrite('config')
  box.config(MANUAL)
  box.write({ '~/skills/pdf/SKILL.md': skill('Reads PDFs') })
  const chat = await openChat(box)
  box.config(`${MANUAL} agent.add_skill_dirs { '~/skills' }`)
  chat.send('before')
  await chat.settlesOn('Done.')
  chat.send('/reload')
  await chat.shows('Reloaded: +skills ~/skills.')
  chat.send('after')
  await expect.poll(() => box.model.requests.map(({ system }) => system.includes('Reads PDFs'))).toEqual([false, true])
})

test('a syntax error saved mid-session leaves the old guards running', async () => {
  const box = await sandbox(call('write', { path: 'made', content: '' }))
  box.config(`agent.on('tool_call', function() return { block = 'old guard' } end)`)
  const chat = await openChat(box)
  box.config('\nif then')
  await chat.shows(/config\.lua:3:.*last good one is running/s)
  expect(chat.text.match(/config\.lua:3:/g)).toHaveLength(1)
  chat.send('go')
  await chat.settlesOn('Done.')
  expect(box.model.last.results).toEqual(['Blocked: old guard'])
  box.config('')
  await chat.hides('last good one')
})

test('a config that is broken at start opens the chat in ask mode, with a banner', async () => {
  const box = await sandbox()
  box.config('nonsense()')
  const chat = await openChat(box, ['--mode', 'auto'])
  await chat.shows(/only the defaults are running.*config\.lua:2:.*no model · ask/s)
})

test('saving a required module, or a config behind a symlink, reloads by itself', async () => {
  const box = await sandbox()
  box.config(`agent.set_status('x', require 'mine')`)
  box.write({ '~/.config/rille/lua/mine.lua': "return 'first'", '~/dots/keep': '' })
  renameSync(box.path(CONFIG), box.path('~/dots/config.lua'))
  symlinkSync(box.path('~/dots/config.lua'), box.path(CONFIG))
  const chat = await openChat(box)
  await chat.shows('first')
  box.write({ '~/.config/rille/lua/mine.lua': "return 'second'" })
  await chat.shows('second')
  for (const word of ['third', 'fourth']) {
    box.write({ '~/dots/new': `agent.set_status('x', '${word}')` })
    renameSync(box.path('~/dots/new'), box.path('~/dots/config.lua'))
    await chat.shows(word)
  }
})

test('a save during a turn applies after it', async () => {
  const { until, open } = gate()
  const box = await sandbox({ text: 'Wait', until, ...call('glob', { pattern: 'x' }) })
  const chat = await openChat(box, ['go'])
  await chat.shows('Wait')
  box.config(`agent.del_tool 'grep'`)
  chat.send('/reload')
  await chat.shows('queued')
  open()
  await chat.shows('−tool grep')
  expect(box.model.last.tools).toContain('grep')
})

test('two hundred reloads leave no handler, timer or watcher behind, and memory stays flat', async () => {
  const box = await sandbox()
  box.write({
    '~/gc.cjs': "require('v8').setFlagsFromString('--expose-gc'); globalThis.gc = require('vm').runInNewContext('gc')",
  })
  box.config(`agent.on('turn_end', function() agent.fs.append('~/fired', 'x') end)
    agent.spawn(function() agent.sleep(1e6) end)
    agent.add_command { name = 'cycle', run = function(text)
      local js = require 'js'
      agent.sleep(300)
      js.global:gc()
      local held = js.global.process:getActiveResourcesInfo():filter(function(_, name) return name == 'Timeout' or name == 'FSEventWrap' end)
      agent.fs.append('~/seen', held.length .. ' ' .. js.global.process:memoryUsage().heapUsed .. '\\n')
      for _ = 1, tonumber(text) do agent.send('/reload', { as_typed = true }) end
      agent.send(({ ['50'] = '/cycle 200', ['200'] = '/cycle 0', ['0'] = 'hi' })[text], { as_typed = true })
    end }`)
  const chat = await openChat(box, ['/cycle 50'], { env: { NODE_OPTIONS: `--require ${box.path('~/gc.cjs')}` } })
  await expect.poll(() => box.exists('~/fired'), { timeout: 50_000 }).toBe(true)
  await chat.settlesOn('Done.')
  const [, before, after] = box
    .read('~/seen')
    .split('\n')
    .map((line) => line.split(' ').map(Number))
  expect(box.read('~/fired')).toBe('x')
  // The chat's own short timers come and go, whereas a leak adds one for each reload.
  expect(after[0] - before[0]).toBeLessThan(10)
  // One leaked state weighs about 0.3 MB.
  expect(after[1] - before[1]).toBeLessThan(5e6)
})

describe("a repository's Lua", () => {
  const repositoryLua = (word) => ({
    '.rille/config.lua': "agent.set_status('x', require 'word')",
    '.rille/lua/word.lua': `return '${word}'`,
  })

  test('runs once viewed and trusted, and any change asks again', async () => {
    const box = await sandbox()
    box.write(repositoryLua('one'))
    const chat = await openChat(box, [], { ready: 'Trust ~/widgets?' })
    chat.type('2', KEYS.enter)
    chat.choose(1)
    await chat.shows("return 'one'")
    chat.choose(1)
    await chat.shows(/\[Limits\].* one/)
    expect((await box.ask('hi')).stderr).toBe('')
    box.write(repositoryLua('two'))
    await chat.shows('changed since you trusted it')
    chat.type(KEYS.escape)
    await chat.shows('Reloaded')
    await chat.shows(/\[Limits\] +1 skill/)
    expect((await box.ask('hi')).stderr).toContain('not trusted')
  })

  test('is not asked about again after Never', async () => {
    const box = await sandbox()
    box.write(repositoryLua('one'))
    const first = await openChat(box, [], { ready: 'Never' })
    first.choose(4)
    await first.shows('lab/m')
    await (await openChat(box)).shows('not trusted')
  })
})
