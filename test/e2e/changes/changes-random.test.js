// Interleaves all that can change a checkout. After each step, no line of the user's or of the second session's is
// gone without the user's yes, and what Rille said matches the disk.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { applyPatch } from 'diff'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { bash, call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { filesIn, marksIn, Rille, scripts, tick } from '../../support/shared-checkout.js'
import { differences } from '../../support/tree.js'

// The long form: RILLE_SEQUENCES=2000 npm test -- changes-random
const SEQUENCES = Number(process.env.RILLE_SEQUENCES ?? 12)
const SEED = Number(process.env.RILLE_SEED ?? 24)
const BATCH = 12

const NAMES = ['a', 'b', 'dir/c']
/** Blocks that look alike, so that a search would find the wrong one. */
const START = Array.from({ length: 3 }, (_, block) => `${'same\n'.repeat(4)}slot${block}\n${'same\n'.repeat(4)}`).join(
  '',
)

const place = fc.record({ name: fc.constantFrom(...NAMES), slot: fc.nat(2) })
const fault = fc.oneof(
  { weight: 12, arbitrary: fc.constant(undefined) },
  ...['kill', 'fail', 'full'].map((kind) => ({
    weight: 1,
    arbitrary: fc.integer({ min: 1, max: 8 }).map((n) => `${kind} ${n}`),
  })),
)
const kind = (weight, type, fields = {}) => ({ weight, arbitrary: fc.record({ type: fc.constant(type), ...fields }) })
const act = fc.oneof(
  kind(4, 'edit', { place }),
  kind(4, 'command', { place }),
  kind(1, 'create'),
  kind(1, 'remove', { pick: fc.nat() }),
  kind(1, 'job', { place }),
  kind(2, 'save', { place }),
  kind(2, 'other', { place }),
)
const choice = { pick: fc.nat(), answer: fc.constantFrom('keep', 'keep', 'overwrite', 'cancel'), fault }
const turn = kind(6, 'turn', { acts: fc.array(act, { maxLength: 3, size: 'max' }), fault })
const step = fc.oneof(
  turn,
  kind(3, 'save', { place, isNew: fc.boolean() }),
  kind(1, 'other', { place }),
  kind(2, 'wakeJob'),
  kind(3, 'revert', { ...choice, scope: fc.constantFrom('turn', 'session'), isWhole: fc.boolean() }),
  kind(4, 'undo', choice),
  kind(2, 'undoOne', choice),
  kind(4, 'redo', choice),
  kind(2, 'rewind', { ...choice, part: fc.constantFrom('', '', ' chat', ' files') }),
)
const sequences = fc.sample(fc.tuple(fc.oneof(turn), fc.array(step, { minLength: 8, maxLength: 12 })), {
  seed: SEED,
  numRuns: SEQUENCES,
  unbiased: true,
})

const namesAfter = (lead, said) => lead.exec(said)?.[1].split(', ') ?? []
const inserting = ({ name, slot }, mark) => `sed -i 's/^slot${slot}$/&\\n${mark}/' ${name}`

class Sequence {
  count = 0
  /** The marks that must stay. */
  guarded = new Set()
  /** By each turn's text, the marks that its tools and commands made. */
  turns = new Map()
  jobs = []
  story = []

  constructor({ box, rille, second, steps }, number) {
    Object.assign(this, { box, rille, second, steps, number, dir: box.path(`~/checkout${number}`) })
    box.write(Object.fromEntries(NAMES.map((name) => [join(this.dir, name), START])))
  }

  get files() {
    return filesIn(this.dir)
  }

  async run(steps) {
    this.path = await (await this.rille.up()).create(this.dir)
    for (const step of steps) {
      this.story.push(JSON.stringify(step))
      await this[step.type](step)
      // Opening the session again is what clears up after a kill.
      if (!this.rille.served) await this.rille.send(this.path, '/jobs')
      await this.check()
    }
    await this.rille.served.post(`${this.path}/close`)
    if (this.otherPath) await this.second.served.post(`${this.otherPath}/close`)
  }

  async check() {
    const { files } = this
    const present = marksIn(Object.values(files).join())
    expect([...this.guarded].filter((mark) => !present.includes(mark))).toEqual([])
    expect(Object.keys(files).filter((name) => name.endsWith('.tmp'))).toEqual([])
    // On a full disk a file's earlier content may not have been kept, and the review says so.
    const marksOf = ({ path, diff, remarks }) =>
      /cannot be shown/.test(remarks) ? marksIn(files[path]) : this.added(diff)
    const shown = (await this.changes('session')).flatMap(marksOf)
    expect(shown.filter((mark) => !present.includes(mark))).toEqual([])
    expect(present.filter((mark) => /agent|job/.test(mark) && !shown.includes(mark))).toEqual([])
  }

  added(diff) {
    return marksIn(diff.match(/^\+.*/gm)?.join())
  }

