import { signal, useSignal } from '@preact/signals'
import type { ComponentType, FunctionComponent } from 'preact'
import { useEffect } from 'preact/hooks'
import { Problem } from './controls.tsx'

/** A part that is fetched when it is first shown, which keeps it out of the page's first load. */
export function lazy<Props extends object>(load: () => Promise<ComponentType<Props>>): FunctionComponent<Props> {
  const loaded = signal<ComponentType<Props>>()
  return (props) => {
    const problem = useSignal('')
    useEffect(() => {
      load().then(
        (part) => (loaded.value = part),
        () => (problem.value = 'This part of the page could not be loaded. Reload the page once you are connected.'),
      )
    }, [])
    const Part = loaded.value
    return Part ? <Part {...props} /> : <Problem text={problem.value} />
  }
}
