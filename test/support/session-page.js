import { gateway } from './gateway.js'
import { linkTo, visit } from './page.js'

/** A gateway with one new session, and a page that shows it. */
export async function openSession(box, where) {
  box.chooseEdit()
  const api = await gateway(box)
  const path = await api.create(box.cwd, { interactive: true })
  const page = await visit(linkTo(api.url, path), where)
  await page.isLinked('connected')
  return { api, path, page }
}

/** Ends a gateway, and gives a new one at the same address. */
export async function restart(box, api, signal = 'SIGTERM') {
  api.child.kill(signal)
  await api.done
  return gateway(box, ['--port', api.port])
}
