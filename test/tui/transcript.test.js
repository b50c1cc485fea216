import { expect, test } from 'vitest'
import { Transcript } from '../../src/frontends/tui/transcript.ts'
import { EMPTY_VIEW, reduce } from '../../src/view/view.ts'

test('a reply grows above a notice, without the list of blocks being made anew', () => {
  const transcript = new Transcript()
  let view = EMPTY_VIEW
  const show = (event) => {
    view = reduce(view, [event])
    transcript.follow(view)
  }
  show({ type: 'text.delta', text: 'One\n' })
  show({ type: 'notice', level: 'info', text: 'Meanwhile' })
  const { blocks } = transcript

  show({ type: 'text.delta', text: '\nTwo\n\nThree\n' })

  expect(transcript.blocks).toBe(blocks)
  expect(blocks.map(({ item }) => item.segment?.source.trim() ?? item.text)).toEqual([
    'One',
    'Two',
    'Three',
    'Meanwhile',
  ])
})
