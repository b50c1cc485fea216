/** What Lua may ask of the chat's terminal. */
export interface TerminalAccess {
  /** `focused` is absent until the terminal has shown that it reports focus. */
  presence(): { focused?: boolean; idle_ms: number }
  copy(text: string): Promise<void>
  setTitle(title: string | undefined): void
  notify(title: string, body: string): void
  /** Gives the text as the user's editor leaves it. */
  edit(text: string): Promise<string>
  editFile(path: string): Promise<void>
  showAgent(id: string): Promise<void>
  showJob(id: string): Promise<void>
}
