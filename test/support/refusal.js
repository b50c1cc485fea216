import { expect } from 'vitest'
import { UsageError } from '../../src/core/errors.ts'

/** Expects what makes the program exit with 2 and one line: a UsageError, here with these words. */
export function expectRefusal(act, words) {
  expect(act).toThrow(UsageError)
  expect(act).toThrow(words)
  expect(act).toThrow(/^.+$/)
}
