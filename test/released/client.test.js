import { spawnSync } from 'node:child_process'
import * as today from 'rille/client'
import { describe, expect, test } from 'vitest'
import { ROOT, sandbox } from '../support/sandbox.js'
import { startGateway, TOKEN } from '../support/serve.js'
import { frozenPath, RELEASES } from './releases.js'

describe.each(RELEASES)('release %s', (release) => {
  const scriptPath = frozenPath(release, 'script.ts')

  test("a script for its TypeScript client runs on today's", async () => {
    const script = await import(scriptPath)
    const box = await sandbox(...script.REPLIES)
    box.model.mayRewrite('goal')
    const { url } = await startGateway(box, ['--mode', 'ask'])
    await script.run(today, url, TOKEN, box.cwd)
    expect([box.exists('allowed'), box.exists('refused')]).toEqual([true, false])
    await script.runServed(today, box.env, box.cwd)
  })

  test("that script passes the type check against today's declarations", () => {
    const flags = '--ignoreConfig --noEmit --strict --skipLibCheck --types node --module preserve --target es2023'
    const tsc = ['node_modules/typescript/bin/tsc', ...flags.split(' '), scriptPath]
    expect(spawnSync(process.execPath, tsc, { cwd: ROOT, encoding: 'utf8' })).toMatchObject({ status: 0, stdout: '' })
  })
})
