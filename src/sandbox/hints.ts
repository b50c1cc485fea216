// The kernel tells a command no more than "no such file", so Rille tells the model when the sandbox is the cause.
import { homedir } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { CREDENTIALS } from '../policy/protected-paths.ts'
import { statOf } from '../system/files.ts'
import { cacheDir, configDir, dataDir, realPath, resolvePath, shortPath } from '../system/paths.ts'
import { type Confinement, isWithin } from './confinement.ts'
import { listeningPorts } from './listening.ts'
import { isTooWide } from './toolchains.ts'

export interface Evidence {
  command: string
  output: string
  cwd: string
  isReadOnly: boolean
  confinement: Confinement
  /** Whether a command would find this real path, if it is not hidden. */
  isMounted(path: string): boolean
  isHidden(path: string): boolean
}

const HOW_TO_ASK = 'If it has to, run it again with unconfined: true, which asks the user.'
const MISSING =
  /no such file|ENOENT|not found|does not exist|can(not|'t) (open|access|find|stat|cd|load)|bad interpreter|\.sock\b/i
const DENIED = /permission denied|EACCES/i
const UNWRITABLE = /read-only file ?system|EROFS|resource busy|EBUSY/i
const REFUSED = /connection refused|ECONNREFUSED|(failed to|couldn't|could not) connect/i
const UNROUTED = /network is unreachable|ENETUNREACH|name resolution|EAI_AGAIN|could not resolve host/i
const UNAUTHORIZED =
  /could not read (Username|Password)|Authentication failed|Permission denied \(publickey|Host key verification failed|ssh: Could not resolve|ssh: connect to host/
const UNSIGNED =
  /failed to sign the data|unable to sign the tag|Couldn't (load public key|get agent socket)|cannot run gpg/
/** People export their keys there. */
const SHELL_SETUP = /^~\/(\.(bashrc|bash_profile|profile|zshrc|zshenv|zprofile)$|\.(config|local\/share)\/fish(\/|$))/
const PATH = /(?<![\w.~/-])(?:~|\$HOME|\.\.)?(?:\/[\w.@+-]+)+/g
/** Only so much of an output is searched. What went wrong is nearly always at its end. */
const MAX_CHARS = 20_000

const linesWith = (sign: RegExp, output: string): string =>
  output
    .split('\n')
    .filter((line) => sign.test(line))
    .join('\n')

function missingPath({ command, output, cwd, isMounted, isHidden }: Evidence): string | undefined {
  const lines = linesWith(MISSING, output)
  const named = (text: string): string[] =>
    (text.match(PATH) ?? []).map((path) => path.replace('$HOME', '~').replace(/\.$/, ''))
  const paths = [...named(lines), ...named(command).filter((path) => lines.includes(basename(path)))]
  const path = paths
    .slice(0, 50)
    .map((each) => realPath(resolvePath(cwd, each)))
    .find((each) => statOf(each) && !isMounted(each) && !isTooWide(each) && !isWithin(['/dev', '/proc'], each))
  if (!path) return undefined
  const secrets = [dataDir(), cacheDir(), configDir(), ...CREDENTIALS.map((name) => join(homedir(), name))]
  if (
    isHidden(path) ||
    SHELL_SETUP.test(shortPath(path)) ||
    isWithin(secrets.map(realPath), path) ||
    statOf(path)?.isSocket()
  )
    return `cannot reach ${shortPath(path)}, which is kept out on purpose`
  const folder = shortPath(statOf(path)?.isDirectory() || isTooWide(dirname(path)) ? path : dirname(path))
  return `cannot see ${shortPath(path)}, which exists outside (the user can add it with: agent.add_sandbox { read = { '${folder}' } })`
}

function hiddenPath({ output, confinement: { hidden } }: Evidence): string | undefined {
  const lines = linesWith(DENIED, output)
  const path = lines ? hidden.find((each) => lines.includes(basename(each))) : undefined
  return path && `cannot open ${shortPath(path)}, which is hidden on purpose`
}

function unwritable({ output, isReadOnly }: Evidence): string | undefined {
  if (!UNWRITABLE.test(output)) return undefined
  return isReadOnly
    ? 'can write only in /tmp, since the mode is read-only'
    : 'can write only in the checkout and /tmp, and not to protected paths, nor move a folder that holds one'
}

function unreachable({ output, isReadOnly }: Evidence): string | undefined {
  const numbers = new Set(linesWith(REFUSED, output).match(/\b\d{2,5}\b/g))
  const port = numbers.size > 0 ? listeningPorts('self').find(({ port }) => numbers.has(String(port)))?.port : undefined
  if (!port && !UNROUTED.test(output)) return undefined
  if (isReadOnly) return 'has no network, since the mode is read-only'
  return port
    ? `cannot reach this machine's port ${port} (the user can add it with: agent.add_sandbox { hosts = { '127.0.0.1:${port}' } })`
    : 'can reach other hosts only through $HTTPS_PROXY'
}

function uncredentialed({ command, output }: Evidence): string | undefined {
  if (UNSIGNED.test(output)) return "has none of the user's keys, so git cannot sign (do not turn signing off)"
  return /\bgit\b/.test(command) && UNAUTHORIZED.test(output)
    ? "has none of the user's credentials, so git cannot push, or fetch what is private"
    : undefined
}

/** A line for the model, if there is evidence that a command wanted for access. */
export function explainRefusal(given: Evidence, ok: boolean): string | undefined {
  // A long output with a clean end more likely quotes these words than suffers from them.
  if (ok && given.output.length > 2000) return undefined
  const evidence = { ...given, output: given.output.slice(-MAX_CHARS) }
  const limits = [missingPath, hiddenPath, unwritable, unreachable, uncredentialed].flatMap(
    (find) => find(evidence) ?? [],
  )
  if (limits.length === 0) return undefined
  return `[This ran in the sandbox, where a command ${limits.join('; it ')}.${given.isReadOnly ? '' : ` ${HOW_TO_ASK}`}]`
}

/** Whether a failure could be the sandbox's doing at all. */
export const mayBeRefusal = (output: string): boolean =>
  [MISSING, DENIED, UNWRITABLE, REFUSED, UNROUTED, UNAUTHORIZED, UNSIGNED].some((sign) => sign.test(output))

export const explainReadOnlyCommand = (output: string, ok: boolean): string | undefined =>
  !ok && /read-only|denied|not permitted|cannot fork|could not open/i.test(output)
    ? `[This ran as a read-only command, which reads nothing outside the checkout and starts no program. ${HOW_TO_ASK}]`
    : undefined
