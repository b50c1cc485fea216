// The commands that the manual tells people to type, in code blocks and in its sentences.
import { expect, test } from 'vitest'
import { FLAGS, parseCommandLine } from '../../../src/frontends/cli/flags.ts'
import { help as commandLineHelp } from '../../../src/frontends/cli/help.ts'
import { parseGoalCommand } from '../../../src/goals/command.ts'
import { blocksOf, commandsIn, MANUAL, spansOf, textOf } from '../../support/manual.js'
import { sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'

const pages = [...MANUAL, 'AGENTS.md']
const codeOf = (page, ...languages) =>
  blocksOf(page).flatMap(({ language, code }) => (languages.includes(language) ? code : []))

/** A sentence puts optional words in brackets. */
const shellOf = (page) => [
  ...codeOf(page, 'sh', 'bash'),
  ...spansOf(page).flatMap((span) => (/^(source <\()?(rille|npm) /.test(span) ? span.replace(/ \[.*\]/, '') : [])),
]

const { scripts } = JSON.parse(textOf('package.json'))

/** What is wrong with a command, if it is one of Rille's or of npm's scripts. */
function faultIn([program, ...args]) {
  if (program === 'npm' && ['run', 'start', 'test'].includes(args[0]))
    return !Object.hasOwn(scripts, args[args[0] === 'run' ? 1 : 0]) && 'There is no such script.'
  if (program !== 'rille') return false
  try {
    const { flags, subcommand, words } = parseCommandLine(args)
    // The parser takes any other words for a prompt.
    return !subcommand && !flags.print && /^[a-z]+$/.test(words[0] ?? '') && 'There is no such subcommand.'
  } catch ({ message }) {
    return message
  }
}

const faultsIn = (sources) =>
  sources.flatMap(commandsIn).flatMap((words) => (faultIn(words) ? `${words.join(' ')}: ${faultIn(words)}` : []))

test.each(pages)('the shell commands of %s parse, and Rille and npm accept theirs', (page) => {
  expect(faultsIn(shellOf(page))).toEqual([])
})

test('so do the examples of --help', () => {
  expect(faultsIn([/^Examples\n(.*?)\n\n/ms.exec(commandLineHelp())[1]])).toEqual([])
})

/** Paths, stand-ins for any command, and the commands of other people's templates and servers. */
const NO_COMMANDS = /^\/(tmp|proc|v1|commands?|sync|(git|tracker):\w+)$/

/** What a page says to type in the chat, as words. It leaves out the commands that the page's own Lua adds. */
function slashCommandsOf(page) {
  const own = [
    ...codeOf(page, 'lua')
      .join()
      .matchAll(/add_command {\s+name = '(\w+)'/g),
  ].map(([, name]) => `/${name}`)
  return [...spansOf(page), ...codeOf(page, 'chat').flatMap((code) => code.split('\n'))]
    .map((line) => line.replace(/^\/(skill|template):\S+/, '/$1:NAME').split(' '))
    .filter(([name]) => /^\/[a-z][\w:-]*$/.test(name) && !NO_COMMANDS.test(name) && !own.includes(name))
}

/** The commands in the chat's /help, each with the words of its arguments. */
async function chatHelp() {
  const box = await sandbox()
  box.config("require 'rille.todo'")
  const chat = await openChat(box, [], { cols: 120, rows: 200 })
  chat.send('/help')
  await chat.shows(/Commands[\s\S]*Keys[\s\S]*esc close/)
  const rows = chat.text.split(/Commands|Keys/)[1].matchAll(/^ {4}(\/\S+).*(?:\n +\1 (.*))?/gm)
  return new Map([...rows].map(([, name, usage = '']) => [name, usage.match(/[\w-]+/g) ?? []]))
}

test('/help and the manual name the same commands, and /help has each argument that the manual spells out', async () => {
  const help = await chatHelp()
  const named = pages.flatMap(slashCommandsOf)
  const isKnown = ([name, first = '']) => help.has(name) && (!/^[a-z-]+$/.test(first) || help.get(name).includes(first))
  expect(named.filter((words) => !isKnown(words)).map((words) => words.join(' '))).toEqual([])
  expect([...help.keys()].filter((command) => !named.some(([name]) => name === command))).toEqual([])

  // `--text` is git's, and the others are Harbor's.
  const foreign = ['--text', '--n-tasks', '--effort', '--api-key-name', '--ak', '--ae']
  const flags = [...Object.keys(FLAGS).map((name) => `--${name}`), ...[...help.values()].flat(), ...foreign]
  const mentioned = MANUAL.flatMap(spansOf).flatMap((span) => /^--[a-z][\w-]*/.exec(span) ?? [])
  expect(mentioned.filter((flag) => !flags.includes(flag))).toEqual([])
})

test("the manual's goals are well formed", () => {
  const goals = pages.flatMap(slashCommandsOf).filter(([name]) => name === '/goal')
  expect(goals.length).toBeGreaterThan(0)
  for (const [, ...words] of goals) parseGoalCommand(words.join(' '))
})
