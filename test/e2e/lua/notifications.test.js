import { expect, test } from 'vitest'
import { call, gate, never } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const [FOCUS, BLUR, ST, BELL] = ['\x1b[I', '\x1b[O', '\x1b\\', '\x07']
const bells = (chat) => chat.raw.split(BELL).length - 1
const sent = (chat, code) =>
  chat.raw
    .split(`\x1b]${code};`)
    .slice(1)
    .map((rest) => rest.split(ST)[0])
const titled = (chat, state) => chat.until(() => sent(chat, 2).at(-1)?.includes(`: ${state} ·`), `was titled ${state}`)

/** Sends a text and looks away. */
const leave = (chat, text) => chat.type(text, KEYS.enter, BLUR)

test('it notifies of a question and of the end, and the title follows and is put back', async () => {
  const held = gate()
  const box = await sandbox({ ...call('bash', { command: 'touch a' }), until: held.until }, 'All done.')
  const chat = await openChat(box, [], { env: { EDITOR: 'true' } })
  await titled(chat, 'idle')
  leave(chat, 'go')
  await titled(chat, 'working')
  held.open()
  await titled(chat, 'needs you')
  await chat.shows('type to refuse')
  chat.type(FOCUS, KEYS.down, KEYS.enter, BLUR)
  await chat.until(() => bells(chat) === 2, 'rang twice')
  expect(sent(chat, 777)).toEqual([
    expect.stringContaining('needs you'),
    expect.stringMatching(/done · Rille;All done\.$/),
  ])
  const count = (sequence) => chat.raw.split(sequence).length - 1
  chat.type(KEYS.ctrl('g'))
  await chat.until(() => count('\x1b[22;2t') === 2, 'took the title again')
  chat.send('/quit')
  await chat.exited
  expect([count('\x1b[23;2t'), count('\x1b[?1004l'), sent(chat, 2).at(-1)]).toEqual([2, 2, ''])
})

test.each([
  [{ TERM: 'xterm-kitty' }, `\x1b]99;i=rille:p=body;ab;c d${ST}${BELL}`],
  [{ LC_TERMINAL: 'iTerm2' }, `Rille: ab;c d${ST}${BELL}`],
  [{ TMUX: 'x' }, `Rille;ab,c d\x1b${ST}${ST}${BELL}`],
])('text stays text in the form for %j', async (env, ending) => {
  const chat = await openChat(await sandbox('a\x07b;c\x9c\nd'), [], { env })
  leave(chat, 'go')
  await chat.until(() => bells(chat) > 0, 'rang')
  expect([chat.raw.includes(ending), chat.raw.includes('\x1bPtmux;\x1b\x1b]777')]).toEqual([true, 'TMUX' in env])
})

test('nothing is sent in focus, after Stop or for a quick command, and a goal notifies once', async () => {
  const complete = call('update_goal', { status: 'complete', evidence: 'It is so.' })
  const box = await sandbox('Seen.', { text: 'Hm', until: never }, 'One.', 'Two.', complete)
  box.model.mayRewrite('goal')
  const chat = await openChat(box)
  chat.type(BLUR, FOCUS, 'go', KEYS.enter)
  await chat.settlesOn('Seen.')
  chat.send('go')
  await chat.shows('Hm')
  chat.type(KEYS.escape, BLUR)
  await chat.settlesOn('stopped here')
  leave(chat, '/usage')
  await chat.settlesOn('tokens in')
  leave(chat, '/goal make it so')
  await chat.until(() => sent(chat, 777).join().includes('goal'), 'told of the goal')
  expect(sent(chat, 777)).toEqual([expect.stringMatching(/goal complete · Rille;It is so\.$/)])
})

test('where focus is never reported, the time since the last key decides', async () => {
  const box = await sandbox('Soon.', 'Late.')
  box.config(`local real = agent.terminal.get_presence
      agent.terminal.get_presence = function()
        local presence = real()
        if agent.get_session().message_count > 2 then presence.idle_ms = presence.idle_ms + 20000 end
        return presence
      end`)
  const chat = await openChat(box)
  chat.type(FOCUS, 'go', KEYS.enter)
  await chat.settlesOn('Soon.')
  chat.send('go')
  await chat.until(() => bells(chat) > 0, 'rang')
  expect(sent(chat, 777)).toEqual([expect.stringContaining('Late.')])
})

test('the options turn both off, and a focus report that comes in two parts types nothing', async () => {
  const box = await sandbox()
  box.config(`agent.set_options { notifications = false, terminal_title = false }
      agent.on('key', function(key) if key.key == 'escape' then print 'Lone Esc.' end end)`)
  const chat = await openChat(box)
  chat.type('\x1b')
  await chat.shows('Lone Esc.')
  chat.type('[O', FOCUS)
  leave(chat, 'go')
  await chat.settlesOn('Done.')
  chat.send('/quit')
  await chat.exited
  expect([box.model.last.said, bells(chat), sent(chat, 2)]).toEqual([['go'], 0, []])
})
