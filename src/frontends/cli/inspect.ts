import type { SessionOptions } from '../../config/options.ts'
import { describeNotice } from '../../core/messages.ts'
import { columns } from '../../core/text.ts'
import { Session } from '../../session/session.ts'
import { shortPath } from '../../system/paths.ts'
import { EXIT, print, printError } from './exit.ts'
import type { Flags } from './flags.ts'

const SOURCES = { remote: 'from its remote', alias: 'from an alias', folder: 'from its folder' }

async function context(session: Session, { json, prompt }: Flags): Promise<string> {
  if (!json && !prompt) return session.call('explain_context', {})
  const facts = await session.call('get_context', {})
  return json ? JSON.stringify(facts, null, 2) : String(facts.system_prompt)
}

async function project(session: Session, { json }: Flags): Promise<string> {
  const { name, root, remote = null, source, dirs, note } = await session.call('describe_project', {})
  if (note) printError(note)
  if (json) return JSON.stringify({ name, root, remote, source, dirs }, null, 2)
  return columns([
    ['Project', `${name} (${SOURCES[source]})`],
    ['Root', shortPath(root)],
    ['Remote', remote ?? 'none'],
    ['Private files', `${shortPath(dirs.project)}/  (AGENTS.md, templates, skills/)`],
    ['Config', shortPath(dirs.config)],
    ['Sessions', shortPath(dirs.sessions)],
  ])
}

/** The subcommands that only look. They need no model and save nothing. */
export async function inspect(what: 'context' | 'project', options: SessionOptions, flags: Flags): Promise<number> {
  const session = new Session(options, { attended: false })
  session.subscribe((event) => event.type === 'notice' && printError(describeNotice(event)))
  await session.load()
  print(await { context, project }[what](session, flags))
  await session.close()
  return EXIT.done
}
