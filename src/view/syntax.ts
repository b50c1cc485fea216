import type { Element, Root } from 'hast'
import { common, createLowlight } from 'lowlight'
import type { ThemeRole } from '../settings/screen.ts'

/** A stretch of code, and the theme role that colours it. */
interface Coloured {
  text: string
  style?: ThemeRole
}

const STYLES: Record<string, ThemeRole> = {
  keyword: 'keyword',
  'selector-tag': 'keyword',
  string: 'string',
  regexp: 'string',
  number: 'number',
  literal: 'number',
  comment: 'comment',
  meta: 'comment',
  title: 'name',
  name: 'name',
  section: 'name',
  attr: 'name',
  type: 'code',
  built_in: 'code',
  addition: 'added',
  deletion: 'removed',
}

const lowlight = createLowlight(common)

function spansOf(node: Root | Element, style?: ThemeRole): Coloured[] {
  return node.children.flatMap((child) => {
    if (child.type === 'text') return { text: child.value, style }
    if (child.type !== 'element') return []
    const own = STYLES[String((child.properties.className as string[] | undefined)?.[0]).replace('hljs-', '')]
    return spansOf(child, own ?? style)
  })
}

export const colour = (code: string, language: string): Coloured[] =>
  lowlight.registered(language) ? spansOf(lowlight.highlight(language, code)) : [{ text: code }]
