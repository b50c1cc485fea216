import type { SessionOptions } from '../../config/options.ts'
import { contextFacts, projectFacts } from '../../context/explain.ts'
import { describeNotice } from '../../core/messages.ts'
import { columns } from '../../core/text.ts'
import { describeContext, effectiveContext } from '../../session/commands/explain.ts'
import { Session } from '../../session/session.ts'
import { shortPath } from '../../system/paths.ts'
import { EXIT, print, printError } from './exit.ts'
import type { CommandLine } from './flags.ts'

interface Findings {
  data: unknown
  text: string
}

const SOURCES = { remote: 'from its remote', alias: 'from an alias', folder: 'from its folder' }

async function context(session: Session, promptOnly?: boolean): Promise<Findings> {
  const found = await effectiveContext(session, session.queue.scope)
  return {
    data: contextFacts(found, session.settings),
    text: promptOnly ? found.systemPrompt : await describeContext(session, found),
  }
}

async function project(session: Session): Promise<Findings> {
  const found = await session.workspace.project()
  if (found.note) printError(found.note)
  const data = projectFacts(found, session.settings)
  const text = columns([
    ['Project', `${data.name} (${SOURCES[data.source]})`],
    ['Root', shortPath(data.root)],
    ['Remote', data.remote ?? 'none'],
    ['Private files', `${shortPath(data.dirs.project)}/  (AGENTS.md, templates, skills/)`],
    ['Config', shortPath(data.dirs.config)],
    ['Sessions', shortPath(data.dirs.sessions)],
  ])
  return { data, text }
}

/** The subcommands that only look. They need no model and save nothing. */
export async function inspect(
  what: 'context' | 'project',
  options: SessionOptions,
  flags: CommandLine['flags'],
): Promise<number> {
  const session = new Session(options, { attended: false })
  session.subscribe((event) => event.type === 'notice' && printError(describeNotice(event)))
  await session.load()
  const { data, text } = await { context, project }[what](session, flags.prompt)
  print(flags.json ? JSON.stringify(data, null, 2) : text)
  await session.close()
  return EXIT.done
}
