// Two sides change a checkout at random. Git's own merge of the same changes says what should come of it.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { bash } from '../../support/model.js'
import { holds } from '../../support/property.js'
import { cleanUp, sandbox } from '../../support/sandbox.js'
import { differences, GIT, shell, treeOf } from '../../support/tree.js'
import { delegate, isClean } from '../../support/worktrees.js'

const BASE = 'mkdir d; for f in a b d/c d/e; do seq -f "$f %g" 12 > $f; done; printf "\\0" > bin; ln -s a link'
const path = fc.constantFrom('a', 'b', 'd/c', 'd/e', 'd', 'a/in', 'new/deep/n', 'bin', 'link')
const room = (name) => `rm -rf ${name}; mkdir -p $(dirname ${name})`
const plain = (name) => `[ -f ${name} -a ! -L ${name} ]`

const changesBy = (side) => {
  const edit = fc
    .tuple(path, fc.constantFrom(1, 6, 12))
    .map(([name, line]) => `${plain(name)} && sed -i '${line}s/$/ ${side}/' ${name}`)
  const others = [
    (name) => `${room(name)} && echo ${side} ${name} > ${name}`,
    (name) => `rm -rf ${name}`,
    (name) => `${plain(name)} && chmod +x ${name}`,
    (name) => `${room(name)} && ln -s nowhere-${side}-${name.length} ${name}`,
  ]
  return fc
    .array(fc.oneof(edit, edit, ...others.map((other) => path.map(other))), { minLength: 1, maxLength: 3 })
    .map((steps) => `${steps.join('\n')}\ntrue`)
}

/** Git keeps no empty folder. */
const filesOf = (root) => Object.fromEntries(Object.entries(treeOf(root)).filter(([, what]) => !what.startsWith('40')))

function mergedByGit(box, ours, theirs) {
  const commit = `git add -A; ${GIT} commit -q --allow-empty -m`
  const sides = `git checkout -qb theirs; ${theirs}; ${commit} t; git checkout -qb ours HEAD~; ${ours}; ${commit} o`
  const script = `git clone -q . ../model; cd ../model; ${sides}; ${GIT} merge -q -X no-renames --no-edit theirs >&2 && echo merged; true`
  return shell(box, script).includes('merged') ? filesOf(box.path('~/model')) : undefined
}

test('a merge gives what git would or changes nothing, and undo is exact', { timeout: 240_000 }, async () => {
  const outcomes = new Set()
  const property = fc.asyncProperty(changesBy('ours'), changesBy('theirs'), async (ours, theirs) => {
    const box = await sandbox()
    shell(box, BASE)
    box.commit()
    const expected = mergedByGit(box, ours, theirs)
    let before
    const meanwhile = async () => {
      // After the scan that follows the command, so that undo does not take these changes for the command's.
      await expect.poll(() => box.read(box.logPath(sessionId(box)))).toContain('"type":"changes"')
      shell(box, ours)
      before = treeOf(box.cwd)
      return 'Helped.'
    }
    delegate(box, { work: [bash(theirs), meanwhile] })
    await box.ask('go', '--mode', 'auto')
    const isMerged = !box.model.last.results[0].includes('Nothing was merged')
    expect([isMerged, isClean(box)]).toEqual([Boolean(expected), Boolean(expected)])
    outcomes.add(isMerged)
    if (expected) expect(filesOf(box.cwd)).toEqual(expected)
    if (expected) await box.ask('/undo', '-c')
    expect(differences(before, treeOf(box.cwd))).toEqual([])
    await cleanUp()
  })
  await holds(property, 20)
  expect(outcomes.size).toBe(2)
})

const sessionId = (box) => /(.*)\.jsonl/.exec(shell(box, 'ls ~/.local/share/rille/sessions'))[1]
