// What plugins show: widgets and windows.
import { useSignal } from '@preact/signals'
import { X } from 'lucide-preact'
import type { ComponentChildren, JSX } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import type { PluginWindow } from '../../../core/types.ts'
import { IconButton, Scroller } from '../parts/controls.tsx'
import { Drawn, Spans } from '../parts/drawn.tsx'
import { moveBy } from '../parts/listbox.tsx'
import { Markdown } from '../parts/markdown.tsx'
import type { OpenSession } from '../state/session.ts'
import { useFocus } from './focus.ts'

export function Widgets({ open, place }: { open: OpenSession; place: 'above' | 'side' }): ComponentChildren {
  const widgets = open.view.value.widgets.filter((widget) => widget.place === place)
  return (
    widgets.length > 0 && (
      <Scroller class={`widgets ${place}`}>
        {widgets.map(({ key, lines }) => (
          <Drawn key={key} lines={lines} />
        ))}
      </Scroller>
    )
  )
}

interface Props {
  window: PluginWindow
  onKey(key: string, line?: number): void
}

export function WindowCard({ window, onKey }: Props): JSX.Element {
  const { title, lines, keys } = window
  const cursor = useSignal(0)
  const card = useRef<HTMLElement>(null)
  const active = Math.max(0, Math.min(cursor.value, lines.length - 1))
  useFocus(card, '.scroller')
  useEffect(() => void (window.line && (cursor.value = window.line - 1)), [window])
  useEffect(() => void document.getElementById(`line-${active}`)?.scrollIntoView({ block: 'nearest' }), [active])
  const hasCursor = keys.length > 0 && !window.markdown && lines.length > 0

  function press(event: KeyboardEvent): void {
    const key = event.key.length > 1 ? event.key.toLowerCase() : event.key === ' ' ? 'space' : event.key
    const isOnButton = event.target instanceof HTMLButtonElement && (key === 'enter' || key === 'space')
    const name = `${event.ctrlKey ? 'ctrl+' : ''}${event.altKey ? 'alt+' : ''}${key}`
    if (name === 'escape' || (!isOnButton && name !== 'tab' && keys.some((each) => each.key === name))) {
      event.preventDefault()
      onKey(name, active + 1)
    } else if (hasCursor) cursor.value = moveBy(event, active, lines.length) ?? active
  }

  return (
    <section ref={card} class="card" aria-label={title} onKeyDown={press}>
      <header>
        <h2>{title}</h2>
        <IconButton icon={X} label="Close" onClick={() => onKey('escape')} />
      </header>
      {hasCursor ? (
        <div
          class="scroller drawn listbox"
          role="listbox"
          aria-label={title}
          aria-activedescendant={`line-${active}`}
          tabIndex={0}
        >
          {lines.map((line, index) => (
            // biome-ignore lint/a11y/useKeyWithClickEvents: the card takes the keys
            <div
              key={index}
              id={`line-${index}`}
              class={index === active ? 'active' : undefined}
              role="option"
              tabIndex={-1}
              aria-selected={index === active}
              onClick={() => (cursor.value = index)}
            >
              <span>
                <Spans line={line} />
              </span>
            </div>
          ))}
        </div>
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
            <button key={key} type="button" onClick={() => onKey(key, active + 1)}>
              {description} <kbd>{key}</kbd>
            </button>
          ))}
        </div>
      )}
    </section>
  )
}
