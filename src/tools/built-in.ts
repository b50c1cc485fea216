// What the model is told of each tool. The code behind one loads when it is first called.
import { callDetails, plainDetails } from '../core/messages.ts'
import type { Args, CallDetails } from '../core/types.ts'
import { resolvePath } from '../system/paths.ts'
import { existingPathOf, MAX_OUTPUT_CHARS, noEffects, objectSchema, pathOf, type Tool } from './tool.ts'

const string = { type: 'string' }
const boolean = { type: 'boolean' }
const seconds = { type: 'number', minimum: 0 }
const fromOne = { type: 'integer', minimum: 1 }

const replacement = { old_text: string, new_text: string }

const FILE = ['file_path', 'file', 'filename']
const FOLDER = ['dir', 'directory']

/** Calls reach `run` only after their arguments have passed the schema. */
const checked = <T>(args: Args): T => args as T

const readsPath: Tool['effects'] = (args, cwd) => ({ reads: [existingPathOf(args, cwd)] })

const aboutFile =
  (kind: CallDetails['kind']): Tool['describe'] =>
  (args, cwd) =>
    typeof args.path === 'string' ? callDetails(kind, args.path, pathOf(args, cwd)) : plainDetails(args, kind)

const aboutSearch: Tool['describe'] = (args, cwd) =>
  typeof args.path === 'string'
    ? callDetails('search', `${args.pattern} in ${args.path}`, pathOf(args, cwd))
    : plainDetails(args, 'search')

export const BUILT_IN_TOOLS: readonly Tool[] = [
  {
    name: 'read',
    description:
      'Read text, a PDF, notebook or image. Long files come in parts: offset is the first line, limit the line count.',
    parameters: objectSchema(
      { path: string },
      { offset: { type: 'integer', minimum: 0 }, limit: fromOne, line_numbers: boolean },
    ),
    synonyms: { path: FILE, offset: ['start_line'], limit: ['max_lines'] },
    readOnly: true,
    effects: readsPath,
    describe: aboutFile('read'),
    run: async (args, context) => (await import('./read.ts')).read(checked(args), context),
  },
  {
    name: 'write',
    description: 'Create or replace a file, making its folders.',
    parameters: objectSchema({ path: string, content: string }),
    synonyms: { path: FILE, content: ['contents', 'text', 'file_text'] },
    readOnly: false,
    // A patch may have moved the content of a file that it deletes, so that counts as reading it.
    effects: (args, cwd) => ({
      writes: [pathOf(args, cwd)],
      ...(args.delete === true && { reads: [pathOf(args, cwd)] }),
    }),
    describe: aboutFile('edit'),
    preview: async (args, context) => (await import('./change.ts')).planWrite(checked(args), context).diff,
    run: async (args, context) => (await import('./change.ts')).write(checked(args), context),
  },
  {
    name: 'edit',
    description:
      'Replace old_text in a file. It must match once, unless replace_all. edits makes several, all or none.',
    parameters: objectSchema(
      { path: string },
      { ...replacement, replace_all: boolean, edits: { type: 'array', items: objectSchema(replacement) } },
    ),
    synonyms: { path: FILE, old_text: ['old_string', 'old_str'], new_text: ['new_string', 'new_str'] },
    readOnly: false,
    // One that fails quotes the nearest text, so an edit reads too.
    effects: (args, cwd) => ({ reads: [existingPathOf(args, cwd)], writes: [existingPathOf(args, cwd)] }),
    describe: aboutFile('edit'),
    preview: async (args, context) => (await import('./change.ts')).planEdit(checked(args), context).diff,
    run: async (args, context) => (await import('./change.ts')).edit(checked(args), context),
  },
  {
    name: 'bash',
    description:
      'Run a command in a fresh shell, with no input. timeout is in seconds; without one, it becomes a job after 120. Its processes end with it: set background for a server or watcher, tty for an interactive job. unconfined asks to leave a sandbox.',
    parameters: objectSchema(
      { command: string },
      { cwd: string, timeout: seconds, background: boolean, tty: boolean, unconfined: boolean },
    ),
    synonyms: { command: ['cmd'], cwd: ['workdir', 'working_directory', ...FOLDER], background: ['run_in_background'] },
    maxChars: MAX_OUTPUT_CHARS,
    readOnly: false,
    effects: (args, cwd) => ({
      command: String(args.command),
      unconfined: args.unconfined === true,
      ...(typeof args.cwd === 'string' && { cwd: resolvePath(cwd, args.cwd) }),
    }),
    describe: ({ command, cwd }) => plainDetails({ command: cwd ? `${command}  (in ${cwd})` : command }, 'execute'),
    run: async (args, context) => (await import('./bash.ts')).bash(checked(args), context),
  },
  {
    name: 'grep',
    description:
      'Search files by regular expression. glob picks files; context adds lines around matches. Skips ignored files.',
    parameters: objectSchema(
      { pattern: string },
      {
        path: string,
        glob: string,
        ignore_case: boolean,
        context: { type: 'integer', minimum: 0 },
        files_only: boolean,
      },
    ),
    synonyms: {
      pattern: ['query', 'regex'],
      path: [...FILE, ...FOLDER],
      glob: ['include'],
      ignore_case: ['-i', 'case_insensitive'],
      context: ['-C', 'context_lines'],
      files_only: ['-l', 'files_with_matches'],
    },
    readOnly: true,
    effects: readsPath,
    describe: aboutSearch,
    run: async (args, context) => (await import('./search.ts')).grep(checked(args), context),
  },
  {
    name: 'glob',
    description: 'List files that match a pattern such as src/**/*.ts. Skips ignored files.',
    parameters: objectSchema({ pattern: string }, { path: string }),
    synonyms: { pattern: ['glob'], path: FOLDER },
    readOnly: true,
    effects: readsPath,
    describe: aboutSearch,
    run: async (args, context) => (await import('./search.ts')).glob(checked(args), context),
  },
  {
    name: 'job',
    description:
      "Read a job's new output or screen, wait for it to end (timeout in seconds, default 60), stop it, or write input to its tty. Keys: <Enter> <Esc> <Tab> <Up> <C-c> etc.",
    parameters: objectSchema(
      { id: string, action: { type: 'string', enum: ['read', 'wait', 'stop', 'write'] } },
      { timeout: seconds, input: string },
    ),
    synonyms: { id: ['job_id', 'job'], input: ['text', 'keys', 'chars'] },
    isInput: ({ action }) => action === 'write',
    maxChars: MAX_OUTPUT_CHARS,
    readOnly: true,
    effects: noEffects,
    run: async (args, context) => (await import('./bash.ts')).job(checked(args), context),
  },
]
