import { setTimeout as sleep } from 'node:timers/promises'
import {
  type CallToolRequestParams,
  type CallToolResult,
  type Client,
  specTypeSchemas as schemas,
} from '@modelcontextprotocol/client'
import type { Timed } from './requests.ts'

const MIN_POLL_MS = 100
const MAX_POLL_MS = 1000

/** Calls a tool that only runs as a task of the revision 2025-11-25, for which the SDK has no method. */
export async function callAsTask(client: Client, call: CallToolRequestParams, options: Timed): Promise<CallToolResult> {
  const { signal, timeout } = options
  const start = { method: 'tools/call', params: { ...call, task: {} } }
  let { task } = await client.request(start, schemas.CreateTaskResult, options)
  const params = { taskId: task.taskId }
  try {
    while (task.status === 'working') {
      options.keepAlive()
      await sleep(Math.max(MIN_POLL_MS, Math.min(task.pollInterval ?? MAX_POLL_MS, MAX_POLL_MS)))
      task = await client.request({ method: 'tasks/get', params }, schemas.GetTaskResult, { signal, timeout })
    }
    // This also brings the questions of a task that needs input, and then waits for its end.
    return await client.request({ method: 'tasks/result', params }, schemas.CallToolResult, options)
  } finally {
    if (signal.aborted) client.request({ method: 'tasks/cancel', params }, schemas.Result).catch(() => {})
  }
}
