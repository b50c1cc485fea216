import { isSecret } from '../../core/messages.ts'
import type { Input, Scope } from '../../core/types.ts'
import type { Events } from '../../events/events.ts'

/** Runs the work that serves some input. If that fails before a message of the user's is in the log, the text goes back. */
export async function orHandBack<T>(events: Events, input: Input, scope: Scope, work: () => Promise<T>): Promise<T> {
  let isLogged = false
  const stopListening = events.subscribe((event) => {
    // Beside a turn, any message is that turn's.
    isLogged ||= !scope.beside && event.type === 'message' && event.message.role === 'user'
  })
  try {
    return await work()
  } catch (error) {
    // A command's name alone is nothing to lose, and would only be in the way of what is typed next.
    const isBare = /^\/[\w:-]+\s*$/.test(input.text) && !input.images
    // A key that was left in the editor could go out with the next message.
    if (!isLogged && !isBare && !isSecret(input) && !input.generated) events.handBack([input])
    throw error
  } finally {
    stopListening()
  }
}
