// What was sent from this browser before, newest first.
import { isSecret } from '../../../core/messages.ts'
import { read, write } from './storage.ts'

const MAX_ENTRIES = 50
const MAX_ENTRY_CHARS = 10_000

const entries = (): string[] => read<string[]>('history') ?? []

export function remember(text: string): void {
  if (text.length > MAX_ENTRY_CHARS || isSecret({ text })) return
  write('history', [...new Set([text, ...entries()])].slice(0, MAX_ENTRIES))
}

/** The entry beside the one in hand. Any other draft has none, so that nothing which was typed is replaced. */
export function recall(by: 'earlier' | 'later', draft: string): string | undefined {
  const all = ['', ...entries()]
  const index = all.indexOf(draft)
  return index < 0 ? undefined : all[index + (by === 'earlier' ? 1 : -1)]
}
