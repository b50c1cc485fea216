import { rmSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { isRunning, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const command = (lua) => `agent.add_command { name = 'go', run = function(text) ${lua} end }`

async function printed(lua) {
  const box = await sandbox()
  box.config(command(lua))
  return (await box.ask('/go')).stderr
}

describe('a started program', () => {
  test('is talked to line by line', async () => {
    const script =
      'while read word; do printf "%s" "got "; sleep 0.02; printf "$word\\r\\n"; done; printf last; echo oops >&2; exit 3'
    expect(
      await printed(`local p = agent.start { 'sh', '-c', [[${script}]] }
        for _, word in ipairs { 'a', 'é' } do p:write(word .. '\\n') print(p:read_line()) end
        p:write(nil)
        print(p:read_line(), p:read_line(), p:write 'x')
        local result = p:wait()
        print(result.code, result.stderr)`),
    ).toBe('got a\ngot é\nlast\tnil\tnil\tsh takes no more input.\n3\toops\n\n')
  })

  test.each([
    ["print(agent.start { 'no-such-program' }:wait().code)", '127'],
    ["local p = agent.start { 'sleep', '60' } p:stop() print(p:wait().code)", '143'],
    ["print(agent.start({ 'ls' }, { cwd = 'gone' }))", 'it is no folder'],
    ["print(agent.start { 'yes' }:wait())", 'nil\tyes was stopped, since 16 MB of its output lay unread.'],
    ["print(agent.start({ 'sh', '-c', 'echo e >&2' }, { merge_stderr = true }):read_line() .. '!')", 'e!'],
    ["print(agent.exec({ 'true' }, { terminal = true }))", 'nil\tThere is no terminal to hand over outside the chat.'],
  ])('%s', async (lua, expected) => {
    expect(await printed(lua)).toContain(expected)
  })

  test('outlives Esc, and ends on a reload', async () => {
    const box = await sandbox()
    box.config(
      command("print('pid ' .. agent.start { 'sh', '-c', 'echo $$; exec sleep 60' }:read_line()) agent.sleep(60000)"),
    )
    const chat = await openChat(box)
    chat.send('/go')
    await chat.shows(/pid \d+/)
    const pid = /pid (\d+)/.exec(chat.text)[1]
    chat.type(KEYS.escape)
    await chat.hides('esc to stop')
    expect(isRunning(pid)).toBe(true)
    chat.send('/reload')
    await expect.poll(() => isRunning(pid)).toBe(false)
  })
})

test('a program that is handed the terminal gets its keys, Ctrl+C among them', async () => {
  const box = await sandbox()
  const script = 'echo READY >&2; read word; echo "$word"; echo AGAIN >&2; exec sleep 60'
  box.config(
    command(`local result = agent.exec({ 'sh', '-c', [[${script}]] }, { terminal = true, capture = true })
      print('ended ' .. result.code .. ' ' .. result.stdout)`),
  )
  const chat = await openChat(box)
  chat.send('/go')
  await chat.shows('READY')
  chat.send('hello')
  await chat.shows('AGAIN')
  chat.type(KEYS.ctrl('c'))
  await chat.shows('ended 130 hello')
  chat.send('hi')
  await chat.settlesOn('Done.')
})

test('a Ctrl+C that arrives after its program has ended leaves the chat open, and a later SIGINT ends it', async () => {
  const box = await sandbox()
  const script = '(while kill -0 $$ 2>/dev/null; do :; done; kill -INT $PPID; touch "sent$0") &'
  box.config(command(`agent.exec({ 'sh', '-c', [[${script}]], text }, { terminal = true }) print('ended ' .. text)`))
  const chat = await openChat(box)
  for (const round of [1, 2]) {
    chat.send(`/go ${round}`)
    await chat.shows(`ended ${round}`)
    await expect.poll(() => box.exists(`sent${round}`)).toBe(true)
  }
  chat.send('hi')
  await chat.settlesOn('Done.')
  const signals = setInterval(() => chat.process.kill('SIGINT'), 200)
  expect(await chat.exited.finally(() => clearInterval(signals))).toBe(130)
})

describe('get_changes', () => {
  const LIST = command(`for _, change in ipairs(assert(agent.get_changes(text))) do
      print(change.status, change.from or '', change.path, change.note or '')
      agent.fs.append('~/' .. text .. '.patch', change.diff)
    end`)
  const listed = async (box, scope) =>
    (await box.ask(`/go ${scope}`, '--continue')).stderr
      .split('\n')
      .map((row) => row.split('\t').filter(Boolean).join(' '))
      .filter(Boolean)
  const BEFORE = {
    '.gitignore': 'out\n',
    'crlf.txt': 'a\r\nb\r\n',
    'old name': 'the same\n'.repeat(9),
    gone: 'x',
    linked: 'a file\n',
    'run.sh': 'true\n',
    'logo.png': Buffer.of(0, 1, 2),
  }
  const WORK = `mv 'old name' 'néw "name"'; rm gone linked; ln -s run.sh linked; chmod +x run.sh; printf '\\0\\3' > logo.png
    printf 'caf\\351\\n' > latin; echo built > out; head -c 11000000 /dev/zero > big`

  test('gives a turn, the session or all that is uncommitted, as a patch that git applies', async () => {
    const box = await sandbox()
    box.config(LIST)
    box.write(BEFORE)
    box.commit()
    box.git('clone -q . ../copy')
    box.write({ mine: 'by hand\n' })
    await box.results([call('bash', { command: WORK })], '--mode', 'auto')
    const edits = [call('read', { path: 'crlf.txt' }), call('edit', { path: 'crlf.txt', old_text: 'b', new_text: 'c' })]
    await box.results(edits, '--continue')
    const index = box.read('.git/index', 'base64')

    const session = [
      ...['modified crlf.txt', 'deleted gone', 'added latin', 'modified linked', 'modified logo.png'],
      ...['renamed old name néw "name"', 'modified run.sh', 'added big it is over 10 MB'],
    ]
    expect(await listed(box, 'turn')).toEqual(['modified crlf.txt'])
    expect(await listed(box, 'session')).toEqual(session)
    expect(await listed(box, 'git')).toEqual(session.toSpliced(5, 0, 'added mine'))
    expect(box.read('.git/index', 'base64')).toBe(index)

    rmSync(box.path('big'))
    rmSync(box.path('mine'))
    box.git(['apply', box.path('~/session.patch')], '~/copy')
    const treeOf = (dir) => box.git('add -A', dir) + box.git('write-tree', dir)
    expect(treeOf('~/copy')).toBe(treeOf('.'))
  })

  test('names a file outside the checkout in full, and works before the first commit', async () => {
    const box = await sandbox()
    box.config(LIST)
    const writes = ['~/notes', 'a'].map((path) => call('write', { path: box.path(path), content: 'x\n' }))
    await box.results(writes, '--mode', 'auto')
    expect(await listed(box, 'session')).toEqual(['added a', `added ${box.path('~/notes')}`])
    expect(await listed(box, 'git')).toEqual(['added a'])
  })
})
