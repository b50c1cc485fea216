import fc from 'fast-check'
import { expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { differences, shell, treeOf } from '../../support/tree.js'

// The long form: RILLE_TREES=500 npm test -- undo-random
const TREES = Number(process.env.RILLE_TREES ?? 20)

const NAMES = ['a', 'b', 'ignored', '.env', "'-s p*'", "$'new\\nline'", 'é', "$'\\xff\\xfe'"]
const name = fc.constantFrom(...NAMES)
const path = fc.array(name, { minLength: 1, maxLength: 2 }).map((parts) => `./${parts.join('/')}`)
const mode = fc.constantFrom('600', '644', '755', '444', '700')
const step = (weight, script, ...parts) => ({
  weight,
  arbitrary: fc.tuple(...parts).map((values) => script(...values)),
})
const withFolder = (at) => `mkdir -p "$(dirname ${at})";`

const MAKING = [
  step(12, (at, n) => `${withFolder(at)} echo ${n} > ${at}`, path, fc.nat()),
  step(4, (at) => `mkdir -p ${at}`, path),
  step(3, (at, to) => `ln -sn ${to} ${at}`, path, fc.oneof(name, fc.constant('/no/where'))),
  step(3, (at, bits) => `chmod ${bits} ${at}; [ -d ${at} ] && chmod u+rwx ${at}`, path, mode),
  step(1, (at) => `git init -q --template= ${at}`, path),
  step(1, (at) => `truncate -s 11M ${at}`, path),
  step(1, (at, to) => `ln ${at} ${to}`, path, path),
]
// Steps choose among the paths that exist, as most random ones do not.
const existing = fc.nat(99).map((n) => `"$(pick ${n})"`)
const CHANGING = [
  ...MAKING,
  step(8, (at) => `rm -rf ${at}`, existing),
  step(8, (at, to) => `mv ${at} ${to}`, existing, path),
  step(3, (at, to) => `cp -a ${at} ${to}`, existing, path),
  step(5, (at) => `echo more >> ${at}`, existing),
  step(3, (at) => `p=${at}; rm -rf "$p"; mkdir "$p"; echo in > "$p/a"`, existing),
  step(3, (at) => `p=${at}; rm -rf "$p"; echo file > "$p"`, existing),
  step(3, (at, to) => `p=${at}; rm -rf "$p"; ln -s ${to} "$p"`, existing, name),
  step(2, (at) => `p=${at}; gzip -c "$p" > packed && rm "$p"`, existing),
  step(2, (rule) => `echo ${rule} > .gitignore`, name),
]
const PICK = `pick() { local all=(); while IFS= read -rd '' p; do all+=("$p"); done < <(find . -mindepth 1 -name .git -prune -o -print0 | sort -z); printf %s "\${all[$1 % (\${#all[@]} + 1)]:-none}"; }`
const script = (steps, minLength, maxLength) =>
  fc
    .array(fc.oneof(...steps), { minLength, maxLength, size: 'max' })
    .map((lines) => `LC_ALL=C; ${PICK}\n${lines.join('\n')}\ntrue`)

const cases = fc.sample(
  fc.record({
    setUp: script(MAKING, 8, 20),
    commands: fc.array(script(CHANGING, 1, 5), { minLength: 1, maxLength: 3 }),
  }),
  { seed: 14, numRuns: TREES, unbiased: true },
)

/** As Rille prints a path. */
const escaped = (odd) => `\\x${Buffer.from(odd, 'latin1').toString('hex')}`
const printed = (path) => Buffer.from(path.replace(/[^ -~\x80-\xfd]/g, escaped), 'latin1').toString()

const contentsOf = (tree) => Object.values(tree).flatMap((version) => version.split(' ')[1] || [])

test.each(cases)(
  'random tree %#: undo is exact or names the path, and redo loses nothing',
  async ({ setUp, commands }) => {
    const box = await sandbox()
    shell(box, `printf 'ignored\\n.env\\n' > .gitignore\n${setUp}`)
    const before = treeOf(box.cwd)
    await box.results(
      commands.map((command) => call('bash', { command })),
      '--mode',
      'auto',
    )
    const after = treeOf(box.cwd)

    const { status, stderr } = await box.ask('/undo', '-c')
    if (status === 0) {
      // All that may stay is a new ignored file that is too large to keep, with the folders that hold it.
      const leftAlone = /Left alone, with whatever changed there: (.*)/s.exec(stderr)?.[1] ?? ''
      const left = differences(before, treeOf(box.cwd))
      expect(
        left.filter((path) => path in before || !leftAlone.includes(printed(path))),
        stderr,
      ).toEqual([])
    } else {
      expect(treeOf(box.cwd)).toEqual(after)
      expect(stderr).toMatch(/over 10 MB|repository's history/)
      expect(
        differences(before, after).some((path) => stderr.includes(printed(path))),
        stderr,
      ).toBe(true)
      expect(await box.ask('/undo rest', '-c')).toMatchObject({ status: 0 })
      const kept = contentsOf(treeOf(box.cwd))
      const survivors = contentsOf(before).filter((content) => contentsOf(after).includes(content))
      expect(survivors.filter((content) => !kept.includes(content))).toEqual([])
    }
    expect(await box.ask('/redo', '-c')).toMatchObject({ status: 0 })
    expect(treeOf(box.cwd)).toEqual(after)
  },
)
