import { MODES, REASONING_LEVELS } from '../../core/enums.ts'
import { UsageError } from '../../core/errors.ts'
import { GROUPINGS } from '../../store/usage-report.ts'
import { describeFlag, FLAGS, type Flag } from './flags.ts'
import { ACTIONS, SUBCOMMANDS, usageOf } from './subcommands.ts'

const flags: (Flag & { name: string })[] = Object.entries(FLAGS).map(([name, flag]) => ({
  name,
  ...flag,
  help: describeFlag(flag),
}))
const subcommands = Object.entries(SUBCOMMANDS)
const spellings = ({ name, short }: (typeof flags)[number]): string[] => [`--${name}`, ...(short ? [`-${short}`] : [])]

const actions = Object.entries({ ...ACTIONS, completions: ['bash', 'zsh', 'fish'] }).map(
  ([name, words]) => [name, words.join(' ')] as const,
)

/** The one kind of quoting that all three shells read alike. */
const quoted = (text: string): string => `'${text.replaceAll("'", `'"'"'`)}'`

/** The flags to offer after a subcommand, or where there is none. */
function flagsAfter(subcommand?: string): string {
  const fits = ({ name, goesWith }: (typeof flags)[number]): boolean =>
    !subcommand || (name !== 'print' && (goesWith?.some((each) => each === subcommand) ?? true))
  return flags.filter(fits).flatMap(spellings).join(' ')
}

// Bash splits `--mode=ask` into three words.
const bash = (): string => `_rille() {
  local current=\${COMP_WORDS[COMP_CWORD]#=} word option options words plain=()
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ $word == = ]]; then continue
    elif [[ $option && $word != -* ]]; then option=
    else
      case $word in
        ${flags.flatMap((flag) => (flag.value ? spellings(flag) : [])).join('|')}) option=$word ;;
        -*) option= ;;
        *) plain+=("$word") ;;
      esac
    fi
  done
  case \${plain[0]} in
    ${subcommands.map(([name]) => `${name}) options='${flagsAfter(name)}' ;;`).join('\n    ')}
    *)
      options='${flagsAfter()}'
      # A prompt may name files.
      [[ $option ]] || compopt -o default 2>/dev/null ;;
  esac
  [[ \${plain[0]} == test && ! $option ]] && option=FILE
  [[ $current == -* ]] && option=-
  case \${option:-\${plain[*]}} in
    -) words=$options ;;
    --mode) words='${MODES.join(' ')}' ;;
    --reasoning) words='${REASONING_LEVELS.join(' ')}' ;;
    --by) words='${GROUPINGS.join(' ')}' ;;
    -C|--directory|--add-dir|--config|--schema|FILE)
      compopt -o filenames 2>/dev/null
      local IFS=$'\\n' kind=file
      [[ $option == -C || $option == --directory || $option == --add-dir ]] && kind=directory
      COMPREPLY=($(compgen -A $kind -- "$current"))
      return ;;
    ${actions.map(([name, words]) => `${name}) words='${words}' ;;`).join('\n    ')}
    '') words='${subcommands.map(([name]) => name).join(' ')}' ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -F _rille rille`

function zsh(): string {
  const values: Record<string, string> = {
    mode: `(${MODES.join(' ')})`,
    reasoning: `(${REASONING_LEVELS.join(' ')})`,
    by: `(${GROUPINGS.join(' ')})`,
    config: '_files',
    schema: '_files',
    directory: '_files -/',
    'add-dir': '_files -/',
  }
  const specs = flags.flatMap((flag) => {
    const { name, help, value, multiple } = flag
    const argument = value ? `:${name}:${values[name] ?? ' '}` : ''
    return spellings(flag).map((spelling) => quoted(`${multiple ? '*' : ''}${spelling}[${help}]${argument}`))
  })
  return `#compdef rille
_rille() {
  local -a subcommands=(${subcommands.map(([name, help]) => quoted(`${name}:${help}`)).join(' ')})
  _arguments ${specs.join(' \\\n    ')} \\
    '1: :{_describe command subcommands}' '*: :{${actions.map(([name, words]) => `[[ $line[1] == ${name} ]] && compadd ${words}`).join('; ')}; [[ $line[1] == test ]] && _files}'
}
compdef _rille rille`
}

function fish(): string {
  const values: Record<string, string> = {
    mode: `-x -a '${MODES.join(' ')}'`,
    reasoning: `-x -a '${REASONING_LEVELS.join(' ')}'`,
    by: `-x -a '${GROUPINGS.join(' ')}'`,
    config: '-r -F',
    schema: '-r -F',
    directory: "-x -a '(__fish_complete_directories)'",
    'add-dir': "-x -a '(__fish_complete_directories)'",
  }
  // __fish_use_subcommand would take a flag's value for a subcommand.
  const hasNone = `not __fish_seen_subcommand_from ${Object.keys(SUBCOMMANDS).join(' ')}`
  return [
    '-f',
    ...subcommands.map(([name, help]) => `-n '${hasNone}' -a ${name} -d ${quoted(help)}`),
    ...actions.map(([name, words]) => `-n '__fish_seen_subcommand_from ${name}' -a '${words}'`),
    "-n '__fish_seen_subcommand_from test' -F",
    ...flags.map(({ name, short, value, help }) =>
      [`-l ${name}`, short && `-s ${short}`, value && (values[name] ?? '-x'), `-d ${quoted(help)}`]
        .filter(Boolean)
        .join(' '),
    ),
  ]
    .map((line) => `complete -c rille ${line}`)
    .join('\n')
}

export function completions(shell = ''): string {
  const write = new Map(Object.entries({ bash, zsh, fish })).get(shell)
  if (!write) throw new UsageError(usageOf('completions'))
  return write()
}
