import { rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { ownInstallation } from '../support/installation.js'
import { attach, untilLive } from '../support/live.js'
import { call, gate } from '../support/model.js'
import { sandbox } from '../support/sandbox.js'

test('a session whose code an upgrade has taken away still works, and the new Rille attaches to it', async () => {
  const { until, open } = gate()
  const write = call('write', { path: 'made', content: 'After.' })
  const box = await sandbox({ text: ['A', 'B', 'C'], until, ...write }, '```js\nconst stillHere = 1\n```')
  await box.spawn([...ownInstallation(box), '--background', '--mode', 'edit', 'go']).done
  const live = await untilLive(box)
  rmSync(box.path('~/rille/dist/chunks'), { recursive: true })
  const chat = await attach(box, live)
  open()
  await chat.settlesOn('stillHere')
  chat.send('/diff')
  await chat.shows(/\+ ?After\.[\s\S]*esc/)
  expect(box.read('made')).toBe('After.')
})
