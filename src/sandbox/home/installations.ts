// The user's programs, with what each needs in order to run.
import { lstatSync } from 'node:fs'
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path'
import { isExecutable } from '../../system/files.ts'
import { realPath } from '../../system/paths.ts'
import { under } from './places.ts'
import type { Survey } from './survey.ts'

/**
 * What version managers have installed. It is shown whether or not it is on the PATH, since a project picks its own
 * version, by a file or by its virtual environment. So nothing in the checkout has to be believed.
 */
const MANAGED = [
  ...under('$NVM_DIR', 'versions alias nvm.sh nvm-exec'),
  ...['$FNM_DIR', '~/.fnm'].flatMap((top) => under(top, 'node-versions aliases')),
  ...under('$VOLTA_HOME', 'bin tools layout.v*'),
  '$N_PREFIX/n/versions',
  '$BUN_INSTALL/install/global',
  '$XDG_CONFIG_HOME/yarn/global',
  ...['$PYENV_ROOT', '$RBENV_ROOT', '~/.nodenv', '~/.goenv', '~/.jenv'].flatMap((top) =>
    under(top, 'bin libexec shims versions version plugins completions pyenv.d rbenv.d nodenv.d'),
  ),
  ...['$UV_PYTHON_INSTALL_DIR', '$UV_TOOL_DIR', '~/.local/lib/python*', '$XDG_DATA_HOME/virtualenvs', '~/.virtualenvs'],
  ...['$PIPX_HOME', '~/.local/pipx'].flatMap((top) => under(top, 'venvs shared')),
  ...under('$RUSTUP_HOME', 'toolchains settings.toml update-hashes'),
  '~/sdk/go1*',
  ...under('$SDKMAN_DIR', 'candidates bin src libexec etc var/platform var/candidates'),
  '~/.jdks',
  ...under('$rvm_path', 'bin rubies gems wrappers environments scripts lib config'),
  ...['~/.rubies', '~/.gem/ruby', '$XDG_DATA_HOME/gem/ruby'],
  ...under('$ASDF_DIR', 'bin lib asdf.sh'),
  ...under('$ASDF_DATA_DIR', 'installs plugins shims'),
  ...under('$MISE_DATA_DIR', 'installs plugins shims'),
  '$XDG_STATE_HOME/mise/trusted-configs',
  ...under('~', '.tool-versions .nvmrc .node-version .python-version .ruby-version'),
  ...['~/.nix-profile', '$XDG_STATE_HOME/nix/profile'],
  ...under('$GHCUP_INSTALL_BASE_PREFIX/.ghcup', 'bin ghc hls share'),
  ...under('~/.cabal', 'store packages'),
  ...under('$DOTNET_ROOT', 'dotnet host sdk sdk-manifests shared packs templates tools'),
]

/** Installations that may be on no PATH. Each is shown only if it has one of the layouts. */
const PREFIXES = [
  ...['$JAVA_HOME', '$GOROOT', '$MAVEN_HOME', '$GRADLE_HOME', '$VIRTUAL_ENV', '$CONDA_PREFIX', '$HOMEBREW_PREFIX'],
  ...under('~', 'miniconda3 anaconda3 miniforge3 mambaforge .conda/envs/*'),
  ...['$MAMBA_ROOT_PREFIX', '$MAMBA_ROOT_PREFIX/envs/*', '$npm_config_prefix'],
]

/** By what marks it, the parts of the folder above a folder of programs. */
const LAYOUTS: Record<string, string> = {
  'lib/node_modules': 'lib/node_modules include/node',
  'lib/libnode*': 'lib/libnode*',
  'pyvenv.cfg': 'bin lib lib64 include share pyvenv.cfg',
  'lib/python*/os.py': 'bin lib lib64 include',
  'conda-meta': 'bin sbin condabin conda-meta lib lib64 libexec include share ssl etc go x86_64-* aarch64-*',
  'pkg/tool': 'bin pkg src lib api misc go.env VERSION',
  'lib/rustlib': 'bin lib libexec',
  'lib/jvm.cfg': 'bin lib conf include jmods release',
  'jre/lib': 'bin lib jre include release',
  'bin/m2.conf': 'bin boot lib conf',
  'lib/gradle-launcher*': 'bin lib',
  'lib/ruby': 'bin lib include',
  'lib/gcc': 'bin lib lib64 libexec include',
  'lib/clang': 'bin lib libexec include',
  Cellar: 'bin sbin Cellar opt lib libexec include share Homebrew etc/openssl* etc/ca-certificates',
}

/** They hold thousands of links, and none into the user's folders. */
const SYSTEM_PROGRAMS = /^\/(usr\/)?s?bin$|^\/(nix|gnu)\/store\//

export interface Installations {
  readable: string[]
  /** The real folders that programs were installed into, whatever their layout. */
  prefixes: string[]
}

export function findInstallations(survey: Survey): Installations {
  const readable = MANAGED.flatMap((place) => survey.find(place))
  const prefixes = new Set<string>()
  const seen = new Set<string>()

  const widen = (prefix: string): void => {
    if (!survey.has(prefix) || survey.isTainted(prefix)) return
    prefixes.add(realPath(prefix))
    if (seen.has(prefix) || SYSTEM_PROGRAMS.test(join(prefix, 'bin'))) return
    seen.add(prefix)
    for (const [mark, parts] of Object.entries(LAYOUTS))
      if (survey.find(join(prefix, mark)).length > 0)
        readable.push(...under(prefix, parts).flatMap((place) => survey.find(place)))
    const base = /^home\s*=\s*(\/.*)/m.exec(survey.read(join(prefix, 'pyvenv.cfg')) ?? '')?.[1]
    if (base) widen(dirname(base))
    if (survey.has(join(prefix, 'conda-meta'))) survey.find(join(prefix, 'envs/*')).forEach(widen)
  }

  const follow = (program: string): void => {
    if (!isExecutable(program) || survey.isTainted(program)) return
    const real = realPath(program)
    readable.push(program)
    const prefix = /^(.*?)\/lib\/node_modules\//.exec(real)?.[1]
    if (prefix || basename(dirname(real)) === 'bin') widen(prefix ?? dirname(dirname(real)))
  }

  const onPath = (process.env.PATH ?? '').split(delimiter).filter(isAbsolute)
  for (const dir of new Set(onPath.filter((each) => survey.has(each) && !survey.isTainted(each)))) {
    readable.push(dir)
    const real = realPath(dir)
    if (/\/(s?bin|condabin)$/.test(real)) widen(dirname(real))
    if (SYSTEM_PROGRAMS.test(real)) continue
    for (const program of survey.list(dir).map((name) => join(dir, name)))
      if (lstatSync(program, { throwIfNoEntry: false })?.isSymbolicLink() && dirname(realPath(program)) !== real)
        follow(program)
  }
  follow(process.execPath)
  const environments = survey.find('~/.conda/environments.txt').flatMap((file) => survey.read(file)?.split('\n') ?? [])
  for (const prefix of [...PREFIXES.flatMap((place) => survey.find(place)), ...environments.filter(isAbsolute)])
    widen(prefix)
  return { readable, prefixes: [...prefixes] }
}
