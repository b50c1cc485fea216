// What a plugin sees of the chat's editor. Positions count bytes from 1, as Lua's string functions do.

export const CURSOR_SHAPES = ['default', 'block', 'underline', 'bar'] as const

export type CursorShape = (typeof CURSOR_SHAPES)[number]

/** Both ends are included. */
export interface ByteRange {
  from: number
  to: number
}

export interface EditorState {
  text: string
  cursor: number
  selection?: ByteRange
}

export interface EditorChange {
  text?: string
  cursor?: number
  selection?: ByteRange
  cursor_shape?: CursorShape
  label?: string
}

export interface EditorAccess {
  get(how: { unfold?: boolean }): EditorState
  /** @param owner the cursor's shape and the label last until it aborts */
  set(change: EditorChange, owner: AbortSignal): void
}
