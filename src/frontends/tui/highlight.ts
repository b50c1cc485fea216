import { colour } from '../../view/syntax.ts'
import { type Line, span } from './styled.ts'

export const highlight = (code: string, language: string): Line =>
  colour(code, language).map(({ text, style }) => (style ? span(text, style) : span(text)))
