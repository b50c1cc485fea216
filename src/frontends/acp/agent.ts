import { isAbsolute } from 'node:path'
import { Readable, Writable } from 'node:stream'
import {
  type AgentContext,
  agent,
  type ClientCapabilities,
  type McpServer,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
} from '@agentclientprotocol/sdk/unstable'
import { deleteSessions, describeOpen } from '../../changes/delete-sessions.ts'
import type { SessionOptions } from '../../config/options.ts'
import { MODES, REASONING_LEVELS } from '../../core/enums.ts'
import { messageOf, type Stopped } from '../../core/errors.ts'
import type { Summary } from '../../core/types.ts'
import { Session } from '../../session/session.ts'
import { allSessions, sessionIds } from '../../store/session-index.ts'
import { statOf } from '../../system/files.ts'
import { realPath } from '../../system/paths.ts'
import { announce } from '../gateway/peers/announce.ts'
import { EditorSession } from './editor-session.ts'
import { inputOf, serverOf } from './prompt.ts'

/** The SDK would show any other error as "Internal error". */
const refusal = (error: unknown): RequestError => new RequestError(-32602, messageOf(error))

const refuse = (error: unknown): Promise<never> => Promise.reject(refusal(error))

const CAPABILITIES = {
  loadSession: true,
  promptCapabilities: { image: true, embeddedContext: true },
  mcpCapabilities: { http: true },
  sessionCapabilities: { list: {}, close: {}, resume: {}, fork: {}, delete: {} },
}

async function choose({ session }: EditorSession, what: string, value: unknown): Promise<void> {
  const mode = MODES.find((candidate) => candidate === value)
  const level = REASONING_LEVELS.find((candidate) => candidate === value)
  if (what === 'model') await session.call('set_model', { model: String(value) }).catch(refuse)
  else if (what === 'mode' && mode) await session.call('set_mode', { mode }).catch(refuse)
  else if (what === 'reasoning' && level) await session.call('set_reasoning', { level }).catch(refuse)
  else throw refusal(`${what} cannot be ${value}.`)
}

/** The sessions of the project at `cwd`, from all of its clones. Work happens in `cwd`, wherever one was begun. */
async function listSessions(options: SessionOptions): Promise<Summary[]> {
  const session = new Session(options, { attended: false })
  try {
    await session.load()
    return (await session.call('list_sessions', {})).map((found) => found.session)
  } finally {
    await session.close()
  }
}

const allSummaries = (): Summary[] => allSessions().sessions.map(({ summary }) => summary)

/** One that is not there counts as deleted. */
async function deleteSession(id: string): Promise<void> {
  const [open] = deleteSessions(sessionIds().filter((each) => each === id)).open
  if (open) throw new Error(describeOpen(open))
}

/** Speaks the Agent Client Protocol on stdin and stdout, until the editor closes them. */
export async function acp(
  options: SessionOptions,
  onEnd: (windDown: (cause?: Stopped) => Promise<unknown>) => void,
): Promise<number> {
  const sessions = new Map<string, EditorSession>()
  /** One that is still being replayed holds its lock already. */
  const opening = new Set<EditorSession>()
  let capabilities: ClientCapabilities = {}

  const find = (id: string): EditorSession => {
    const found = sessions.get(id)
    if (!found) throw refusal(`Session ${id} is not open.`)
    return found
  }
  const close = async (id: string): Promise<void> => {
    await sessions.get(id)?.session.close()
    sessions.delete(id)
  }
  const inDirectory = (cwd: string): SessionOptions => {
    if (!isAbsolute(cwd) || !statOf(cwd)?.isDirectory())
      throw refusal(`cwd must be the absolute path of a directory, not ${cwd}.`)
    return { ...options, cwd: realPath(cwd) }
  }

  async function open(
    client: AgentContext,
    { cwd, mcpServers = [], sessionId: resume }: { cwd: string; mcpServers?: McpServer[]; sessionId?: string },
    how: 'new' | 'load' | 'resume' | 'fork',
  ): Promise<EditorSession> {
    const placed = inDirectory(cwd)
    const [fork, replays] = [how === 'fork', how === 'load']
    if (resume === '') throw refusal('sessionId is empty.')
    const known = fork ? undefined : sessions.get(resume ?? '')
    if (known?.session.options.cwd === placed.cwd) return replays ? known.replay().then(() => known) : known
    // A session in which nothing has been said is not on disk yet.
    if (fork) sessions.get(resume ?? '')?.session.log.save()
    if (known) await close(known.id)
    const opened = new EditorSession(
      { client, capabilities },
      { ...placed, resume, fork, mcpServers: mcpServers.map(serverOf) },
    )
    opening.add(opened)
    try {
      await opened.open({ replays })
    } catch (error) {
      await opened.session.close()
      throw refusal(error)
    } finally {
      opening.delete(opened)
    }
    sessions.set(opened.id, opened)
    announce(opened.session)
    return opened
  }

  const connection = agent({ name: 'rille' })
    .onRequest('initialize', ({ params }) => {
      capabilities = params.clientCapabilities ?? {}
      const agentInfo = { name: 'rille', title: 'Rille', version: RILLE_VERSION }
      return { protocolVersion: PROTOCOL_VERSION, agentInfo, agentCapabilities: CAPABILITIES, authMethods: [] }
    })
    .onRequest('session/new', async ({ client, params }) => {
      const { id, choices } = await open(client, params, 'new')
      return { sessionId: id, ...choices }
    })
    .onRequest('session/load', async ({ client, params }) => (await open(client, params, 'load')).choices)
    .onRequest('session/resume', async ({ client, params }) => (await open(client, params, 'resume')).choices)
    .onRequest('session/fork', async ({ client, params }) => {
      if (params.cursorId) throw refusal('A session can only be forked at its end.')
      const { id, choices } = await open(client, params, 'fork')
      return { sessionId: id, ...choices }
    })
    .onRequest('session/delete', async ({ params: { sessionId } }) => {
      // The editor that asks is the one that has it open.
      await close(sessionId)
      await deleteSession(sessionId).catch(refuse)
    })
    .onRequest('session/list', async ({ params: { cwd } }) => {
      const found = cwd ? await listSessions(inDirectory(cwd)).catch(refuse) : allSummaries()
      const info = ({ id, title, updated_at }: Summary) => ({ sessionId: id, title, updatedAt: updated_at })
      return { sessions: found.map((summary) => ({ ...info(summary), cwd: cwd ?? summary.cwd })) }
    })
    .onRequest('session/prompt', ({ params }) => find(params.sessionId).prompt(inputOf(params.prompt)))
    .onRequest('session/set_mode', ({ params }) => choose(find(params.sessionId), 'mode', params.modeId))
    .onRequest('session/set_config_option', async ({ params: { sessionId, configId, value } }) => {
      await choose(find(sessionId), configId, value)
      return { configOptions: find(sessionId).choices.configOptions }
    })
    .onRequest('session/close', ({ params }) => close(params.sessionId))
    .onNotification('session/cancel', ({ params }) => sessions.get(params.sessionId)?.session.stop())
    .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>))

  onEnd((cause) => Promise.all([...sessions.values(), ...opening].map(({ session }) => session.close(cause))))
  await connection.closed
  return 0
}
