import { lateCommonJs } from './late-commonjs.mjs'
import { patches } from './patches.mjs'
import { sdkHeaders } from './sdk-headers.mjs'

/**
 * The esbuild options for bundling Rille's libraries, which the build and the benchmark share.
 * @returns {import('esbuild').BuildOptions}
 */
export const libraryOptions = () => ({
  plugins: [patches(), sdkHeaders(), lateCommonJs()],
  // blessed's terminal widget asks for these without depending on them. Rille never opens that widget.
  external: ['pty.js', 'term.js'],
})
