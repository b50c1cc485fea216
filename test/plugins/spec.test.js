import { expect, test } from 'vitest'
import { parseSpec } from '../../src/plugins/spec.ts'

test.each([
  [{ src: 'ext::sh -c true' }, 'cannot add "ext::sh -c true"'],
  [{ src: 'ssh://-oProxyCommand=true/x' }, 'it must be a folder'],
  [{ src: 'file:///x', version: '--help' }, 'the version "--help"'],
  [{ src: 'file:///x', version: 'a..b' }, 'the version "a..b"'],
  [{ src: 'file:///x', subdir: 'a/../..' }, 'the subdir "a/../.."'],
  [{ src: 'file:///x', name: '../up' }, '"../up" cannot be its name'],
  [{ src: '~/x', version: 'v1' }, 'a folder is used in place'],
])('%j is refused', (given, message) => {
  expect(() => parseSpec(given, '/')).toThrow(message)
})
