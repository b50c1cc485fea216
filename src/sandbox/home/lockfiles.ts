// Seeds a cache that is addressed by content with the packages that a lockfile names.
import { createHash } from 'node:crypto'
import { lstatSync, readlinkSync, renameSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { listDir, statOf, textOf } from '../../system/files.ts'
import { mirror } from './mirror.ts'

const textOrEmpty = (path: string): string => textOf(path) ?? ''

const digestsIn = (text: string): { algorithm: string; hex: string }[] =>
  [...text.matchAll(/\b(sha512|sha1)-([\w+/]+=*)/g)].map(([, algorithm = '', base64 = '']) => ({
    algorithm,
    hex: Buffer.from(base64, 'base64').toString('hex'),
  }))

type Locked = Partial<Record<'name' | 'version' | 'resolved' | 'integrity', string>>

function npm(lockfile: string, from: string, to: string): void {
  const spread = (hex: string): string => join(hex.slice(0, 2), hex.slice(2, 4), hex.slice(4))
  const linkContent = (text: string): void => {
    for (const { algorithm, hex } of digestsIn(text)) {
      const path = join('content-v2', algorithm, spread(hex))
      if (!statOf(join(to, path))) mirror(join(from, path), join(to, path))
    }
  }
  const text = textOrEmpty(lockfile)
  linkContent(text)

  // Where the lockfile gives no address, npm asks the registry, and its cache keeps the answers by their addresses.
  const settings = [process.env.npm_config_userconfig ?? join(homedir(), '.npmrc'), join(dirname(lockfile), '.npmrc')]
  const named = [
    ...settings
      .map(textOrEmpty)
      .join('\n')
      .matchAll(/registry\s*=\s*"?([^\s"]+)/g),
  ].map(([, url]) => url)
  const registries = new Set([
    ...named,
    process.env.npm_config_registry,
    process.env.NPM_CONFIG_REGISTRY,
    'https://registry.npmjs.org',
  ])
  const packages: Record<string, Locked> = JSON.parse(text).packages ?? {}
  for (const [folder, { name: given, version, resolved, integrity }] of Object.entries(packages)) {
    const name = given ?? folder.split('node_modules/').at(-1) ?? ''
    const paths = [name.replace('/', '%2f'), `${name}/-/${basename(name)}-${version}.tgz`]
    const guessed = [...registries].flatMap((top) =>
      top ? paths.map((path) => `${top.replace(/\/$/, '')}/${path}`) : [],
    )
    for (const url of resolved ? (integrity ? [] : [resolved]) : guessed) {
      const key = `make-fetch-happen:request-cache:${url}`
      const path = join('index-v5', spread(createHash('sha256').update(key).digest('hex')))
      mirror(join(from, path), join(to, path), { copied: '' })
      linkContent(textOrEmpty(join(from, path)))
    }
  }
}

function pnpm(lockfile: string, from: string, to: string): void {
  const digests = digestsIn(textOrEmpty(lockfile))
  for (const version of listDir(from)) {
    const [source, target] = [join(from, version), join(to, version)]
    const names = new Map<string, string[]>()
    const indexesOf = (hex: string): string[] => {
      const dir = join('index', hex.slice(0, 2))
      if (!names.has(dir)) names.set(dir, listDir(join(source, dir)))
      const named = names.get(dir)?.filter((name) => name.startsWith(hex.slice(2, 64))) ?? []
      return [...named.map((name) => join(dir, name)), join('files', hex.slice(0, 2), `${hex.slice(2)}-index.json`)]
    }
    // Since pnpm 11 the index is a database, so every file is linked.
    if (statOf(join(source, 'index.db'))) {
      mirror(source, target, { copied: '^/index\\.db', skipped: '^/(?!files|index\\.db)' })
      continue
    }
    for (const index of digests.flatMap(({ hex }) => indexesOf(hex))) {
      if (statOf(join(target, index))) continue
      for (const { hex } of digestsIn(textOrEmpty(join(source, index))))
        for (const path of ['', '-exec'].map((end) => join('files', hex.slice(0, 2), hex.slice(2) + end)))
          mirror(join(source, path), join(target, path))
      mirror(join(source, index), join(target, index))
    }
  }
}

/** A build asks for these without any file naming them. */
const BUILD_PACKAGES = ['editables', 'setuptools', 'wheel']

/** uv takes no link for an unpacked wheel, so each of its files is linked. */
function uv(files: string[], from: string, to: string, words: string[]): void {
  if (words.length === 0 && !files.some((file) => file.endsWith('uv.lock'))) return
  const normal = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, '-')
  const text = files.map(textOrEmpty).join('\n')
  const locked = [...text.matchAll(/^name = "(.+)"\nversion = "(.+)"\nsource/gm)]
  const named = text.replace(/^.*\burl = .*/gm, '').match(/[\w.-]+/g) ?? []
  const names = new Set([...named, ...words, ...BUILD_PACKAGES].map(normal))
  const children = (dir: string): string[] => listDir(join(from, dir)).map((name) => join(dir, name))
  const indexes = children('')
    .filter((bucket) => /^(wheels|simple|sdists)-/.test(bucket))
    .flatMap((bucket) => [join(bucket, 'pypi'), ...children(join(bucket, 'index'))])
  const entries = new Map<string, string[]>()
  for (const path of indexes.flatMap(children)) {
    const name = basename(path, '.rkyv')
    entries.set(name, [...(entries.get(name) ?? []), path])
  }
  const linksBelow = (path: string): string[] => {
    const stats = lstatSync(join(from, path))
    return stats.isSymbolicLink() ? [path] : basename(path) === 'src' ? [] : children(path).flatMap(linksBelow)
  }

  for (const name of names)
    for (const entry of entries.get(name) ?? []) {
      const versions = locked.flatMap(([, each, version = '']) => (each === name ? version : []))
      const isWanted = (link: string): boolean =>
        versions.length === 0 || versions.some((version) => link.startsWith(join(entry, version)))
      for (const link of linksBelow(entry).filter(isWanted)) {
        const archive = join(...readlinkSync(join(from, link)).split('/').slice(-2))
        if (!statOf(join(from, archive))) continue
        // Half a wheel would be installed without complaint.
        if (!statOf(join(to, archive))) {
          mirror(join(from, archive), join(to, `${archive}.part`))
          renameSync(join(to, `${archive}.part`), join(to, archive))
        }
        const metadata = children(archive).map((dir) =>
          dir.endsWith('.dist-info') ? textOrEmpty(join(from, dir, 'METADATA')) : '',
        )
        for (const [, needed = ''] of metadata.join('').matchAll(/^Requires-Dist: ([\w.-]+)(?!.*extra)/gm))
          names.add(normal(needed))
      }
      mirror(join(from, entry), join(to, entry), { skipped: '(\\.lock|/src)$' })
    }
}

type Seeding = (files: string[], from: string, to: string, words: string[]) => void

const byFile =
  (seed: typeof npm): Seeding =>
  (files, from, to) => {
    for (const file of files) seed(file, from, to)
  }

export const LOCKFILES = { npm: byFile(npm), pnpm: byFile(pnpm), uv }
