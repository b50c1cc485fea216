import { expect, test } from 'vitest'
import { MODES, PLUGIN_ACTIONS, WORKTREE_ACTIONS } from '../../../src/core/enums.ts'
import { FLAGS } from '../../../src/frontends/cli/flags.ts'
import { SUBCOMMANDS } from '../../../src/frontends/cli/subcommands.ts'
import { sandbox } from '../../support/sandbox.js'

test.each([
  ['rille se', 'send sessions serve'],
  ['rille --mode a', 'ask auto'],
  ['rille --reasoning m', 'medium max'],
  ['rille --max', '--max-cost --max-steps'],
  ['rille -C .g', '.git'],
  ['rille --mod', '--model --mode'],
  ['rille -m s', ''],
  ['rille usage --by d', 'day'],
  ['rille sessions l', 'list'],
  ['rille sessions --a', '--add-dir --allow --append-system-prompt --all'],
  ['rille serve --p', '--port --public-url'],
  ['rille sessions delete s', ''],
  ['rille sessions --all d', 'delete'],
  ['rille init s', ''],
  ['rille test a.lua .g', '.git'],
  ['rille test --fi', '--filter'],
  ['rille -m serve se', 'send sessions serve'],
  ['rille --mode = a', 'ask auto'],
  ['rille --config .g', '.git'],
])('bash completes %s', async (line, words) => {
  const box = await sandbox()
  const { stdout: script } = await box.run(['completions', 'bash'])
  const probe = `COMP_WORDS=(${line}); COMP_CWORD=${line.split(' ').length - 1}; _rille; echo "\${COMPREPLY[*]}"`
  expect((await box.spawn(['bash', '-c', `${script}${probe}`]).done).stdout).toBe(`${words}\n`)
})

const ACTIONS = { sessions: ['list', 'delete'], plugins: PLUGIN_ACTIONS, worktrees: WORKTREE_ACTIONS }

const flags = Object.entries(FLAGS).flatMap(([name, { short }]) => [`--${name}`, ...(short ? [`-${short}`] : [])])

const wordsOf = (text) => text.match(/[\w-]+/g)

test.each([['--help'], ['completions bash'], ['completions zsh'], ['completions fish']])(
  'rille %s has every subcommand, action, flag and mode',
  async (line) => {
    const { stdout } = await (await sandbox()).run(line.split(' '))
    // Fish names flags without their dashes, and repeats all the subcommands in a condition.
    const text = stdout
      .replace(/'not .*?'/g, '')
      .replace(/ -l (\S+)/g, ' --$1')
      .replace(/ -s (\w)\b/g, ' -$1')
    const missing = [...Object.keys(SUBCOMMANDS), ...flags, ...MODES].filter((word) => !wordsOf(text).includes(word))
    expect(missing).toEqual([])
    for (const [name, actions] of Object.entries(ACTIONS)) {
      const clauses = text.split(/\n|; /).map((clause) => wordsOf(clause) ?? [])
      expect(clauses).toContainEqual(expect.arrayContaining([name, ...actions]))
    }
  },
)

test('another shell gets a usage line', async () => {
  expect(await (await sandbox()).run(['completions', 'csh'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('bash|zsh|fish'),
  })
})
