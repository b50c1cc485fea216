// The settings of the user's tools, without their credentials.
import { dirname, join } from 'node:path'
import { statOf } from '../../system/files.ts'
import { realPath, resolvePath } from '../../system/paths.ts'
import { filterGit, gitSettings } from './formats/git.ts'
import { filterIndented, filterPairs, filterProperties } from './formats/lines.ts'
import { filterToml } from './formats/toml.ts'
import { filterXml } from './formats/xml.ts'
import { under } from './places.ts'
import type { Survey } from './survey.ts'

/** Matches the keys in these lists, where `*` stands for any text. */
const keys = (...lists: string[]): RegExp =>
  new RegExp(`^(${lists.join(' ').replaceAll('.', '\\.').replaceAll('*', '.*').replaceAll(' ', '|')})$`, 'i')

const NPM = keys(
  'registry cafile ca strict-* prefix before min*-release-age* ignore-* engine-strict legacy-* save save-* audit* fund',
  'package-lock lockfile* omit* include install-* prefer-* offline fetch-* maxsockets loglevel progress script-shell',
  'replace-registry-host allow-* auto-install-peers *hoist* node-linker resolution-mode verify-* manage-* global-*',
  'package-* side-effects-cache virtual-store-* *mirror disturl python network-* init-* yarn-offline-*',
)
const YARN = keys(
  'npmRegistryServer npmScopes npmMinimalAgeGate nodeLinker enable* nm* pnp* httpsCaFilePath compressionLevel',
  'unsafeHttpWhitelist checksumBehavior defaultSemverRangePrefix httpTimeout httpRetry supportedArchitectures',
  'registry registries minimumReleaseAge* ignoreScripts',
)
const PIP = keys(
  '*index[-_]url no-index find-links trusted[-_]host cert *timeout retries constraint require-* pre *-binary',
  'no-build-isolation break-system-packages',
)
const UV = keys(
  'index. index.* pip. *index-url. *index-strategy. *no-index. *find-links. *no-build. *-binary. *exclude-newer* offline.',
  'native-tls. system-certs. resolution. prerelease. python-* compile-bytecode. allow-insecure-host.',
)
const CONDA = keys('*channels channel_alias channel_priority envs_dirs ssl_verify solver')
const CARGO = keys(
  'alias.* build.* target.* profile.* source.* term.* doc.* resolver.* unstable.* patch.* net.* cargo-new.* registries.*',
  'registry. registry.default. http. http.cainfo. http.timeout. http.multiplexing. http.check-revoke.',
)
const BUN = keys('install. install.registry.* install.scopes.* install.exact. install.cafile. install.linker.')
const GO = keys(
  'GOPROXY GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB GOINSECURE GOFLAGS GOTOOLCHAIN GOEXPERIMENT GO111MODULE',
  'GOVCS GOOS GOARCH GOAMD64 CGO_* CC CXX',
)
const MAVEN = keys(
  'toolchains/* settings/ settings/mirrors/* settings/activeProfiles/* settings/pluginGroups/* settings/offline/',
  'settings/profiles/ */profile/ */profile/id/ */profile/activation/* */profile/*repositories/* */profile/properties/',
  '*/profile/properties/maven.* */profile/properties/*url/ */profile/properties/*version/',
)
const GRADLE = keys(
  'org.gradle.jvmargs org.gradle.java.* org.gradle.daemon* org.gradle.parallel org.gradle.caching org.gradle.workers.*',
  'org.gradle.configur* org.gradle.console org.gradle.warning.* kotlin.* android.use* systemProp.*.trustStore *url',
)
const MISE = keys('tools.* settings.* alias.* tool_alias.* plugins.*')
const BUNDLER = keys('BUNDLE_PATH BUNDLE_JOBS BUNDLE_WITHOUT BUNDLE_RETRY BUNDLE_BUILD__* BUNDLE_MIRROR__*')

interface Format {
  filter(text: string, keys: RegExp): string
  keys: RegExp
  /** Those that start with no `~`, `/` or `$` lie in an installation. */
  places: string[]
}

const FORMATS: Format[] = [
  {
    filter: filterPairs,
    keys: NPM,
    places: [
      ...['~/.npmrc', '$npm_config_userconfig', '$npm_config_globalconfig', '/etc/npmrc', '$XDG_CONFIG_HOME/pnpm/rc'],
      ...[
        'etc/npmrc',
        'lib/node_modules/npm/npmrc',
        '~/.yarnrc',
        '/etc/yarnrc',
        'etc/yarnrc',
        '/usr/local/share/.yarnrc',
      ],
    ],
  },
  { filter: filterIndented, keys: YARN, places: ['~/.yarnrc.yml', '$XDG_CONFIG_HOME/pnpm/config.yaml'] },
  { filter: filterToml, keys: BUN, places: ['~/.bunfig.toml', '$XDG_CONFIG_HOME/.bunfig.toml'] },
  {
    filter: filterIndented,
    keys: PIP,
    places: [
      '$PIP_CONFIG_FILE',
      'pip.conf',
      ...['$XDG_CONFIG_HOME/pip', '~/.pip', '/etc', '/etc/xdg/pip'].map((dir) => `${dir}/pip.conf`),
    ],
  },
  {
    filter: filterToml,
    keys: UV,
    places: ['$UV_CONFIG_FILE', '$XDG_CONFIG_HOME/uv/uv.toml', '/etc/uv/uv.toml', '/etc/xdg/uv/uv.toml'],
  },
  {
    filter: filterIndented,
    keys: CONDA,
    places: ['$CONDARC', '~/.condarc', '~/.mambarc', '.condarc', ...under('/etc/conda', '.condarc condarc')],
  },
  { filter: filterToml, keys: CARGO, places: under('$CARGO_HOME', 'config config.toml') },
  { filter: filterPairs, keys: GO, places: ['$GOENV'] },
  {
    filter: filterXml,
    keys: MAVEN,
    places: ['~/.m2', '/etc/maven', 'conf'].flatMap((dir) => under(dir, 'settings.xml toolchains.xml')),
  },
  { filter: filterProperties, keys: GRADLE, places: ['$GRADLE_USER_HOME/gradle.properties', 'gradle.properties'] },
  {
    filter: filterToml,
    keys: MISE,
    places: ['$MISE_GLOBAL_CONFIG_FILE', '$XDG_CONFIG_HOME/mise/config.toml', '/etc/mise/config.toml'],
  },
  { filter: filterIndented, keys: BUNDLER, places: ['~/.bundle/config'] },
]

