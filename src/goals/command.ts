import { UsageError } from '../core/errors.ts'

type GoalCommand =
  | { action: 'show' | 'pause' | 'resume' | 'cancel' }
  | { action: 'start'; objective: string; budget: number | null; verify: string | null }

export function goalUsageError(problem: string): UsageError {
  return new UsageError(
    `${problem}\nUsage: /goal [--budget TOKENS] [--verify 'COMMAND'] [--] OBJECTIVE, or /goal --pause, --resume or --cancel`,
  )
}

/** One word as a shell would read it, without any expansion. Not unbash, since the prose after it need not parse. */
const WORD = /^(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\])+(?=\s|$)/s
const QUOTING = /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/gs

const unquote = (word: string): string =>
  word.replace(
    QUOTING,
    (_, single?: string, double?: string, escaped?: string) =>
      single ?? double?.replace(/\\(["\\])/g, '$1') ?? escaped ?? '',
  )

function parseBudget(text: string): number {
  const [, whole = '', fraction = '', unit = ''] =
    /^(\d+|[1-9]\d{0,2}(?:[,_]\d{3})+)(?:\.(\d+)(?=[km]))?([km]?)$/i.exec(text) ?? []
  const exponent = { '': 0, k: 3, m: 6 }[unit.toLowerCase()]
  const budget = Number(`${whole.replace(/[,_]/g, '')}.${fraction}e${exponent}`)
  if (Number.isSafeInteger(budget) && budget > 0) return budget
  throw goalUsageError(
    `The budget must be a positive whole number of tokens, such as 100000, 100k or 1.5m, not "${text}".`,
  )
}

/** Reads what follows `/goal`. After `--` and one space, the objective is taken exactly as it stands. */
export function parseGoalCommand(text: string): GoalCommand {
  let rest = text.trimStart()
  if (rest === '') return { action: 'show' }
  const control = /^--(pause|resume|cancel)\s*$/.exec(rest)?.[1]
  if (control) return { action: control as 'pause' | 'resume' | 'cancel' }

  const bare = /^(pause|resume|cancel)\s*$/i.exec(rest)?.[1]
  if (bare) throw goalUsageError(`Did you mean /goal --${bare.toLowerCase()}?`)
  const values = new Map<string, string>()
  while (/^(--\S|-[a-z])/i.test(rest)) {
    const [written = '', option = ''] = /^([^\s=]+)(?:=|\s*)/.exec(rest) ?? []
    if (/^--(pause|resume|cancel)$/.test(option)) throw goalUsageError(`${option} stands alone.`)
    if (option !== '--budget' && option !== '--verify') throw goalUsageError(`Unknown option ${option}.`)
    const word = WORD.exec(rest.slice(written.length))?.[0] ?? ''
    if (word === '--' || unquote(word).trim() === '')
      throw goalUsageError(`${option} needs a value, with any quotes closed.`)
    values.set(option, unquote(word))
    rest = rest.slice(written.length + word.length).trimStart()
    if (option === '--verify' && word === unquote(word) && /^[^\s-].* -- /.test(rest))
      throw goalUsageError('Put a --verify command of several words in quotes.')
  }

  const budget = values.get('--budget')
  const parsed = budget === undefined ? null : parseBudget(budget)
  const objective = /^--(\s|$)/.test(rest) ? rest.slice(3) : rest.trimEnd()
  if (objective.trim() === '') throw goalUsageError('The goal has no objective.')
  return { action: 'start', objective, budget: parsed, verify: values.get('--verify') ?? null }
}
