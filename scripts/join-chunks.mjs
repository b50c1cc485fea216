// esbuild splits what every start needs into a hundred chunks, because later code shares parts of it. Linking those at
// run time would cost each start several milliseconds, so they become one chunk again.
import { basename } from 'node:path'
import { build } from 'esbuild'

/** @param {string} path @returns {string} the name that chunks require it by */
export const nameOf = (path) => `./${basename(path)}`

/**
 * @param {{ name: string, text: string, exports: string[] }[]} chunks ES modules, in the order that they are to run in
 * @returns {Promise<string>} one module, whose function `exportsOf(name)` gives what each of them exported
 */
export async function joinChunks(chunks) {
  const texts = new Map(chunks.map(({ name, text }) => [name, text]))
  const imports = chunks.map(({ name }, at) => `import * as chunk${at} from '${name}'`)
  // Getters, since a library's part of a chunk may be set up only when it is first used.
  const cases = chunks.map(
    ({ name, exports }, at) =>
      `case '${name}': return { ${exports.map((each) => `get ${each}() { return chunk${at}.${each} }`)} }`,
  )
  const { outputFiles } = await build({
    stdin: {
      contents: `${imports.join('\n')}\nexport function exportsOf(name) { switch (name) { ${cases.join('\n')} } }`,
    },
    bundle: true,
    format: 'esm',
    platform: 'node',
    write: false,
    logLevel: 'error',
    plugins: [
      {
        name: 'chunks',
        setup({ onResolve, onLoad }) {
          onResolve({ filter: /.*/ }, ({ path, kind }) =>
            kind === 'import-statement' && texts.has(path) ? { path, namespace: 'chunk' } : { path, external: true },
          )
          onLoad({ filter: /.*/, namespace: 'chunk' }, ({ path }) => ({ contents: texts.get(path) }))
        },
      },
    ],
  })
  return outputFiles[0].text
}
