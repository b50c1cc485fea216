import { chmodSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { RELEASES } from '../../released/releases.js'
import { call } from '../../support/model.js'
import { ROOT, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'
import { isClean } from '../../support/worktrees.js'

/** Puts a shell script first on the sandbox's PATH. */
function program(box, name, script) {
  box.write({ [`~/bin/${name}`]: `#!/bin/sh\n${script}\n` })
  chmodSync(box.path(`~/bin/${name}`), 0o755)
  box.env.PATH = `${box.path('~/bin')}:${box.env.PATH}`
}

/** A released example keeps its trial, even when today's examples no longer have it. */
const TRIALS = {
  async race(box) {
    program(box, 'npm', 'grep -q right answer')
    const answers = ['right one', 'wrong', 'right two']
    box.model.otherwise = ({ results }) =>
      results.length > 0 ? 'Done.' : call('write', { path: 'answer', content: `${answers.shift()}\n` })
    const chat = await openChat(box, ['--mode', 'auto', '/race 3 solve it'], { rows: 40 })
    await chat.shows('Merge which attempt?')
    await chat.shows(/\+right (one|two)/)
    const [, shown] = /\+(right \w+)/.exec(chat.text)
    expect([chat.text.match(/Attempt \d +1 changed/g).length, box.exists('answer')]).toEqual([2, false])
    chat.type(KEYS.enter)
    await chat.settlesOn('Created answer')
    expect([box.read('answer'), isClean(box)]).toEqual([`${shown}\n`, true])
    chat.send('/undo')
    await expect.poll(() => box.exists('answer')).toBe(false)
  },

  async lazygit(box) {
    program(box, 'lazygit', 'echo STAGING; read key')
    const chat = await openChat(box)
    chat.type('\x1bg')
    await chat.shows('STAGING')
    chat.send('q')
    await chat.shows('[Limits]')
  },

  async 'issue-completion'(box) {
    box.write({ '.issues.json': '[{"number": 7, "title": "Slow"}, {"number": 123, "title": "Login fails"}]' })
    const chat = await openChat(box)
    chat.type('Fix #12')
    await chat.shows('#123  Login fails')
    chat.type(KEYS.tab)
    await chat.until(() => chat.draft === 'Fix #123 (Login fails)', 'completed it')
  },

  async 'watch-widget'(box) {
    const chat = await openChat(box)
    chat.send('/watch seq 7; until [ -e go ]; do sleep 0.02; done; echo LATER; sleep 300')
    await chat.settlesOn(/^ {2}3\n {2}4\n {2}5\n {2}6\n {2}7$/m)
    chat.type(KEYS.escape, 'x', KEYS.backspace)
    chat.send('hi')
    await chat.settlesOn('Done.')
    box.write({ go: '' })
    await chat.shows('LATER')
    chat.send('/watch')
    await chat.hides('LATER')
  },

  async 'team-prompts'(box) {
    box.git('remote set-url origin https://gitlab.example.com/infra/dns')
    box.write({ '~/team-prompts/infra/AGENTS.md': 'Plan before you apply.' })
    await box.ask('hi')
    expect(box.model.last.system).toContain('Plan before you apply.')
  },

  async 'model-per-project'(box) {
    expect((await box.ask('/lua agent.get_model()')).stdout).toBe('ollama/qwen3-coder\n')
    box.git('remote set-url origin https://example.com/me/own')
    expect((await box.ask('/lua agent.get_model()')).stdout).toBe('lab/m\n')
  },

  async 'branch-instructions'(box) {
    await box.ask('hi')
    box.git('checkout -q -b release/2')
    await box.ask('hi')
    expect(box.model.requests.map(({ system }) => system.includes('release branch'))).toEqual([false, true])
  },

  async 'force-push-guard'(box) {
    const bash = (command) => call('bash', { command })
    expect(await box.results([bash('git push')], '--mode', 'auto')).toEqual([
      expect.stringContaining('pushed from main'),
    ])
    box.git('checkout -q -b topic')
    const forced = ['ls && git push --force-with-lease', 'git -C . push origin -f', 'git push origin +topic']
    const results = await box.results([...forced, 'echo push --force'].map(bash), '--mode', 'auto')
    expect(results.map((text) => text.includes('denies it'))).toEqual([true, true, true, false])
  },

  async 'redact-secrets'(box) {
    box.write({ notes: 'task-list ghp_abc123 sk-live-9' })
    expect(await box.results([call('read', { path: 'notes' })])).toEqual(['task-list [redacted] [redacted]'])
    const [{ id }] = await box.json('sessions')
    expect(box.read(box.logPath(id))).not.toContain('abc123')
  },

  async 'format-after-edit'(box) {
    program(box, 'gofmt', 'echo formatted >> "$3"')
    const [result] = await box.results([call('write', { path: 'a b.go', content: 'x\n' })])
    expect(box.read('a b.go')).toBe('x\nformatted\n')
    expect(result).toContain('It was formatted')
  },

  async 'test-before-finish'(box) {
    program(box, 'npm', 'grep -q right a || { echo 1 failing; exit 1; }')
    const write = (content) => call('write', { path: 'a', content })
    box.model.reply(write('wrong'), 'Done.', write('right'), 'Now done.')
    expect((await box.ask('go')).stdout).toBe('Now done.\n')
    expect(box.model.last.said).toEqual(['go', 'The tests fail:\n1 failing\n'])
  },

  async 'plan-mode'(box) {
    box.model.mayRewrite('handler')
    box.model.reply(call('write', { path: 'a', content: '' }), 'The plan.', call('write', { path: 'a', content: '' }))
    await box.ask('/plan add a')
    expect(box.model.last.system).toContain('You are planning')
    expect(box.exists('a')).toBe(false)
    await box.ask('/plan do it', '-c')
    expect(box.model.last.system).not.toContain('You are planning')
    expect(box.exists('a')).toBe(true)
  },

  async 'todo-tool'(box) {
    const items = [{ text: 'a', done: true }, { text: 'b' }]
    await box.results([call('todo', { items })])
    expect(JSON.parse((await box.results([call('todo')], '-c')).at(-1))).toEqual(items)
    await (await openChat(box, ['-c'])).shows('1 to do')
  },

  async 'commit-command'(box) {
    box.git('config user.name Test')
    box.git('config user.email test@example.com')
    box.write({ a: 'new line\n' })
    box.git('add a')
    box.model.reply('Add $(a)')
    const chat = await openChat(box, ['/commit'])
    await chat.shows('Commit message')
    chat.type(' now', KEYS.enter)
    await chat.shows('1 file changed')
    expect(box.git('log --format=%s')).toBe('Add $(a) now\n')
    expect(box.model.last.said[0]).toContain('+new line')
  },

  async 'notify-when-done'(box) {
    program(box, 'notify-send', 'echo "$2 / $3" > ~/notified')
    await box.ask('hi')
    expect(box.read('~/notified')).toBe('Rille: acme/widgets / Done.\n')
  },
}

const FOLDERS = ['examples', ...RELEASES.map((release) => `test/released/${release}/examples`)]

describe.each(FOLDERS)('%s', (folder) => {
  test.each(readdirSync(join(ROOT, folder)))('%s', async (file) => {
    const box = await sandbox()
    box.config(readFileSync(join(ROOT, folder, file), 'utf8'))
    await TRIALS[file.replace('.lua', '')](box)
  })
})
