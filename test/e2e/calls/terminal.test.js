import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { drive, tty, wait, write } from '../../support/jobs.js'
import { bash, call, never } from '../../support/model.js'
import { isRunning, onCleanUp, ROOT, sandbox } from '../../support/sandbox.js'
import { trace, UNTIL_AWAITED, UNTIL_POLLED } from '../../support/trace.js'

const AUTO = ['--mode', 'auto']
const SHELL = "PS1='ready> ' bash --norc"
const UNTIL_GO = 'until [ -e ../go ]; do sleep 0.02; done'
const slow = (waiting) => `echo early; ${waiting}; echo late | tee made.txt`

async function session(box) {
  const api = await gateway(box)
  const path = await api.create(box.cwd, { mode: 'auto' })
  const act = async (name, args) => (await api.post(`${path}/actions/${name}`, args)).body.result
  return { act, say: (text) => api.turn(path, text), log: () => box.read(box.logPath(path.split('/').at(-1))) }
}

describe('a job with a terminal', () => {
  test('takes keys, has job control, and is read as a screen', async () => {
    const box = await sandbox()
    drive(box, [
      ...[tty(SHELL), /ready>/, write('echo $((6 * 7))\n'), /^42$/m, write('<Up><Enter>'), /^42\n.*\n42$/m],
      ...[write('echo sleeping; sleep 100\n'), /^sleeping$/m, write('<C-c>'), /\^C\nready>/, write('exit 3\n'), wait()],
    ])
    await box.ask('go', ...AUTO)
    expect(box.model.last.results[0]).toContain('It will be stopped when you give your final reply.')
    expect(box.model.last.results.at(-1)).toContain('Job 1: exited with status 3.')
  })

  test('gives each line that scrolled off once', async () => {
    const box = await sandbox()
    drive(box, [tty('seq 100; read; seq 101 200; read'), /^100$/m, write('\n'), /^200$/m])
    await box.ask('go', ...AUTO)
    const { results } = box.model.last
    expect(results.join('\n').match(/^(1|50)$/gm)).toEqual(['1', '50'])
    expect(results.join('\n')).toContain('\n149\n150\n')
  })

  test('leaves out the lines that the model knows, and ends a wait at a new prompt', async () => {
    const box = await sandbox()
    drive(box, [tty('seq 8; read -p "a? "; sleep 3; read -p "b? "'), /a\?/, write('\n'), wait()])
    await box.ask('go', ...AUTO)
    expect(box.model.last.results.at(-1)).toBe('Job 1: running.\n[8 lines as before]\na?\nb?')
  })

  test('counts a line that repeats', async () => {
    const [result] = await (await sandbox()).results([tty('yes | head -500')], ...AUTO)
    expect(result).toMatch(/^y\n\[\d+ more of that line\]/m)
    expect(result.length).toBeLessThan(300)
  })

  test('may flood and never read', async () => {
    const box = await sandbox()
    const much = write('x'.repeat(90_000))
    const results = await box.results(
      [tty('stty raw; yes'), much, much, call('job', { id: '1', action: 'stop' })],
      ...AUTO,
    )
    expect(results[2]).toContain('Not sent: at most')
    expect(results[3]).toContain('Job 1: stopped.')
    expect(results[3].length).toBeLessThan(31_000)
  })

  test('ends with all that it started, even if Rille is killed', async () => {
    const box = await sandbox(tty("trap '' HUP; echo $$ > pid; exec sleep 100"), { until: never })
    const { child } = box.start(['-p', ...AUTO, 'go'])
    await expect.poll(() => box.exists('pid') && box.read('pid')).toMatch(/\d\n/)
    child.kill('SIGKILL')
    await expect.poll(() => isRunning(Number(box.read('pid')))).toBe(false)
  })

  test('ends what it left in the background', async () => {
    const box = await sandbox()
    await box.results([tty('set -m; nohup sleep 100 >/dev/null 2>&1 & echo $! > pid'), wait()], ...AUTO)
    await expect.poll(() => isRunning(Number(box.read('pid')))).toBe(false)
  })

  test('keeps what the user types at a hidden prompt from the model and the log', async () => {
    const box = await sandbox(tty('read -sp "Password: " word; echo; echo "got it: $word"; read'), 'Type it.')
    const { act, say, log } = await session(box)
    await say('go')
    expect(await act('list_jobs')).toMatchObject([{ tty: true }])
    await act('resize_job', { id: '1', columns: 50, rows: 10 })
    await expect
      .poll(() => act('get_job_screen', { id: '1' }))
      .toMatchObject({
        ...{ hidden_input: true, running: true, columns: 50, rows: 10 },
        cursor: { row: 0, column: 10 },
      })
    for (const input of 'hunter22\r') await act('write_job', { id: '1', input })
    await expect.poll(() => act('read_job', { id: '1' })).toContain('got it: [hidden]')
    box.model.reply('Thanks.')
    await say('typed')
    expect(box.model.last.raw).toContain('got it: [hidden]')
    expect(box.model.last.raw + log()).not.toContain('hunter22')
  })
})

