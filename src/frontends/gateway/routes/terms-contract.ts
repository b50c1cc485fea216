import { z } from '@hono/zod-openapi'
import { RULE } from '../../../policy/rules.ts'

const rules = z.array(z.string().refine((rule) => RULE.test(rule), 'write one rule, as TOOL or TOOL:PATTERN'))

/** What a client holds its session to, on top of the gateway's own flags. */
export const terms = z.object({
  append_system_prompt: z.string().optional().describe('Added to the system prompt.'),
  allow: rules.optional().describe('Permission rules, as with --allow. Any deny rule outranks them.'),
  deny: rules.optional().describe('Permission rules, as with --deny.'),
  max_cost: z.number().positive().optional().describe("In US dollars, over the session's whole life."),
  max_steps: z.number().int().positive().optional().describe("Requests to the model, over the session's whole life."),
})

export type Terms = z.infer<typeof terms>
