export const GOAL_STATUSES = ['active', 'paused', 'blocked', 'budget-limited', 'complete', 'cancelled'] as const
export const MODES = ['read-only', 'ask', 'edit', 'sandbox', 'auto'] as const
export const REASONING_LEVELS = ['default', 'off', 'low', 'medium', 'high', 'xhigh', 'max'] as const
export const CALL_KINDS = ['read', 'search', 'edit', 'execute', 'shortcut', 'delegate', 'other'] as const
export const DIFF_SCOPES = ['turn', 'session', 'git'] as const
export const REWIND_PARTS = ['both', 'chat', 'files'] as const
export const PLUGIN_ACTIONS = ['install', 'update', 'list', 'clean'] as const
export const WORKTREE_ACTIONS = ['list', 'diff', 'merge', 'update', 'clear'] as const
const CAPS = ['max_cost', 'max_steps', 'timeout'] as const
export const CALL_ERROR_CAUSES = ['refused', 'stopped', 'skipped'] as const

export const STOP_REASONS = [
  'end_turn',
  'length',
  'filtered',
  'empty',
  'stopped',
  ...CAPS,
  'budget',
  'schema',
  'error',
] as const

/** What a session's requests were for. */
export const WORK_KINDS = ['steps', 'sub_agents', 'summaries', 'warming', 'other'] as const
