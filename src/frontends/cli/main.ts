import { UsageError } from '../../core/errors.ts'
import { keepNothing } from '../../system/keeping.ts'
import { demandsOf, limitsOf } from './demands.ts'
import { EXIT, exit, fail, guardProcess, onEnd, print, surviveErrors } from './exit.ts'
import { BACKGROUND_PROCESS, type CommandLine, parseCommandLine } from './flags.ts'
import { enterWorktree, sessionOptions } from './session-options.ts'

async function run(commandLine: CommandLine): Promise<number> {
  const { flags, subcommand, words, literal } = commandLine
  if (flags.version || flags.help) {
    print(flags.version ? RILLE_VERSION : (await import('./help.ts')).help(subcommand))
    return EXIT.done
  }
  if (subcommand === 'send' || subcommand === 'stop') return (await import('./drive.ts'))[subcommand](commandLine)
  if (flags['no-session']) keepNothing()
  const demands = await demandsOf(flags)
  const namedServers = flags['mcp-config'] && (await import('./mcp-config.ts')).readMcpConfig(flags)
  const given = { ...sessionOptions(commandLine), namedServers }
  const options = await enterWorktree(given, flags.worktree)
  if (subcommand === 'serve' || subcommand === 'acp') surviveErrors()
  switch (subcommand) {
    case 'context':
    case 'project':
      return (await import('./inspect.ts')).inspect(subcommand, options, flags)
    case 'sessions':
      return (await import('./sessions.ts')).sessions(options, commandLine)
    case 'usage':
      return (await import('./usage.ts')).usage(commandLine)
    case 'models':
      return (await import('./models.ts')).models(options, commandLine)
    case 'serve':
      return (await import('./serve.ts')).serve(options, flags)
    case 'acp':
      return (await import('../acp/agent.ts')).acp(options, onEnd)
    case 'completions':
      print((await import('./completions.ts')).completions(words[0]))
      return EXIT.done
    case 'plugins':
      return (await import('./plugins.ts')).plugins(options, commandLine)
    case 'worktrees':
      return (await import('./worktrees.ts')).worktrees(options, commandLine)
    case 'test':
      return (await import('./test.ts')).test(commandLine)
    case 'init':
      return (await import('./init.ts')).init()
    case 'check':
      return (await import('./check.ts')).check(options, flags.json ?? false)
  }

  const prompt = { text: words.join(' '), literal }
  if (flags.print) return (await import('./headless.ts')).headless(options, prompt, flags.json ?? false, demands)
  if (flags.background) return (await import('./background.ts')).startInBackground(options, prompt, limitsOf(flags))
  if (!(process.stdin.isTTY && process.stdout.isTTY))
    throw new UsageError("The chat needs a terminal. Without one, use -p: rille -p 'your prompt'")
  if (subcommand === 'attach' && prompt.text)
    return (await import('./attach.ts')).attachOrResume(options, prompt.text, flags)
  const input = subcommand === 'attach' ? { text: '/board --quit', generated: true } : prompt
  return (await import('./chat.ts')).chat(options, input, flags)
}

const argv = process.argv.slice(2)
// Not from the parsed flags, since parsing may be what fails.
const wantsJson = argv.find((arg) => arg === '--json' || arg === '--') === '--json'

guardProcess(wantsJson)
Promise.resolve()
  .then(async () =>
    argv[0] === BACKGROUND_PROCESS && process.connected
      ? (await import('./background-process.ts')).serveInBackground()
      : run(parseCommandLine(argv)),
  )
  .then(exit, (error) => fail(error, wantsJson))
