// What a plugin's manifest and a marketplace's list say.
import { join, relative, resolve } from 'node:path'
import type { Args } from '../core/types.ts'
import type { LoadedPlugin } from '../settings/settings.ts'
import { statOf } from '../system/files.ts'
import { isInside, shortPath } from '../system/paths.ts'
import { luaString } from './entry.ts'
import { JsonFile, jsonOf, type Node } from './json-file.ts'
import { MANIFEST, MARKETPLACE, type Owner } from './places.ts'

interface Listed {
  name: string
  node: Node
  /** Absent for a plugin that lies in another repository. */
  dir?: string
  source: Args
}

/** The plugins of the marketplace in a folder, if there is one. */
export function marketplaceIn(dir: string, owner: Owner): { file: JsonFile; listed: Listed[] } | undefined {
  if (!statOf(join(dir, MARKETPLACE))) return undefined
  const file = new JsonFile(join(dir, MARKETPLACE), owner)
  const fields = new Map(file.fields(file.top, 'it'))
  const { pluginRoot = '' }: Args = Object(jsonOf(fields.get('metadata')))
  const listed = file.items(fields.get('plugins'), 'plugins').map((node) => {
    const { name, source }: Args = Object(jsonOf(node))
    const local = typeof source === 'string' && resolve(dir, source.startsWith('.') ? '' : String(pluginRoot), source)
    return { name: String(name), node, dir: local || undefined, source: Object(source) }
  })
  return { file, listed }
}

/** The Lua that adds a plugin or a marketplace from where `source` says that it is. */
export function luaForSource({ repo, url, path, ref }: Args): string | undefined {
  const address = repo ?? url
  if (typeof address !== 'string') return undefined
  const src = /^[\w.-]+\/[\w.-]+$/.test(address) ? `https://github.com/${address}` : address
  const fields = Object.entries({ src, version: ref, subdir: path }).filter(([, value]) => typeof value === 'string')
  return `agent.add_plugins { { ${fields.map(([key, value]) => `${key} = ${luaString(String(value))}`).join(', ')} } }`
}

/** @param src the git address that the marketplace came from, if it did */
export function luaForListed({ dir, source }: Listed, top: string, src?: string): string | undefined {
  if (!dir) return luaForSource(source)
  return src
    ? luaForSource({ url: src, path: relative(top, dir) })
    : `agent.add_plugins { ${luaString(shortPath(dir))} }`
}

export interface Manifest {
  file: JsonFile
  fields: Map<string, Node>
}

/** A plugin's own manifest, or else its entry in a marketplace that lies in the same folder. */
export function manifestOf({ dir, name }: LoadedPlugin, owner: Owner): Manifest | undefined {
  if (statOf(join(dir, MANIFEST))) {
    const file = new JsonFile(join(dir, MANIFEST), owner)
    const isSound = !file.entries.some(({ fault }) => fault)
    return { file, fields: new Map(isSound ? file.fields(file.top, 'it') : []) }
  }
  const market = marketplaceIn(dir, owner)
  const here = market?.listed.filter((each) => each.dir === dir) ?? []
  const own = here.length === 1 ? here[0] : here.find((each) => each.name === name)
  return market && own && { file: market.file, fields: new Map(market.file.fields(own.node, 'a plugin')) }
}

/** The values of a field that takes one or a list. */
export const valuesOf = (node: Node | undefined): Node[] =>
  (node?.type === 'array' ? node.children : node && [node]) ?? []

/** The paths that a field names. One that is missing or leaves the plugin is a fault. */
export function pathsIn({ file, fields }: Manifest, key: string, dir: string): string[] {
  return valuesOf(fields.get(key)).flatMap((node) => {
    if (node.type !== 'string') return []
    const path = resolve(dir, node.value.replace(/^\$\{CLAUDE_PLUGIN_ROOT\}/, '.'))
    if (isInside(dir, path) && statOf(path)) return path
    file.fault(node, `${key} ${node.value}`, isInside(dir, path) ? 'does not exist' : 'lies outside the plugin')
    return []
  })
}
