import { MODES } from '../../core/enums.ts'
import { declare } from './declare.ts'
import * as t from './types.ts'

const fields = {
  label: t.described(t.text, 'A word for the footer.'),
  notice: t.optional(t.text, 'The model is told this with its mode, and again after a compaction or an undo.'),
}

export const modeLock = [
  declare({
    name: 'set_hold',
    doc: "Keeps this session in `read-only` mode, across reloads, resumes and forks. Passing nil lifts this hold, and so does choosing any mode. The user's own mode is left as it is, and other sessions are not held.",
    example: "agent.set_hold { label = 'reviewing', notice = 'Report faults, and mend none.' }\nagent.set_hold(nil)",
    params: { hold: t.optional(t.table('Hold', fields)) },
    when: 'live',
    run: ({ host }, { hold }) => host.setModeLock(hold),
  }),
  declare({
    name: 'get_hold',
    doc: "The session's hold, or nil.",
    example: 'local hold = agent.get_hold()\nif hold then print(hold.label, hold.mode) end',
    params: {},
    returns: t.optional(
      t.table('HoldInForce', {
        ...fields,
        mode: t.described(t.oneOf(MODES), 'The mode that applies once the hold is lifted.'),
      }),
    ),
    run: ({ host }) => host.getModeLock(),
  }),
]
