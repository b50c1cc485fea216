// Package managers get caches that they may write, which are seeded from the user's own.
import { basename, dirname, join, resolve } from 'node:path'
import { isInside, realPath } from '../../system/paths.ts'
import { withoutSecretOptions } from './formats/credentials.ts'
import { under } from './places.ts'
import type { Seed } from './seeding.ts'
import type { Survey } from './survey.ts'

/** By variable, its folder in the private caches. */
const FOLDERS = {
  XDG_CACHE_HOME: 'xdg',
  npm_config_cache: 'npm',
  PNPM_HOME: 'pnpm',
  COREPACK_HOME: 'corepack',
  BUN_INSTALL_CACHE_DIR: 'bun',
  DENO_DIR: 'deno',
  PLAYWRIGHT_BROWSERS_PATH: 'playwright',
  CYPRESS_CACHE_FOLDER: 'cypress',
  PIP_CACHE_DIR: 'pip',
  UV_CACHE_DIR: 'uv',
  PRE_COMMIT_HOME: 'pre-commit',
  CARGO_HOME: 'cargo',
  GOPATH: 'go',
  GOMODCACHE: 'go/pkg/mod',
  GOCACHE: 'go-build',
  MAVEN_USER_HOME: 'maven',
  GRADLE_USER_HOME: 'gradle',
  NUGET_PACKAGES: 'nuget',
  DOTNET_CLI_HOME: 'dotnet',
  MISE_CACHE_DIR: 'mise',
  CCACHE_DIR: 'ccache',
}

const hasMounts = process.platform === 'linux'

/** Maven splits its options at spaces, which the path of the private caches may have. */
const MAVEN_REPOSITORY = hasMounts ? '/run/rille/maven' : 'maven/repository'

const QUIET = {
  // Their checks for a newer version would ask for a host that the work does not need.
  npm_config_update_notifier: 'false',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  // No hard link can be made from one mount to another, and uv warns when it finds that out.
  UV_LINK_MODE: 'copy',
}

type Cache = Omit<Seed, 'from' | 'to'> & {
  /** The place of the user's own. */
  from: string
  to: string
  /** The checkout records where it lies, so the private one has to appear in its place. */
  isFixed?: true
}

const NPM = { tools: 'npm npx', marks: 'package-lock.json npm-shrinkwrap.json' }
const YARN = { tools: 'yarn', marks: 'yarn.lock' }
const CARGO = { tools: 'cargo', marks: 'Cargo.toml' }
const GRADLE = { tools: 'gradle gradlew', marks: 'gradlew build.gradle build.gradle.kts' }
const MAVEN = { tools: 'mvn mvnw', marks: 'pom.xml' }
const PYTHON = { tools: 'pip pip3', marks: 'pyproject.toml requirements.txt setup.py' }

const CACHES: Cache[] = [
  { from: '$npm_config_cache/_cacache', to: 'npm/_cacache', ...NPM, lockfile: 'npm' },
  { from: '$npm_config_cache/_npx', to: 'npm/_npx', tools: 'npx', marks: '', depth: 2, skipped: '\\.lock$' },
  {
    from: '$npm_config_store_dir',
    to: 'pnpm/store',
    isFixed: true,
    tools: 'pnpm',
    marks: 'pnpm-lock.yaml',
    lockfile: 'pnpm',
  },
  { from: '$PNPM_HOME/.tools', to: 'pnpm/.tools', depth: 2 },
  // The second is root's.
  ...['$YARN_CACHE_FOLDER', '/usr/local/share/.cache/yarn'].map((from) => ({
    from,
    to: 'xdg/yarn',
    ...YARN,
    depth: 2,
    skipped: '/\\.tmp$',
  })),
  { from: '$YARN_GLOBAL_FOLDER', to: 'yarn', isFixed: true, ...YARN, skipped: '^/index$' },
  { from: '$COREPACK_HOME', to: 'corepack', depth: 3, copied: 'lastKnownGood\\.json$' },
  {
    from: '$BUN_INSTALL_CACHE_DIR',
    to: 'bun',
    tools: 'bun bunx',
    marks: 'bun.lock bun.lockb',
    depth: 1,
    skipped: '/\\.tmp$',
  },
  ...['npm', 'remote'].map((name) => ({
    from: `$DENO_DIR/${name}`,
    to: `deno/${name}`,
    tools: 'deno',
    marks: 'deno.lock',
    depth: 3,
  })),
  { from: '$XDG_CACHE_HOME/node-gyp', to: 'xdg/node-gyp', depth: 1 },
  { from: '$PLAYWRIGHT_BROWSERS_PATH', to: 'playwright', depth: 1, skipped: '/(\\.links|__dirlock)$' },
  { from: '$CYPRESS_CACHE_FOLDER', to: 'cypress', depth: 1 },
  // Its cache of responses may hold the headers of requests, and is of no use offline.
  { from: '$PIP_CACHE_DIR/wheels', to: 'pip/wheels', ...PYTHON },
  { from: '$XDG_CACHE_HOME/pypoetry/virtualenvs', to: 'xdg/pypoetry/virtualenvs', depth: 1, copied: '\\.toml$' },
  {
    from: '$UV_CACHE_DIR',
    to: 'uv',
    tools: 'uv uvx',
    marks: 'uv.lock pyproject.toml requirements.txt',
    lockfile: 'uv',
  },
  // Beside these lie patches of unstaged work in other checkouts. The database names the folders where they are.
  { from: '$PRE_COMMIT_HOME/db.db', to: 'pre-commit/db.db', copied: '' },
  ...['cache', 'index'].map((name) => ({
    from: `$CARGO_HOME/registry/${name}`,
    to: `cargo/registry/${name}`,
    ...CARGO,
  })),
  { from: '$CARGO_HOME/git/db', to: 'cargo/git/db', ...CARGO, copied: '^(?!.*/objects/)' },
  { from: '$CARGO_HOME/git/checkouts', to: 'cargo/git/checkouts', ...CARGO, depth: 2 },
  {
    from: '$GOMODCACHE/cache/download',
    to: 'go/pkg/mod/cache/download',
    tools: 'go',
    marks: 'go.mod',
    copied: '/(list|latest)$',
    skipped: '\\.lock$',
  },
  // Maven rewrites its records, and what was installed from a checkout, in place.
  {
    from: '$MAVEN_REPOSITORY',
    to: MAVEN_REPOSITORY,
    ...MAVEN,
    copied: '(\\.repositories|\\.properties|/maven-metadata[^/]*|-SNAPSHOT[^/]*)$',
    skipped: '(\\.lastUpdated|/\\.locks)$',
  },
  { from: '$MAVEN_USER_HOME/wrapper/dists', to: 'maven/wrapper/dists', ...MAVEN, depth: 2 },
  { from: '$GRADLE_USER_HOME/wrapper/dists', to: 'gradle/wrapper/dists', ...GRADLE, depth: 3, skipped: '\\.lck$' },
  { from: '$GRADLE_USER_HOME/jdks', to: 'gradle/jdks', ...GRADLE, depth: 1, skipped: '\\.lock$' },
]

