import { textOf } from '../system/files.ts'
import { findProgram } from '../system/find-program.ts'

/** By a system's id in /etc/os-release, or that of one it is like. */
const INSTALLERS: [RegExp, string][] = [
  [/debian|ubuntu/, 'sudo apt install bubblewrap'],
  [/fedora|rhel|centos/, 'sudo dnf install bubblewrap'],
  [/arch/, 'sudo pacman -S bubblewrap'],
  [/suse/, 'sudo zypper install bubblewrap'],
  [/alpine/, 'sudo apk add bubblewrap'],
  [/nixos/, 'nix profile install nixpkgs#bubblewrap'],
]

function installAdvice(): string {
  const release = textOf('/etc/os-release') ?? ''
  const ids = release.match(/^ID(_LIKE)?=.*/gm)?.join() ?? ''
  const command = INSTALLERS.find(([system]) => system.test(ids))?.[1]
  return command ? `Install it with: ${command}` : "Install your system's bubblewrap package."
}

/** The program that confines, or why there is none. It runs nothing, so a start can afford it. */
export function findConfiner(root?: string): { program: string } | { problem: string } {
  const program = findProgram(process.platform === 'darwin' ? 'sandbox-exec' : 'bwrap', root)
  if (program) return { program }
  if (process.platform !== 'linux') return { problem: 'this system has neither bubblewrap nor Seatbelt.' }
  return { problem: `bubblewrap (bwrap) is not on the PATH. ${installAdvice()}` }
}

/** What to do about a bubblewrap that would not start. */
export function adviceFor(output: string): string {
  if (/mount proc/i.test(output))
    return ' The kernel refuses a new /proc where part of the old one is masked, as it is in most containers. In Docker, add --security-opt systempaths=unconfined.'
  if (!/namespace|uid map|not permitted|permission denied/i.test(output)) return ''
  return ' It needs user namespaces. On Ubuntu 24.04 or later, give bwrap an AppArmor profile that allows them; in Docker, they are off unless the container is started with them. See docs/security.md.'
}
