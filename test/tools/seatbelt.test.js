// No machine that runs these has Seatbelt, so they hold the profile to what it is meant to say.
import { expect, test } from 'vitest'
import { seatbeltArguments } from '../../src/sandbox/seatbelt.ts'

const SCRATCH = { tmp: '/Users/a/cache/run/tmp', caches: '/Users/a/cache/caches' }
const ROOT = '/Users/a/data/worktrees/w'
const CONFINEMENT = {
  readable: [ROOT],
  writable: [ROOT],
  readOnly: [`${ROOT}/.git`, `${ROOT}/app/.rille`],
  hidden: ['/Users/a/data', '/Users/a/cache', `${ROOT}/keys/dev/.env`],
}

/** The profile's rules, each with its path in place. */
function rulesFor(confinement, ports) {
  const args = seatbeltArguments(confinement, SCRATCH, ports)
  const paths = Object.fromEntries(args.filter((arg) => /^P\d+=/.test(arg)).map((arg) => arg.split('=')))
  return args
    .at(-1)
    .replace(/\(param "(\w+)"\)/g, (_, name) => paths[name])
    .split('\n')
}

/** Of the rules about folders, the last that matches holds. */
function may(rules, access, path) {
  const about = rules.filter((rule) => rule.includes(`file-${access}*`) && !rule.includes('(regex'))
  const holds = (rule) => `${path}/`.startsWith(`${/\(subpath (.*)\)\)/.exec(rule)?.[1] ?? ''}/`)
  return !about.findLast(holds)?.startsWith('(deny')
}

test('services, jobs, signals, mounts and typing at a terminal are closed', () => {
  const rules = rulesFor(CONFINEMENT, [4000])
  expect(rules[2].slice(1, -1).split(' ')).toEqual(
    expect.arrayContaining(['deny', 'network*', 'mach-lookup', 'job-creation', 'signal', 'file-mount']),
  )
  expect(rules.filter((rule) => /^\(allow (signal|mach-lookup)|ioctl/.test(rule))).toEqual([
    '(allow signal (target same-sandbox))',
    expect.stringMatching(/^\(allow mach-lookup( \(global-name "com\.apple\.[\w.@]+"\))+\)$/),
    '(deny file-ioctl (ioctl-command TIOCSTI))',
  ])
  expect(rules.join('\n')).toContain('|ptmx|ttys[0-9]+)')
})

test('a command may listen on localhost, and connect only to the given ports', () => {
  expect(rulesFor(CONFINEMENT, [4000]).filter((rule) => rule.startsWith('(allow network'))).toEqual([
    '(allow network-bind network-inbound (local ip "localhost:*"))',
    '(allow network-outbound (remote tcp "localhost:4000"))',
  ])
})

test('the deeper path holds, and no folder above a guarded one can be renamed', () => {
  const rules = rulesFor(CONFINEMENT, [4000])
  const paths = [
    `${ROOT}/a`,
    `${SCRATCH.tmp}/a`,
    `${ROOT}/.git/config`,
    `${ROOT}/keys/dev/.env`,
    '/Users/a/data/x',
    '/tmp/x',
  ]
  expect(paths.map((path) => may(rules, 'read', path))).toEqual([true, true, true, false, false, true])
  expect(paths.map((path) => may(rules, 'write', path))).toEqual([true, true, false, false, false, false])
  expect(rules.slice(-4)).toEqual(
    ['', '/app', '/keys', '/keys/dev'].map((dir) => `(deny file-write-unlink (literal ${ROOT}${dir}))`),
  )
})

test('under a read-only profile a worktree is only read, and there is no network', () => {
  const rules = rulesFor({ ...CONFINEMENT, writable: [], readOnly: [] }, [])
  expect([may(rules, 'read', `${ROOT}/a`), may(rules, 'write', `${ROOT}/a`), may(rules, 'write', SCRATCH.tmp)]).toEqual(
    [true, false, true],
  )
  expect(rules.filter((rule) => rule.startsWith('(allow network'))).toEqual([])
})
