// Bundles src/ into dist/: a small launcher and the scripts that it loads on first use.
import { chmodSync, copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { build, transform } from 'esbuild'
import { buildClients } from './build-clients.mjs'
import { firstUse, splitEntryPoints, withSplitChunks } from './first-use.mjs'
import { joinChunks, nameOf } from './join-chunks.mjs'
import { libraryOptions } from './libraries.mjs'
import { licenceNotices } from './licences.mjs'

process.chdir(join(import.meta.dirname, '..'))
const { version } = JSON.parse(readFileSync('package.json', 'utf8'))
const node = { bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' }
const libraries = libraryOptions()

// esbuild splits only ES modules, and V8's code cache takes only scripts: split, then convert.
const { outputFiles, metafile } = await build({
  ...node,
  ...libraries,
  plugins: [firstUse(), ...libraries.plugins],
  entryPoints: ['src/frontends/cli/main.ts', ...splitEntryPoints],
  outdir: 'dist/chunks',
  entryNames: '[name]-[hash]',
  format: 'esm',
  splitting: true,
  mainFields: ['module', 'main'],
  write: false,
  metafile: true,
  define: { RILLE_VERSION: JSON.stringify(version) },
  logOverride: { 'direct-eval': 'silent' },
})

/** @param {string} source @returns {string} the path of its chunk */
const chunkOf = (source) => Object.keys(metafile.outputs).find((path) => metafile.outputs[path].entryPoint === source)

const chunks = new Map(
  outputFiles.map(({ path, text }) => [nameOf(path), withSplitChunks(text, (source) => nameOf(chunkOf(source)))]),
)

// Each file costs a start about half a millisecond, so all that a session needs goes into the first.
const main = chunkOf('src/frontends/cli/main.ts')
const atStart = new Set([chunkOf('src/frontends/cli/headless.ts'), main])
for (const chunk of atStart) {
  for (const { path, kind, external } of metafile.outputs[chunk].imports)
    if (kind === 'import-statement' && !external) atStart.add(path)
}
const parts = [...atStart].map((path) => ({
  ...metafile.outputs[path],
  name: nameOf(path),
  text: chunks.get(nameOf(path)),
}))
for (const { name } of parts) chunks.delete(name)
chunks.set(nameOf(main), await joinChunks(parts))

const scripts = new Map()
for (const [name, text] of chunks) {
  const { code } = await transform(text, {
    format: 'cjs',
    target: 'node20',
    supported: { 'dynamic-import': false },
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: 'none',
    lineLimit: 200,
  })
  scripts.set(name, `(function(module,exports,require,__dirname,importModule){${code}})\n`)
}

// esbuild leaves regular expressions as they are, and for one such character V8 keeps two bytes for each of the script's.
const escaped = (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`
scripts.set(nameOf(main), scripts.get(nameOf(main)).replace(/[\u0080-\uffff]/g, escaped))

rmSync('dist', { recursive: true, force: true })
mkdirSync('dist/chunks', { recursive: true })
const sources = [...scripts.values()].map((script) => Buffer.from(script))
const pack = { name: `${basename(main, '.js')}.pack`, places: {} }
let end = 0
for (const [index, name] of [...scripts.keys()].entries()) {
  pack.places[name] = [end, sources[index].length]
  end += sources[index].length
}
writeFileSync(join('dist/chunks', pack.name), Buffer.concat(sources))
const bundledForClients = await buildClients()
copyFileSync('node_modules/blessed/usr/xterm-256color', 'dist/xterm-256color')
// unpdf stays at 1.7, since later releases need a newer Node than Rille does.
const pdfReader = await build({
  ...node,
  entryPoints: ['src/tools/pdf/reader.ts'],
  outfile: 'dist/pdf-reader.mjs',
  format: 'esm',
  minify: true,
  metafile: true,
})
const terminalHost = await build({
  ...node,
  entryPoints: ['src/tools/terminal/host.ts'],
  outfile: 'dist/terminal-host.cjs',
  format: 'cjs',
  external: ['@lydell/node-pty'],
  metafile: true,
})
// The MCP client's own files hold copies of these.
const inlined = ['ajv', 'ajv-formats', 'content-type', 'fast-deep-equal', 'fast-uri', 'json-schema-traverse']
const bundled = [
  ...Object.keys(metafile.inputs),
  ...Object.keys(terminalHost.metafile.inputs),
  ...bundledForClients,
  ...Object.keys(pdfReader.metafile.inputs),
  ...inlined.map((name) => `node_modules/${name}`),
]
const pdfJs =
  'unpdf holds a copy of PDF.js, copyright Mozilla Foundation, under the Apache License 2.0 that is given above.'
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', `${licenceNotices(bundled)}\n\n${pdfJs}\n`)

await build({
  ...node,
  entryPoints: ['src/frontends/cli/launcher.ts'],
  outfile: 'dist/rille.cjs',
  format: 'cjs',
  banner: { js: '#!/usr/bin/env node' },
  define: { MAIN_CHUNK: JSON.stringify(nameOf(main)), PACK: JSON.stringify(pack) },
})
await build({ ...node, entryPoints: ['src/sandbox/runner.ts'], outfile: 'dist/sandbox-runner.cjs', format: 'cjs' })
chmodSync('dist/rille.cjs', 0o755)
