import { createInterface } from 'node:readline'
import { lazy } from '../../core/async.ts'
import { UsageError } from '../../core/errors.ts'
import { printError } from './exit.ts'

const answers = lazy(() => createInterface({ input: process.stdin })[Symbol.asyncIterator]())

export async function askYesOrNo(title: string): Promise<boolean> {
  process.stderr.write(`${title} [y/N] `)
  const { done, value } = await answers().next()
  if (done || !process.stdin.isTTY) printError('')
  if (done) throw new UsageError('There was no answer, so nothing was changed. Pass --yes to agree.')
  return /^y(es)?$/i.test(value.trim())
}
