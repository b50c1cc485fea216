import { describeNotice, withParagraph } from '../../core/messages.ts'
import { oneLine } from '../../core/text.ts'
import type { Emit } from '../../core/types.ts'
import { type Change, errorOf } from '../../view/items.ts'
import { EMPTY_VIEW, reduce } from '../../view/view.ts'
import { print, printError } from './exit.ts'

/** Prints a turn's last reply on stdout when it ends, and all that led to it on stderr. */
export function plainOutput(): Emit {
  let view = EMPTY_VIEW
  /** What the model said last. It is the turn's reply unless more follows. */
  let reply = ''
  let isOnGoal = false
  const supersedeReply = (): void => {
    if (reply) printError(reply)
    reply = ''
  }

  function draw({ before, after: item }: Change): void {
    switch (item?.kind) {
      case 'reply':
        if (!item.isStreaming) reply = withParagraph(reply, item.text)
        return
      case 'user':
      case 'host':
        return supersedeReply()
      case 'shell':
        return print(item.output)
      case 'call': {
        const was = before?.kind === 'call' ? before.state : undefined
        if (!was) supersedeReply()
        if (was === 'pending' && item.state === 'running') printError(`→ ${item.name} ${item.details.subject}`)
        const error = was === item.state ? undefined : errorOf(item)
        if (error !== undefined) printError(`  ✗ ${oneLine(error, 400)}`)
        return
      }
      case 'notice':
        return printError(describeNotice(item))
      case 'report':
        return print(item.text)
      case 'failure':
        supersedeReply()
        return printError(`rille: ${item.text}`)
    }
  }

  return (event) => {
    view = reduce(view, [event])
    for (const change of view.changes) draw(change)
    if (event.type === 'goal.changed') isOnGoal ||= event.goal?.status === 'active'
    if (event.type !== 'turn.end') return
    if (isOnGoal && event.status === 'done') reply = event.reply
    if (event.output !== undefined) reply = JSON.stringify(event.output)
    if (event.status === 'done' && reply) print(reply.replace(/\n$/, ''))
    else supersedeReply()
    reply = ''
    isOnGoal &&= event.goal?.status === 'active'
  }
}