const GIT_CONFIGS = [
  '~/.gitconfig',
  '$XDG_CONFIG_HOME/git/config',
  '$GIT_CONFIG_GLOBAL',
  '$GIT_CONFIG_SYSTEM',
  '/etc/gitconfig',
  'etc/gitconfig',
]
const GIT_PATHS =
  /^(core\.(excludesfile|attributesfile|hookspath)|init\.templatedir|commit\.template|mailmap\.file|http\.sslca(info|path))$/

/** A setting that names certificates, or a folder of packages. */
const PATH_SETTING =
  /^[ \t]*(?:cafile|cert|cainfo|httpsCaFilePath|ssl_verify|find-links|constraint|systemProp\.javax\.net\.ssl\.trustStore)[ \t=:]+["'[]*([~/][^"'\n]*)/gm

/** Files that hold no credential, and that tools fail or go astray without. */
const PLAIN = [
  ...under('$XDG_CONFIG_HOME', 'git/ignore git/attributes uv/.python-version'),
  ...[
    'SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT DENO_CERT',
    'GIT_SSL_CAINFO GIT_SSL_CAPATH CARGO_HTTP_CAINFO npm_config_cafile AWS_CA_BUNDLE HTTPLIB2_CA_CERTS CONDA_SSL_VERIFY',
    'GIT_TEMPLATE_DIR PIP_FIND_LINKS PIP_CONSTRAINT UV_FIND_LINKS',
  ].flatMap((names) => names.split(' ').map((name) => `$${name}`)),
]

/** They may lie in a folder that is shown, above all where a variable has moved a tool's home to /opt or /usr/local. */
const SECRETS = [
  ...under('$CARGO_HOME', 'credentials credentials.toml'),
  ...under('$GRADLE_USER_HOME', 'init.gradle init.gradle.kts init.d daemon'),
  ...['~/.m2/settings-security.xml', '$npm_config_cache/_logs', '$NETRC', '/etc/netrc', '/etc/git-credentials'],
  ...['~/.virtualenvs/postactivate', '~/.virtualenvs/*/bin/postactivate'],
  ...['conda-meta/state', 'etc/conda/activate.d/env_vars.sh'],
]

export interface Settings {
  readable: string[]
  secret: string[]
  /** By the path as it is spelt. */
  copies: Map<string, string>
}

/**
 * @param prefixes the folders of installations
 * @param allowed the secret variables that commands are given
 */
export function findSettings(survey: Survey, prefixes: string[], allowed: string[]): Settings {
  const find = (places: string[]): string[] =>
    places
      .flatMap((place) => (/^[~/$]/.test(place) ? place : prefixes.map((prefix) => join(prefix, place))))
      .flatMap((place) => survey.find(place))
      .filter((path) => !realPath(path).startsWith('/dev/'))
  const settings: Settings = { readable: find(PLAIN), secret: find(SECRETS), copies: new Map() }
  const textOf = (file: string): string | undefined =>
    // One that cannot be read is given empty, since the real one might otherwise show.
    survey.isTainted(file) || statOf(file)?.isDirectory() ? undefined : (survey.read(file) ?? '')

  for (const { filter, keys, places } of FORMATS)
    for (const file of find(places)) {
      const text = textOf(file)
      if (text === undefined) continue
      const copy = filter(text, keys) + (keys === NPM ? tokenReferences(text, allowed) : '')
      settings.copies.set(file, copy)
      settings.readable.push(...find([...copy.matchAll(PATH_SETTING)].map(([, path = '']) => path.trim())))
    }

  const gitFiles = new Set(find(GIT_CONFIGS))
  const realFiles = new Set<string>()
  for (const file of gitFiles) {
    const text = textOf(file)
    if (text === undefined) continue
    settings.copies.set(file, filterGit(text))
    // Links could otherwise give one file endless names.
    if (realFiles.has(realPath(file))) continue
    realFiles.add(realPath(file))
    for (const { name, value = '' } of gitSettings(text))
      if (/^include(if)?\.path$/.test(name))
        for (const each of find([resolvePath(dirname(file), value)])) gitFiles.add(each)
      else if (GIT_PATHS.test(name) && /^[~/]/.test(value)) settings.readable.push(...find([value]))
  }
  return settings
}

/** The lines of an npmrc that only name a variable which commands have. */
const tokenReferences = (text: string, allowed: string[]): string =>
  [...text.matchAll(/^\/\/[^\s=@]+:_\w+ *= *\$\{(\w+)\} *$/gm)]
    .filter(([, name = '']) => allowed.includes(name))
    .map(([line]) => `${line}\n`)
    .join('')