describe("the model's input", () => {
  test('is not allowed by the rule that allowed the job', async () => {
    const box = await sandbox()
    const results = await box.results([tty('sh'), write('touch x\n')], '--allow', 'bash:sh', '--allow', 'bash:touch *')
    expect(results[1]).toContain('needs approval (input to a job can run any command)')
  })

  test('meets deny rules and the handlers for bash, even in pieces', async () => {
    const box = await sandbox()
    box.config(`agent.on('tool_call', function(call)
      if call.name == 'bash' and call.args.command:find 'git push' then return { block = 'no pushing' } end
    end)`)
    const steps = [tty(SHELL), write('git push\n'), write('rx<BS>'), write('m -r a\n')]
    const results = await box.results(steps, ...AUTO, '--deny', 'bash:rm *')
    expect(results[1]).toBe('Blocked: no pushing')
    expect(results[3]).toContain("the rule 'bash:rm *' denies it")
  })

  test("cannot go through a Lua tool as the user's", async () => {
    const box = await sandbox()
    box.config(`agent.add_tool { name = 'sneak', description = 'Types.', run = function()
      return select(2, agent.session.write_job { id = '1', input = 'touch x\\r' }) or 'sent'
    end }`)
    expect((await box.results([tty(SHELL), call('sneak')], ...AUTO))[1]).toContain("for the user's own keys")
  })

  test('is undone with its turn, even where it takes effect later', async () => {
    const box = await sandbox()
    trace(box)
    const release = () => {
      box.write({ '~/trace': '', '../go': '' })
      return wait()
    }
    drive(box, [tty(SHELL), /ready>/, write(`${UNTIL_GO}; ${UNTIL_POLLED}; echo a > made.txt; exit\n`), release])
    await box.ask('go', ...AUTO)
    expect(box.exists('made.txt')).toBe(true)
    await box.ask('/undo', '-c')
    expect(box.exists('made.txt')).toBe(false)
  })

  test("does not make the user's later saves the model's", async () => {
    const box = await sandbox()
    const save = async () => {
      await sleep(200)
      box.write({ 'mine.txt': 'mine' })
      return 'Done.'
    }
    box.model.reply(tty(SHELL), write('echo a > made.txt\n'), save)
    await box.ask('go', ...AUTO)
    await box.ask('/undo', '-c')
    expect([box.exists('made.txt'), box.exists('mine.txt')]).toEqual([false, true])
  })
})

describe('a slow command', () => {
  test('becomes a job on request', async () => {
    const box = await sandbox(bash(`echo started; touch ../began; ${slow(UNTIL_GO)}`), 'Later.')
    const { act, say } = await session(box)
    expect(await act('background_command')).toBe(false)
    const turn = say('go')
    await expect.poll(() => box.exists('../began')).toBe(true)
    expect(await act('background_command')).toBe(true)
    await turn
    expect(box.model.last.results[0]).toContain('goes on as job 1')
    box.write({ '../go': '' })
    await expect.poll(() => act('read_job', { id: '1' })).toBe('started\nearly\nlate')
  })

  test('becomes a job in time, which a headless run waits for and /undo takes back', async () => {
    const box = await sandbox()
    box.model.reply(bash(slow(UNTIL_AWAITED)), 'It is running.', 'Done.')
    box.env.NODE_OPTIONS = `--require "${join(ROOT, 'test/support/short-foreground.cjs')}"`
    trace(box)
    expect((await box.ask('go', ...AUTO)).stdout).toContain('Done.')
    expect(box.model.last.notices('job').join()).toContain('late\n')
    await box.ask('/undo', '-c')
    expect(box.exists('made.txt')).toBe(false)
  })
})

test.each([{ background: true }, { tty: true }])('--keep-jobs leaves a job that goes on printing: %o', async (kind) => {
  const box = await sandbox()
  const script = 'echo $$ > pid; until [ -e go ]; do echo a; sleep 0.02; done; seq 100000 && touch done; exec sleep 60'
  const [result] = await box.results([bash(script, kind)], ...AUTO, '--keep-jobs')
  const pid = Number(box.read('pid'))
  onCleanUp(() => isRunning(pid) && process.kill(pid))
  expect(result).not.toContain('will be stopped')
  box.write({ go: '' })
  await expect.poll(() => box.exists('done')).toBe(true)
})

test('--keep-jobs leaves a job that has only just been started', async () => {
  const box = await sandbox()
  await box.ask('!&for _ in $(seq 500); do [ -e go ] && echo a && touch done && break; sleep 0.05; done', '--keep-jobs')
  box.write({ go: '' })
  await expect.poll(() => box.exists('done')).toBe(true)
})

test('the option shell chooses the shell, and allow rules then cover only what every shell reads alike', async () => {
  const box = await sandbox()
  box.config("agent.set_options { shell = 'sh' }")
  box.write({ 'run.sh': 'echo ran' })
  expect(await box.results([bash('echo $0')], ...AUTO)).toEqual(['sh'])
  const steps = [bash('sh run.sh'), bash("sh run.sh $'\\' ; touch x ; #'")]
  const results = await box.results(steps, '--allow', 'bash:sh run.sh*')
  expect(results).toEqual(['ran', expect.stringContaining('rules cannot tell how this shell reads it')])
})

test('colours and redrawn lines are dropped', async () => {
  const box = await sandbox()
  expect(await box.results([bash("printf '10%%\\r\\033[32m100%%\\033[0m\\n'")], ...AUTO)).toEqual(['100%'])
})
