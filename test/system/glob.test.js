import { expect, test } from 'vitest'
import { globMatcher } from '../../src/system/glob.ts'

test.each([
  ['**/src/**/__tests__/**/*.test.*', 'a/src/b/__tests__/c.test.js'],
  ['**/*test*/**/*util*.ts/**', 'a/tests/b/my-utils.ts/c'],
  ['{**/*.ts,**/*.tsx,**/*.js,**/*.jsx,**/*.mjs,**/*.cjs}', 'a/b.mjs'],
  ['{src,lib,test}/**/*.{test,spec}.{js,jsx,ts,tsx}', 'lib/a.spec.tsx'],
  ['*/*/*/*/*/*/*.md', 'a/b/c/d/e/f/g.md'],
  ['**/!(*.d).@(ts|tsx)', 'a/b.ts'],
  ['routes/\\(app\\)/**/+page.*', 'routes/(app)/a/+page.svelte'],
  ['\\*a\\*a\\*a\\*a\\*a\\*\\(1\\)', '*a*a*a*a*a*(1)'],
])('%s is within the limits', (glob, path) => {
  expect([path, 'other'].map(globMatcher(glob))).toEqual([true, false])
})
