// What follows a prompt's name: values in the order of its arguments, or as name=value. The last takes the rest.
import { UsageError } from '../../core/errors.ts'
import type { PromptCommand } from './offered.ts'

const WORD = /(?:([^\s="]+)=)?(?:"([^"]*)"(?!\S)|\S+|(?<==))/g

interface Word {
  /** Where its value starts. */
  at: number
  name?: string
  value: string
}

function wordsIn(text: string, names: string[]): Word[] {
  return [...text.matchAll(WORD)].flatMap(({ 0: whole, 1: name, 2: quoted, index }) => {
    if (!whole) return []
    if (!name || !names.includes(name)) return { at: index, value: name ? whole : (quoted ?? whole) }
    return { at: index + name.length + 1, name, value: quoted ?? whole.slice(name.length + 1) }
  })
}

const namesOf = ({ prompt }: PromptCommand): string[] => (prompt.arguments ?? []).map(({ name }) => name)

/** Each value with the argument that it is for. One that has none is left over. */
function assign(command: PromptCommand, text: string): Word[] {
  const words = wordsIn(text, namesOf(command))
  const free = namesOf(command).filter((name) => !words.some((word) => word.name === name))
  const assigned: Word[] = []
  let last: Word | undefined
  for (const [index, word] of words.entries()) {
    if (word.name || free.length > 0 || !last) {
      assigned.push({ ...word, name: word.name ?? free.shift() })
      if (!word.name) last = assigned.at(-1)
    } else if (last === assigned.at(-1)) {
      const next = words[index + 1]
      last.value = text.slice(last.at, next && next.at - (next.name ? next.name.length + 1 : 0)).trimEnd()
    } else last.value += ` ${word.value}`
  }
  return assigned
}

const byName = (words: Word[]): Record<string, string> =>
  Object.fromEntries(words.flatMap(({ name, value }) => (name ? [[name, value]] : [])))

/** @returns the arguments, and any text that none of them takes */
export function parseArguments(command: PromptCommand, text: string): [Record<string, string>, string] {
  const words = assign(command, text)
  const args = byName(words)
  const missing = command.prompt.arguments?.find(({ name, required }) => required && !Object.hasOwn(args, name))
  if (missing) throw new UsageError(`/${command.name} needs ${missing.name}. Usage: /${command.name} ${command.hint}`)
  return [args, words.find(({ name }) => !name)?.value ?? '']
}

/** The whole text, with its last value as each of the server's suggestions. */
export async function completeArguments(command: PromptCommand, text: string): Promise<string[]> {
  // The extra letter makes a word of a value that has not been begun.
  const words = assign(command, `${text}x`)
  const { name, at = 0 } = words.pop() ?? {}
  const values = name
    ? await command.server.offers?.suggest(command.prompt.name, name, text.slice(at), byName(words))
    : []
  return (values ?? []).map((value) => text.slice(0, at) + (/\s/.test(value) ? `"${value}"` : value))
}
