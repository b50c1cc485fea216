import { chmodSync, writeFileSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { PNGS } from '../../support/pictures.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const { ctrl, enter, paste } = KEYS
const [PNG] = PNGS

/** Gives the variables under which `program` serves ~/clip as one of ~/types. */
function withClipboard(box, program, desktop) {
  const script = '#!/bin/sh\ncase "$*" in *TARGETS|--list-types) cat ~/types ;; *) cat ~/clip ;; esac\n'
  box.write({ [`~/bin/${program}`]: script })
  chmodSync(box.path(`~/bin/${program}`), 0o755)
  return { ...desktop, PATH: `${box.path('~/bin')}:${box.env.PATH}` }
}

test.runIf(process.platform === 'linux').each([
  ['xclip', { DISPLAY: 'none' }],
  ['wl-paste', { WAYLAND_DISPLAY: 'none' }],
])('Ctrl+V attaches the image that %s has, or else pastes its text', async (program, desktop) => {
  const box = await sandbox('seen')
  box.write({ '~/types': 'text/plain\n', '~/clip': 'what is ' })
  const chat = await openChat(box, [], { env: withClipboard(box, program, desktop) })
  chat.type(ctrl('v'))
  await chat.shows('> what is')
  box.write({ '~/types': 'text/html\nimage/png\n' })
  writeFileSync(box.path('~/clip'), PNG)
  chat.type(ctrl('v'), ctrl('v'), ctrl('_'), '?', enter)
  await chat.settlesOn('seen')
  expect(box.model.last.said[0]).toMatch(/^what is \[image 1: [^\]]+\]\?$/)
  expect(box.model.last.raw).toContain(`data:image/png;base64,${PNG.toString('base64')}`)
  expect(box.model.last.body.messages.at(-1).content.filter(({ type }) => type === 'image_url')).toHaveLength(1)
})

test.runIf(process.platform === 'linux')(
  "a draft's image outlasts its session, and a label without one is pointed out",
  async () => {
    const box = await sandbox('first', 'seen', 'unseen')
    box.write({ '~/types': 'image/png\n' })
    writeFileSync(box.path('~/clip'), PNG)
    const chat = await openChat(box, ['go'], { env: withClipboard(box, 'xclip', { DISPLAY: 'none' }) })
    await chat.settlesOn('first')
    chat.type('what is ', ctrl('v'))
    await chat.shows('[image 1:')
    chat.hangUp()
    await chat.exited
    const again = await openChat(box, ['-c'], { ready: '[image 1:' })
    again.type(enter)
    await again.settlesOn('seen')
    expect(box.model.last.raw).toContain(`data:image/png;base64,${PNG.toString('base64')}`)
    again.send('and [image 2: 5 KB]?')
    await again.shows('[image 2: 5 KB] is sent as text')
  },
)

test('Ctrl+V says so when there is no clipboard, and the draft stays', async () => {
  const chat = await openChat(await sandbox(), [], { env: { SSH_TTY: 'x' } })
  chat.type('kept', ctrl('v'))
  await chat.shows('no clipboard')
  expect(chat.draft).toBe('kept')
})

test('dropped files are attached, one undo gives the path back, and other pastes stay as they are', async () => {
  const box = await sandbox('read')
  box.write({ 'a b.txt': 'FIRST', '~/c.txt': 'SECOND' })
  const [spaced, plain] = [box.path('a b.txt'), box.path('~/c.txt')]
  const chat = await openChat(box, [], { cols: 300 })
  async function expectDraft(keys, draft) {
    chat.type('x', ctrl('c'), ...keys, '$')
    await expect.poll(() => chat.draft).toBe(`${draft}$`)
  }
  await expectDraft(['1', paste(`'${spaced}' `)], `1 @"${spaced}" `)
  await expectDraft(['2 ', paste(spaced)], `2 @"${spaced}" `)
  await expectDraft(['3 ', paste(`${pathToFileURL(spaced)}\n`)], `3 @"${spaced}" `)
  await expectDraft([paste(plain), ctrl('_')], plain)
  await expectDraft([paste(`${plain} ${plain}.gone`)], `${plain} ${plain}.gone`)
  await expectDraft(['!cat ', paste(plain)], `!cat ${plain}`)
  chat.type(ctrl('c'), paste(`${spaced.replaceAll(' ', '\\ ')} "${plain}"`), enter)
  await expect.poll(() => box.model.last?.said.join()).toMatch(/FIRST.*SECOND/s)
})
