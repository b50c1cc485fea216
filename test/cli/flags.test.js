// Tests in test/e2e take a row of each kind through the program, and see it exit with 2.
import { test } from 'vitest'
import { limitsOf } from '../../src/frontends/cli/demands.ts'
import { parseCommandLine } from '../../src/frontends/cli/flags.ts'
import { expectRefusal } from '../support/refusal.js'

test.each([
  ['session delete abc', 'Did you mean: rille sessions delete abc?'],
  ['sesions', 'Did you mean: rille sessions?'],
  ['plugin instal', 'Did you mean: rille plugins install?'],
  ['usge', 'Did you mean: rille usage?'],
])('rille %s does not open the chat', (line, advice) => {
  expectRefusal(() => parseCommandLine(line.split(' ')), advice)
})

test.each([
  [['exec', 'hello'], "exec: use rille -p 'your prompt'"],
  [['run', 'fix it'], "run: use rille -p 'your prompt'"],
  [['mcp', 'add', 'x'], '--mcp-config'],
  [['--max-cost', '1', 'hi'], '--max-cost needs -p'],
  [['acp', '--no-session'], '--no-session cannot work'],
])('%j is refused', (args, advice) => {
  expectRefusal(() => parseCommandLine(args), advice)
})

test.each([
  [['--max-cost', '', 'go'], '--max-cost must be'],
  [['--max-steps', '0', 'go'], '--max-steps must be'],
  [['--max-steps', '1.5', 'go'], '--max-steps must be'],
  [['--timeout', '5m', 'go'], '--timeout must be'],
  [['--timeout', '9999999999', 'go'], '--timeout must be'],
])('%j is no cap', (args, advice) => {
  expectRefusal(() => limitsOf(parseCommandLine(['-p', ...args]).flags), advice)
})