  async changes(scope) {
    const { status, body } = await (await this.rille.up()).get(`${this.path}/changes?scope=${scope}`)
    expect(status, JSON.stringify(body)).toBe(200)
    return body.files
  }

  mark(who) {
    return `${who}${++this.count}`
  }

  async save({ place: { name, slot }, isNew }) {
    await tick()
    const mark = this.mark('user')
    const path = isNew ? (Object.keys(this.files).find((each) => each.startsWith('made')) ?? 'notes') : name
    const text = this.files[path] ?? ''
    writeFileSync(join(this.dir, path), isNew ? `${text}${mark}\n` : text.replace(`slot${slot}\n`, `$&${mark}\n`))
    this.guarded.add(mark)
  }

  editing({ name, slot }, mark) {
    return call('edit', { path: name, old_text: `slot${slot}\n`, new_text: `slot${slot}\n${mark}\n` })
  }

  async other({ place }) {
    const mark = this.mark('other')
    this.otherPath ??= await (await this.second.up()).create(this.dir)
    this.steps.set(`${mark} of ${this.number}`, [this.editing(place, mark)])
    await this.second.send(this.otherPath, `${mark} of ${this.number}`)
    expect(this.files[place.name]).toContain(mark)
    this.guarded.add(mark)
  }

  async wakeJob() {
    const job = this.jobs.shift()
    if (!job) return
    await tick()
    this.box.write({ [job]: '' })
    await expect.poll(() => this.box.exists(`${job}.done`), { interval: 3 }).toBe(true)
  }

  /** The model's reply for one act of a turn. */
  async replyFor({ type, place, pick }, made) {
    const mark = this.mark(type === 'job' ? 'job' : 'agent')
    const flag = this.box.path(`~/flags/${this.number}-${mark}`)
    const waiting = `until [ -e ${flag} ]; do sleep 0.01; done`
    if (type === 'save') await this.save({ place })
    if (type === 'job') {
      this.jobs.push(flag)
      return bash(`${waiting}; ${inserting(place, mark)}; touch ${flag}.done`, { background: true })
    }
    made.push(mark)
    if (type === 'edit') return this.editing(place, mark)
    if (type === 'command') return bash(inserting(place, mark))
    if (type === 'create') return bash(`mkdir -p made; echo ${mark} > made/${mark}`)
    if (type === 'other') {
      const hasBegun = () => this.box.exists(`${flag}.begun`) || this.hasEnded
      this.overlap = expect
        .poll(hasBegun, { interval: 3 })
        .toBe(true)
        .then(async () => {
          await this.other({ place })
          this.box.write({ [flag]: '' })
        })
      return bash(`touch ${flag}.begun; ${waiting}`)
    }
    const own = Object.entries(this.files).filter(([name, text]) => name.startsWith('made') && !/user/.test(text))
    return type === 'remove' && own.length > 0
      ? bash(`rm ${own[pick % own.length][0]}`)
      : call('glob', { pattern: 'a' })
  }

  async turn({ acts, fault }) {
    const [text, made, before] = [`turn ${this.turns.size + 1} of ${this.number}`, [], this.files]
    this.turns.set(text, made)
    this.steps.set(
      text,
      acts.map((act) => () => this.replyFor(act, made)),
    )
    // A turn has many more writes than a restore.
    const later = fault?.replace(/\d+/, (n) => n * 3)
    this.hasEnded = false
    const end = await this.rille.under(later, () => this.rille.send(this.path, text))
    this.hasEnded = true
    await this.overlap
    this.note(end)
    if (end.hasStruck) return this.jobs.splice(0)
    expect(end.status).toBe('done')
    const own = (text) => String(marksIn(text).filter((mark) => mark.startsWith('agent')))
    const { files } = this
    const changed = differences(before, files).filter((name) => own(before[name]) !== own(files[name]))
    // If the user saves a file before Rille has looked at what a command did to it, nobody can tell whose change it is.
    const isSure = (name) => !acts.some(({ type, place }) => type === 'save' && place.name === name)
    const listed = end.changes.map(({ path }) => path)
    expect([
      listed.filter((name) => !changed.includes(name)),
      changed.filter((name) => isSure(name) && !listed.includes(name)),
    ]).toEqual([[], []])
  }

  note({ said, wasKilled }) {
    this.story.push(`    ${wasKilled ? 'killed' : said}`)
    if (wasKilled) this.jobs = []
  }

  async revert({ scope, pick, isWhole, fault }) {
    const [before, shown] = [this.files, await this.changes(scope)]
    const file = shown[pick % shown.length]
    if (!file?.diff) return
    const hunks = file.diff.split(/^(?=@@ -)/m)
    const hunk = isWhole ? undefined : pick % hunks.length
    const lines = hunks[hunk] ?? file.diff
    for (const mark of this.added(lines)) this.guarded.delete(mark)
    const post = () => this.rille.served.post(`${this.path}/reverts`, { scope, digest: file.digest, hunk })
    const { status, body, wasKilled, hasStruck } = await this.rille.under(fault, post)
    this.note({ said: `${status} ${body?.error?.message ?? file.path}\n${lines}`, wasKilled })
    if (wasKilled || /The files were changed|It was reverted/.test(body.error?.message)) return
    if (status !== 200) return expect([hasStruck, this.files]).toEqual([true, before])
    expect(differences(before, this.files)).toEqual([file.path])
    const start = Number(/\+(\d+)/.exec(lines)[1])
    const forward = isWhole || file.status !== 'modified' ? lines : lines.replace(/-\d+/, `-${start}`)
    expect(applyPatch(this.files[file.path] ?? '', forward)).toBe(before[file.path] ?? '')
  }

