// What plugins show: widgets and windows.
import { X } from 'lucide-preact'
import type { ComponentChildren, JSX } from 'preact'
import { useRef } from 'preact/hooks'
import type { PluginWindow } from '../../../core/types.ts'
import { IconButton, Scroller } from '../parts/controls.tsx'
import { Drawn } from '../parts/drawn.tsx'
import { Listbox, moveBy } from '../parts/listbox.tsx'
import { Markdown } from '../parts/markdown.tsx'
import type { OpenSession, WindowCursor } from '../state/session.ts'
import { useFocus } from './focus.ts'

export function Widgets({ open, place }: { open: OpenSession; place: 'above' | 'side' }): ComponentChildren {
  const widgets = open.view.value.widgets.filter((widget) => widget.place === place)
  return (
    widgets.length > 0 && (
      <Scroller class={`widgets stack ${place}`}>
        {widgets.map(({ key, lines }) => (
          <Drawn key={key} lines={lines} />
        ))}
      </Scroller>
    )
  )
}

interface Props {
  window: PluginWindow
  cursor: WindowCursor
  onKey(key: string, line?: number | string): void
}

export function WindowCard({ window, cursor: kept, onKey }: Props): JSX.Element {
  const { title, lines, keys } = window
  const cursor = kept.index
  const card = useRef<HTMLElement>(null)
  if (kept.window !== window) {
    const moved = window.line ? window.line - 1 : (window.ids?.indexOf(kept.window?.ids?.[cursor.peek()] ?? '') ?? -1)
    kept.window = window
    if (moved >= 0) cursor.value = moved
  }
  const active = Math.max(0, Math.min(cursor.value, lines.length - 1))
  useFocus(card, '.scroller')
  const hasCursor = keys.length > 0 && !window.markdown && lines.length > 0
  const options = lines.map((label, index) => ({ value: String(index), label }))

  function press(event: KeyboardEvent): void {
    const key = event.key.length > 1 ? event.key.toLowerCase() : event.key === ' ' ? 'space' : event.key
    const isOnButton = event.target instanceof HTMLButtonElement && (key === 'enter' || key === 'space')
    const name = `${event.ctrlKey ? 'ctrl+' : ''}${event.altKey ? 'alt+' : ''}${key}`
    if (name === 'escape' || (!isOnButton && name !== 'tab' && keys.some((each) => each.key === name))) {
      event.preventDefault()
      onKey(name, window.ids?.[active] ?? active + 1)
    } else if (hasCursor) cursor.value = moveBy(event, active, lines.length) ?? active
  }

  return (
    <section ref={card} class="card column scroller" aria-label={title} onKeyDown={press}>
      <header class="spread">
        <h2>{title}</h2>
        <IconButton icon={X} label="Close" onClick={() => onKey('escape')} />
      </header>
      {hasCursor ? (
        <Listbox
          id="line"
          label={title}
          options={options}
          active={active}
          isAlone
          onPick={(at) => (cursor.value = at)}
        />
      ) : (
        <Scroller>
          {window.markdown ? (
            <Markdown text={lines.map((spans) => spans.map(({ text }) => text).join('')).join('\n')} />
          ) : (
            <Drawn lines={lines} />
          )}
        </Scroller>
      )}
      {keys.length > 0 && (
        <div class="options">
          {keys.map(({ key, description }) => (
            <button key={key} type="button" onClick={() => onKey(key, window.ids?.[active] ?? active + 1)}>
              {description} <kbd class="dim">{key}</kbd>
            </button>
          ))}
        </div>
      )}
    </section>
  )
}
