import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { bash, call } from '../../support/model.js'
import { isRunning, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'
import { isClean } from '../../support/worktrees.js'

/** A session in which each string is a turn that writes that file (by a command if it ends in .o), and each function is what the user does between turns. */
async function history(...steps) {
  const box = await sandbox()
  box.write({ '.gitignore': 'deps/\n', 'deps/lib': '' })
  box.commit()
  for (const step of steps) {
    if (typeof step === 'function') step(box)
    else {
      if (step)
        box.model.reply(step.endsWith('.o') ? bash(`touch ${step}`) : call('write', { path: step, content: 'x' }))
      await box.ask(`Write ${step}`, '--mode', 'auto', ...(box.model.requests.length > 0 ? ['-c'] : []))
    }
  }
  return box
}

const CHECK = 'touch litter; if [ -e bug ]; then echo BROKEN; exit 1; fi'
const bisect = (box, command, ...flags) => box.ask(`/bisect ${command}`, '-c', ...flags)
const byHand = (box) => box.write({ bug: '' })

test('it finds the turn by halving, asks nothing, touches nothing, and its /undo mends the failure', async () => {
  const box = await history('a', 'b', 'c', 'bug', 'e')
  const [files, requests] = [readdirSync(box.cwd), box.model.requests.length]
  const { status, stdout, stderr } = await bisect(box, CHECK, '--mode', 'ask')
  expect([status, stderr.match(/(?<=Trying the files ).*(?=\.)/g)]).toEqual([
    0,
    ['as they are now', 'before the first turn', 'after turn 3', 'after turn 5', 'after turn 4', 'before turn 4'],
  ])
  expect(stdout).toMatch(/after turn 4:\nBROKEN\n.*It first fails after turn 4: Write bug\n.*\/undo 4\n$/s)
  expect([readdirSync(box.cwd), isClean(box), box.model.requests.length]).toEqual([files, true, requests])

  await box.ask('/undo 4', '-c')
  expect((await bisect(box, CHECK)).stdout).toContain('It passes on a copy of the files as they are now')
})

test.each([
  ['before the first turn', [byHand, 'a.o'], 'No turn is to blame. It failed even before the first turn'],
  ['in a file that no checkpoint has', ['a', byHand], 'No turn is to blame.'],
  ['after the last turn', ['a.o', byHand], 'It passes after the last turn, 1, and fails now.'],
  [
    'between turns',
    ['a.o', byHand, 'b.o'],
    'after turn 2, and also just before it. The cause is a change that no turn',
  ],
  ['before a turn of talk', ['a.o', byHand, '', 'c.o'], 'after turn 2, which changed no file.'],
])('no turn is blamed for what the user broke %s', async (_, steps, verdict) => {
  const { stdout } = await bisect(await history(...steps), CHECK)
  expect(stdout).toContain(verdict)
  expect(stdout).not.toContain('/undo')
})

test('it names the ignored files that the copies lack, and a handler can provide them', async () => {
  const box = await history('bug')
  const command = `cat deps/lib || exit; ${CHECK}`
  expect((await bisect(box, command)).stdout).toMatch(/No such file.*lack what git ignores \(deps\/\)/s)
  box.config("agent.on('worktree_start', function(e) agent.exec { 'ln', '-s', e.checkout .. '/deps', e.path } end)")
  expect((await bisect(box, command)).stdout).toContain('/undo 1')
  expect(box.exists('deps/lib')).toBe(true)
})

test('status 125 skips a turn', async () => {
  const box = await history('a', 'b', 'c', 'bug')
  const skipping = (from, until) => bisect(box, `[ -e ${from} -a ! -e ${until} ] && exit 125; ${CHECK}`)
  expect((await skipping('a', 'c')).stdout).toContain('/undo 4')
  expect((await skipping('b', 'bug')).stdout).toContain('It passes after turn 1 and fails after turn 4. It skipped')
})

test('Esc ends the command, and leaves no worktree although the command changed it', async () => {
  const box = await history('a')
  box.write({ '~/pid': '' })
  const chat = await openChat(box, ['-c'])
  chat.send('/bisect touch litter; echo $$ > ~/pid; exec sleep 300')
  await chat.shows('Trying the files as they are now.')
  await expect.poll(() => box.read('~/pid')).toMatch(/\d\n/)
  chat.type(KEYS.escape)
  await expect.poll(() => isClean(box)).toBe(true)
  expect(isRunning(box.read('~/pid').trim())).toBe(false)
})

test('it refuses without a command, without turns, or while shell commands are off', async () => {
  const box = await history('a')
  expect(await bisect(box, '')).toMatchObject({ status: 2, stderr: expect.stringContaining('Use /bisect COMMAND') })
  expect(await box.ask('/bisect true')).toMatchObject({ status: 2, stderr: expect.stringContaining('no turns') })
  box.config('agent.set_options { shell_commands = false }')
  expect((await bisect(box, 'touch ~/ran')).stderr).toContain('Shell commands are off')
  expect([box.exists('~/ran'), isClean(box)]).toEqual([false, true])
})
