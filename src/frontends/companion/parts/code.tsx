import { signal, useSignal } from '@preact/signals'
import { Check, Copy } from 'lucide-preact'
import type { JSX } from 'preact'
import { IconButton, Scroller } from './controls.tsx'
import { type Line, Spans } from './drawn.tsx'

const MAX_COLOURED_CHARS = 20_000
const CONFIRMED_MS = 1500

const syntax = signal<typeof import('../../../view/syntax.ts')>()

/** Plain until the grammars have arrived, which are larger than all the rest of the page. The caller then draws again. */
export function coloured(code: string, language: string): Line {
  if (!language || code.length > MAX_COLOURED_CHARS) return [{ text: code }]
  if (!syntax.value)
    import('../../../view/syntax.ts').then(
      (loaded) => (syntax.value = loaded),
      () => {},
    )
  return syntax.value?.colour(code, language) ?? [{ text: code }]
}

export function Code({ text, language }: { text: string; language: string }): JSX.Element {
  const isCopied = useSignal(false)
  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text)
    isCopied.value = true
    setTimeout(() => {
      isCopied.value = false
    }, CONFIRMED_MS)
  }
  return (
    <div class="code">
      <Scroller>
        <pre>
          <Spans line={coloured(text, language)} />
        </pre>
      </Scroller>
      {navigator.clipboard && <IconButton icon={isCopied.value ? Check : Copy} label="Copy" onClick={copy} />}
    </div>
  )
}
