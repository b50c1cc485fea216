import { expect, test } from 'vitest'
import { referencePage, stubs } from '../../src/lua/api/reference.ts'
import { ACTIONS } from '../../src/session/actions/index.ts'

test('the stubs match the declaration (npm run generate rewrites them)', async () => {
  await expect(stubs(ACTIONS)).toMatchFileSnapshot('../../lua/types/agent.lua')
})

test('the reference page matches the declaration (npm run generate rewrites it)', async () => {
  await expect(referencePage(ACTIONS)).toMatchFileSnapshot('../../docs/lua-api.md')
})

test('an action with a button needs no arguments', () => {
  const buttons = Object.values(ACTIONS).filter(({ button }) => button)
  expect(buttons.length).toBeGreaterThan(0)
  expect(buttons.filter(({ params }) => Object.values(params).some(({ isOptional }) => !isOptional))).toEqual([])
})
