// Keeps libraries out of a start, which esbuild does by itself only for `import()`.

/** Required where nothing can wait. Each gets a chunk of its own, so that a start does not even read it. */
const SPLIT_OFF = ['gray-matter', 'picomatch', 'fengari-interop']

/** Fengari loads these, and `node:crypto` with them, for `os.tmpname`, `os.execute` and `debug.debug`. prelude.lua replaces all three. */
const FOR_FENGARI = { tmp: '', child_process: '', 'readline-sync': 'exports.setDefaultOptions = () => {}' }

export const splitEntryPoints = SPLIT_OFF.map((name) => ({ in: `split:${name}`, out: name }))

/**
 * @param {string} code
 * @param {(entryPoint: string) => string} chunkFor
 * @returns {string} the code, requiring those chunks by their real names
 */
export const withSplitChunks = (code, chunkFor) =>
  code.replace(/"chunk-of:(.+?)"/g, (_, name) => JSON.stringify(chunkFor(`split:${name}`)))

/** @returns {import('esbuild').Plugin} */
export const firstUse = () => ({
  name: 'first-use',
  setup(build) {
    const load = (namespace, contentsOf) =>
      build.onLoad({ filter: /.*/, namespace }, ({ path }) => ({ contents: contentsOf(path), resolveDir: '.' }))
    const anyOf = (names) => new RegExp(`^(${names.join('|')})$`)

    build.onResolve({ filter: anyOf(Object.keys(FOR_FENGARI)) }, ({ path, importer }) =>
      importer.includes('/fengari/') ? { path, namespace: 'for-fengari' } : undefined,
    )
    load('for-fengari', (name) => FOR_FENGARI[name])

    build.onResolve({ filter: anyOf(SPLIT_OFF) }, ({ path, namespace }) =>
      namespace === 'split' ? undefined : { path, namespace: 'stand-in' },
    )
    load('stand-in', (name) => `module.exports = require('chunk-of:${name}').default`)
    build.onResolve({ filter: /^chunk-of:/ }, ({ path }) => ({ path, external: true }))
    build.onResolve({ filter: /^split:/ }, ({ path }) => ({ path: path.slice('split:'.length), namespace: 'split' }))
    load('split', (name) => `export default require('${name}')`)
  },
})
