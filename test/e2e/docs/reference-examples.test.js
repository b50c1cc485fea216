import { expect, test } from 'vitest'
import { functions } from '../../../src/lua/api/reference.ts'
import { standIns } from '../../support/samples.js'
import { sandbox } from '../../support/sandbox.js'

test.each(functions)('the example of $name uses it', ({ name, example }) => {
  expect(example).toContain(name.includes(':') ? name.slice(name.indexOf(':')) : `agent.${name}`)
})

/** Runs each example by itself, and prints the name of each that fails. */
const attempts = (declarations) =>
  declarations
    .map(
      ({ name, example }) => `do local ok, problem = pcall(function()\n${example}\nend)
        if ok then ran = ran + 1 else print('FAILED ${name}: ' .. tostring(problem)) end end`,
    )
    .join('\n')

test('every example of the reference runs', async () => {
  const box = await sandbox()
  box.model.mayRewrite('config')
  const isLive = ({ name, when }) => when === 'live' || name.includes(':')
  const [live, loading] = [functions.filter(isLive), functions.filter((each) => !isLive(each))]
  // The scripted model comes last, so that no provider of an example's is ever reached.
  box.write({
    '~/.config/rille/config.lua': `${standIns(box)}
      local ran = 0
      ${attempts(loading)}
      agent.add_command { name = 'examples', run = function() ${attempts(live)} print('ran ' .. ran) end }
      ${box.read('~/.config/rille/config.lua')}`,
  })
  const { status, stderr } = await box.ask('/examples')
  expect([status, stderr.match(/FAILED.*|ran \d+/g)]).toEqual([0, [`ran ${functions.length}`]])
})
