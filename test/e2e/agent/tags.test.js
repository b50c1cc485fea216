import { expect, test } from 'vitest'
import { jsonLines, sandbox } from '../../support/sandbox.js'

const CALL = '<tool_call>\n{"name": "read", "arguments": {"path": "a"}}\n</tool_call>'

/** The first reply when `text` is streamed a character at a time, which must be the same as when it comes whole. */
async function replyTo(text) {
  const runs = []
  for (const pieces of [[...text], [text]]) {
    const box = await sandbox({ text: pieces })
    box.write({ a: 'A', 7: 'Seven' })
    const { message } = jsonLines((await box.ask('go', '--json')).stdout).find(
      (event) => event.message?.role === 'assistant',
    )
    const { results, raw } = box.model.last
    expect(raw).not.toContain('reasoning_content')
    runs.push({ text: message.text, reasoning: message.reasoning?.[0].text, results })
  }
  expect(runs[0]).toEqual(runs[1])
  return runs[0]
}

test.each([
  ['\n<think>Is 1 < 2?</think>\n\nYes.', { text: 'Yes.', reasoning: 'Is 1 < 2?', results: [] }],
  [`<think>Maybe\n${CALL}</think>No.`, { text: 'No.', reasoning: `Maybe\n${CALL}`, results: [] }],
  [`<think>Hm.</think>Looking.\n${CALL}\n${CALL}`, { text: 'Looking.\n', reasoning: 'Hm.', results: ['A', 'A'] }],
  [`\`\`\`\nx\n\`\`\`\nLooking.${CALL}`, { text: '```\nx\n```\nLooking.', results: ['A'] }],
  [
    '<tool_call>\n<function=read>\n<parameter=path>\n7\n</parameter>\n</function>\n</tool_call>',
    { text: '', results: ['Seven'] },
  ],
  ['<tool_call>{"name": "read", "arguments": {"pa', { text: '', results: [expect.stringContaining('not valid JSON')] }],
])('%j is read for what it is', async (text, expected) => {
  expect(await replyTo(text)).toEqual(expected)
})

test.each([
  `Like so:\n\`\`\`xml\n${CALL}\n\`\`\``,
  `> ${CALL}`,
  `It writes \`${CALL}\` or "${CALL}".`,
  'The <think>tag</think> and the <tool_call> tag, and <tool_c',
  '<thin',
])('%j stays text', async (text) => {
  expect(await replyTo(text)).toEqual({ text, results: [] })
})
