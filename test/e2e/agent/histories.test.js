import fc from 'fast-check'
import { expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { call, gate } from '../../support/model.js'
import { PNGS } from '../../support/pictures.js'
import { sandbox } from '../../support/sandbox.js'
import { brokenRule } from '../../support/strict.js'
import { APIS } from '../../support/wire.js'

const HALF = '😀'[0]
const read = (path) => call('read', { path })

/** What the model may answer a message with. */
const REPLIES = {
  text: ['Hi.'],
  empty: [{ text: '' }],
  blank: [{ text: ' \n' }],
  onlyThought: [{ reasoning: 'Hm.' }],
  half: [{ text: [`Half ${HALF}`], ...call('glob', { pattern: HALF }) }],
  calls: [{ reasoning: 'Hm.', text: 'Looking.', calls: [...read('a').calls, ...read('absent').calls] }],
  oddName: [call('functions.read file')],
  image: [read('a.png')],
  refusedImage: [read('b.png')],
  failure: [{ status: 401 }],
  failureAfterCall: [read('a'), { status: 401 }],
}
const ACTIONS = [...Object.keys(REPLIES), ...APIS, 'stop', 'steer', '!echo hi', '/compact', '/undo']

test.each(APIS)('starting on %s, a strict server accepts any history', { timeout: 120_000 }, async (first) => {
  const box = await sandbox()
  box.write({ a: 'A', 'a.png': PNGS[0], 'b.png': PNGS[1] })
  box.config(
    APIS.map((api) => `agent.add_provider { name = '${api}', api = '${api}', base_url = '${box.model.url}' }`).join(
      '\n',
    ),
  )
  box.model.mayRewrite('model')
  const [broken, script] = [[], []]
  let calls = 0
  box.model.otherwise = async (request) => {
    broken.push(...[brokenRule(request) ?? []].flat())
    if (request.raw.includes(PNGS[1].toString('base64'))) return { status: 400, error: { message: 'Bad image' } }
    const next = script.shift() ?? 'Done.'
    const reply = await (typeof next === 'function' ? next() : next)
    // Each service makes ids by its own rule.
    const id = () => (request.path.endsWith('/completions') ? String(1e8 + calls++) : `toolu_01-${calls++}`)
    return reply.calls ? { ...reply, calls: reply.calls.map((each) => ({ id: id(), ...each })) } : reply
  }
  const served = await gateway(box)

  async function interrupt(path, action) {
    const [asked, answer] = [gate(), gate()]
    script.push(() => {
      asked.open()
      return answer.until.then(() => read('a'))
    })
    const turn = served.turn(path, 'wait')
    await asked.until
    await (action === 'stop'
      ? served.post(`${path}/stop`)
      : served.post(`${path}/turns`, { text: 'also', steer: true }))
    answer.open()
    await turn
  }

  const history = fc.array(fc.constantFrom(...ACTIONS), { minLength: 12, maxLength: 12 })
  for (const actions of fc.sample(history, { seed: 20 + APIS.indexOf(first), numRuns: 8 })) {
    const path = await served.create()
    for (const action of [first, ...actions]) {
      script.splice(0, script.length, ...(REPLIES[action] ?? []))
      if (action === 'stop' || action === 'steer') await interrupt(path, action)
      else await served.turn(path, APIS.includes(action) ? `/model ${action}/m` : action)
    }
    script.length = 0
    const { status } = await served.turn(path, 'last')
    expect({ actions, broken, status }).toEqual({ actions, broken: [], status: 'done' })
  }
})
