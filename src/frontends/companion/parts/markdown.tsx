// Markdown becomes elements token by token, so that no text of a model's is ever parsed as HTML.
import { decodeHTMLStrict } from 'entities/decode'
import type { Links, MarkedToken, Token, Tokens } from 'marked'
import { type ComponentChildren, h, type JSX } from 'preact'
import { useMemo, useRef } from 'preact/hooks'
import { inert } from '../../../core/text.ts'
import { Segmenter } from '../../../view/segments.ts'
import { Code } from './code.tsx'
import { Scroller } from './controls.tsx'
import { definitionsIn, type Footnote, labelsIn, lexerWith } from './references.ts'

function link({ raw, href, text }: Tokens.Link | Tokens.Image, label: ComponentChildren): ComponentChildren {
  // A footnote's mark. Two in a row, or one after a `!`, come as one token.
  if (/\[\^[^\]]+\]$/.test(raw))
    return raw.split(/\[\^([^\]]+)\]/).map((part, index) => (index % 2 ? <sup key={index}>[{part}]</sup> : part))
  const address = inert(href === text ? href : decodeHTMLStrict(href))
  if (/^(https?:\/\/|mailto:)/i.test(address))
    return (
      <a href={address} target="_blank" rel="noreferrer">
        {label}
      </a>
    )
  // The page cannot open a file, so it says where that is.
  return [label, address && !text.includes(address) && <span class="dim"> ({address})</span>]
}

const all = (tokens: Token[] = []): ComponentChildren => tokens.map((each) => draw(each as MarkedToken))

const row = (tag: 'th' | 'td', cells: Tokens.TableCell[]): JSX.Element => (
  <tr>{cells.map(({ tokens, align }) => h(tag, { style: { textAlign: align ?? 'left' } }, all(tokens)))}</tr>
)

function draw(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case 'space':
      return null
    case 'def':
      return 'tokens' in token && <p class="remark">{all((token as Footnote).tokens)}</p>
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
      return link(token, all(token.tokens))
    // Loading it would tell its host whatever the model put in the address.
    case 'image':
      return link(token, token.text || token.href)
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

function parse(source: string, links: Links, firstNumber?: number): ComponentChildren {
  try {
    return all(lexerWith(links).lexPiece(source, firstNumber))
  } catch {
    // What marked cannot read is still text.
    return <p class="said">{source}</p>
  }
}

function Piece({
  source,
  links,
  firstNumber,
}: {
  source: string
  links: Links
  firstNumber?: number
}): ComponentChildren {
  const labels = useMemo(() => labelsIn(source), [source])
  const addresses = JSON.stringify(labels.map((label) => links[label]?.href))
  return useMemo(() => parse(inert(source), links, firstNumber), [source, addresses, firstNumber])
}

/** While the text grows, only its last piece is parsed again, and those whose references it defines. */
export function Markdown({ text }: { text: string }): JSX.Element {
  const read = useRef({ text: '', segmenter: new Segmenter() })
  if (!text.startsWith(read.current.text)) read.current = { text: '', segmenter: new Segmenter() }
  read.current.segmenter.add(text.slice(read.current.text.length))
  read.current.text = text
  const { segments } = read.current.segmenter
  const links = definitionsIn(segments)
  return (
    <div class="markdown">
      {segments.map(({ source, firstNumber }, index) => (
        <Piece key={index} source={source} links={links} firstNumber={firstNumber} />
      ))}
    </div>
  )
}
