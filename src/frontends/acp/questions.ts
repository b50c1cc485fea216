// Some editors know a permission request's options only by their kind: they bind one key to each kind, under a label of
// their own. So no request has two options of one kind, and the text around it says what each kind does.
import type { PermissionOption, ToolCallUpdate } from '@agentclientprotocol/sdk/unstable'
import { fenced, oneLine } from '../../core/text.ts'
import type { Answer, Choice, Question } from '../../core/types.ts'
import { type Asking, hasForms } from './editor.ts'
import { askInForm } from './forms.ts'
import { aside, callOf, diffOf, output } from './updates.ts'

const DISMISSED: Answer = { value: null }
const REFUSALS = ['no', 'cancel', 'later']
const MAX_LABEL_CHARS = 200

const lines = (...all: (string | false | undefined)[]): string => all.filter(Boolean).join('\n')

const described = ({ label, hint }: Choice): string => (hint ? `${label} (${hint})` : label)

const quoted = (choice: Choice): string => `"${oneLine(described(choice), MAX_LABEL_CHARS)}"`

const isYesOrNo = ({ options = [], multi }: Question): boolean =>
  !multi && options.length === 2 && REFUSALS.includes(options[1]?.value ?? '')

/** An editor without forms may show nothing of a request but its title or its diff, so the rest goes in the conversation. */
function explain({ editor, update }: Asking, text: string): void {
  if (text && !hasForms(editor)) update(aside(fenced(text)))
}

/** The option that was chosen, unless the request was dismissed. */
async function request(
  { editor, sessionId, signal }: Asking,
  call: ToolCallUpdate,
  options: PermissionOption[],
): Promise<PermissionOption | undefined> {
  signal.throwIfAborted()
  const toolCall: ToolCallUpdate = { ...call, status: 'pending' }
  const { outcome } = await editor.client.request('session/request_permission', { sessionId, toolCall, options })
  return options.find(({ optionId }) => outcome.outcome === 'selected' && optionId === outcome.optionId)
}

/** Offers one option after another: to allow is to choose it, and to reject is to move on. */
async function askOneByOne(asking: Asking, question: Question): Promise<Answer> {
  const { id, title, detail, diff, multi, options = [] } = question
  const list = isYesOrNo(question) ? [] : options.map((choice, index) => `${index + 1}. ${described(choice)}`)
  const about = lines(detail, diff, ...list)
  explain(asking, about && lines(title, about))
  const values: string[] = []
  for (const [index, choice] of options.entries()) {
    const refusal = isYesOrNo(question) ? options[1] : undefined
    const onward = index < options.length - 1 ? 'Show the next' : 'Choose none'
    const otherwise = refusal?.label ?? (multi ? 'Leave it out' : onward)
    const place = refusal ? '' : ` [${index + 1} of ${options.length}]`
    const keys = `Accept: ${quoted(choice)}. Reject: ${refusal ? quoted(refusal) : otherwise.toLowerCase()}.`
    const chosen = await request(
      asking,
      { toolCallId: id, title: `${title}${place} ${keys}`, content: about ? output(about) : [] },
      [
        { optionId: choice.value, name: choice.label, kind: 'allow_once' },
        { optionId: refusal?.value ?? `not ${choice.value}`, name: otherwise, kind: 'reject_once' },
      ],
    )
    if (!chosen) return DISMISSED
    if (refusal || (chosen.kind === 'allow_once' && !multi)) return { value: chosen.optionId }
    if (chosen.kind === 'allow_once') values.push(choice.value)
  }
  return { value: values[0] ?? null, values }
}

const askToChoose = (asking: Asking, question: Question): Promise<Answer> =>
  hasForms(asking.editor) && !isYesOrNo(question) ? askInForm(asking, question) : askOneByOne(asking, question)

/** "Always" leads to a second question, whose first answer is the narrowest. */
async function askApproval(asking: Asking, question: Question): Promise<Answer> {
  const { id, title, detail, diff, options = [], rules = [], tool_call } = question
  const call = tool_call ? callOf(tool_call) : { toolCallId: id, title }
  const lasting = options.filter(({ value }) => value === 'session' || value === 'always')
  const drawn = diff ? diffOf(diff, call) : undefined
  const about = lines(title, detail, !drawn && diff)
  const always = lasting.length > 0 && `Always accept: allow ${rules.join(', ')}. You choose for how long next.`
  explain(asking, lines(about, `\nAccept: allow it this once.`, always))
  const chosen = await request(asking, { ...call, content: [...(drawn ? [drawn] : []), ...output(about)] }, [
    { optionId: 'once', name: 'Yes, once', kind: 'allow_once' },
    ...(always ? [{ optionId: 'lasting', name: 'Yes, and from now on…', kind: 'allow_always' } as const] : []),
    { optionId: 'no', name: 'No', kind: 'reject_once' },
  ])
  if (chosen?.kind !== 'allow_always') return { value: chosen?.optionId ?? null }
  return askToChoose(asking, {
    id,
    kind: 'confirm',
    title: `Allow ${rules.join(', ')} from now on?`,
    options: lasting.map(({ value, label }) => ({ value, label })),
    initial: 'session',
  })
}

/** Puts a question to the editor's user. Throws if this editor cannot ask it. */
export async function askEditor(asking: Asking, question: Question): Promise<Answer> {
  if (question.kind === 'approval') return askApproval(asking, question)
  if (question.options) return question.options.length > 0 ? askToChoose(asking, question) : DISMISSED
  // The protocol forbids asking for secrets in a form.
  if (question.secret) throw new Error('an editor may not ask for a secret, so run rille in a terminal for this')
  if (!hasForms(asking.editor)) throw new Error('this editor has no field to type an answer in')
  return askInForm(asking, question)
}
