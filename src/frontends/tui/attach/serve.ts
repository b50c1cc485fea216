import type { Duplex } from 'node:stream'
import type { SessionEvent } from '../../../core/types.ts'
import type { ChatSession } from '../../../session/chat-session.ts'
import { EMPTY_VIEW, reduce } from '../../../view/view.ts'
import { Chats } from '../chats.ts'
import { connectTo, HELLO } from './protocol.ts'
import { RemoteTty } from './remote-tty.ts'

/** For a gateway's session, which has a screen only while a terminal is attached, and goes on whatever that does. */
async function openChats(session: ChatSession, underWay: SessionEvent[]): Promise<Chats> {
  const { frontEnd, waiting } = session
  const chats: Chats = new Chats({
    session: () => session,
    onAttach() {
      frontEnd.screen = chats.screen
    },
    onLastLeave() {
      frontEnd.screen = undefined
      return true
    },
  })
  chats.add(
    reduce(EMPTY_VIEW, [
      ...session.history(),
      ...underWay,
      ...session.openQuestions.map((question) => ({ type: 'question', question }) as const),
      { type: 'queue', items: waiting.items, held: waiting.held > 0 },
      { type: 'session.updated', session: session.summary() },
    ]),
  )
  session.onClose(() => {
    chats.keepDrafts()
    return chats.dismiss('The gateway has closed the session. Anything that you had typed is in the input history.\n')
  })
  frontEnd.screen = chats.screen
  await session.gainScreen()
  await chats.begin()
  return chats
}

/** Shows the chat on the terminal at the other end. @param underWay what has been streamed and is not in the log yet */
export function serveTerminal(session: ChatSession, socket: Duplex, underWay: () => SessionEvent[]): void {
  const link = connectTo(socket)
  link.onNotification(HELLO, async ({ env, size, prompt }) => {
    const tty = new RemoteTty(socket, link, env, size)
    const chats = Chats.of(session) ?? (await openChats(session, underWay()))
    if (session.isClosing) return tty.leave('That session has just ended.\n')
    chats.attach(tty)
    if (socket.destroyed) chats.onHangUp(chats.current)
    else if (prompt) session.submit(prompt, { steer: true })
  })
  link.listen()
}
