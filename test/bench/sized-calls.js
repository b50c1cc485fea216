// Real calls of about a recorded size, each on files of its own, so that what a build adds to a result is priced too.
const LINE = 'Some words stand in here for the code and the prose of a real working day.\n'
/** With its file's name and its number, a match takes about this many characters. */
const MATCH_CHARS = 100
const PATH_CHARS = 60
const MAX_NAME_CHARS = 200

export const filler = (chars) => ''.padEnd(chars, LINE)

/** Stands for the tools that Rille does not have. */
export const OTHER_TOOL = `
agent.add_tool {
  name = 'other',
  description = 'Looks something up',
  parameters = { properties = { query = { type = 'string' }, chars = { type = 'integer' } } },
  run = function(args) return (${JSON.stringify(LINE)}):rep(args.chars // ${LINE.length} + 1):sub(1, args.chars) end,
}`

/** The report that a sub-agent is to give, if this is the prompt of one. */
export function reportFor(prompt) {
  const [, chars] = /^Report in (\d+) characters\./m.exec(prompt) ?? []
  return chars && (filler(Number(chars)) || 'Done.')
}

/** Each gives the call's arguments, and the files that it needs. */
const CALLS = {
  read(stem, { args, result }) {
    const path = `${stem.padEnd(Math.min(args - 15, MAX_NAME_CHARS), '_')}.txt`
    return [{ path }, { [path]: filler(result) }]
  },
  bash: (path, { args, result }) => [{ command: `cat ${path} #`.padEnd(args - 14, ' x') }, { [path]: filler(result) }],
  write: (path, { args }) => [{ path, content: filler(args - 35) }],
  edit(path, { args }) {
    const [old_text, new_text] = ['Old', 'New'].map((word) => `${word} ${filler(args / 2 - 30)}`)
    return [{ path, old_text, new_text }, { [path]: old_text }]
  },
  grep(path, { args, result }) {
    const match = `${LINE.trim().padEnd(MATCH_CHARS - path.length - 5, '.')}\n`
    const lines = match.repeat(Math.round(result / MATCH_CHARS))
    return [{ path, pattern: 'words|x'.padEnd(args - 35, 'x') }, { [path]: lines }]
  },
  glob(path, { result }) {
    const length = Math.max(1, Math.round(result / PATH_CHARS))
    const files = Array.from({ length }, (_, index) => [`${path}/${index}`.padEnd(PATH_CHARS - 1, '_'), ''])
    return [{ path, pattern: '*' }, Object.fromEntries(files)]
  },
  task: (_, { args, result }) => [{ prompt: `Report in ${result} characters.\n`.padEnd(args - 13, LINE) }],
  other: (path, { args, result }) => [{ query: path.padEnd(args - 22, ' x'), chars: result }],
}

/** Writes what a call needs at `path`, and gives the call. */
export function sizedCall(box, path, sizes) {
  if (!Object.hasOwn(CALLS, sizes.tool))
    throw new Error(`The shape calls "${sizes.tool}". It may call: ${Object.keys(CALLS).join(', ')}.`)
  const [args, files = {}] = CALLS[sizes.tool](path, sizes)
  box.write(files)
  return { name: sizes.tool, args }
}
