import type { LanguageModelV3CallOptions, LanguageModelV3StreamPart } from '@ai-sdk/provider'
import { abortable, oneAtATime } from '../../core/async.ts'
import { LOCAL_WINDOW, measuredWindows } from '../facts.ts'
import { loadChat } from '../local/engine.ts'
import { modelFile } from '../local/files.ts'
import { toFunctions, toHistory } from '../local/history.ts'
import { THINKING_BUDGETS } from './levels.ts'
import type { Connection, Protocol } from './protocol.ts'

/** Kept free, so that the engine never makes room by silently dropping history. */
const SPARE_TOKENS = 64
const LEAST_REPLY_TOKENS = 256
const SAMPLING = { temperature: 0.6, topK: 20, topP: 0.95, repeatPenalty: false }
const HEARTBEAT_MS = 1000

type Send = (part: LanguageModelV3StreamPart) => void

const generate = oneAtATime(
  async ({ model, reasoning, body }: Connection, call: LanguageModelV3CallOptions, send: Send) => {
    const signal = call.abortSignal
    signal?.throwIfAborted()
    const chat = await loadChat(modelFile(model.id).path, model.declared.context_window ?? LOCAL_WINDOW, signal)
    const { contextSize } = chat.context
    measuredWindows.set(model.ref, contextSize)

    const [chatHistory, functions] = [toHistory(call.prompt), toFunctions(call.tools)]
    const { contextText } = chat.chatWrapper.generateContextState({ chatHistory, availableFunctions: functions })
    const input = contextText.tokenize(chat.model.tokenizer).length
    const room = contextSize - input - SPARE_TOKENS
    if (room < LEAST_REPLY_TOKENS)
      throw new Error(`${input} tokens leave no room in a context window of ${contextSize}`)

    const meter = chat.sequence.tokenMeter
    const [inputBefore, outputBefore] = [meter.usedInputTokens, meter.usedOutputTokens]
    const { functionCalls = [], metadata } = await chat.generateResponse(chatHistory, {
      ...SAMPLING,
      ...body,
      functions,
      signal,
      maxTokens: Math.min(room, call.maxOutputTokens ?? room),
      budgets: reasoning === 'default' ? {} : { thoughtTokens: reasoning === 'off' ? 0 : THINKING_BUDGETS[reasoning] },
      onResponseChunk: ({ text, segmentType }) =>
        send({ type: segmentType === 'thought' ? 'reasoning-delta' : 'text-delta', id: '0', delta: text }),
    })

    for (const { functionName, params } of functionCalls)
      send({ type: 'tool-call', toolCallId: '', toolName: functionName, input: JSON.stringify(params ?? {}) })
    const noCache = Math.min(input, meter.usedInputTokens - inputBefore)
    send({
      type: 'finish',
      finishReason: { unified: metadata.stopReason === 'maxTokens' ? 'length' : 'stop', raw: undefined },
      usage: {
        inputTokens: { total: input, noCache, cacheRead: input - noCache, cacheWrite: undefined },
        outputTokens: { total: meter.usedOutputTokens - outputBefore, text: undefined, reasoning: undefined },
      },
    })
  },
)

export function connect(connection: Connection): Protocol {
  const streamOf = (call: LanguageModelV3CallOptions): ReadableStream<LanguageModelV3StreamPart> =>
    new ReadableStream({
      start(stream) {
        const { abortSignal = new AbortController().signal } = call
        const send: Send = (part) => void (abortSignal.aborted || stream.enqueue(part))
        // A long prompt can take minutes on a processor, and that is no stall.
        const heartbeat = setInterval(send, HEARTBEAT_MS, { type: 'raw', rawValue: null })
        abortable(generate(connection, call, send), abortSignal)
          .then(
            () => stream.close(),
            (error) => stream.error(error),
          )
          .finally(() => clearInterval(heartbeat))
      },
    })
  return { model: { doStream: async (call) => ({ stream: streamOf(call) }) }, options: {}, mayWriteTags: true }
}
