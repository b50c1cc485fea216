import { readdirSync } from 'node:fs'
import { join, relative } from 'node:path'
import { causeOf } from '../core/errors.ts'
import { plural } from '../core/text.ts'
import type { Scope } from '../core/types.ts'
import type { Events } from '../events/events.ts'
import type { Questions } from '../events/questions.ts'
import type { RepositoryLua } from '../lua/sources.ts'
import { trust } from '../store/user-data.ts'
import { readText, statOf } from '../system/files.ts'
import { shortPath } from '../system/paths.ts'
import type { SessionOptions } from './options.ts'

const MAX_ENTRIES = 2000
const NEVER = 'never'

/** Every Lua file under a checkout's .rille folder, read once, so that what runs is what was agreed to. */
function readRepositoryLua(root: string): RepositoryLua {
  const dir = join(root, '.rille')
  const files = new Map<string, string>()
  const pending = statOf(dir)?.isDirectory() ? [dir] : []
  let entries = 0
  for (const folder of pending) {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name)
      if (++entries > MAX_ENTRIES) throw new Error(`it holds more than ${MAX_ENTRIES} files`)
      if (entry.isDirectory() && entry.name !== 'node_modules') pending.push(path)
      else if (entry.name.endsWith('.lua')) files.set(path, readText(path))
    }
  }
  return { dir, files: new Map([...files].sort()) }
}

async function hashOf({ dir, files }: RepositoryLua): Promise<string> {
  const { createHash } = await import('node:crypto')
  const contents = [...files].map(([path, text]) => [relative(dir, path), text])
  return createHash('sha256').update(JSON.stringify(contents)).digest('hex')
}

/** Whether the user trusts this checkout: to run its Lua, and to reach outside itself for context. */
export class Trust {
  isTrusted = false
  /** The hash that got "not now". */
  private postponed?: string

  constructor(private readonly needs: { options: SessionOptions; events: Events; questions: Questions }) {}

  /**
   * The repository's Lua, if it may run.
   * @param asking `if-new` asks about Lua that the user has not yet ruled on
   */
  async check(root: string, asking: 'never' | 'if-new' | 'always', scope: Scope): Promise<RepositoryLua | undefined> {
    const { options, events, questions } = this.needs
    const recorded = trust.read().checkouts[root]
    const hasConfig = statOf(join(root, '.rille', 'config.lua')) !== undefined
    this.isTrusted = options.trust === true
    if (!hasConfig && recorded === undefined && asking !== 'always') return undefined

    let lua: RepositoryLua
    try {
      lua = readRepositoryLua(root)
    } catch (error) {
      events.notify('warning', `Skipped the Lua in ${shortPath(join(root, '.rille'))}: ${causeOf(error)}.`)
      return undefined
    }
    const hash = await hashOf(lua)
    this.isTrusted ||= recorded === hash
    const isNew = hasConfig && !this.isTrusted && recorded !== NEVER && this.postponed !== hash
    if (asking === 'always' || (asking === 'if-new' && isNew)) await this.ask(root, lua, hash, recorded, scope)
    else if (hasConfig && !this.isTrusted) {
      events.notify(
        'warning',
        `Skipped .rille/config.lua: this repository is not trusted. ${questions.attended ? 'See /trust.' : 'Pass --trust to run it.'}`,
      )
    }
    return this.isTrusted ? lua : undefined
  }

  private async ask(
    root: string,
    lua: RepositoryLua,
    hash: string,
    recorded: string | undefined,
    { signal }: Scope,
  ): Promise<void> {
    const hasChanged = recorded !== undefined && recorded !== NEVER && recorded !== hash
    const effects = [
      ...(lua.files.size > 0
        ? [
            `Its .rille folder holds ${plural(lua.files.size, 'Lua file')}${hasChanged ? ', changed since you trusted it' : ''}. Trusted Lua can do anything you can.`,
          ]
        : []),
      'Once trusted, its instructions may also import and link to files outside the checkout.',
    ].join('\n')
    const source = [...lua.files].map(([path, text]) => `-- ${relative(root, path)}\n${text}`).join('\n')
    const decisions = [
      { value: 'trust', label: 'Trust' },
      { value: 'later', label: 'Not now' },
      { value: NEVER, label: 'Never' },
    ]
    const question = { kind: 'confirm', deliberate: true, title: `Trust ${shortPath(root)}?` } as const
    const view = source ? [{ value: 'view', label: 'View the Lua' }] : []
    let { value } = await this.needs.questions.ask(
      { ...question, detail: effects, options: [...view, ...decisions] },
      signal,
    )
    if (value === 'view')
      ({ value } = await this.needs.questions.ask(
        { ...question, detail: source, options: decisions, initial: 'later' },
        signal,
      ))

    if (value !== 'trust' && value !== NEVER) {
      this.postponed = hash
      return
    }
    trust.update(({ checkouts }) => {
      checkouts[root] = value === NEVER ? NEVER : hash
    })
    this.isTrusted = value === 'trust'
  }
}
