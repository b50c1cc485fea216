// The top of the transcript: where you are and, until you have said something, what was loaded and what to try.
import { basename } from 'node:path'
import { plural } from '../../core/text.ts'
import type { Mode } from '../../core/types.ts'
import type { ChatSession } from '../../session/chat-session.ts'
import { statOf } from '../../system/files.ts'
import { shortPath } from '../../system/paths.ts'
import { drawHints } from './overlay.ts'
import { indent, type Line, span, truncate, wrap } from './styled.ts'

const MODES: Record<Mode, string> = {
  'read-only': 'The model may only look.',
  ask: 'Edits and commands ask first.',
  edit: 'Edits in this checkout run unasked, and commands ask first.',
  sandbox: 'Edits and commands run unasked, confined to this checkout.',
  auto: 'Everything runs unasked, and nothing is confined.',
}

const TIPS = [
  ['/plan', 'plan before editing'],
  ['@', 'attach a file'],
  ['/diff', 'review what changed'],
  ['!', 'run a command'],
  ['/rewind', 'go back to any turn'],
  ['/help', 'all commands and keys'],
] as const
const [LABEL_COLUMNS, KEY_COLUMNS, TIP_COLUMNS] = [9, 9, 33]
const MAX_NAMED_FILES = 2

function loaded({ context, settings, configFiles }: ChatSession): string[] {
  const own = (all: { scope: string }[] = []): number => all.filter(({ scope }) => scope !== 'built-in').length
  const files = context?.instructions.map(({ path }) => basename(path)) ?? []
  const counts = {
    'instruction file':
      files.length > MAX_NAMED_FILES || new Set(files).size < files.length ? files.splice(0).length : 0,
    skill: own(context?.skills),
    template: own(context?.templates),
    'sub-agent': own(context?.agents),
    plugin: settings.plugins.size,
    'MCP server': settings.mcpServers.size,
  }
  const [configFile] = configFiles.filter((path) => statOf(path)?.isFile())
  return [
    ...(configFile ? [basename(configFile)] : []),
    ...files,
    ...Object.entries(counts).flatMap(([noun, count]) => (count > 0 ? plural(count, noun) : [])),
  ]
}

function tips(session: ChatSession, width: number): Line[] {
  const { commands } = session.settings
  const cells = TIPS.filter(([key]) => !key.startsWith('/') || commands.has(key.slice(1))).map(
    ([key, text]): Line => [
      span(key.padEnd(KEY_COLUMNS), 'accent'),
      span(text.padEnd(TIP_COLUMNS - KEY_COLUMNS), 'dim'),
    ],
  )
  const across = width >= 2 * TIP_COLUMNS ? 2 : 1
  return cells.flatMap((_, at) =>
    at % across ? [] : [truncate(cells.slice(at, at + across).flat(), Math.max(width, TIP_COLUMNS))],
  )
}

export function drawWelcome(session: ChatSession, isEmpty: boolean, width: number): Line[] {
  const { context } = session
  const name = [
    span('Rille', 'heading', 'accent'),
    span(` ${RILLE_VERSION}  `, 'dim'),
    span(shortPath(session.options.cwd)),
  ]
  if (!context || !isEmpty) return [[], truncate(name, width)]
  const room = width - LABEL_COLUMNS
  const found = loaded(session).map((text) => span(text))
  const advice = context.instructions.length > 0 ? [] : ['no AGENTS.md; /init writes one']
  const labelled = (label: string, rows: Line[]): Line[] => indent(rows, span(label.padEnd(LABEL_COLUMNS), 'dim'))
  return [
    [],
    truncate(name, width),
    [],
    ...labelled('mode', wrap([span(MODES[session.settings.options.mode])], room)),
    ...labelled('loaded', drawHints([...found, ...advice], room)),
    [],
    ...labelled('try', tips(session, room)),
  ]
}
