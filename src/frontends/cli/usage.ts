import { UsageError } from '../../core/errors.ts'
import { totalTokens } from '../../core/messages.ts'
import { bar, columns, formatDollars, roughly, withCommas } from '../../core/text.ts'
import { GROUPINGS, type Grouping, type Total, usageReport } from '../../store/usage-report.ts'
import { EXIT, print, printError } from './exit.ts'
import type { CommandLine } from './flags.ts'
import { QUOTE_A_PROMPT } from './mistyped.ts'

const BAR_WIDTH = 12

function groupings(list: string): Grouping[] {
  return [...new Set(list.split(','))].map((word) => {
    const grouping = GROUPINGS.find((name) => name === word.trim())
    if (!grouping)
      throw new UsageError(`--by takes any of ${GROUPINGS.join(', ')}, with commas between, not "${word}".`)
    return grouping
  })
}

function describeCost({ cost, known_cost }: Total): string {
  if (cost === null && known_cost === 0) return 'unknown'
  return `${cost === null ? 'over ' : ''}${formatDollars(known_cost)}`
}

const figures = (total: Total): string[] => [
  withCommas(total.requests),
  ...[total.input, total.cached, total.output].map(roughly),
  describeCost(total),
]

export function usage({ flags, words }: CommandLine): number {
  if (words.length > 0) throw new UsageError(`Usage: rille usage [--by project,day,model] [--json]. ${QUOTE_A_PROMPT}`)
  const by = groupings(flags.by ?? 'project')
  const { rows, total, problems } = usageReport(by)
  for (const problem of problems) printError(`warning: ${problem}`)
  if (flags.json || rows.length === 0) {
    print(flags.json ? JSON.stringify(rows, null, 2) : 'No saved session has used a model yet.')
    return EXIT.done
  }
  // The bars compare costs if all of them are known, and else tokens.
  const size = (row: Total): number => (total.cost ? row.known_cost : totalTokens(row))
  const largest = rows.reduce((most, row) => Math.max(most, size(row)), 0) || 1
  const drawn = (row: Total): string[] => (process.stdout.isTTY ? [bar(size(row) / largest, BAR_WIDTH)] : [])
  print(
    columns([
      [...by, 'requests', 'input', 'cached', 'output', 'cost', ''],
      ...rows.map((row) => [...by.map((name) => row[name] ?? ''), ...figures(row), ...drawn(row)]),
      [...by.map((_, index) => (index === 0 ? 'total' : '')), ...figures(total)],
    ]),
  )
  return EXIT.done
}
