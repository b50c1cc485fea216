// Markdown becomes elements token by token, so that no text of a model's is ever parsed as HTML.
import { decodeHTMLStrict } from 'entities/decode'
import type { MarkedToken, Token, Tokens } from 'marked'
import { type ComponentChildren, h, type JSX } from 'preact'
import { useMemo, useRef } from 'preact/hooks'
import { inert } from '../../../core/text.ts'
import { BoundedLexer } from '../../../view/markdown-lexer.ts'
import { Segmenter } from '../../../view/segments.ts'
import { Code } from './code.tsx'
import { Scroller } from './controls.tsx'

const link = (href: string, label: ComponentChildren): ComponentChildren =>
  /^https?:\/\//i.test(href) ? (
    <a href={href} target="_blank" rel="noreferrer">
      {label}
    </a>
  ) : (
    label
  )

const all = (tokens: Token[] = []): ComponentChildren => tokens.map((each) => draw(each as MarkedToken))

const row = (tag: 'th' | 'td', cells: Tokens.TableCell[]): JSX.Element => (
  <tr>{cells.map(({ tokens, align }) => h(tag, { style: { textAlign: align ?? 'left' } }, all(tokens)))}</tr>
)

function draw(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case 'space':
    case 'def':
      return null
    case 'paragraph':
      return <p>{all(token.tokens)}</p>
    case 'heading':
      return h(`h${Math.min(6, token.depth + 1)}`, null, all(token.tokens))
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return h(token.type, null, all(token.tokens))
    case 'hr':
    case 'br':
      return h(token.type, null)
    case 'code':
      return <Code text={token.text} language={token.lang?.split(/\s/)[0] ?? ''} />
    case 'codespan':
      return <code>{token.text}</code>
    case 'list':
      return token.ordered ? <ol start={Number(token.start)}>{all(token.items)}</ol> : <ul>{all(token.items)}</ul>
    case 'list_item':
      return <li class={token.task ? 'task' : undefined}>{all(token.tokens)}</li>
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ '
    case 'link':
      return link(token.href, all(token.tokens))
    // Loading it would tell its host whatever the model put in the address.
    case 'image':
      return link(token.href, token.text || token.href)
    case 'table':
      return (
        <Scroller>
          <table>
            <thead>{row('th', token.header)}</thead>
            <tbody>{token.rows.map((cells) => row('td', cells))}</tbody>
          </table>
        </Scroller>
      )
    case 'text':
      return token.tokens ? all(token.tokens) : decodeHTMLStrict(token.text)
    case 'html':
      return token.block ? <p class="said">{token.text.trim()}</p> : token.text
    default:
      return token.text
  }
}

function parse(source: string): ComponentChildren {
  try {
    return all(new BoundedLexer({ gfm: true }).lex(source))
  } catch {
    // What marked cannot read is still text.
    return <p class="said">{source}</p>
  }
}

const Piece = ({ source }: { source: string }): ComponentChildren => useMemo(() => parse(inert(source)), [source])

/** While the text grows, only its last piece is parsed again. */
export function Markdown({ text }: { text: string }): JSX.Element {
  const read = useRef({ text: '', segmenter: new Segmenter() })
  if (!text.startsWith(read.current.text)) read.current = { text: '', segmenter: new Segmenter() }
  read.current.segmenter.add(text.slice(read.current.text.length))
  read.current.text = text
  return (
    <div class="markdown">
      {read.current.segmenter.segments.map(({ source }, index) => (
        <Piece key={index} source={source} />
      ))}
    </div>
  )
}
