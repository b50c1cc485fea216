import { readFileSync } from 'node:fs'

/** The SDK puts names in lower case first, and node:http checks them. */
const HEADERS = 'class Headers extends Map { constructor(fields = {}) { super(Object.entries(fields)) } }'

/**
 * Gives the AI SDK a `Headers` of its own, since touching Node's loads all of `fetch`. patches/README.md has the figure.
 * @returns {import('esbuild').Plugin}
 */
export const sdkHeaders = () => ({
  name: 'sdk-headers',
  setup(build) {
    build.onLoad({ filter: /@ai-sdk\/provider-utils\/dist\/index\.mjs$/ }, ({ path }) => ({
      contents: `${HEADERS}\n${readFileSync(path, 'utf8')}`,
    }))
  },
})
