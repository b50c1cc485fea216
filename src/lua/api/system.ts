import {
  appendFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  statSync,
  unlinkSync,
} from 'node:fs'
import { dirname } from 'node:path'
import { cwdOf } from '../../agent/turn.ts'
import { causeOf } from '../../core/errors.ts'
import { PRIVATE_FILE } from '../../system/data-file.ts'
import { checkReadable, statOf, writeAtomic } from '../../system/files.ts'
import { resolvePath } from '../../system/paths.ts'
import { JSON_NULL, MAX_STRING_BYTES } from '../values.ts'
import { type Declaration, declare, type Group } from './declare.ts'
import * as t from './types.ts'
import { web } from './web.ts'

interface FileFunction<S extends t.Shape> extends Pick<Declaration, 'name' | 'doc' | 'example' | 'returns'> {
  /** Those that follow the path. */
  params?: S
  run(path: string, args: t.Checked<S>, cwd: string): unknown
}

/** Its path starts at the working directory, and a failure names it. */
const onPath = <S extends t.Shape>({ params, run, ...described }: FileFunction<S>): Declaration =>
  declare<t.Shape>({
    ...described,
    params: { path: t.text, ...params },
    fallible: true,
    run({ host, scope }, args) {
      const cwd = cwdOf(scope) ?? host.cwd
      try {
        return run(resolvePath(cwd, String(args.path)), args as t.Checked<S>, cwd)
      } catch (error) {
        throw new Error(`${args.path}: ${causeOf((error as Error).cause ?? error)}`)
      }
    },
  })

const files = [
  onPath({
    name: 'fs.read',
    doc: "A file's bytes, up to 16 MB.",
    example: "local text, problem = agent.fs.read 'README.md'",
    returns: t.string,
    run(path) {
      checkReadable(statSync(path), MAX_STRING_BYTES)
      return readFileSync(path)
    },
  }),
  onPath({
    name: 'fs.write',
    doc: 'Replaces a file all at once, making its folders.',
    example: "agent.fs.write('notes/today.md', '# Today')",
    params: {
      data: t.bytes,
      options: t.optional(
        t.table('WriteOptions', {
          private: t.optional(t.boolean, 'Only you can read the file, or the folders made for it.'),
        }),
      ),
    },
    run(path, { data, options }) {
      if (options?.private) mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
      writeAtomic(path, data, options?.private ? PRIVATE_FILE : undefined)
    },
  }),
  onPath({
    name: 'fs.append',
    doc: 'Adds to the end of a file, creating it if need be.',
    example: "agent.fs.append('~/rille.log', os.date() .. '\\n')",
    params: { data: t.bytes },
    run: (path, { data }) => appendFileSync(path, data),
  }),
  declare({
    name: 'fs.exists',
    doc: 'Whether `fs.stat` finds anything at the path.',
    example: "if agent.fs.exists 'go.mod' then print 'This is a Go module.' end",
    params: { path: t.text },
    returns: t.boolean,
  }),
  onPath({
    name: 'fs.stat',
    doc: 'Describes what is at the path, following symbolic links.',
    example: "print(agent.fs.stat('.').type)",
    returns: t.table('Stat', {
      type: t.oneOf(['file', 'directory', 'other']),
      size: t.amount,
      modified: t.described(t.amount, 'Seconds since 1970.'),
    }),
    run(path) {
      const stats = statSync(path)
      return {
        type: stats.isFile() ? 'file' : stats.isDirectory() ? 'directory' : 'other',
        size: stats.size,
        modified: stats.mtimeMs / 1000,
      }
    },
  }),
  onPath({
    name: 'fs.list',
    doc: 'The names in a folder, sorted.',
    example: "for _, name in ipairs(agent.fs.list '.') do print(name) end",
    returns: t.list(t.string),
    run: (path) => readdirSync(path).sort(),
  }),
  onPath({
    name: 'fs.mkdir',
    doc: 'Makes a folder and its parents.',
    example: "agent.fs.mkdir 'build/reports'",
    run: (path) => mkdirSync(path, { recursive: true }),
  }),
  onPath({
    name: 'fs.remove',
    doc: 'Removes a file or an empty folder.',
    example: "agent.fs.remove 'scratch.txt'",
    run: (path) => (statOf(path)?.isDirectory() ? rmdirSync(path) : unlinkSync(path)),
  }),
  onPath({
    name: 'fs.rename',
    doc: 'Moves a file or a folder.',
    example: "agent.fs.rename('draft.md', 'final.md')",
    params: { to: t.text },
    run: (path, { to }, cwd) => renameSync(path, resolvePath(cwd, to)),
  }),
]

export const system: Group = {
  title: 'Files, JSON and HTTP',
  functions: [
    ...files,
    declare({
      name: 'json.encode',
      doc: 'A value as JSON. An empty table is `{}`, unless it came from a JSON list.',
      example: "print(agent.json.encode({ name = 'rille' }, 2))",
      params: { value: t.json, indent: t.optional(t.integer(0)) },
      returns: t.string,
      run: (_, { value, indent }) => JSON.stringify(value ?? null, undefined, indent),
    }),
    declare({
      name: 'json.decode',
      doc: 'JSON as a value. `null` is nil as a field, and `agent.json.null` anywhere else.',
      example: 'print(agent.json.decode(\'{"name": "rille"}\').name)',
      params: { text: t.string },
      returns: t.json,
      fallible: true,
      run: (_, { text }) => JSON.parse(text.replace(/^\ufeff/, '')) ?? JSON_NULL,
    }),
    ...web,
  ],
}
