import { expect, test } from 'vitest'
import { checkSchema } from '../../src/agent/reply-schema.ts'
import { expectRefusal } from '../support/refusal.js'

test.each([
  [{ properties: { a: { type: 'text' } } }, 'at #/properties/a: "text" is not a type'],
  [{ properties: { a: 'string' } }, 'properties/a'],
  [{ required: 'n' }, 'required'],
  [{ items: { pattern: '(' } }, 'Invalid regular expression'],
  [{ items: { $ref: '#/$defs/gone' } }, 'leads to nothing'],
  [{ $ref: '#' }, 'leads only to itself'],
  [[], 'must be a JSON object'],
])('the schema %j is refused by its name', (schema, words) => {
  const check = () => checkSchema(schema, 'The schema')
  expectRefusal(check, words)
  expect(check).toThrow(/^The schema /)
})
