import { expect, test } from 'vitest'
import { committed, SANDBOX, subjects } from '../support/git.js'
import { drive, tty, wait, write } from '../support/jobs.js'
import { sandbox } from '../support/sandbox.js'

test('a terminal is confined, and what input does in git is carried out while the job runs', async () => {
  const box = await committed()
  let seen
  drive(box, [
    ...[tty("PS1='ready> ' bash --norc"), /ready>/, write('touch ../escaped; tty </dev/tty\n'), /^\/dev\/tty$/m],
    ...[write('git commit --allow-empty -m typed\n'), /\] typed/, write('\n')],
    {
      get calls() {
        seen ??= subjects(box)
        return write('exit\n').calls
      },
    },
  ])
  await box.ask('go', ...SANDBOX)
  expect(seen).toContain('typed')
  expect(box.exists('../escaped')).toBe(false)
})

test('input that is not for a shell needs no approval', async () => {
  const box = await sandbox()
  box.write({ '.env': 'A=1' })
  const results = await box.results([tty('head -n 1'), write('print(f(1))\n'), wait()], ...SANDBOX)
  expect(results[2]).toContain('print(f(1))\nprint(f(1))')
})

test('a job that was allowed out of the sandbox is no open shell', async () => {
  const box = await sandbox()
  const steps = [tty('sh', { unconfined: true }), write('touch ../escaped\n')]
  const results = await box.results(steps, ...SANDBOX, '--allow', 'unconfined:sh', '--allow', 'bash')
  expect(results[0]).toContain('Started job 1')
  expect(results[1]).toContain('needs approval')
})
