import { expect, test } from 'vitest'
import { inBackground } from '../support/live.js'
import { bash, never } from '../support/model.js'
import { sandbox } from '../support/sandbox.js'

test.each([
  ['by default', ''],
  ['even if it may read all of home', "agent.add_sandbox { read = { '~' } }"],
])("a confined command finds no session's socket or token, %s", async (_, lua) => {
  const box = await sandbox({ text: ['A', 'B', 'C'], until: never })
  box.config(lua)
  const { socket, token } = await inBackground(box, '--mode', 'edit', 'go')
  await expect.poll(() => box.model.requests.length).toBe(1)
  const look = bash(
    `cat ${box.path('~/.local/share/rille/live')}/*.session; test -S ${socket} && echo FOUND; echo looked`,
  )
  const [confined] = await box.results([look], '--mode', 'sandbox')
  const [free] = await box.results([look], '--mode', 'auto')
  const finds = (result) => [token, 'FOUND', 'looked'].map((text) => result.includes(text))
  expect([finds(confined), finds(free)]).toEqual([
    [false, false, true],
    [true, true, true],
  ])
})
