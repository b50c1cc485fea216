import { expect, test } from 'vitest'
import { bash } from '../support/model.js'
import { testLooks, withTrap } from '../support/read-only-commands.js'

testLooks()

test('confined, a look needs no leave for an unusual option or setting, and starts no program at all', async () => {
  const box = await withTrap()
  box.repository('sub')
  box.commit('sub')
  box.commit()
  box.git('config some.newSetting x')
  const [listing, status] = await box.results([bash('ls -L 10'), bash('git status --ignore-submodules=none')])
  expect(listing).toBe('ls')
  expect(status).toMatch(/cannot fork.*a read-only command/s)
})

test('in sandbox mode, a look may follow a command that has leave to run unconfined', async () => {
  const box = await withTrap()
  box.write({ '~/.gitconfig': '[user]\nname = A\nemail = a@example.com\n', new: '' })
  box.config(`agent.add_permissions { allow = { 'unconfined:git commit *' } }`)
  const commands = ['git commit -qam one && git status --short', 'git commit -qam two; cat ~/outside/secret-name', 'ls']
  const asks = expect.stringContaining('needs approval')
  const calls = commands.map((command) => bash(command, { unconfined: true }))
  expect(await box.results(calls, '--mode', 'sandbox')).toEqual(['?? new', asks, asks])
})
