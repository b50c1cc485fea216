/** zod offers these as namespaces, which esbuild keeps whole. Each stand-in has all that is used of one. */
const STAND_INS = [
  // Some sixty translations of its messages.
  { filter: /\/locales\/index\.js$/, from: '/zod/v4/', contents: "export { default as en } from './locales/en.js'" },
  // The SDK needs this only to convert schemas of zod 3, and it is given none.
  { filter: /^zod\/v3$/, from: '/@ai-sdk/provider-utils/', contents: 'export const ZodFirstPartyTypeKind = {}' },
]

/**
 * Leaves out the two thirds of zod that nothing uses, since the AI SDK loads it before every first request.
 * @returns {import('esbuild').Plugin}
 */
export const leanZod = () => ({
  name: 'lean-zod',
  setup(build) {
    for (const [index, { filter, from }] of STAND_INS.entries())
      build.onResolve({ filter }, ({ importer }) =>
        importer.includes(from) ? { path: String(index), namespace: 'lean-zod' } : undefined,
      )
    build.onLoad({ filter: /.*/, namespace: 'lean-zod' }, ({ path }) => ({
      contents: STAND_INS[path].contents,
      resolveDir: `${import.meta.dirname}/../node_modules/zod/v4`,
    }))
  },
})
