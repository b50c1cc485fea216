// With no sandbox, a command is read-only only if each of its options is known to be. Any other asks.

const GIT_DIFF = `-[pusbwWRMzaq] -U\\d* -[SG].+ --(stat|unified|diff-filter|color|word-diff|abbrev|find-renames)(=[\\w,%-]*)?
  --(cached|staged|patch|no-patch|numstat|shortstat|summary|name-only|name-status|check|no-color|no-renames|no-ext-diff)
  --(exit-code|quiet|raw|minimal|patience|histogram|merge-base|ignore-all-space|ignore-space-change|function-context)`

// A format with a G after its % would run gpg.
const GIT_LOG = `${GIT_DIFF} -\\d+ -n\\d* -[iSG] --(format|pretty)=(?!.*%.?G).*
  --(max-count|skip|since|until|after|before|author|committer|grep|date|decorate)(=.*)?
  --(oneline|graph|all|branches|tags|remotes|reverse|follow|merges|no-merges|first-parent|abbrev-commit|left-right)`

const OPTIONS: Record<string, string> = {
  ls: '-[1AaCcdFfGghiklmnopqRrSsTtUuvXx]+ --(all|almost-all|human-readable|recursive|reverse|group-directories-first|color=\\w+)',
  cat: '-[AbEnsTv]+',
  pwd: '-[LP]',
  head: '-[qv] -\\d+ -[nc][-+]?\\d* --(lines|bytes)=[-+]?\\d+',
  tail: '-[qv] -\\d+ -[nc][-+]?\\d* --(lines|bytes)=[-+]?\\d+',
  wc: '-[clmwL]+ --(lines|words|bytes|chars)',
  'git status':
    '-[sbz]+ -u(no|normal|all)? --(short|branch|long|ignored|no-renames) --(porcelain|untracked-files)(=\\w+)?',
  'git diff': GIT_DIFF,
  'git log': GIT_LOG,
  'git show': GIT_LOG,
  'git blame': '-[lstwefnp]+ -L[\\d,+]* --(porcelain|line-porcelain|show-email|date=\\w+)',
  'git branch': '-[arv]+ --show-current',
  'git rev-parse':
    '-q --(abbrev-ref|short(=\\d+)?|verify|show-toplevel|show-prefix|git-dir|is-inside-work-tree|symbolic-full-name)',
  'git ls-files':
    '-[cdmosuz]+ --(cached|deleted|modified|others|stage|unmerged|exclude-standard|full-name|error-unmatch)',
}

export function hasOnlyKnownOptions(name: string, args: string[]): boolean {
  const key = name === 'git' ? `git ${args[0]}` : name
  if (!Object.hasOwn(OPTIONS, key)) return false
  const known = new RegExp(`^(--|${OPTIONS[key]?.replace(/\s+/g, '|')})$`, 's')
  return args.every((arg) => !arg.startsWith('-') || known.test(arg))
}
