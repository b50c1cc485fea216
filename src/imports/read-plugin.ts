// A plugin's hooks and servers. Its commands, agents and skills are found with the context.
import { join } from 'node:path'
import type { LoadedPlugin } from '../settings/settings.ts'
import { statOf } from '../system/files.ts'
import type { Entry } from './entry.ts'
import { JsonFile, type Node } from './json-file.ts'
import { luaForListed, type Manifest, manifestOf, marketplaceIn, pathsIn, valuesOf } from './manifest.ts'
import { PLUGIN_HOOKS, SERVERS, type Site, type Source } from './places.ts'
import { readHooks } from './read-hooks.ts'
import { readServerFile, readServers } from './servers.ts'

const FOLDERS = ['commands', 'agents', 'skills']
const DESCRIBES =
  /^(\$schema|name|displayName|version|description|author|homepage|repository|license|keywords|source|category|tags|strict|metadata)$/

/** Hooks may stand under a key of that name, or alone. */
function unwrapped(file: JsonFile, node: Node | undefined): Node | undefined {
  const fields = new Map(node?.type === 'object' ? file.fields(node, 'hooks') : [])
  for (const [key, value] of fields.has('hooks') ? fields : [])
    if (key !== 'hooks' && !DESCRIBES.test(key)) file.leave(value, key, 'Rille has no such part of a plugin')
  return fields.get('hooks') ?? node
}

function readHookFile(path: string, source: Source, site: Site): Entry[] {
  const file = new JsonFile(path, source.owner)
  if (!file.entries.some(({ fault }) => fault)) readHooks(file, unwrapped(file, file.top), source, site)
  return file.entries
}

function readInline(manifest: Manifest, source: Source, site: Site): void {
  const { file, fields } = manifest
  for (const [key, value] of fields) {
    const inline = valuesOf(value).filter(({ type }) => type !== 'string')
    if (key === 'hooks') for (const node of inline) readHooks(file, unwrapped(file, node), source, site)
    else if (key === 'mcpServers') for (const node of inline) readServers(file, node, source, site)
    else if (FOLDERS.includes(key)) {
      pathsIn(manifest, key, source.dir)
      if (inline[0]) file.leave(inline[0], key, 'only paths are read here')
    } else if (!DESCRIBES.test(key)) {
      const lua = key === 'lspServers' ? 'agent.add_language_server { name = …, command = …, files = … }' : undefined
      file.leave(value, key, 'Rille has no such part of a plugin', lua)
    }
  }
}

/** Adding a marketplace adds none of the plugins that it lists, so each is named with the line that would. */
function readMarketplace({ dir, name, src }: LoadedPlugin, source: Source, site: Site, isPlugin: boolean): Entry[] {
  const market = marketplaceIn(dir, source.owner)
  if (!market) return []
  const { file, listed } = market
  const others = listed.filter((each) => each.dir !== dir && !site.plugins.some((added) => added.dir === each.dir))
  if (!isPlugin && others.length === listed.length) {
    const names = others.map((each) => each.name)
    const some = `${names.slice(0, 10).join(', ')}${names.length > 10 ? ' and more' : ''}`
    file.fault(undefined, name, `is a marketplace of ${some}. Add each by its subdir, which rille check gives`)
  }
  for (const each of others)
    file.leave(each.node, `plugin ${each.name}`, 'the marketplace only lists it', luaForListed(each, dir, src))
  return file.entries
}

export function readPlugin(plugin: LoadedPlugin, source: Source, site: Site): Entry[] {
  const { dir } = plugin
  const manifest = manifestOf(plugin, source.owner)
  const filesFor = (key: string, usual: string): string[] => [
    ...new Set([join(dir, usual), ...(manifest ? pathsIn(manifest, key, dir) : [])].filter(statOf)),
  ]
  const fromFiles = [
    ...filesFor('hooks', PLUGIN_HOOKS).flatMap((path) => readHookFile(path, source, site)),
    ...filesFor('mcpServers', SERVERS).flatMap((path) => readServerFile(path, source, site)),
  ]
  if (manifest) readInline(manifest, source, site)
  return [...fromFiles, ...(manifest?.file.entries ?? []), ...readMarketplace(plugin, source, site, Boolean(manifest))]
}
