import { defineConfig } from 'vitest/config'

/** Suites that need more than Node and git, or that load the machine on purpose. Each has its own npm script. */
const OPT_IN = ['live', 'browser', 'install', 'sandbox', 'lsp', 'bounds']
/** These run Rille only as a program, so their files can share a worker, which saves starting one for each. */
const THROUGH_THE_PROGRAM = ['e2e', 'released']
/** More than a small machine has cores, since many tests spend their time waiting. */
const WORKERS = 3

const filesIn = (folders) => folders.map((folder) => `test/${folder}/**/*.test.js`)

export default defineConfig(({ mode }) => {
  const shared = {
    setupFiles: ['test/support/setup.js'],
    env: ['sandbox', 'install', 'lsp'].includes(mode) ? { RILLE_TEST_SANDBOX: '1' } : {},
    testTimeout: 60_000,
    expect: { poll: { timeout: 15_000, interval: 20 } },
  }
  if (mode === 'sandbox') return { test: { ...shared, include: filesIn([mode]), maxWorkers: WORKERS, isolate: false } }
  if (OPT_IN.includes(mode)) return { test: { ...shared, include: filesIn([mode]), maxWorkers: 2 } }
  const exclude = filesIn([...OPT_IN, ...THROUGH_THE_PROGRAM])
  return {
    test: {
      maxWorkers: WORKERS,
      projects: [
        { test: { ...shared, name: 'program', include: filesIn(THROUGH_THE_PROGRAM), isolate: false } },
        { test: { ...shared, name: 'parts', include: ['test/**/*.test.js'], exclude } },
      ],
    },
  }
})
