import { columns } from '../../core/text.ts'
import { describeFlag, FLAGS, type Flag } from './flags.ts'
import { formsOf, SUBCOMMANDS, type Subcommand } from './subcommands.ts'

const flags: [string, Flag][] = Object.entries(FLAGS)

const spelling = (name: string, { short, value }: Flag): string =>
  `${short ? `-${short},` : '   '} --${name}${value ? ` ${value}` : ''}`

const flagRows = flags.map(([name, flag]) => [spelling(name, flag), describeFlag(flag)])

function helpOn(subcommand: Subcommand): string {
  const own = flags
    .filter(([, { goesWith }]) => goesWith?.includes(subcommand))
    .map(([name, flag]) => [spelling(name, flag).trim(), flag.help])
  return [
    `${SUBCOMMANDS[subcommand]}.`,
    ['Usage', ...formsOf(subcommand)].join('\n  '),
    ...(own.length > 0 ? [`Options\n${columns(own, '  ')}`] : []),
    'rille --help lists the options that commands share, such as --json and -C.',
  ].join('\n\n')
}

export const help = (subcommand?: Subcommand): string => (subcommand ? helpOn(subcommand) : OVERVIEW)

const OVERVIEW = `Rille: a terminal coding agent that you configure in Lua.

Usage
  rille [options] [prompt]       Open the chat
  rille -p [options] [prompt]    Run without the chat; piped input is appended
  rille COMMAND                  Run one of the commands below
  rille help COMMAND             Show how to use that command
  rille -- WORDS                 Send the words as a plain message, never as a command

Commands
${columns(Object.entries(SUBCOMMANDS), '  ')}

Options
${columns(flagRows, '  ')}

Examples
  rille --model ollama/qwen3-coder
  git diff | rille -p 'Write a commit message for this'
  rille -p --mode auto "/goal --budget 200k --verify 'npm test' Fix the failing test"
  rille -p --bare --no-session --max-cost 1 --schema findings.json /review
  rille -c
  source <(rille completions bash)

Exit status
  0    The run finished
  1    The turn failed
  2    The flags or the config are wrong, or a key is missing
  3    A cap was reached, or a goal stopped before it was complete
  130  The run was interrupted

In the chat, /help lists the commands and keys.`
