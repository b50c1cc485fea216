// A sandbox for one long-lived program that only reads, such as a language server. It has no network.
import { dirname, join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Checkout } from '../project/checkout.ts'
import { statOf } from '../system/files.ts'
import { realPath } from '../system/paths.ts'
import { findConfiner } from './availability.ts'
import { proxyVariables } from './environment.ts'
import { layOut, type Plan } from './instance.ts'
import type { Profile } from './profile.ts'
import { Sandbox } from './sandbox.ts'
import { seatbeltArguments } from './seatbelt.ts'
import { isTooWide } from './toolchains.ts'

/** What lies beside `bin` in a Python environment, a conda one, and lua-language-server's folder. */
const PREFIX_MARKERS = ['pyvenv.cfg', 'conda-meta', 'main.lua']

/** What has to be readable for a program or a script to run. */
function installationOf(file: string): string[] {
  const real = realPath(file)
  const prefix = dirname(dirname(real))
  const packages = /^.*?\/node_modules(?=\/)/.exec(real)?.[0]
  const isPrefix = PREFIX_MARKERS.some((name) => statOf(join(prefix, name))) && !isTooWide(prefix)
  return [file, packages ?? (isPrefix ? prefix : real)]
}

/** A mask is lost when its file is replaced. The birth time tells a new file that was given the old inode. */
const identities = ({ confinement }: Plan): string[] =>
  confinement.hidden.map(statOf).map((stats) => `${stats?.ino} ${stats?.birthtimeMs || stats?.ctimeMs}`)

/** The workspace is read-only in it, because nothing inspects what such a program leaves behind. */
export class ServerSandbox {
  private readonly sandbox: Sandbox
  private made?: { needs: string[]; plan: Plan; masked: string[] }

  constructor(private readonly checkout: Checkout) {
    this.sandbox = new Sandbox(checkout)
  }

  /**
   * The words to put before the program, and the variables to add.
   * @param files the program, and the files that it is told to run or read
   */
  wrap(profile: Profile, files: string[]): { argv: string[]; env: NodeJS.ProcessEnv } {
    const { root } = this.checkout
    const { scratch } = this.sandbox
    const found = findConfiner(root)
    if ('problem' in found) throw new Error(`the sandbox does not work: ${found.problem}`)
    const needs = files.flatMap(installationOf)
    const plan = this.planFor(profile, needs)
    this.made = { needs, plan, masked: identities(plan) }
    const isLinux = process.platform === 'linux'
    const args = isLinux ? layOut(plan, root, scratch).args : seatbeltArguments(plan.confinement, scratch, [])
    const env = {
      ...plan.env,
      ...proxyVariables({ ...process.env, ...plan.env }),
      TMPDIR: isLinux ? '/tmp' : scratch.tmp,
    }
    return { argv: [found.program, ...args], env }
  }

  /** False once the program would be given other mounts, or has lost one. */
  isCurrent(profile: Profile): boolean {
    if (!this.made) return true
    try {
      const plan = this.planFor(profile, this.made.needs)
      return isDeepStrictEqual([plan, identities(plan)], [this.made.plan, this.made.masked])
    } catch {
      // Starting it again names the cause.
      return false
    }
  }

  end(): Promise<void> {
    return this.sandbox.end()
  }

  private planFor(profile: Profile, needs: string[]): Plan {
    return this.sandbox.planner.planFor({
      ...profile,
      read: [...profile.read, ...needs],
      devices: [],
      isReadOnly: true,
    }).plan
  }
}
