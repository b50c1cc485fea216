import { dirname } from 'node:path'
import { bash } from './model.js'
import { sandbox } from './sandbox.js'

export const SANDBOX = ['--mode', 'sandbox']

/** The folder of a git that has reftable and LFS. */
export const NEWER_GIT = process.env.RILLE_TEST_GIT

/** A checkout with one commit, of the files `a` and `b`, whose config says who commits. `other` is another git's folder. */
export async function committed({ git: other } = {}) {
  const box = await sandbox()
  if (other) {
    const config = box.config.bind(box)
    box.env.PATH = `${other}:${box.env.PATH}`
    box.config = (lua) => config(`agent.add_sandbox { read = { '${dirname(other)}' } } ${lua}`)
    box.config('')
  }
  box.write({ a: 'one\n', b: 'one\n' })
  identify(box)
  box.commit()
  return box
}

export function identify(box, cwd) {
  box.git('config user.name Test', cwd)
  box.git('config user.email test@example.com', cwd)
}

/** Adds the branch `side`. It and `main` each get a commit that changes `a`. */
export function diverge(box) {
  box.git('switch -qc side')
  box.write({ a: 'side\n' })
  box.git('commit -qam side')
  box.git('switch -q main')
  box.write({ a: 'main\n' })
  box.git('commit -qam main')
}

/** Runs commands in the sandbox, in one turn, and gives their results. A function is the user's doing between two. */
export async function confined(box, steps, options) {
  const [between, failures] = [[], []]
  const replies = [...steps, undefined].flatMap((step) => {
    if (typeof step === 'function') {
      between.push(step)
      return []
    }
    const due = between.splice(0)
    return () => {
      try {
        for (const act of due) act()
      } catch (error) {
        failures.push(error)
      }
      return typeof step === 'string' ? bash(step) : (step ?? 'Done.')
    }
  })
  box.model.reply(...replies)
  const { status, stderr } = await box.run(['-p', ...SANDBOX, 'go'], options)
  if (failures.length > 0) throw failures[0]
  if (status !== 0) throw new Error(stderr)
  return box.model.last.results
}

export const subjects = (box, revision = 'HEAD', cwd = '.') =>
  box.git(['log', '--format=%s', revision], cwd).trim().split('\n')

/** The refs under refs/rille/, without the ids that end their names. */
export const kept = (box) =>
  box
    .git('for-each-ref --format=%(refname) refs/rille')
    .split('\n')
    .filter(Boolean)
    .map((name) => name.replace(/^refs\/rille\/|-\w+$/g, ''))

/** Shell words that say that the command has come this far, and wait for the file `go`. */
export const PAUSE = 'touch waiting; until [ -e go ]; do sleep 0.02; done; rm go waiting'
