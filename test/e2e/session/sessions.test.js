import { appendFileSync, renameSync, statSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { call, never } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const carryOn = async (box, cwd) => {
  const { status, stderr } = await box.run(['-p', '-c', 'next'], { cwd })
  expect(status, stderr).toBe(0)
  return box.model.last.said
}
const titles = async (box, cwd) => (await box.json('sessions', { cwd })).map(({ title }) => title)

describe('sessions follow the project', () => {
  test.each([
    ['with a remote', () => {}],
    ['with none', (box) => box.git('remote remove origin')],
  ])('through a move, %s, and tools run in the new place', async (_, prepare) => {
    const box = await sandbox()
    prepare(box)
    await box.ask('first')
    renameSync(box.cwd, box.path('~/moved'))
    box.model.reply(call('bash', { command: 'pwd' }))
    expect(await carryOn(box, '~/moved')).toEqual(['first', 'next'])
    expect(box.model.last.results).toEqual([box.path('~/moved')])
  })

  test('into a worktree', async () => {
    const box = await sandbox()
    box.commit()
    await box.ask('first')
    box.git('worktree add -q ../fix')
    expect(await carryOn(box, '~/fix')).toEqual(['first', 'next'])
  })

  test('two clones list both, and each continues its own', async () => {
    const box = await sandbox()
    box.repository('~/clone', 'https://github.com/acme/widgets')
    await box.ask('here')
    await box.run(['-p', 'there'], { cwd: '~/clone' })
    expect(await titles(box)).toEqual(['there', 'here'])
    expect(await carryOn(box)).toEqual(['here', 'next'])
    expect(await carryOn(box, '~/clone')).toEqual(['there', 'next'])
  })

  test('through a new remote and a new alias', async () => {
    const box = await sandbox()
    await box.ask('first')
    box.git('remote set-url origin https://github.com/acme/gadgets')
    expect(await titles(box)).toEqual(['first'])
    box.repository('~/other', 'https://example.com/x/y')
    expect(await titles(box, '~/other')).toEqual([])
    box.config(`agent.add_project_aliases { ['acme/widgets'] = 'x/y' }`)
    expect(await titles(box, '~/other')).toEqual(['first'])
  })

  test('but unrelated folders of one name stay apart', async () => {
    const box = await sandbox()
    for (const dir of ['~/a/app', '~/b/app']) box.repository(dir)
    await box.run(['-p', 'first'], { cwd: '~/a/app' })
    expect(await titles(box, '~/b/app')).toEqual([])
    expect((await box.run(['-p', '-c', 'x'], { cwd: '~/b/app' })).status).toBe(2)
  })
})

describe('the log', () => {
  async function saved(...replies) {
    const box = await sandbox('Done.', ...replies)
    await box.ask('first')
    const [{ id }] = await box.json('sessions')
    return { box, id, log: box.logPath(id) }
  }

  test('is private, versioned and only ever appended to', async () => {
    const { box, log } = await saved()
    const before = box.read(log)
    expect(JSON.parse(before.split('\n')[0])).toMatchObject({ type: 'session', version: 3 })
    expect(statSync(box.path(log)).mode & 0o777).toBe(0o600)
    await box.ask('/undo', '-c')
    expect(box.read(log).slice(0, before.length + 18)).toBe(`${before}{"type":"restored"`)
  })

  test('loses only half a record at its end, says so once, and appends cleanly', async () => {
    const { box, log } = await saved()
    appendFileSync(box.path(log), '{"type":"message","mess')
    expect((await box.ask('second', '-c')).stderr).toContain('1 record')
    expect((await box.ask('third', '-c')).stderr).toBe('')
    expect(box.model.last.said).toEqual(['first', 'second', 'third'])
  })

  test('of version 1 is left alone until it is written to, and then keeps even its damaged lines', async () => {
    const { box, id, log } = await saved()
    const header = box.read(log).split('\n')[0].replace('"version":3', '"version":1')
    const said = (role, text) =>
      JSON.stringify({ type: 'message', message: { role, text }, at: '2026-01-01T00:00:00Z' })
    const old = [header, said('user', 'first'), '{"half', said('assistant', 'Done.'), ''].join('\n')
    box.write({ [log]: old })
    expect((await box.ask('/usage', '--resume', id)).stderr).toContain('1 record')
    expect(box.read(log)).toBe(old)
    box.model.mayRewrite('undo')
    await box.ask('second', '--resume', id)
    expect(box.read(log)).toMatch(/^[^\n]*"version":3.*"parent":1.*\n\{"half\n/s)
    expect(statSync(box.path(log)).mode & 0o777).toBe(0o600)
    expect(await box.ask('third', '--resume', id)).toMatchObject({ stderr: '' })
    expect(box.model.last.said).toEqual(['first', 'second', 'third'])
  })

  test('skips a repeated line, and says so', async () => {
    const { box, log } = await saved()
    const reply = box.read(log).split('\n').at(-2)
    await box.ask('second', '-c')
    appendFileSync(box.path(log), `${reply}\n`)
    expect((await box.ask('third', '-c')).stderr).toContain('1 record')
    expect(box.model.last.said).toEqual(['first', 'second', 'third'])
  })

  test('of a newer format is refused by name and left untouched', async () => {
    const { box, id, log } = await saved()
    const newer = box.read(log).replace('"version":3', '"version":99')
    box.write({ [log]: newer })
    const { status, stderr } = await box.ask('x', '--resume', id)
    expect([status, stderr]).toEqual([2, expect.stringContaining(`${id}.jsonl has format version 99`)])
    expect(box.read(log)).toBe(newer)
  })

  test('has one writer; a second can fork, and a dead owner frees it', async () => {
    const { box, id } = await saved({ text: 'x', until: never })
    const owner = box.start(['-p', '-c', 'second'])
    await expect.poll(() => box.model.requests).toHaveLength(2)
    expect((await box.ask('x', '--resume', id)).stderr).toContain('open in another Rille')
    const chat = await openChat(box, ['-c'], { ready: 'Fork it' })
    chat.type(KEYS.enter)
    await chat.shows('┃ second')
    owner.child.kill('SIGKILL')
    await owner.done
    expect((await box.ask('x', '--resume', id)).status).toBe(0)
    expect(await box.json('sessions')).toHaveLength(2)
  })

  test('/name, /export, /fork, /new and /resume', async () => {
    const { box, id } = await saved()
    await box.ask('/name The importer', '-c')
    await box.ask('/export ~/out.md', '--resume', 'The importer')
    expect(box.read('~/out.md')).toMatch(/^# The importer\n.*## User\n\nfirst\n\n## Assistant\n\nDone\.\n$/s)
    expect((await box.ask('/export ~/out.md', '-c')).stderr).toContain('was left as it is')

    const chat = await openChat(box, ['-c'])
    chat.send('/fork')
    await chat.shows('you are now in the copy')
    chat.send('/name A copy')
    chat.send('/new')
    await chat.hides('┃ first')
    chat.send('/resume')
    await chat.shows('Resume a session')
    chat.send('imprter')
    await chat.shows('┃ first')
    chat.send('/quit')
    await chat.exited
    expect(chat.text).toContain(`rille --resume ${id}`)
  })
})

test('only its owner can read an export', async () => {
  const box = await sandbox()
  await box.ask('private')
  await box.ask('/export out.md', '-c')
  expect(statSync(box.path('out.md')).mode & 0o777).toBe(0o600)
})
