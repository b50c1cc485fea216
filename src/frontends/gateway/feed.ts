export interface Frame {
  id: number
  text: string
}

const KEPT_CHARS = 1_000_000
/** However large they are, so that one long message cannot push out the turn it belongs to. */
const KEPT_EVENTS = 200

export const serverSent = (event: object, id?: number): string =>
  `${id === undefined ? '' : `id: ${id}\n`}data: ${JSON.stringify(event)}\n\n`

/** Events, numbered, with the newest kept for clients that reconnect. */
export class Feed<Event extends object> {
  /** It starts from the clock, so that ids go on rising when the gateway is restarted. */
  lastId = Date.now() * 1000
  readonly listeners = new Set<(text: string) => void>()
  private readonly recent: Frame[] = []
  private recentChars = 0

  add(event: Event): Frame {
    const id = ++this.lastId
    const frame = { id, text: serverSent(event, id) }
    this.recent.push(frame)
    this.recentChars += frame.text.length
    while (this.recentChars > KEPT_CHARS && this.recent.length > KEPT_EVENTS)
      this.recentChars -= this.recent.shift()?.text.length ?? 0
    for (const listener of this.listeners) listener(frame.text)
    return frame
  }

  holdsAllAfter(id: number): boolean {
    return id <= this.lastId && id >= this.lastId - this.recent.length
  }

  after(id: number): string[] {
    return this.recent.flatMap((frame) => (frame.id > id ? frame.text : []))
  }
}