/** Tools read these where they lie. */
const READ_IN_PLACE = [
  '$PRE_COMMIT_HOME/repo*',
  '$PUPPETEER_CACHE_DIR',
  '$NUGET_PACKAGES',
  '$GRADLE_USER_HOME/caches/modules-2',
]

/** Where the user's own cache is seen when the private one has its place. */
const ELSEWHERE = '/run/rille/caches'

export interface Caches {
  readable: string[]
  /** By the path at which commands see it, a folder of the private caches. */
  private: Map<string, string>
  /** By the path at which commands see it, a folder of the user's whose own path a private one has taken. */
  moved: Map<string, string>
  seeds: Seed[]
  env: NodeJS.ProcessEnv
  /** Where commands find pnpm's store. */
  store: string
}

export function findCaches(survey: Survey, root: string, caches: string): Caches {
  const found = { readable: READ_IN_PLACE.flatMap((place) => survey.find(place)), private: new Map(), moved: new Map() }
  if (hasMounts) found.private.set(MAVEN_REPOSITORY, 'maven-repository')
  const seeds: Seed[] = []
  const fixed = new Map<string, string>()
  for (const { from: place, to: name, isFixed, ...how } of CACHES) {
    const from = survey.locate(place) ?? ''
    const exists = survey.has(from)
    if (exists) found.readable.push(from)
    if (exists && isFixed && hasMounts && !survey.isTainted(from)) {
      const own = name.replaceAll('/', '-')
      fixed.set(name, from)
      found.private.set(realPath(from), own)
      found.moved.set(join(ELSEWHERE, own), realPath(from))
      seeds.push({ from: join(ELSEWHERE, own), to: from, ...how })
    } else seeds.push({ from, to: resolve(caches, name), ...how })
  }

  // These tools look for their settings beside their caches. Cargo also looks above the checkout, and would add up both.
  const cargoHome = survey.locate('$CARGO_HOME') ?? ''
  const isAbove = basename(cargoHome) === '.cargo' && isInside(realPath(dirname(cargoHome)), root)
  const settings = {
    cargo: isAbove ? [] : under('$CARGO_HOME', 'config config.toml'),
    gradle: ['$GRADLE_USER_HOME/gradle.properties'],
  }
  for (const [folder, places] of Object.entries(settings))
    for (const from of places.flatMap((place) => survey.locate(place) ?? []))
      seeds.push({ from, to: join(caches, folder, basename(from)) })

  const goFlags = process.env.GOFLAGS || /^GOFLAGS=(.*)/m.exec(survey.read(survey.locate('$GOENV') ?? '') ?? '')?.[1]
  const maven = [
    `-Dmaven.repo.local=${resolve(caches, MAVEN_REPOSITORY)}`,
    '-Daether.connector.http.useSystemProperties=true',
  ]
  const env = {
    ...Object.fromEntries(Object.entries(FOLDERS).map(([name, folder]) => [name, join(caches, folder)])),
    ...QUIET,
    // That value keeps the browsers in node_modules.
    ...(process.env.PLAYWRIGHT_BROWSERS_PATH === '0' && { PLAYWRIGHT_BROWSERS_PATH: '0' }),
    // Yarn 1 follows XDG_CACHE_HOME on Linux, and a later one would take this variable for the checkout's own cache.
    ...((!hasMounts || process.env.YARN_CACHE_FOLDER) && { YARN_CACHE_FOLDER: join(caches, 'xdg/yarn') }),
    YARN_GLOBAL_FOLDER: fixed.get('yarn') ?? join(caches, 'yarn'),
    GOFLAGS: `${goFlags ?? ''} -modcacherw`.trim(),
    MAVEN_OPTS: [withoutSecretOptions(process.env.MAVEN_OPTS ?? ''), ...maven].join(' ').trim(),
    GRADLE_RO_DEP_CACHE: survey.find('$GRADLE_USER_HOME/caches/modules-2').map(dirname)[0],
    NUGET_FALLBACK_PACKAGES: survey.find('$NUGET_PACKAGES')[0],
  }
  return { ...found, seeds, env, store: fixed.get('pnpm/store') ?? join(caches, 'pnpm/store') }
}
