import { chmodSync } from 'node:fs'
import { expect, test } from 'vitest'
import { call } from '../support/model.js'
import { recipe, runRecipe } from '../support/recipes.js'
import { sandbox, turnEnd } from '../support/sandbox.js'

async function nightly(...replies) {
  const box = await sandbox(...replies)
  box.write({ 'check.sh': '#!/bin/sh\ngrep -q 42 answer\n', answer: '41\n' })
  chmodSync(box.path('check.sh'), 0o755)
  box.commit()
  box.write({ '~/nightly.sh': recipe('a nightly fix', 'bash') })
  const command = recipe('a nightly fix', 'cron').split(' ').slice(5).join(' ')
  const { status } = await runRecipe(box, ['sh', '-c', command])
  return { box, status, end: turnEnd({ stdout: box.read('~/nightly.jsonl') }) }
}

test("the manual's nightly fix commits what it mended in the sandbox", async () => {
  const { box, status, end } = await nightly(
    call('bash', { command: 'echo 42$ANTHROPIC_API_KEY > answer; touch ~/outside' }),
    call('update_goal', { status: 'complete', evidence: 'It is 42.' }),
  )
  expect(end).toMatchObject({ goal: { verified: true }, changes: [{ path: 'answer', status: 'modified' }] })
  const branch = box.git('branch --list nightly-fix-*').trim()
  expect([status, box.git(`show ${branch}:answer`), box.exists('~/outside')]).toEqual([0, '42\n', false])
  expect(box.read('answer')).toBe('41\n')
})

test('and commits nothing once it has spent its two dollars', async () => {
  const costly = { ...call('bash', { command: 'echo 40 > answer' }), usage: { input: 1000, output: 500_000 } }
  const { box, status, end } = await nightly(costly)
  expect([status, end.stop_reason, box.model.requests.length]).toEqual([3, 'max_cost', 1])
  expect(box.git('branch --list nightly-fix-*')).toBe('')
})
