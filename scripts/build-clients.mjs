import { execFileSync } from 'node:child_process'
import { cpSync } from 'node:fs'
import { basename } from 'node:path'
import { build } from 'esbuild'

const shared = { bundle: true, format: 'esm', target: 'es2022', metafile: true, logLevel: 'warning' }

/** @returns {Promise<import('esbuild').BuildResult>} the page's own build */
async function buildCompanion() {
  const options = { ...shared, outdir: 'dist/companion', minify: true }
  const page = await build({
    ...options,
    entryPoints: { companion: 'src/frontends/companion/main.tsx' },
    splitting: true,
  })
  const { imports } = page.metafile.outputs['dist/companion/companion.js']
  const chunks = imports.filter(({ kind }) => kind === 'import-statement').map(({ path }) => basename(path))
  const SHELL = JSON.stringify(['.', 'companion.css', 'companion.js', 'icon.svg', ...chunks])
  await build({
    ...options,
    entryPoints: ['src/frontends/companion/worker/worker.ts'],
    format: 'iife',
    define: { SHELL },
  })
  cpSync('src/frontends/companion/static', 'dist/companion', { recursive: true })
  return page
}

/**
 * Builds the TypeScript SDK with its declarations, and the Companion.
 * @returns {Promise<string[]>} the paths of the bundled files
 */
export async function buildClients() {
  const results = await Promise.all([
    build({
      ...shared,
      entryPoints: ['src/frontends/client/index.ts', 'src/frontends/client/browser.ts'],
      outdir: 'dist/client',
      platform: 'node',
    }),
    buildCompanion(),
  ])
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'src/frontends/client'], {
    stdio: ['ignore', 2, 2],
  })
  return results.flatMap(({ metafile }) => Object.keys(metafile.inputs))
}