  /** Runs a command that restores files. Gives what it said if it says that it did. */
  async restore(command, { answer, fault }) {
    const before = this.files
    const choose = ({ options, detail }) => {
      const value = options.some(({ value }) => value === answer) ? answer : 'keep'
      const named = Object.keys(before).filter((name) =>
        detail
          .split('Going on')[0]
          .split(/[\s,]+/)
          .includes(name),
      )
      if (value === 'overwrite')
        for (const mark of marksIn(named.map((name) => before[name]).join())) this.guarded.delete(mark)
      this.story.push(`    ${detail} -> ${value}`)
      return value
    }
    const end = await this.rille.under(fault, () => this.rille.send(this.path, command, choose))
    this.note({ ...end, said: `${command}: ${end.said}` })
    const changed = differences(before, this.files).sort()
    this.wasCutShort ||= end.hasStruck && changed.length > 0
    if (end.wasKilled || end.said.includes('The files were changed')) return undefined
    const lead = /(?:and its changes to|That changed|Only these were changed:) (.*?)\.(?: |$)/m
    const named = namesAfter(lead, end.said.replaceAll(`${this.dir}/`, '')).filter((name) => name !== 'made')
    expect(named.sort()).toEqual(changed)
    return end.status === 'done' ? end.said : undefined
  }

  /** None of these turns' marks is left, but in the files that the report names as not put back. */
  expectGone(turns, said) {
    const left = (said.split('Not put back:')[1] ?? '').split(/[\s,]+/)
    const present = Object.entries(this.files).flatMap(([name, text]) => (left.includes(name) ? [] : marksIn(text)))
    expect(turns.flatMap((turn) => this.turns.get(turn)).filter((mark) => present.includes(mark))).toEqual([])
  }

  /** What /redo brings back straight away is what was there. */
  async sometimesReverse({ pick, fault }, before, said) {
    // It also reverses an earlier try that was cut short.
    if (pick % 3 > 0 || fault || this.wasCutShort || !said.includes('/redo')) return
    await this.restore('/redo', { answer: 'keep' })
    expect(this.files).toEqual(before)
  }

  async undo(step) {
    const before = this.files
    const said = await this.restore('/undo', step)
    const turn = /Took back "(turn .*?)"/.exec(said)?.[1]
    if (turn) this.expectGone([turn], said)
    if (turn) await this.sometimesReverse(step, before, said)
  }

  async undoOne(step) {
    const before = this.files
    const said = await this.restore(`/undo ${(step.pick % this.turns.size) + 1}`, step)
    const turn = /"(turn .*?)"/.exec(said)?.[1]
    if (!turn) return
    this.expectGone([turn], said)
    const others = (files) =>
      marksIn(NAMES.map((name) => files[name]).join()).filter((mark) => !this.turns.get(turn).includes(mark))
    if (step.answer !== 'overwrite') expect(others(this.files)).toEqual(others(before))
    await this.sometimesReverse(step, before, said)
  }

  redo(step) {
    return this.restore('/redo', step)
  }

  async rewind(step) {
    const before = this.files
    const said = await this.restore(`/rewind ${(step.pick % (this.turns.size + 1)) + 1}${step.part}`, step)
    const turn = /(?:^W|files w)ent to before "(turn .*?)"/m.exec(said)?.[1]
    const all = [...this.turns.keys()]
    if (turn && !this.story.join().includes('Brought back "turn')) this.expectGone(all.slice(all.indexOf(turn)), said)
    if (said) await this.sometimesReverse(step, before, said)
  }
}

const batches = Array.from({ length: Math.ceil(SEQUENCES / BATCH) }, (_, index) => index * BATCH)

test.each(batches)('random work in a shared checkout, from sequence %i', { timeout: 300_000 }, async (first) => {
  const box = await sandbox()
  box.model.mayRewrite('undo')
  box.write({ '~/flags/made': '' })
  const world = { box, rille: Rille.withFailingDisk(box), second: new Rille(box), steps: scripts(box.model) }
  for (const [index, [opening, steps]] of sequences.slice(first, first + BATCH).entries()) {
    const sequence = new Sequence(world, first + index)
    await sequence.run([{ ...opening, fault: undefined }, ...steps]).catch((error) => {
      error.message = `Sequence ${first + index}: ${error.message}\n${sequence.story.join('\n')}`
      throw error
    })
    box.model.nextSession()
  }
})
